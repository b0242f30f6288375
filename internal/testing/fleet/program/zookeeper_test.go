package program

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestTheExampleRunsThePinnedZooKeeper(t *testing.T) {
	read := func(path string) string {
		return string(must.Value(os.ReadFile(filepath.Join(must.Value(Root()), path))))
	}
	pinned := regexp.MustCompile(`<artifactId>zookeeper</artifactId>\s*<version>(.+)</version>`)
	version := pinned.FindStringSubmatch(read("tools/zookeeper/pom.xml"))[1]
	for path, want := range map[string]string{
		"deploy/examples/zookeeper/statefulset.yaml": "image: zookeeper:" + version + "\n",
		"tools/zookeeper/SHA256SUMS":                 " zookeeper-" + version + ".jar\n",
	} {
		if !strings.Contains(read(path), want) {
			t.Errorf("%s lacks %q", path, want)
		}
	}
}

func TestOnlyTheListedJarsAreAccepted(t *testing.T) {
	sums := fmt.Sprintf("%x  a.jar\n", sha256.Sum256([]byte("right")))
	for name, c := range map[string]struct {
		files    map[string]string
		accepted bool
	}{
		"as listed": {map[string]string{"a.jar": "right"}, true},
		"altered":   {map[string]string{"a.jar": "wrong"}, false},
		"missing":   {nil, false},
		"one more":  {map[string]string{"a.jar": "right", "b.jar": "right"}, false},
	} {
		folder := t.TempDir()
		for file, contents := range c.files {
			must.Succeed(t, os.WriteFile(filepath.Join(folder, file), []byte(contents), 0o600))
		}
		if err := verifyJars(folder, sums); (err == nil) != c.accepted {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
