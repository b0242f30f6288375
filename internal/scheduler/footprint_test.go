package scheduler

import (
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

func TestARestartingMemberKeepsItsRoom(t *testing.T) {
	now := time.Unix(1e9, 0)
	for name, c := range map[string]struct {
		updating, recalled time.Time
		pods, reserved     int32
	}{
		"at rest":                          {pods: 2},
		"open to a template":               {updating: now, pods: 2, reserved: 1},
		"open, and no pod is known to run": {updating: now, reserved: 2},
		"founders that are being stopped":  {recalled: now, pods: 2, reserved: 2},
	} {
		t.Run(name, func(t *testing.T) {
			doc := &document.Document{Placement: v1alpha1.Placement{Replicas: 2, Clusters: []v1alpha1.Cluster{{Name: "a", Replicas: 2}}}}
			doc.Memory.Hosts, doc.Memory.Recalled = []steps.Host{{Name: "a", Updating: c.updating}}, c.recalled
			replicas := observe.Replicas{Pod: capacity.Pod{Size: capacity.PerReplica(nil)}, Existing: model.Counts{"a": c.pods}}
			ledger := capacity.NewLedger()
			ledger.Record("zk", footprintOf(doc, replicas), now)
			promised, _ := ledger.For("other").Promised("a", capacity.FromSummary, 0)
			if promised.Pods != int64(c.reserved) || replicas.Existing["a"] != c.pods {
				t.Errorf("room for %d pods is reserved, want %d; the binding's count is now %d", promised.Pods, c.reserved, replicas.Existing["a"])
			}
		})
	}
}
