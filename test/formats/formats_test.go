// Package formats holds every version to what earlier ones stored. Each folder in testdata was
// written by ./record, from a running scheduler and running agents. If a test here fails, an
// upgrade would lose part of a running ensemble's state: change the code, never the sample.
package formats

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// each runs a test on every version's files that match a pattern.
func each(t *testing.T, pattern string, test func(t *testing.T, path string)) {
	paths, err := filepath.Glob(filepath.Join("testdata", "*", pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no sample matches %s: %v", pattern, err)
	}
	for _, path := range paths {
		t.Run(strings.TrimPrefix(path, "testdata/"), func(t *testing.T) { test(t, path) })
	}
}

func readText(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must.Succeed(t, err)
	return string(text)
}

func readObject[T any](t *testing.T, path ...string) *T {
	t.Helper()
	object := new(T)
	must.Succeed(t, yaml.Unmarshal([]byte(readText(t, path...)), object))
	return object
}

// plain returns JSON text, or a value that encodes to it, as maps and slices.
func plain(t *testing.T, value any) (decoded any) {
	t.Helper()
	text, isText := value.(string)
	if !isText {
		encoded, err := json.Marshal(value)
		must.Succeed(t, err)
		text = string(encoded)
	}
	must.Succeed(t, json.Unmarshal([]byte(text), &decoded))
	return decoded
}

// keepsAll fails for each value that was stored and is not written again. What is written may have more.
func keepsAll(t *testing.T, stored, written any) {
	t.Helper()
	for _, loss := range losses("", plain(t, stored), plain(t, written)) {
		t.Error(loss)
	}
}

func losses(path string, stored, written any) (lost []string) {
	switch stored := stored.(type) {
	case map[string]any:
		object, _ := written.(map[string]any)
		for name, value := range stored {
			// It covers new fields too, so it may differ.
			if name != "checksum" {
				lost = append(lost, losses(path+"."+name, value, object[name])...)
			}
		}
	case []any:
		list, _ := written.([]any)
		if len(list) != len(stored) {
			return []string{fmt.Sprintf("%s had %d items, and has %d", path, len(stored), len(list))}
		}
		for i := range stored {
			lost = append(lost, losses(fmt.Sprintf("%s[%d]", path, i), stored[i], list[i])...)
		}
	default:
		if stored != written {
			return []string{fmt.Sprintf("%s was %v, and is %v", path, stored, written)}
		}
	}
	return lost
}
