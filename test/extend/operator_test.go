package extend

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	clientv3 "go.etcd.io/etcd/client/v3"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/podrunner"
)

const example = "../../deploy/examples/operator"

var ofExample = client.MatchingLabels{"example.quorum-scheduler.io/etcd": "kv"}

func object(apiVersion, kind string, key client.ObjectKey) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
	object.SetNamespace(key.Namespace)
	object.SetName(key.Name)
	return object
}

func etcdCluster() *unstructured.Unstructured {
	return object("example.quorum-scheduler.io/v1alpha1", "EtcdCluster", inDefault("kv"))
}

// deployExample runs the shipped manifests, with real operators under their own Role and real etcd servers.
// The policy gets loopback addresses, never rebalances, and by `survive` waits until the CRD is in all three clusters.
func deployExample(t *testing.T) *podrunner.Runner {
	ctx := t.Context()
	operator, err := fleet.Command(ctx, "./examples/operator")
	must.Succeed(t, err)
	etcd, err := fleet.Program(ctx, "etcd")
	must.Succeed(t, err)
	subnet, err := podrunner.NewSubnet()
	must.Succeed(t, err)
	runner, err := podrunner.Start(ctx, world, podrunner.Options{
		Images: map[string]podrunner.Image{
			"etcd-operator":                {Files: map[string]string{"/operator": operator}},
			"gcr.io/etcd-development/etcd": {Files: map[string]string{"/usr/local/bin/etcd": etcd}},
		},
		// A server's pod ends in its id. An operator listens on nothing.
		Address: func(pod string) string {
			if strings.HasPrefix(pod, "etcd-operator") {
				return string(subnet) + ".254"
			}
			return string(subnet) + "." + pod[strings.LastIndexByte(pod, '-')+1:]
		},
	})
	must.Succeed(t, err)

	must.Succeed(t, world.Hub.ApplyPath(ctx, filepath.Join(example, "crd.yaml"), filepath.Join(example, "operator.yaml")))
	awaitStable(t, inDefault("etcd-operator-deployment"), "a1 b1 c1")
	policy, err := os.ReadFile(filepath.Join(example, "policy.yaml"))
	must.Succeed(t, err)
	const anchor = "  annotations:\n"
	added := fmt.Sprintf("%s    %s: %q\n    %s: never\n    %s: region\n",
		anchor, v1alpha1.SettingAddress, subnet.AddressSetting(), v1alpha1.SettingRebalanceAfter, v1alpha1.SettingSurvive)
	apply(t, strings.Replace(string(policy), anchor, added, 1))
	must.Succeed(t, world.Hub.ApplyPath(ctx, filepath.Join(example, "etcdcluster.yaml")))
	return runner
}

func TestOperator(t *testing.T) {
	t.Parallel()
	runner := deployExample(t)
	policy := &policyv1alpha1.PropagationPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "kv"}}
	settled := func(what string, wanted func(placed) bool) placed {
		t.Helper()
		p := await(t, inDefault("kv-etcdcluster"), what, func(p placed) bool { return p.Phase == v1alpha1.PhaseStable && wanted(p) })
		must.Await(t, patience, "all to agree on "+what, func(ctx context.Context) error { return agreement(ctx, p) })
		return p
	}

	founded := settled("three founders", func(p placed) bool { return p.dispatched == "a1 b1 c1" })
	if !founded.Bootstrapped || founded.Gate != v1alpha1.GateReported {
		t.Fatalf("the founded ensemble is %+v", founded.Placement)
	}
	must.Await(t, patience, "a write", func(ctx context.Context) error {
		return withEtcd(ctx, founded.Members[0], func(ctx context.Context, etcd *clientv3.Client) error {
			_, err := etcd.Put(ctx, "written", "before any change")
			return err
		})
	})

	loseClaim(t, founded)
	settled("the same members after a lost claim", func(p placed) bool { return slices.Equal(p.Members, founded.Members) })

	func() {
		wholeFleet.Lock()
		defer wholeFleet.Unlock()
		runner.Machines("c").PowerOff()
		world.Cluster("c").Stop()
		defer func() {
			runner.Machines("c").PowerOn()
			must.Succeed(t, world.Cluster("c").Start(t.Context()))
			must.Await(t, patience, "c to be back, without its lost member", func(ctx context.Context) error {
				return errors.Join(isBack(ctx, "c"), nothingIn(ctx, world.Cluster("c")))
			})
		}()
		patch(t, policy, fmt.Sprintf(`{"metadata":{"annotations":{%q:"0s",%q:null}}}`,
			v1alpha1.SettingFailoverAfter, v1alpha1.SettingSurvive))
		settled("the failover", func(p placed) bool { return p.dispatched == "a2 b1" || p.dispatched == "a1 b2" })

		patch(t, etcdCluster(), `{"spec":{"size":4}}`)
		settled("the scale-up", func(p placed) bool { return p.dispatched == "a2 b2" })
	}()

	patch(t, policy, `{"spec":{"placement":{"clusterAffinity":{"clusterNames":["b","c"]},"spreadConstraints":[{"minGroups":2}]}}}`)
	moved := settled("the move", func(p placed) bool { return p.dispatched == "b2 c2" })
	must.Await(t, patience, "cluster a to be empty", func(ctx context.Context) error { return nothingIn(ctx, world.Cluster("a")) })

	patch(t, etcdCluster(), `{"spec":{"size":0}}`)
	must.Await(t, patience, "the pause", func(ctx context.Context) error {
		return errors.Join(noPodIn(ctx, world.Cluster("b")), noPodIn(ctx, world.Cluster("c")))
	})
	patch(t, etcdCluster(), `{"spec":{"size":4}}`)
	settled("the same members to resume", func(p placed) bool { return p.dispatched == "b2 c2" && slices.Equal(p.Members, moved.Members) })
	for _, member := range moved.MembersIn("c") {
		awaitWrite(t, member)
	}

	if err := world.Hub.Client.Delete(t.Context(), etcdCluster()); !apierrors.IsForbidden(err) {
		t.Fatalf("the hub does not protect the example from deletion: %v", err)
	}
	_, err := world.Hub.Kubectl(t.Context(), "label", "-f", example, "resourcetemplate.karmada.io/deletion-protected-")
	must.Succeed(t, err)
	must.Succeed(t, world.Hub.Client.Delete(t.Context(), etcdCluster()))
	must.Await(t, patience, "nothing of ours to be left", func(ctx context.Context) error {
		left := []error{noWorkFor(ctx, "kv")}
		for _, cluster := range world.Clusters {
			left = append(left, nothingIn(ctx, cluster))
		}
		return errors.Join(left...)
	})
	for cluster, members := range map[string]int{"a": 2, "b": 2, "c": 3} {
		var claims corev1.PersistentVolumeClaimList
		must.Succeed(t, world.Cluster(cluster).Client.List(t.Context(), &claims, ofExample))
		if len(claims.Items) != members {
			t.Errorf("cluster %s has %d claims, and has had %d members", cluster, len(claims.Items), members)
		}
	}
}
