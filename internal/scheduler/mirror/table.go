package mirror

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
)

// Row is what is kept of one object: a pointer to a value that never changes.
type Row[G comparable] interface {
	comparable
	Key() types.NamespacedName
	// Group is zero for a row that is never looked up that way.
	Group() G
}

// Table is a reflector's store. It takes a fraction of an informer's memory, which has a key and a set for every index of every object.
type Table[R Row[G], G comparable] struct {
	// digest takes an object of the table's kind, and may change it.
	digest func(object any) (R, error)
	synced chan struct{}

	mutex sync.RWMutex
	// named has the rows of each name, by rising namespace. A workload's Works all have one name.
	named   map[string][]R
	grouped map[G][]R
	changed func(before, after R)
}

var _ toolscache.TransformingStore = (*Table[*Work, types.NamespacedName])(nil)

func newTable[O any, R Row[G], G comparable](digest func(*O) (R, error)) *Table[R, G] {
	return &Table[R, G]{
		digest: func(object any) (R, error) {
			if row, is := object.(R); is {
				return row, nil
			}
			return digest(object.(*O))
		},
		synced: make(chan struct{}), named: map[string][]R{}, grouped: map[G][]R{}, changed: func(_, _ R) {},
	}
}

// Get returns nil if there is no such object.
func (t *Table[R, G]) Get(key types.NamespacedName) (row R) {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	if i, found := t.find(key); found {
		row = t.named[key.Name][i]
	}
	return row
}

// Named returns the rows of one name, in all namespaces.
func (t *Table[R, G]) Named(name string) []R {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	return slices.Clone(t.named[name])
}

// In returns the rows of a group.
func (t *Table[R, G]) In(group G) []R {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	return slices.Clone(t.grouped[group])
}

// All returns every row.
func (t *Table[R, G]) All() []R {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	all := make([]R, 0, len(t.named))
	for _, rows := range t.named {
		all = append(all, rows...)
	}
	return all
}

// Watch passes on every row as new, and every change from now on, in place of any earlier Watch. before is nil for a new row,
// and after for a deleted one. A call comes once the table shows its change, and the first ones may overtake each other.
func (t *Table[R, G]) Watch(changed func(before, after R)) {
	t.mutex.Lock()
	t.changed = changed
	t.mutex.Unlock()
	var none R
	for _, row := range t.All() {
		changed(none, row)
	}
}

func (t *Table[R, G]) find(key types.NamespacedName) (int, bool) {
	return slices.BinarySearchFunc(t.named[key.Name], key.Namespace, func(row R, namespace string) int {
		return strings.Compare(row.Key().Namespace, namespace)
	})
}

// set stores a row, or removes one if after is nil. The caller holds the lock.
func (t *Table[R, G]) set(key types.NamespacedName, after R) (before R) {
	var none R
	var ungrouped G
	i, found := t.find(key)
	if found {
		before = t.named[key.Name][i]
		removeAt(t.named, key.Name, i)
		if group := before.Group(); group != ungrouped {
			removeAt(t.grouped, group, slices.Index(t.grouped[group], before))
		}
	}
	if after != none {
		t.named[key.Name] = slices.Insert(t.named[key.Name], i, after)
		if group := after.Group(); group != ungrouped {
			t.grouped[group] = append(t.grouped[group], after)
		}
	}
	return before
}

func removeAt[K comparable, R any](lists map[K][]R, key K, i int) {
	if lists[key] = slices.Delete(lists[key], i, i+1); len(lists[key]) == 0 {
		delete(lists, key)
	}
}

func (t *Table[R, G]) apply(object any, deleted bool) error {
	after, err := t.digest(object)
	if err != nil {
		return err
	}
	var none R
	key := after.Key()
	if deleted {
		after = none
	}
	t.mutex.Lock()
	before, changed := t.set(key, after), t.changed
	t.mutex.Unlock()
	if before != after {
		changed(before, after)
	}
	return nil
}

// Add implements toolscache.ReflectorStore, as do the methods below.
func (t *Table[R, G]) Add(object any) error { return t.apply(object, false) }

// Update replaces a row.
func (t *Table[R, G]) Update(object any) error { return t.apply(object, false) }

// Delete removes a row.
func (t *Table[R, G]) Delete(object any) error { return t.apply(object, true) }

// Replace swaps in a whole list at once, so that no reader sees an object that is there as missing.
func (t *Table[R, G]) Replace(objects []any, _ string) error {
	next := &Table[R, G]{named: map[string][]R{}, grouped: map[G][]R{}}
	for _, object := range objects {
		row, err := t.digest(object)
		if err != nil {
			return err
		}
		next.set(row.Key(), row)
	}
	t.mutex.Lock()
	old, changed := &Table[R, G]{named: t.named}, t.changed
	t.named, t.grouped = next.named, next.grouped
	t.mutex.Unlock()

	var none R
	for _, row := range t.All() {
		changed(old.Get(row.Key()), row)
	}
	for _, row := range old.All() {
		if t.Get(row.Key()) == none {
			changed(row, none)
		}
	}
	select {
	case <-t.synced:
	default:
		close(t.synced)
	}
	return nil
}

// Resync has nothing to do.
func (*Table[R, G]) Resync() error { return nil }

// Transformer lets a streamed list be digested as it arrives.
func (t *Table[R, G]) Transformer() toolscache.TransformFunc {
	return func(object any) (any, error) { return t.digest(object) }
}
