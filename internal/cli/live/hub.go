// Package live reads and changes placements on a running control plane.
package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// Hub is Karmada's control plane, seen from one namespace or from all.
type Hub struct {
	Client client.Client
	// Namespace is empty for all of them.
	Namespace     string
	SchedulerName string
}

// Refusal is an error for something that was understood, and must not be done as things stand.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// NoBinding is an error for a name that no workload has, or none that Karmada has bound yet.
type NoBinding string

func (n NoBinding) Error() string { return string(n) }

// Clusters lists the fleet. It never returns nil without an error.
func (h *Hub) Clusters(ctx context.Context) ([]*clusterv1alpha1.Cluster, error) {
	var list clusterv1alpha1.ClusterList
	if err := h.Client.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("listing the clusters: %w", err)
	}
	clusters := make([]*clusterv1alpha1.Cluster, len(list.Items))
	for i := range list.Items {
		clusters[i] = &list.Items[i]
	}
	return clusters, nil
}

// Workloads returns the bindings of the workloads named as NAME or KIND/NAME, or of all if none is.
func (h *Hub) Workloads(ctx context.Context, names ...string) ([]*workv1alpha2.ResourceBinding, error) {
	all, err := hub.ListBindings(ctx, h.Client, client.InNamespace(h.Namespace))
	if meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("this API server has no bindings; point --kubeconfig or --context at Karmada's: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("listing the bindings: %w", err)
	}
	// As in kubectl, a cluster-scoped workload answers to its name from any namespace.
	if h.Namespace != "" && len(names) > 0 {
		var clusterScoped workv1alpha2.ClusterResourceBindingList
		if err := h.Client.List(ctx, &clusterScoped); err != nil && !apierrors.IsForbidden(err) {
			return nil, fmt.Errorf("listing the bindings: %w", err)
		}
		for i := range clusterScoped.Items {
			all = append(all, hub.AsBinding(&clusterScoped.Items[i]))
		}
	}
	all = slices.DeleteFunc(all, func(binding *workv1alpha2.ResourceBinding) bool { return hub.KindOf(binding) == settings.KindOther })
	slices.SortFunc(all, func(a, b *workv1alpha2.ResourceBinding) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	if len(names) == 0 {
		return all, nil
	}
	var named []*workv1alpha2.ResourceBinding
	for _, name := range names {
		binding, err := h.pick(all, name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(named, binding) {
			named = append(named, binding)
		}
	}
	return named, nil
}

func (h *Hub) pick(bindings []*workv1alpha2.ResourceBinding, argument string) (*workv1alpha2.ResourceBinding, error) {
	kind, name, hasKind := strings.Cut(argument, "/")
	var kinds []schema.GroupVersionKind
	if hasKind {
		var err error
		if kinds, err = h.Client.RESTMapper().KindsFor(schema.ParseGroupResource(strings.ToLower(kind)).WithVersion("")); err != nil {
			return nil, fmt.Errorf("the server has no kind %q; write NAME or KIND/NAME, and give a namespace with -n: %w", kind, err)
		}
	} else {
		name = argument
	}
	var matches []*workv1alpha2.ResourceBinding
	var choices []string
	for _, binding := range bindings {
		resource := binding.Spec.Resource
		if resource.Name == name && (!hasKind || slices.Contains(kinds, schema.FromAPIVersionAndKind(resource.APIVersion, resource.Kind))) {
			matches, choices = append(matches, binding), append(choices, commandLineName(workloadOf(binding)))
		}
	}
	switch {
	case len(matches) > 1:
		return nil, fmt.Errorf("%s names several workloads; write one of: %s", argument, strings.Join(choices, ", "))
	case len(matches) == 0:
		return nil, NoBinding(fmt.Sprintf("no workload %s has a binding in %s; check the name, and that a policy selects it",
			argument, h.Where()))
	}
	return matches[0], nil
}

// Where names the namespace.
func (h *Hub) Where() string {
	if h.Namespace == "" {
		return "any namespace"
	}
	return "the namespace " + h.Namespace
}

// IsOurs reports whether a binding names our scheduler.
func (h *Hub) IsOurs(binding *workv1alpha2.ResourceBinding) bool {
	return binding.Spec.SchedulerName == h.SchedulerName
}

func (h *Hub) requireOurs(binding *workv1alpha2.ResourceBinding, consequence string) error {
	if h.IsOurs(binding) {
		return nil
	}
	return Refusal(fmt.Sprintf("%s is placed by %s, and so %s", commandLineName(workloadOf(binding)),
		cmp.Or(binding.Spec.SchedulerName, corev1.DefaultSchedulerName), consequence))
}

func workloadOf(binding *workv1alpha2.ResourceBinding) v1alpha1.Workload {
	resource := binding.Spec.Resource
	return v1alpha1.Workload{
		APIVersion: resource.APIVersion, Kind: resource.Kind, Namespace: resource.Namespace, Name: resource.Name, UID: string(resource.UID),
	}
}

func commandLineName(workload v1alpha1.Workload) string {
	name := strings.ToLower(workload.Kind) + "/" + workload.Name
	if workload.Namespace != "" {
		name += " -n " + workload.Namespace
	}
	return name
}
