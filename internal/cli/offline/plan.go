// Package offline plans placements from manifests alone. It stands in for the API
// servers and for Karmada's detector, and leaves every decision to package scheduler.
package offline

import (
	"context"
	"fmt"
	"slices"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/manifest"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pluginset"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

const noClusters = "the files have no Cluster; add those of `kubectl get clusters -o yaml`"

// Validation says what an unknown field leads to.
type Validation int

// The choices of kubectl's --validate.
const (
	ValidateStrict Validation = iota
	ValidateWarn
	ValidateIgnore
)

// Options are all that a plan depends on besides the manifests.
type Options struct {
	Plugins       *pluginset.Set
	SchedulerName string
	// Namespace is for the objects that name none.
	Namespace  string
	Validation Validation
	// Members has the objects inside member clusters, by cluster.
	Members map[string][]manifest.Object
	Outages []Outage
	Explain bool
}

// Result is a plan.
type Result struct {
	// Reports has one for each workload that a policy selects, in the order given.
	Reports  []view.Report
	Clusters []*clusterv1alpha1.Cluster
	// Notes are about the input, and belong to no one workload.
	Notes []string
}

// planner runs the cycle on a world, and answers the cycle's questions about it.
type planner struct {
	*world
	scheduler  *scheduler.Scheduler
	estimators *estimators
	subjects   []*subject
	fleet      *clusters.Fleet
	// now stands still, so that room which one workload took stays taken.
	now time.Time
}

// Plan places the workloads among the objects, which it may change.
func Plan(ctx context.Context, objects []manifest.Object, options Options) (*Result, error) {
	w, err := newWorld(objects, options)
	if err != nil {
		return nil, err
	}
	w.presumeAPIs()
	p := &planner{world: w, fleet: clusters.NewFleet(w.clusters...), now: time.Now()}
	if p.subjects, err = w.subjects(); err != nil {
		return nil, err
	}
	if p.estimators, err = w.estimators(); err != nil {
		return nil, err
	}
	p.scheduler = scheduler.NewPreview(scheduler.Options{Plugins: options.Plugins, Estimator: p.estimators})
	result := &Result{Reports: []view.Report{}}
	if result.Clusters, err = w.afterOutages(); err != nil {
		return nil, err
	}
	started, err := p.startBeforeOutage(ctx)
	if err != nil {
		return nil, err
	}

	after := clusters.NewFleet(result.Clusters...)
	for _, s := range p.subjects {
		if !p.isShown(s) {
			continue
		}
		var spared model.Counts
		p.fleet, spared = p.spareZones(s, after)
		p.estimators.placedEarlier = started[s]
		decision, err := p.decide(ctx, s)
		if err != nil {
			return nil, err
		}
		if !s.runsSomething() {
			result.Reports = append(result.Reports, p.reportOfCopies(s, decision))
			continue
		}
		if decision.Document == nil {
			w.note("%s has no replicas to place", s.name())
			continue
		}
		loseReplicas(decision.Document, spared)
		report := view.Report{
			Placement: decision.Document.Public(), Verdicts: decision.Verdicts, Spared: spared.Names(),
			PeerLists: delivery.PeerLists(decision.Document),
		}
		if s.binding.Spec.SchedulingSuspended() && report.Reason == v1alpha1.ReasonDispatchSuspended {
			report.Message = "the counts would have to change; lift the binding's suspension.scheduling"
		}
		report.Warnings = slices.Concat(s.policy.warnings, s.warnings, report.Warnings, p.warnOfSurroundings(s, &report))
		if p.hasOutage(report.Clusters) && report.Bootstrapped && report.Replicas > 0 {
			report.Tolerance = new(decision.Document.Tolerance())
		}
		result.Reports = append(result.Reports, report)
	}
	if len(w.clusters) == 0 {
		w.note(noClusters)
	}
	result.Notes = w.notes
	return result, nil
}

func (p *planner) isShown(s *subject) bool { return s.runsSomething() || p.isConstrainedAlone(s) }

// startBeforeOutage gives the workloads that run nowhere their first placement, so that an outage has something to hit.
func (p *planner) startBeforeOutage(ctx context.Context) (map[*subject]model.Counts, error) {
	started := map[*subject]model.Counts{}
	for _, s := range p.subjects {
		if len(p.Outages) == 0 || !p.isShown(s) {
			continue
		}
		if len(s.binding.Spec.Clusters) > 0 || s.binding.Spec.SchedulingSuspended() {
			if err := p.findZoneSets(ctx, s); err != nil {
				return nil, err
			}
			continue
		}
		decision, err := p.decide(ctx, s)
		if err != nil {
			return nil, err
		}
		if decision.Document == nil {
			s.binding.Spec.Clusters = decision.Clusters
			continue
		}
		s.keepZoneSets(decision.Document)
		started[s], s.binding.Status.SchedulerObservedAffinityName = model.Counts{}, decision.Term
		for _, cluster := range decision.Document.Clusters {
			started[s][cluster.Name] = cluster.Replicas
			target := workv1alpha2.TargetCluster{Name: cluster.Name, Replicas: cluster.Replicas}
			s.binding.Spec.Clusters = append(s.binding.Spec.Clusters, target)
		}
	}
	return started, nil
}

func (p *planner) decide(ctx context.Context, s *subject) (*scheduler.Decision, error) {
	decision, err := p.scheduler.Decide(ctx, scheduler.Input{
		Binding: s.binding, Annotations: s.policy.Annotations, Fleet: p.fleet, Hub: p, Now: p.now, Explain: p.Explain,
		Hosting: p.hosting(s),
	})
	if err == nil {
		err = p.estimators.failure
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.name(), err)
	}
	return decision, nil
}

func (s *subject) name() string {
	return s.binding.Spec.Resource.Kind + " " + s.binding.Spec.Resource.Name
}

// Template implements scheduler.Hub.
func (p *planner) Template(_ context.Context, kind settings.Kind, resource workv1alpha2.ObjectReference) (*workload.Template, error) {
	return workload.FromObject(kind, p.find(resource).Unstructured)
}

// Divisible implements scheduler.Hub.
func (p *planner) Divisible(_ context.Context, resource workv1alpha2.ObjectReference) (bool, error) {
	return workload.Divisible(schema.FromAPIVersionAndKind(resource.APIVersion, resource.Kind), p.customizations, p.webhooks), nil
}

// Sends implements scheduler.Hub.
func (p *planner) Sends(ctx context.Context, object client.Reference, cluster string, propagateDeps bool) (bool, error) {
	reference := workv1alpha2.ObjectReference{
		APIVersion: object.APIVersion, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name,
	}
	if propagateDeps && object.Kind == "PersistentVolumeClaim" && p.find(reference) != nil {
		return true, nil
	}
	own := p.subjectOf(reference)
	if own == nil || own.runsSomething() {
		return false, nil
	}
	decision, err := p.decide(ctx, own)
	isCluster := func(target workv1alpha2.TargetCluster) bool { return target.Name == cluster }
	return err == nil && slices.ContainsFunc(decision.Clusters, isCluster), err
}
