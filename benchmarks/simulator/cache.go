package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

// view is the hub as the scheduler's caches have it. Each kind lags by itself.
type view struct {
	binding  binding
	policy   policy
	override *delivery.Override
	spaces   [maxClusters]space
	fleet    *clusters.Fleet
	ready    [maxClusters]bool
	// allocated is the pods that each cluster's summary counts, and summarised is when it did.
	allocated  [maxClusters]int
	summarised [maxClusters]instant
	// hadGap says that the summary, or the last estimate, was taken between a deleted pod and its successor.
	hadGap [maxClusters]bool
}

type watches struct{ bindings, policies, overrides, works, clusters *link }

func (s *ourScheduler) watch() {
	const lag = 100 * time.Millisecond
	s.watches = watches{
		s.newLink("our cache of bindings", lag), s.newLink("our cache of policies", lag), s.newLink("our cache of overrides", lag),
		s.newLink("our cache of Works", lag), s.newLink("our cache of clusters", lag),
	}
	var objects []*clusterv1alpha1.Cluster
	for _, c := range s.clusters {
		objects, s.cache.ready[c.index] = append(objects, c.asObject()), true
	}
	s.cache.binding, s.cache.policy, s.cache.fleet = s.hub.binding, s.hub.policy, clusters.NewFleet(objects...)
}

// restoreTime is the least that a hub takes to be restored.
const restoreTime = 3 * time.Second

// startAfresh replaces the process with one that has listed a restored hub's objects.
func (s *ourScheduler) startAfresh() {
	for _, watch := range []*link{s.watches.bindings, s.watches.overrides, s.watches.works} {
		watch.drop()
	}
	s.cache.binding, s.cache.override, s.cache.spaces = s.hub.binding, s.hub.override, s.hub.spaces
	s.stopFor(restoreTime)
}

// forward sends a value down a watch into the cache.
func forward[T any](s *ourScheduler, watch *link, cached *T, value T) {
	watch.send(func() {
		*cached = value
		s.poke()
	})
}

func (s *ourScheduler) bindingChanged() {
	forward(s, s.watches.bindings, &s.cache.binding, s.hub.binding)
}
func (s *ourScheduler) policyChanged() { forward(s, s.watches.policies, &s.cache.policy, s.hub.policy) }
func (s *ourScheduler) overrideChanged() {
	forward(s, s.watches.overrides, &s.cache.override, s.hub.override)
}

func (s *ourScheduler) worksChanged() {
	spaces := s.hub.spaces
	s.watches.works.send(func() {
		for i := range s.clusters {
			old, next := s.cache.spaces[i].report, spaces[i].report
			// A first report counts from its second heartbeat. Those of a clock that was set
			// may seem late for a while, and any of them may be the first to count. No other heartbeat is news.
			switch {
			case next == nil || next.report == nil:
			case old == nil || old.report == nil:
				s.after(v1alpha1.ReportInterval/2, s.poke)
			case old.report.skew != next.report.skew:
				for wait := v1alpha1.ReportInterval / 2; wait < 2*v1alpha1.ReportLifetime; wait += v1alpha1.ReportInterval {
					s.after(wait, s.poke)
				}
			}
		}
		s.cache.spaces = spaces
		s.noteReports()
		s.poke()
	})
}

// noteReports shows the reconciler the latest heartbeats, as the watch of Works would have.
func (s *ourScheduler) noteReports() {
	for _, space := range s.cache.spaces {
		if s.process != nil && space.report != nil && space.report.report != nil {
			s.process.reconciler.NoteReport(s.key(), new(s.read(space.report)))
		}
	}
}

func (s *ourScheduler) clusterChanged(c *cluster) {
	object, ready, allocated, first := c.asObject(), c.ready, int(c.allPods()), &s.first().scheduler
	hadGap, taken := c.hasGap(), s.now
	first.watches.clusters.send(func() {
		var reshaped bool
		first.cache.fleet, reshaped = first.cache.fleet.With(object)
		for _, w := range s.worlds {
			w.scheduler.cache.ready[c.index], w.scheduler.cache.allocated[c.index] = ready, allocated
			w.scheduler.cache.hadGap[c.index], w.scheduler.cache.summarised[c.index] = hadGap, taken
			if reshaped || w.scheduler.wantsRoom() {
				w.scheduler.poke()
			}
		}
	})
}

// templates answers the cycle's questions about the hub.
type templates struct{}

var podTemplate = func() *workload.Template {
	template := workload.FromRequirements(nil)
	template.Parallel, template.Pod.Name = true, v1alpha1.ObjectName(workloadName)
	template.Selector = podSelector
	return template
}()

// Template is as new as the cached binding, which tells the scheduler when to read it again.
func (s store) Template(context.Context, settings.Kind, workv1alpha2.ObjectReference) (*workload.Template, error) {
	template := *podTemplate
	template.PodText = s.cache.binding.image.text()
	template.PodDigest = template.PodText
	return &template, nil
}

func (templates) Divisible(context.Context, workv1alpha2.ObjectReference) (bool, error) {
	return true, nil
}

func (templates) Sends(context.Context, client.Reference, string, bool) (bool, error) {
	return true, nil
}

// estimators is a quorum-estimator in every cluster.
type estimators struct{ *world }

var errUnreachable = errors.New("the cluster is out of reach")

func (estimators) Serves(*clusterv1alpha1.Cluster) bool { return true }

func (e estimators) Estimate(_ context.Context, asked []*clusterv1alpha1.Cluster, _ client.Query) map[string]client.Answer {
	answers := make(map[string]client.Answer, len(asked))
	for _, object := range asked {
		c, answer := e.scheduler.process.store.cluster(object.Name), client.Answer{Source: client.SourceQuorum}
		if !c.reachable() {
			answer.Err = errUnreachable
			answers[c.name] = answer
			continue
		}
		c.scheduler.cache.hadGap[c.index] = c.hasGap()
		answer.Scheduled = c.boundPods()
		answer.Fits = c.freeNodes()
		c.answerByZone(&answer)
		for _, p := range c.pods {
			if !p.bound && !p.terminating {
				answer.Unschedulable = append(answer.Unschedulable, client.UnschedulablePod{
					Name: fmt.Sprint(workloadName, "-", p.ordinal), Since: beginning.Add(p.created),
				})
			}
		}
		answers[c.name] = answer
	}
	return answers
}
