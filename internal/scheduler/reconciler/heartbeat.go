package reconciler

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
)

// A delay that sets in looks like a clock that has lost time, and only the first ends by itself. So a delay is held
// against later reports too, but no more than longestDelay of it, and it is forgiven at a quarter of their pace.
const (
	longestDelay = 2 * time.Minute
	forgiveness  = 4
)

// heartbeat follows one cluster's report. A reporter's clock is compared only with itself, and never with ours.
type heartbeat struct {
	// written is the report's heartbeatTime, and seen is when we first saw that value.
	written, seen time.Time
	// heard is the heartbeat on our clock. It is zero until the value has changed: a report that we merely find may be of any age.
	heard time.Time
	// delay is how much longer than usual the last value took to arrive.
	delay time.Duration
	// rest is that of the last report.
	rest time.Duration
	// recovering says that no fresh report has come since the cluster was last not ready, or had no ready member.
	recovering bool
	// inherited says that the report was there before this process first looked at the binding.
	inherited bool
}

// note takes in the value that a report has now.
func (h *heartbeat) note(written, now time.Time) {
	if written.Equal(h.written) {
		return
	}
	// A report counts as fresh only as far as the reporter's clock has moved. The last
	// words of a dead reporter, which arrive when its cluster returns, thus keep their age.
	moved := written.Sub(h.written)
	heard := h.seen.Add(moved)
	if moved > 0 {
		heard = heard.Add(-max(0, h.delay-moved/forgiveness))
		h.delay = min(longestDelay, max(0, now.Sub(heard)))
	}
	// The reporter itself was silent, and its clock may have been set meanwhile.
	lifetime := v1alpha1.ReportLifetime + h.rest
	if moved > lifetime {
		h.delay = 0
	}
	switch {
	case h.heard.IsZero() && heard.After(now.Add(lifetime)):
		// What we found was old already, so the change says nothing of this value's age.
	case heard.After(now):
		h.heard = now
	case heard.After(h.heard):
		h.heard = heard
	}
	h.written, h.seen = written, now
}

// NoteReport is to be called with each Work of ours as it changes, whether or not its binding is then reconciled.
func (r *Reconciler) NoteReport(key types.NamespacedName, work *delivery.GeneratedWork) {
	r.memory.mutex.Lock()
	defer r.memory.mutex.Unlock()
	// An emptied Work keeps a report that nothing updates.
	if binding := r.memory.bindings[key]; binding != nil && work.HasHeartbeat() && !work.Emptied {
		binding.noteReport(work.Cluster, work.Report, r.options.Now())
	}
}

func (b *remembered) noteReport(cluster string, report *v1alpha1.MembershipStatus, now time.Time) *heartbeat {
	h := b.heartbeats[cluster]
	if h == nil {
		h = &heartbeat{written: report.HeartbeatTime.Time, seen: now, inherited: b.firstLook.IsZero()}
		if b.heartbeats == nil {
			b.heartbeats = map[string]*heartbeat{}
		}
		b.heartbeats[cluster] = h
	}
	h.note(report.HeartbeatTime.Time, now)
	h.rest = report.Rest()
	return h
}

// hearReports fills in when each report was heard. It returns false while a process that has just started cannot yet tell
// a live reporter from a dead one. To decide then would either take a step on a dead report, or call a healthy ensemble lost.
func (r *Reconciler) hearReports(input *scheduler.Input) (known bool) {
	reports := input.Existing.Reports()
	// A workload that has just been created again has only its predecessor's reports, which never change again.
	if len(reports) > 0 && isNew(input) {
		reports = nil
	}
	if len(reports) > 0 {
		input.Existing.Heard = make(map[string]time.Time, len(reports))
	}
	r.memory.edit(keyOf(input.Binding), func(b *remembered) {
		maps.DeleteFunc(b.heartbeats, func(cluster string, _ *heartbeat) bool { return reports[cluster] == nil })
		var heard, awaited []*v1alpha1.MembershipStatus
		var rest time.Duration
		for name, report := range reports {
			h := b.noteReport(name, report, input.Now)
			input.Existing.Heard[name] = h.heard
			cluster := input.Fleet.Get(name)
			// An outage explains a gap, and a clock may well be set while it lasts.
			justChanged := cluster != nil && input.Now.Sub(cluster.ReadyChanged) < v1alpha1.ReportLifetime
			if h.recovering = justChanged || h.recovering && input.Now.Sub(h.heard) >= v1alpha1.ReportLifetime; h.recovering {
				h.delay = 0
			}
			switch {
			case cluster == nil || !cluster.Ready:
			case !h.heard.IsZero():
				heard = append(heard, report)
			case h.inherited:
				awaited, rest = append(awaited, report), max(rest, report.Rest())
			}
		}
		if b.firstLook.IsZero() {
			b.firstLook = input.Now
		}
		known = input.Now.Sub(b.firstLook) >= v1alpha1.ReportLifetime+rest || suffice(heard, awaited)
	})
	return known
}

// noteSilentClusters is for those in which no reporter may be running. That explains a gap as an outage does.
func (r *Reconciler) noteSilentClusters(key types.NamespacedName, doc *document.Document) {
	if doc == nil || doc.Gate != v1alpha1.GateReported {
		return
	}
	r.memory.edit(key, func(b *remembered) {
		for _, cluster := range doc.Clusters {
			if h := b.heartbeats[cluster.Name]; h != nil && cluster.Ready == 0 {
				h.recovering = true
			}
		}
	})
}

func isNew(input *scheduler.Input) bool {
	recovery, _ := input.Existing.Recover(string(input.Binding.Spec.Resource.UID))
	return recovery == "" && input.Binding.Annotations[v1alpha1.AnnotationPlacement] == ""
}

// awaitReports leaves the binding as it is, and returns when to look again. The next heartbeat wakes it sooner.
func (r *Reconciler) awaitReports(binding *Binding) time.Duration {
	r.memory.setSummary(keyOf(binding), summarizeStored(binding))
	return v1alpha1.ReportInterval / 2
}

// suffice reports whether the awaited reports could add nothing to those that have been heard.
func suffice(heard, awaited []*v1alpha1.MembershipStatus) bool {
	for _, report := range heard {
		// A report of another application id is the only sign that the ensemble has split.
		differs := func(other *v1alpha1.MembershipStatus) bool {
			return other.ApplicationID != "" && other.ApplicationID != report.ApplicationID
		}
		if report.QuorumRead && !slices.ContainsFunc(awaited, differs) {
			return true
		}
	}
	return len(awaited) == 0
}
