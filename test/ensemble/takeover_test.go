package ensemble_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

const takenCluster = "only"

// takeOver is an etcd without agents, which ran in a cluster before Karmada knew of it.
type takeOver struct {
	*story
	members []v1alpha1.Member
	servers []*fleet.Process
}

// TestEtcdIsTakenOver follows docs/switching.md.
func TestEtcdIsTakenOver(t *testing.T) {
	t.Parallel()
	options := fleet.Options{Clusters: []fleet.ClusterSpec{{Name: takenCluster, Nodes: fleet.Nodes(3, "amd64")}}}
	o := &takeOver{story: &story{harness: newHarness(t, ensemble.Etcd, options)}}
	must.Value(o.Fleet.StartScheduler(t.Context(), "quorum-scheduler"))
	set := strings.ReplaceAll(string(must.Value(os.ReadFile("testdata/plain-etcd.yaml"))), "SUBNET", string(o.Subnet))
	o.runOutsideKarmada(t, set)

	o.event(t, "a policy that overwrites is held", func(t *testing.T) {
		must.Succeed(t, o.Fleet.Hub.Apply(t.Context(), []byte(set)))
		o.createPolicy(t, v1alpha1.SchedulerName)
		o.awaitUndisturbed(t, func(ctx context.Context) error {
			placement, err := o.Placement(ctx)
			if err == nil && placement.Reason != v1alpha1.ReasonCannotAdopt {
				return fmt.Errorf("the placement is %s (%s): %s", placement.Phase, placement.Reason, placement.Message)
			} else if err != nil {
				return err
			}
			return contains(placement.Message, "default scheduler")
		})
	})
	o.event(t, "the default scheduler takes it over, as the hold advises", func(t *testing.T) {
		o.replacePolicy(t, "default-scheduler")
		o.awaitUndisturbed(t, func(ctx context.Context) error {
			binding, err := o.binding(ctx)
			if items := binding.Status.AggregatedStatus; err == nil && (len(items) != 1 || !items[0].Applied) {
				return fmt.Errorf("the binding's status is %+v", items)
			}
			return err
		})
	})
	o.event(t, "after the switch its pods are the members", func(t *testing.T) {
		o.replacePolicy(t, v1alpha1.SchedulerName)
		o.awaitUndisturbed(t, o.hasOurOverride)
		o.awaitStable(t, len(o.members), "")
		if !slices.Equal(sortedBy(o.placement.Members, nameAndAddress), sortedBy(o.members, nameAndAddress)) {
			t.Errorf("the members are %+v, and the servers %+v", o.placement.Members, o.members)
		}
		o.awaitUndisturbed(t, func(ctx context.Context) error {
			_, err := o.Settled(ctx)
			return err
		})
	})
}

func nameAndAddress(member v1alpha1.Member) string { return member.Name + " " + member.Address }

func (o *takeOver) runOutsideKarmada(t *testing.T, set string) {
	cluster := o.Fleet.Cluster(takenCluster)
	must.Succeed(t, cluster.Apply(t.Context(), must.Value(o.Manifests())))
	must.Succeed(t, cluster.Apply(t.Context(), []byte(set)))
	for ordinal := range 3 {
		name := fmt.Sprint(o.Workload, "-", ordinal)
		o.members = append(o.members,
			v1alpha1.Member{Name: name, Cluster: takenCluster, Address: o.Subnet.Address(name), State: v1alpha1.MemberActive})
	}
	o.writer = o.Write(t.Context(), func(context.Context) (*v1alpha1.Placement, error) {
		return &v1alpha1.Placement{Members: o.members}, nil
	})
	t.Cleanup(o.writer.Stop)
	o.leader(t, o.members)
	o.awaitWrites(t)
	for _, member := range o.members {
		o.servers = append(o.servers, must.Value(o.Runner.Machines(takenCluster).Container(ensemble.Namespace, member.Name, o.Name)))
	}
}

func (o *takeOver) createPolicy(t *testing.T, scheduler string) {
	must.Succeed(t, o.Fleet.Hub.Client.Create(t.Context(), &policyv1alpha1.PropagationPolicy{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: ensemble.Namespace, Name: o.Workload, Annotations: map[string]string{v1alpha1.SettingAddress: o.Subnet.AddressSetting()},
		},
		Spec: policyv1alpha1.PropagationSpec{
			SchedulerName: scheduler, ConflictResolution: policyv1alpha1.ConflictOverwrite,
			ResourceSelectors: []policyv1alpha1.ResourceSelector{{APIVersion: "apps/v1", Kind: "StatefulSet", Name: o.Workload}},
		},
	}))
}

func (o *takeOver) replacePolicy(t *testing.T, scheduler string) {
	must.Value(o.Fleet.Hub.Kubectl(t.Context(), "delete", "propagationpolicy", o.Workload))
	o.createPolicy(t, scheduler)
}

// hasOurOverride passes once Kubernetes has acted on the StatefulSet as our override leaves it, with every pod up to date.
func (o *takeOver) hasOurOverride(ctx context.Context) error {
	set, err := o.Fleet.Cluster(takenCluster).Clientset.AppsV1().StatefulSets(ensemble.Namespace).Get(ctx, o.Workload, metav1.GetOptions{})
	if err == nil && (!isClosed(set) || set.Status.ObservedGeneration != set.Generation || set.Status.UpdatedReplicas != 3) {
		return fmt.Errorf("the StatefulSet has %+v and %+v", set.Spec.UpdateStrategy.RollingUpdate, set.Status)
	}
	return err
}

func isClosed(set *appsv1.StatefulSet) bool {
	update := set.Spec.UpdateStrategy.RollingUpdate
	return update != nil && update.Partition != nil && *update.Partition > 0
}

// awaitUndisturbed waits for a check and for more writes. It fails if a server has stopped by then, or lacks a write.
func (o *takeOver) awaitUndisturbed(t *testing.T, check func(context.Context) error) {
	t.Helper()
	allRun := func() {
		for i, server := range o.servers {
			if !server.Running() {
				t.Fatalf("the server of %s has stopped", o.members[i].Name)
			}
		}
	}
	must.Eventually(t, patience, func(ctx context.Context) error {
		allRun()
		return check(ctx)
	})
	o.awaitWrites(t)
	o.nothingLost(t, o.members)
	allRun()
}
