package delivery

import (
	"fmt"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

var statefulSet = v1alpha1.Workload{APIVersion: "apps/v1", Kind: "StatefulSet", Namespace: "default", Name: "zk", UID: "uid"}

// ensemble is a running StatefulSet with one member in each of the clusters.
func ensemble(clusters ...string) *document.Document {
	doc := &document.Document{
		Placement: v1alpha1.Placement{
			APIVersion: v1alpha1.APIVersion, Workload: statefulSet, EnsembleID: "one", Epoch: 3, Bootstrapped: true,
			Mode: v1alpha1.ModeQuorum, Gate: v1alpha1.GateReady,
		},
		Memory: document.Memory{Revision: 7, Override: document.Override{Ordinals: true, Rolling: true}},
	}
	for i, name := range clusters {
		start := int32(i) * model.MaxPerCluster
		doc.Clusters = append(doc.Clusters, v1alpha1.Cluster{Name: name, Replicas: 1, OrdinalStart: start})
		doc.Members = append(doc.Members, v1alpha1.Member{
			ID: start + 1, Name: fmt.Sprint("zk-", start), Cluster: name, Address: name + ".example", State: v1alpha1.MemberActive,
		})
		doc.Memory.Hosts = append(doc.Memory.Hosts, steps.Host{Name: name, Block: int32(i), OrdinalStart: start})
	}
	return doc
}

// delivered is the hub once all that a document asks for is written and applied.
func delivered(doc *document.Document) *Existing {
	existing := &Existing{Works: map[string]Work{}}
	for _, write := range Plan(doc, existing) {
		if write.Override != nil {
			existing.Override = write.Override
			continue
		}
		write.Work.Applied = true
		existing.Generated = append(existing.Generated, *write.Work)
	}
	for _, host := range doc.Memory.Hosts {
		work := Work{OrdinalStart: host.OrdinalStart}
		if existing.Override != nil {
			work.Rule = existing.Override.Rules[host.Name]
		}
		existing.Works[host.Name] = work
	}
	return existing
}

func (e *Existing) editWork(cluster string, edit func(*Work)) {
	work := e.Works[cluster]
	edit(&work)
	e.Works[cluster] = work
}

func (e *Existing) dropGenerated(cluster string) {
	e.Generated = slices.DeleteFunc(e.Generated, func(p GeneratedWork) bool { return p.Cluster == cluster })
}

func describe(writes []Write) []string {
	var lines []string
	for _, write := range writes {
		line := "write "
		if write.Delete {
			line = "delete "
		}
		if write.Work != nil && write.Work.Emptied && !write.Delete {
			line = "empty "
		}
		if write.Work != nil && write.Work.OldName {
			line += "old "
		}
		if write.Override != nil {
			lines = append(lines, line+"override")
		} else {
			lines = append(lines, line+string(write.Work.Kind)+" "+write.Work.Cluster)
		}
	}
	return lines
}
