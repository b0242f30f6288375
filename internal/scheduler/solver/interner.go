package solver

import "hash/maphash"

// internerSeed decides where names are stored, never how they are numbered.
var internerSeed = maphash.MakeSeed()

// interner numbers sequences of names. It is a trie in an open hash table: this
// is the inner loop of building a tree, and a map takes several times as long.
//
// A key stands for a sequence. Any number from zero up is a key to start from,
// and the keys that the interner makes are negative.
type interner struct {
	// slots hold an index into entries plus one, or zero.
	slots    []int32
	entries  []internedName
	numbered int32
}

type internedName struct {
	name   string
	prefix int32
	// number is one more than what the method of that name returns, or zero.
	number int32
}

func newInterner() *interner {
	return &interner{slots: make([]int32, 256), entries: make([]internedName, 0, 64)}
}

func (in *interner) reset() {
	clear(in.slots)
	in.entries, in.numbered = in.entries[:0], 0
}

// extend returns the key of a sequence with one more name.
func (in *interner) extend(prefix int32, name string) int32 {
	slot := in.find(prefix, name)
	if *slot != 0 {
		return -*slot
	}
	in.entries = append(in.entries, internedName{name: name, prefix: prefix})
	*slot = int32(len(in.entries))
	if 2*len(in.entries) > len(in.slots) {
		in.slots = make([]int32, 4*len(in.slots))
		for i, entry := range in.entries {
			*in.find(entry.prefix, entry.name) = int32(i + 1)
		}
	}
	return -int32(len(in.entries))
}

// extendAll adds several names, or the empty one if there are none.
func (in *interner) extendAll(key int32, names []string) int32 {
	if len(names) == 0 {
		return in.extend(key, "")
	}
	for _, name := range names {
		key = in.extend(key, name)
	}
	return key
}

// number counts, from zero, the distinct keys that it is asked about.
func (in *interner) number(key int32) (number int32, isNew bool) {
	entry := &in.entries[-key-1]
	if isNew = entry.number == 0; isNew {
		in.numbered++
		entry.number = in.numbered
	}
	return entry.number - 1, isNew
}

func (in *interner) find(prefix int32, name string) *int32 {
	for i := uint32(maphash.String(internerSeed, name)) + uint32(prefix)*0x9e3779b1; ; i++ {
		slot := &in.slots[i&uint32(len(in.slots)-1)]
		if *slot == 0 || in.entries[*slot-1].prefix == prefix && in.entries[*slot-1].name == name {
			return slot
		}
	}
}
