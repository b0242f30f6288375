package ensemble

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util/names"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
)

// AcceptServiceExports gives the clusters the CRD that a Multi-Cluster Services implementation would have installed.
func AcceptServiceExports(ctx context.Context, f *fleet.Fleet) error {
	karmada, err := program.KarmadaSource(ctx)
	if err != nil {
		return err
	}
	for _, cluster := range f.Clusters {
		serviceExports := filepath.Join(karmada, "charts/karmada/_crds/bases/multicluster/multicluster.x-k8s.io_serviceexports.yaml")
		if err := cluster.ApplyPath(ctx, serviceExports); err != nil {
			return err
		}
	}
	return nil
}

// Deploy applies deploy/crds and the example to the hub, with further settings on its policy.
func (e *Ensemble) Deploy(ctx context.Context, settings map[string]string) error {
	manifests, err := e.Manifests("config.yaml", "policy.yaml", "rbac.yaml", "services.yaml", "statefulset.yaml")
	if err != nil {
		return err
	}
	return e.deploy(ctx, manifests, settings)
}

func (e *Ensemble) deploy(ctx context.Context, manifests []byte, settings map[string]string) error {
	if err := AcceptServiceExports(ctx, e.Fleet); err != nil {
		return err
	}
	if err := e.Fleet.ApplyCRDs(ctx, e.Fleet.Release()); err != nil {
		return err
	}

	const anchor = "  annotations:\n"
	added := fmt.Sprintf("%s    %s: %q\n", anchor, v1alpha1.SettingAddress, e.Subnet.AddressSetting())
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		added += fmt.Sprintf("    %s: %q\n", name, settings[name])
	}
	return e.Fleet.Hub.Apply(ctx, []byte(strings.Replace(string(manifests), anchor, added, 1)))
}

func (e *Ensemble) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: Namespace, Name: e.Workload}
}

// Scale sets the workload's replicas.
func (e *Ensemble) Scale(ctx context.Context, replicas int) error {
	patch := fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas)
	return e.Fleet.Hub.Client.Patch(ctx, &appsv1.StatefulSet{ObjectMeta: e.meta()}, client.RawPatch(types.MergePatchType, patch))
}

// Exclude takes these clusters out of the policy, and lets all others in.
func (e *Ensemble) Exclude(ctx context.Context, clusters ...string) error {
	list, err := json.Marshal(clusters)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"spec":{"placement":{"clusterAffinity":{"exclude":%s}}}}`, list)
	policy := &policyv1alpha1.PropagationPolicy{ObjectMeta: e.meta()}
	return e.Fleet.Hub.Client.Patch(ctx, policy, client.RawPatch(types.MergePatchType, patch))
}

// Set gives one of our settings a value on the policy.
func (e *Ensemble) Set(ctx context.Context, setting, value string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, setting, value)
	policy := &policyv1alpha1.PropagationPolicy{ObjectMeta: e.meta()}
	return e.Fleet.Hub.Client.Patch(ctx, policy, client.RawPatch(types.MergePatchType, patch))
}

// Binding names the workload's binding.
func (e *Ensemble) Binding() client.ObjectKey {
	return client.ObjectKey{Namespace: Namespace, Name: names.GenerateBindingName("StatefulSet", e.Workload)}
}

// Approve releases what a placement shows as awaiting approval.
func (e *Ensemble) Approve(ctx context.Context, placement *v1alpha1.Placement) error {
	binding := &workv1alpha2.ResourceBinding{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: e.Binding().Name}}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, v1alpha1.AnnotationApproved, placement.Awaiting)
	return e.Fleet.Hub.Client.Patch(ctx, binding, client.RawPatch(types.MergePatchType, patch))
}

// Placement reads the document from the workload's binding.
func (e *Ensemble) Placement(ctx context.Context) (*v1alpha1.Placement, error) {
	binding := &workv1alpha2.ResourceBinding{}
	if err := e.Fleet.Hub.Client.Get(ctx, e.Binding(), binding); err != nil {
		return nil, err
	}
	return v1alpha1.ParsePlacement([]byte(binding.Annotations[v1alpha1.AnnotationPlacement]))
}

// Settled returns the placement if it is at rest and the servers agree with it, or else says what is amiss.
// After a failover that leaves too few regions for `survive`, it rests as Held.
func (e *Ensemble) Settled(ctx context.Context) (*v1alpha1.Placement, error) {
	placement, err := e.Placement(ctx)
	if err != nil {
		return nil, err
	}
	makesDo := placement.Reason == v1alpha1.ReasonUnsatisfiable && len(placement.Steps) == 0 &&
		len(placement.Members) == int(placement.Replicas)
	if placement.Phase != v1alpha1.PhaseStable && !makesDo {
		return placement, fmt.Errorf("the placement is %s at epoch %d (%s): %s",
			placement.Phase, placement.Epoch, placement.Reason, placement.Message)
	}
	_, err = e.Leader(ctx, placement.Members)
	return placement, err
}
