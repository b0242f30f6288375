package real_test

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/realfleet"
)

// outlastCaches is longer than CoreDNS or Java keeps a record.
const outlastCaches = 40 * time.Second

// replacePodsWithoutHub shows what the recipes say. A new pod's address reaches the other clusters only through the hub,
// so the pod serves only if it opens the connections itself. In ZooKeeper's elections, the higher id of two does that.
func (e *ensembles) replacePodsWithoutHub(t *testing.T) {
	byID := func(a, b v1alpha1.Member) int { return cmp.Compare(a.ID, b.ID) }
	lowest, highest := slices.MinFunc(e.zooKeeper.placement.Members, byID), slices.MaxFunc(e.zooKeeper.placement.Members, byID)
	ofEtcd := e.etcd.placement.MembersIn(lowest.Cluster)[0]
	must.Succeed(t, e.ResolveThrough(t.Context(), e.otherThan(lowest.Cluster, highest.Cluster)))
	e.setWaits(t, "never")
	began := time.Now()
	must.Succeed(t, e.Links.Cut(t.Context(), e.Links.Around(realfleet.HubSite)...))

	oldIPs := map[v1alpha1.Member]string{}
	for _, member := range []v1alpha1.Member{ofEtcd, highest} {
		deleted := time.Now()
		oldIPs[member] = e.replacePod(t, member)
		must.Await(t, patience, member.Name+" to serve", func(context.Context) error {
			if pod := e.podOf(t, member); !isReady(pod) {
				return fmt.Errorf("its conditions are %v", pod.Status.Conditions)
			}
			return nil
		})
		t.Logf("%s was ready again after %s", member.Name, time.Since(deleted).Round(time.Second))
	}
	oldIPs[lowest] = e.replacePod(t, lowest)
	time.Sleep(outlastCaches)
	if isReady(e.podOf(t, lowest)) {
		t.Errorf("%s serves, though %s says that it cannot", lowest.Name, recipesPage)
	}
	for member, ip := range oldIPs {
		must.Succeed(t, resolvesTo(t.Context(), member.Address, ip))
	}
	e.together(t, func(t *testing.T, example *example) { example.awaitWrites(t) })

	must.Succeed(t, e.Links.Heal(t.Context(), e.Links.Around(realfleet.HubSite)...))
	healed := time.Now()
	for member := range oldIPs {
		must.Eventually(t, patience, func(ctx context.Context) error {
			return resolvesTo(ctx, member.Address, e.podOf(t, member).Status.PodIP)
		})
	}
	t.Logf("every new address resolved %s after the hub's return", time.Since(healed).Round(time.Second))
	e.together(t, func(t *testing.T, example *example) { example.settle(t, began, "2/2/1") })
}

// replacePod deletes a member's pod, and waits until the next runs at another address.
func (e *ensembles) replacePod(t *testing.T, member v1alpha1.Member) (oldIP string) {
	old, cluster := e.podOf(t, member), e.Cluster(member.Cluster)
	must.Succeed(t, cluster.Client.Delete(t.Context(), old))
	must.Eventually(t, patience, func(ctx context.Context) error {
		var pod corev1.Pod
		if err := cluster.Client.Get(ctx, podKey(member), &pod); err != nil {
			return err
		}
		if pod.Status.Phase != corev1.PodRunning || pod.Status.PodIP == old.Status.PodIP {
			return fmt.Errorf("%s is %s at %q, and was at %s", pod.Name, pod.Status.Phase, pod.Status.PodIP, old.Status.PodIP)
		}
		return nil
	})
	return old.Status.PodIP
}

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
}

func resolvesTo(ctx context.Context, name, ip string) error {
	found, err := net.DefaultResolver.LookupHost(ctx, name)
	if err == nil && !slices.Equal(found, []string{ip}) {
		return fmt.Errorf("%s is at %v, not %s", name, found, ip)
	}
	return err
}
