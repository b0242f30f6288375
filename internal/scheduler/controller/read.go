package controller

import (
	"context"
	"fmt"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util/names"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/mirror"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

func (s *store) EachBinding(_ context.Context, visit func(*workv1alpha2.ResourceBinding)) error {
	for _, packed := range s.cache.Bindings.Ours() {
		binding := &workv1alpha2.ResourceBinding{}
		if err := packed.Unpack(binding); err != nil {
			return err
		}
		visit(binding)
	}
	return nil
}

func (s *store) Binding(ctx context.Context, key types.NamespacedName) (*workv1alpha2.ResourceBinding, error) {
	binding, err := hub.GetBinding(ctx, s.cache, key)
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return binding, nil
}

func (s *store) Policy(ctx context.Context, binding *workv1alpha2.ResourceBinding) (*hub.Policy, error) {
	return hub.GetPolicy(ctx, s.client, binding)
}

func (s *store) Fleet(context.Context) (*clusters.Fleet, error) {
	return s.fleet.current(s.cache), nil
}

func (s *store) WorkloadExists(ctx context.Context, workload v1alpha1.Workload) (bool, error) {
	live, err := s.Metadata(ctx, workload.APIVersion, workload.Kind, types.NamespacedName{Namespace: workload.Namespace, Name: workload.Name})
	return live != nil && string(live.UID) == workload.UID && live.DeletionTimestamp.IsZero(), err
}

func (s *store) Leftovers(_ context.Context, key types.NamespacedName) (delivery.Existing, error) {
	return s.objectsOf(key)
}

func (s *store) Existing(ctx context.Context, binding *workv1alpha2.ResourceBinding, policy *hub.Policy) (delivery.Existing, error) {
	key, resource, kind := client.ObjectKeyFromObject(binding), binding.Spec.Resource, hub.KindOf(binding)
	self := v1alpha1.Workload{APIVersion: resource.APIVersion, Kind: resource.Kind, Namespace: resource.Namespace, Name: resource.Name}
	existing, err := s.objectsOf(key)
	if err != nil || kind == settings.KindOther {
		return existing, err
	}
	// Only an ensemble gets a ConfigMap.
	if kind == settings.KindStatefulSet || kind == settings.KindCustom || policy.Annotations[v1alpha1.SettingMode] != "" {
		if existing.Taken, err = s.takenNames(ctx, key, self, len(existing.Generated) > 0); err != nil {
			return existing, err
		}
	}
	existing.OverrideTaken = existing.Override == nil && kind.TakesOverrides() && s.cache.Overrides.Get(delivery.OverrideKey(self)) != nil
	return existing, nil
}

// objectsOf reads the Works and the override that were made for a binding.
func (s *store) objectsOf(binding types.NamespacedName) (existing delivery.Existing, err error) {
	if existing.Override, err = s.cache.OverrideOf(binding); err != nil {
		return existing, err
	}
	works := s.cache.Works.In(binding)
	existing.Works = make(map[string]delivery.Work, len(works))
	for _, work := range works {
		if work.IsOurs() {
			existing.Generated = append(existing.Generated, work.Generated())
		} else if cluster, err := names.GetClusterName(work.Key().Namespace); err == nil {
			existing.Works[cluster] = work.View()
		}
	}
	return existing, nil
}

// takenNames looks for anyone else who has the name of our ConfigMap or report. Karmada would let either overwrite the other.
func (s *store) takenNames(
	ctx context.Context, binding types.NamespacedName, self v1alpha1.Workload, delivering bool,
) (map[string]string, error) {
	taken, name := map[string]string{}, v1alpha1.ObjectName(self.Name)
	for _, ours := range []delivery.GeneratedWork{
		{Kind: delivery.ReportWork}, {Kind: delivery.PeersWork, OldName: true}, {Kind: delivery.PeersWork},
	} {
		ours.Workload = self
		for _, work := range s.cache.Works.Named(ours.Key().Name) {
			cluster, err := names.GetClusterName(work.Key().Namespace)
			if err != nil || work.Group() == binding {
				continue
			}
			taken[cluster] = fmt.Sprintf("the %s %s is already propagated by a policy", ours.Kind, name)
			if work.IsOurs() {
				taken[cluster] = fmt.Sprintf("the %s %s belongs to another workload of the same name", ours.Kind, name)
			}
		}
	}
	if delivering {
		return taken, nil
	}
	// One that is on the hub may be sent at any moment, by a policy or as a dependency of the pods.
	key := types.NamespacedName{Namespace: delivery.Namespace(self), Name: name}
	onHub, err := s.Metadata(ctx, "v1", string(delivery.PeersWork), key)
	if onHub != nil {
		taken[""] = fmt.Sprintf("the ConfigMap %s on the hub is not ours", name)
	}
	return taken, err
}

func (s *store) Hosting(_ context.Context, binding *workv1alpha2.ResourceBinding) ([]string, error) {
	if hub.KindOf(binding) != settings.KindOther || hub.PolicyKey(binding).Name == "" {
		return nil, nil
	}
	workloads := s.cache.Bindings.In(mirror.PartOfPolicy{Policy: hub.PolicyKey(binding), Workloads: true})
	if len(workloads) == 0 {
		return nil, nil
	}
	hosting := sets.New[string]()
	for _, workload := range workloads {
		hosting.Insert(workload.Clusters...)
	}
	return sets.List(hosting), nil
}
