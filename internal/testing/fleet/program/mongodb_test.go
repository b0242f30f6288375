package program

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestTheExampleRunsThePinnedMongoDB(t *testing.T) {
	example := must.Value(os.ReadFile(filepath.Join(must.Value(Root()), "deploy/examples/mongodb/statefulset.yaml")))
	if want := "image: mongo:" + mongoDBVersion + "\n"; !strings.Contains(string(example), want) {
		t.Errorf("the example lacks %q", want)
	}
}
