// Package recorded holds tests to digests of earlier results, so that no decision changes unnoticed.
package recorded

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

var (
	file  = filepath.Join("testdata", "digests.json")
	mutex sync.Mutex
)

// Check compares a result with the digest that the package's testdata has for the test.
// With RECORD_DIGESTS set, it stores the digest instead.
func Check(t *testing.T, result string) {
	t.Helper()
	mutex.Lock()
	defer mutex.Unlock()
	digests := map[string]string{}
	text, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(text, &digests)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	digest := fmt.Sprintf("%.8x", sha256.Sum256([]byte(result)))
	if os.Getenv("RECORD_DIGESTS") == "" {
		if want := digests[t.Name()]; digest != want {
			t.Errorf("the digest is %s, and %s has %q; if the change is meant, run `make digests`, "+
				"and say in the commit which decisions differ",
				digest, file, want)
		}
		return
	}
	digests[t.Name()] = digest
	if text, err = json.MarshalIndent(digests, "", "  "); err == nil {
		err = errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, append(text, '\n'), 0o644))
	}
	if err != nil {
		t.Fatal(err)
	}
}
