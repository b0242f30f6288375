// Package pack keeps many similar texts in little memory.
package pack

import (
	"bytes"
	"encoding/binary"
	"sync"

	"github.com/klauspost/compress/s2"
)

// Packer compresses texts against the first that it was given. The zero value is ready, and is safe for concurrent use.
type Packer struct {
	first      sync.Once
	dictionary *s2.Dict
}

// Texts is a packed list of texts. Equal lists from one Packer are equal.
type Texts struct {
	dictionary *s2.Dict
	data       string
}

// Pack compresses texts together, so that what they have in common is kept once.
func (p *Packer) Pack(texts ...string) Texts {
	size := 0
	for _, text := range texts {
		size += binary.MaxVarintLen32 + len(text)
	}
	joined := make([]byte, 0, size)
	for _, text := range texts {
		joined = append(binary.AppendUvarint(joined, uint64(len(text))), text...)
	}
	p.first.Do(func() { p.dictionary = s2.MakeDict(append(bytes.Repeat([]byte{0}, s2.MinDictSize), joined...), nil) })
	return Texts{p.dictionary, string(p.dictionary.Encode(nil, joined))}
}

// Unpack returns the texts as they were given. They share one allocation.
func (t Texts) Unpack() (texts []string) {
	joined, err := t.dictionary.Decode(nil, []byte(t.data))
	if err != nil {
		panic(err) // Only Pack makes data.
	}
	for rest := string(joined); rest != ""; {
		size, width := binary.Uvarint(joined[len(joined)-len(rest):])
		texts, rest = append(texts, rest[width:width+int(size)]), rest[width+int(size):]
	}
	return texts
}
