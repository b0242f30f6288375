package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
)

// hub is Karmada's API server, with the controllers that turn a binding into Works and their status back.
// Stored objects are never changed in place, so that a cache can keep an old one.
type hub struct {
	*world
	version int

	policy   policy
	template template
	binding  binding
	override *delivery.Override
	// seized is the override's annotation of that name.
	seized string
	spaces [maxClusters]space
	// document is the one in the binding.
	document *document.Document

	// The binding controller has a cache of each.
	cachedBinding                 binding
	cachedOverride                *delivery.Override
	bindingWatch, overrideWatch   *link
	detector, builder, aggregator loop
}

// template is the workload as the user last applied it.
type template struct {
	replicas   int32
	image      image
	generation int64
}

type image struct {
	tag    int
	broken bool
}

// text stands for the pod template.
func (i image) text() string { return strconv.Itoa(i.tag) + " " + strconv.FormatBool(i.broken) }

func parseImage(text string) image {
	tag, broken, _ := strings.Cut(text, " ")
	number, _ := strconv.Atoi(tag) // The model wrote it.
	return image{tag: number, broken: broken == "true"}
}

type binding struct {
	*workv1alpha2.ResourceBinding
	version int
	// taken is when each cluster's aggregated status was true.
	taken    [maxClusters]instant
	anyReady bool
	// image is that of the workload when the detector last saw it.
	image image
	// deleted says that the workload and its binding are gone.
	deleted bool
}

// space is a cluster's execution namespace.
type space struct {
	work          *work
	peers, report *generatedWork
}

func (s *space) generated(kind delivery.WorkKind) **generatedWork {
	if kind == delivery.PeersWork {
		return &s.peers
	}
	return &s.report
}

type work struct {
	manifest
	terminating bool
}

// manifest is the workload as one cluster should run it.
type manifest struct {
	template
	rule delivery.Rule
}

type generatedWork struct {
	delivery.GeneratedWork
	// placement is the generated Work's text, decoded.
	placement *v1alpha1.Placement
	report    *report
}

func (h *hub) open(policy policy, replicas int32) {
	const lag = 100 * time.Millisecond
	h.bindingWatch, h.overrideWatch = h.newLink("Karmada's cache of bindings", lag), h.newLink("Karmada's cache of overrides", lag)
	h.detector = h.newLoop("Karmada's detector", lag, h.detect)
	h.builder = h.newLoop("Karmada's binding controller", lag, h.buildWorks)
	h.aggregator = h.newLoop("Karmada's status aggregation", lag, h.aggregate)

	kind := "StatefulSet"
	if h.mode == v1alpha1.ModeStateless {
		kind = "Deployment"
	}
	h.policy, h.template = policy, template{replicas: replicas, generation: 1}
	h.binding.ResourceBinding = &workv1alpha2.ResourceBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: h.namespace(), Name: workloadName, ResourceVersion: "0", Annotations: map[string]string{}},
		Spec: workv1alpha2.ResourceBindingSpec{
			Resource: workv1alpha2.ObjectReference{
				APIVersion: "apps/v1", Kind: kind, Namespace: h.namespace(), Name: workloadName, UID: types.UID("uid" + h.label()),
			},
			SchedulerName: v1alpha1.SchedulerName,
			Replicas:      replicas, Placement: policy.placement, ReplicaRequirements: &workv1alpha2.ReplicaRequirements{},
		},
	}
	h.cachedBinding = h.binding
}

func (h *hub) nextVersion() int {
	h.version++
	return h.version
}

func (h *hub) editBinding(edit func(*binding)) {
	next, object := h.binding, *h.binding.ResourceBinding
	next.ResourceBinding, next.version = &object, h.nextVersion()
	next.ResourceVersion = strconv.Itoa(next.version)
	edit(&next)
	old := &h.binding.Spec
	if next.Spec.Replicas != old.Replicas || next.Spec.Placement != old.Placement || !slices.Equal(next.Spec.Clusters, old.Clusters) {
		next.Generation++
	}
	h.binding = next
	h.scheduler.bindingChanged()
	h.bindingWatch.send(func() {
		if next.version > h.cachedBinding.version {
			h.cachedBinding = next
		}
		h.builder.poke()
	})
}

func (b *binding) annotate(name, value string) {
	b.Annotations = maps.Clone(b.Annotations)
	b.Annotations[name] = value
}

func (h *hub) setOverride(next *delivery.Override) {
	h.override = next
	h.scheduler.overrideChanged()
	h.overrideWatch.send(func() {
		h.cachedOverride = next
		h.builder.poke()
	})
}

func (h *hub) setGenerated(c *cluster, kind delivery.WorkKind, next *generatedWork) {
	if next != nil {
		next.Version = strconv.Itoa(h.nextVersion())
	}
	*h.spaces[c.index].generated(kind) = next
	h.scheduler.worksChanged()
}

func (h *hub) setWork(c *cluster, next *work) {
	isNew := h.spaces[c.index].work == nil
	h.spaces[c.index].work = next
	if next == nil || isNew && c.reflected != nil {
		h.aggregator.poke()
	}
	c.workSync.poke()
	h.scheduler.worksChanged()
}

// detect copies the user's edits into the binding.
func (h *hub) detect() {
	h.editBinding(func(b *binding) {
		b.Spec.Replicas, b.Spec.Placement, b.image = h.template.replicas, h.policy.placement, h.template.image
	})
}

// buildWorks joins a binding and an override that may be of different ages.
func (h *hub) buildWorks() {
	for _, c := range h.clusters {
		old, spec := h.spaces[c.index].work, &h.cachedBinding.Spec
		switch {
		case old != nil && old.terminating:
		case spec.TargetContains(c.name):
			next := work{manifest: manifest{template: h.template}}
			next.replicas = spec.AssignedReplicasForCluster(c.name)
			if h.cachedOverride != nil {
				next.rule = h.cachedOverride.Rules[c.name]
			}
			if next.rule.Template != "" {
				next.image = parseImage(next.rule.Template)
			}
			if old == nil || *old != next {
				h.setWork(c, &next)
			}
		case old != nil:
			h.setWork(c, &work{manifest: old.manifest, terminating: true})
		}
	}
}

// aggregate copies the Works' status into the binding.
func (h *hub) aggregate() {
	var items []workv1alpha2.AggregatedStatusItem
	var taken [maxClusters]instant
	anyReady := false
	for _, c := range h.clusters {
		if work, s := h.spaces[c.index].work, c.reflected; work != nil && !work.terminating && s != nil {
			item := workv1alpha2.AggregatedStatusItem{ClusterName: c.name, Applied: true, Health: workv1alpha2.ResourceUnhealthy}
			if s.healthy {
				item.Health = workv1alpha2.ResourceHealthy
			}
			item.Status = &runtime.RawExtension{Raw: fmt.Appendf(nil,
				`{"generation":%d,"resourceTemplateGeneration":%d,"replicas":%d,"readyReplicas":%d,"updatedReplicas":%d,"currentReplicas":%d}`,
				s.generation, s.templateGeneration, s.replicas, s.ready, s.updated, s.current)}
			items, taken[c.index], anyReady = append(items, item), s.taken, anyReady || s.ready > 0
		}
	}
	same := func(a, b workv1alpha2.AggregatedStatusItem) bool {
		return a.ClusterName == b.ClusterName && a.Health == b.Health && slices.Equal(a.Status.Raw, b.Status.Raw)
	}
	if !slices.EqualFunc(items, h.binding.Status.AggregatedStatus, same) {
		h.editBinding(func(b *binding) { b.Status.AggregatedStatus, b.taken, b.anyReady = items, taken, anyReady })
	}
}
