package offline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util"
	"github.com/karmada-io/karmada/pkg/util/names"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/manifest"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// subject is a resource that a policy selects, with the binding that Karmada would make for it.
type subject struct {
	binding *workv1alpha2.ResourceBinding
	policy  *policy
	// hasReplicas says that some hook reads replicas from its kind.
	hasReplicas bool
	warnings    []string
	// zoneSets are those of the placement that an outage hits.
	zoneSets []v1alpha1.ZoneSet
}

func (w *world) addBinding(binding *workv1alpha2.ResourceBinding) error {
	listed := map[string]bool{}
	for _, target := range binding.Spec.Clusters {
		if target.Name == "" || target.Replicas < 0 || listed[target.Name] {
			return fmt.Errorf("in spec.clusters, %q is nameless, listed twice or has a negative count; correct it", target.Name)
		}
		listed[target.Name] = true
	}
	binding.Spec.Resource.Namespace = cmp.Or(binding.Spec.Resource.Namespace, binding.Namespace)
	w.bindings = append(w.bindings, binding)
	return nil
}

// subjects returns what the policies select, in the order given, and notes the workloads that are left out.
func (w *world) subjects() ([]*subject, error) {
	var subjects []*subject
	hooks, unused := newInterpreter(w.customizations), slices.Clone(w.bindings)
	for _, resource := range w.resources {
		s := &subject{policy: w.policyFor(resource.Unstructured), binding: newBinding(resource)}
		given := slices.IndexFunc(unused, s.isBoundBy)
		// Such a manifest leaves the count to an autoscaler.
		leavesCount := w.uncounted[identityOf(resource)] && given >= 0 && runningCount(unused[given]) > 0
		_, counted := replicasField(resource)
		if leavesCount {
			setReplicas(resource, int64(runningCount(unused[given])))
		}
		var err error
		if s.hasReplicas, err = hooks.readReplicas(resource.Unstructured, &s.binding.Spec); err != nil {
			return nil, fmt.Errorf("%s: Karmada's hook cannot read its replicas: %w", resource, err)
		}
		if given >= 0 {
			s.continueFrom(unused[given])
			unused = slices.Delete(unused, given, given+1)
		}
		if s.policy == nil {
			if s.runsSomething() {
				w.note("no policy selects %s, so it is not placed; check the policy's resourceSelectors, and that its namespace is %q",
					resource, resource.GetNamespace())
			}
			continue
		}
		if counted && !s.runsSomething() {
			w.note("no hook reads the replicas of %s, so it would go whole to every cluster that gets it; "+
				"add its ResourceInterpreterCustomization to the files", resource)
		}
		if namespace := resource.GetNamespace(); names.IsReservedNamespace(namespace) || strings.HasPrefix(namespace, "kube-") {
			s.warnings = append(s.warnings, "Karmada propagates nothing from the namespace "+namespace+", unless it is set up to")
		}
		s.followPolicy()
		subjects = append(subjects, s)
	}
	for _, binding := range unused {
		if slices.ContainsFunc(binding.Spec.Clusters, func(target workv1alpha2.TargetCluster) bool { return target.Replicas > 0 }) {
			w.note("the binding %s belongs to no workload in the files, and is ignored; add the workload, or correct its spec.resource",
				binding.Name)
		}
	}
	return subjects, nil
}

func (s *subject) runsSomething() bool {
	// Karmada has a hook for a SidecarSet's replicas, which always finds none.
	return s.kind() != settings.KindOther || s.hasReplicas && settings.NatureOf(s.binding.Spec.Resource) != settings.NatureFollower
}

func (s *subject) kind() settings.Kind { return settings.KindOf(&s.binding.Spec, false) }

// runningCount is the count that a binding was last given. One that was written by hand may have only its clusters.
func runningCount(binding *workv1alpha2.ResourceBinding) int32 {
	if binding.Spec.Replicas > 0 {
		return binding.Spec.Replicas
	}
	var total int32
	for _, target := range binding.Spec.Clusters {
		total += target.Replicas
	}
	return total
}

func newBinding(resource manifest.Object) *workv1alpha2.ResourceBinding {
	return &workv1alpha2.ResourceBinding{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: resource.GetNamespace(), Name: names.GenerateBindingName(resource.GetKind(), resource.GetName()),
		},
		Spec: workv1alpha2.ResourceBindingSpec{Resource: workv1alpha2.ObjectReference{
			APIVersion: resource.GetAPIVersion(), Kind: resource.GetKind(), Namespace: resource.GetNamespace(),
			Name: resource.GetName(), UID: resource.GetUID(),
		}},
	}
}

// isBoundBy goes by a binding's own name when it names no resource.
func (s *subject) isBoundBy(given *workv1alpha2.ResourceBinding) bool {
	if given.Spec.Resource.Name == "" {
		return given.Namespace == s.binding.Namespace && given.Name == s.binding.Name
	}
	return identityOfReference(given.Spec.Resource) == identityOfReference(s.binding.Spec.Resource)
}

// followPolicy copies what Karmada's detector does.
func (s *subject) followPolicy() {
	spec, wanted := &s.binding.Spec, &s.policy.Spec
	spec.SchedulerName, spec.Placement, spec.Failover = wanted.SchedulerName, &wanted.Placement, wanted.Failover
	spec.PropagateDeps, spec.PreserveResourcesOnDeletion = wanted.PropagateDeps, wanted.PreserveResourcesOnDeletion
	if spec.SchedulingSuspended() {
		// The cycle knows only of suspended dispatching, which freezes every count just the same.
		spec.Suspension.Dispatching = new(true)
	} else if wanted.Suspension != nil {
		spec.Suspension = &workv1alpha2.Suspension{Suspension: *wanted.Suspension}
	}
}

// continueFrom takes from a given binding what the detector leaves alone.
func (s *subject) continueFrom(given *workv1alpha2.ResourceBinding) {
	binding := s.binding
	binding.Spec.Clusters, binding.Spec.GracefulEvictionTasks = given.Spec.Clusters, given.Spec.GracefulEvictionTasks
	binding.Spec.RescheduleTriggeredAt, binding.Status.LastScheduledTime = given.Spec.RescheduleTriggeredAt, given.Status.LastScheduledTime
	binding.Status.SchedulerObservedAffinityName = given.Status.SchedulerObservedAffinityName
	binding.Spec.Components, binding.Spec.RequiredBy = given.Spec.Components, given.Spec.RequiredBy
	binding.Spec.WorkloadAffinityGroups = given.Spec.WorkloadAffinityGroups
	if given.Spec.SchedulingSuspended() {
		binding.Spec.Suspension = &workv1alpha2.Suspension{Scheduling: new(true)}
		s.warnings = append(s.warnings, "scheduling is suspended on the binding, so nothing changes until that is lifted")
	}
	binding.Annotations = map[string]string{util.PolicyPlacementAnnotation: given.Annotations[util.PolicyPlacementAnnotation]}
	text, present := given.Annotations[v1alpha1.AnnotationPlacement]
	if !present {
		return
	}
	// The document has the members' real names, but spec.clusters says what runs.
	doc, err := document.Decode(text)
	switch {
	case err != nil:
		s.warnings = append(s.warnings, fmt.Sprintf("the binding's document is ignored, so members may have other names: %v", err))
	case !describes(doc, given.Spec.Clusters):
		s.warnings = append(s.warnings,
			"the binding's document does not match spec.clusters and is ignored, so members may have other names")
	default:
		binding.Annotations = given.Annotations
	}
}

func describes(doc *document.Document, clusters []workv1alpha2.TargetCluster) bool {
	described, running := model.Counts{}, model.Counts{}
	for _, cluster := range doc.Clusters {
		described[cluster.Name] = cluster.Replicas
	}
	for _, target := range clusters {
		running[target.Name] = target.Replicas
	}
	return described.Equal(running) || doc.Memory.Paused && running.Total() == 0
}
