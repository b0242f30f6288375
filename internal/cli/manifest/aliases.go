package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

const (
	// maxAliased is how much YAML aliases may add to all of the input. The decoder copies what each one stands for,
	// so a small file that repeats one long string would otherwise use up the memory.
	maxAliased = 32 << 20
	// valueSize is what a value counts for, besides its text.
	valueSize = 16
)

// countAliases adds what a file's aliases stand for to the reader's total, without expanding them, and refuses too much.
func (r *Reader) countAliases(source string, data []byte) error {
	documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(data)))
	for {
		text, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("error parsing %s: %w", source, err)
		}
		// What cannot be parsed is left for the decoder to report.
		var document yaml.Node
		if !bytes.Contains(text, []byte("&")) || !bytes.Contains(text, []byte("*")) || yaml.Unmarshal(text, &document) != nil {
			continue
		}
		r.aliased += sizes{}.ofAliases(&document)
		if r.aliased > maxAliased {
			return fmt.Errorf("%s: the input's YAML aliases stand for more than %d MiB; use fewer, or let them repeat less", source, maxAliased>>20)
		}
	}
}

// sizes remembers how large each anchored value is, once expanded. No size counts on past the limit.
type sizes map[*yaml.Node]int

func (s sizes) ofAliases(node *yaml.Node) (size int) {
	if node.Alias != nil {
		return s.of(node.Alias)
	}
	for _, child := range node.Content {
		size = min(size+s.ofAliases(child), maxAliased+1)
	}
	return size
}

func (s sizes) of(node *yaml.Node) int {
	if node.Alias != nil {
		return s.of(node.Alias)
	}
	if size, known := s[node]; known {
		return size
	}
	// A value that contains itself has no end.
	s[node] = maxAliased + 1
	size := valueSize + len(node.Value)
	for _, child := range node.Content {
		size = min(size+s.of(child), maxAliased+1)
	}
	s[node] = size
	return size
}
