package pod

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/volume"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestASavedPlacementOutlastsADamagedOne(t *testing.T) {
	document := func(ensembleID string) []byte {
		return fmt.Appendf(nil, `{"apiVersion":%q,"workload":{"name":"db"},"ensembleID":%q,"epoch":4}`, v1alpha1.APIVersion, ensembleID)
	}
	config := Config{Volume: volume.Volume(t.TempDir()), PlacementDir: t.TempDir()}
	first := &Pod{Config: config}
	first.SetWatched(document("ours"))
	known := must.Value(first.Look())
	must.Succeed(t, known.Fault)
	first.Placements.NoteQuorum(known.Placement)
	must.Succeed(t, first.SavePlacement())
	for want, text := range map[string][]byte{"not valid JSON": document("ours")[:40], "no ensembleID": document("")} {
		if err := os.WriteFile(filepath.Join(config.PlacementDir, v1alpha1.KeyPlacement), text, 0o600); err != nil {
			t.Fatal(err)
		}
		got := must.Value((&Pod{Config: config}).Look())
		if got.Placement == nil || got.Placement.Epoch != 4 || !strings.Contains(fmt.Sprint(got.Fault), want) {
			t.Errorf("got %+v and %v, want epoch 4 and %q", got.Placement, got.Fault, want)
		}
	}
}
