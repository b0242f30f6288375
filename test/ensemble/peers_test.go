package ensemble_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble/stocknats"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/fleettest"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// These tests follow docs/peers.md with stock servers. What the page says that gate Ready cannot do, they show too.

// TestPeersInAVariable runs ZooKeeper.
func TestPeersInAVariable(t *testing.T) {
	s := newStockStory(t, ensemble.StockZooKeeper)
	s.event(t, "bootstrap", func(t *testing.T) { s.settle(t, "1/1/1") })

	for _, size := range []struct {
		replicas int
		shape    string
	}{{4, "1/1/1/1"}, {3, "1/1/1"}} {
		s.event(t, fmt.Sprint("a count of ", size.replicas, " takes effect only with a restart"), func(t *testing.T) {
			before := s.placement.Members
			must.Succeed(t, s.Scale(t.Context(), size.replicas))
			s.awaitStable(t, size.replicas, "")
			s.awaitVoters(t, among(before, s.placement.Members), before)
			s.restartAll(t)
			s.settle(t, size.shape)
		})
	}

	before := s.placement.Members
	var lost string
	s.event(t, "the leader's region is lost", func(t *testing.T) { lost = s.loseRegionOf(t, s.leader(t, before)) })
	s.event(t, "its replacement votes only after a restart", func(t *testing.T) {
		must.Succeed(t, s.Exclude(t.Context(), lost))
		s.awaitStable(t, 3, lost)
		s.awaitVoters(t, among(before, s.placement.Members), before)
		s.restartAll(t)
		s.settle(t, "1/1/1", lost)
	})
}

// TestPeersInAFlag runs NATS.
func TestPeersInAFlag(t *testing.T) {
	s := newStockStory(t, stocknats.Example)
	s.event(t, "bootstrap", func(t *testing.T) {
		s.awaitStable(t, 3, "")
		must.Eventually(t, patience, func(ctx context.Context) error { return stocknats.CreateStream(ctx, s.placement.Members[0].Address) })
		s.settle(t, "1/1/1")
	})
	s.event(t, "a template is added, spoilt, corrected and removed", s.editTemplates)

	s.event(t, "a new server joins by itself, and gets no copy of the stream", func(t *testing.T) {
		founders := s.placement.Members
		must.Succeed(t, s.Scale(t.Context(), 4))
		s.settle(t, "1/1/1/1")
		s.awaitCopies(t, founders)
	})
	s.event(t, "one that has left counts until it is removed", func(t *testing.T) {
		before := s.placement.Members
		must.Succeed(t, s.Scale(t.Context(), 3))
		s.awaitStable(t, 3, "")
		s.awaitVoters(t, s.placement.Members, before)
		s.removeLeavers(t, before)
	})

	before := s.placement.Members
	var lost v1alpha1.Member
	s.event(t, "the region of the stream's leader is lost", func(t *testing.T) {
		leader := s.awaitCopies(t, before)
		lost = before[slices.IndexFunc(before, func(m v1alpha1.Member) bool { return m.Name == leader })]
		s.loseRegionOf(t, lost)
	})
	s.event(t, "its replacement gets the stream only once it is removed", func(t *testing.T) {
		must.Succeed(t, s.Exclude(t.Context(), lost.Cluster))
		s.awaitStable(t, 3, lost.Cluster)
		s.awaitVoters(t, s.placement.Members, append(slices.Clone(s.placement.Members), lost))
		s.awaitCopies(t, among(before, s.placement.Members))
		s.removeLeavers(t, before)
	})
}

func newStockStory(t *testing.T, stock ensemble.Stock) *story {
	f := fleettest.Start(t, fourRegions())
	scheduler, err := f.StartScheduler(t.Context(), "quorum-scheduler")
	must.Succeed(t, err)
	e, err := stock.Deploy(t.Context(), f)
	must.Succeed(t, err)
	s := &story{harness: &harness{Ensemble: e, writer: e.Write(t.Context(), e.Placement)}, scheduler: scheduler}
	t.Cleanup(s.writer.Stop)
	return s
}

// among returns the members that are in both lists.
func among(a, b []v1alpha1.Member) []v1alpha1.Member {
	return slices.DeleteFunc(slices.Clone(a), func(m v1alpha1.Member) bool { return !slices.Contains(b, m) })
}

func sortedBy(members []v1alpha1.Member, field func(v1alpha1.Member) string) (values []string) {
	for _, member := range members {
		values = append(values, field(member))
	}
	slices.Sort(values)
	return values
}

// awaitDocument leaves the placement that passed in s.placement.
func (s *story) awaitDocument(t *testing.T, what string, passes func(*v1alpha1.Placement) bool) {
	t.Helper()
	must.Await(t, patience, what, func(ctx context.Context) (err error) {
		if s.placement, err = s.Placement(ctx); err == nil && !passes(s.placement) {
			err = fmt.Errorf("the placement is %s (%s): %+v", s.placement.Phase, s.placement.Message, s.placement.Members)
		}
		return err
	})
}

// awaitStable takes the scheduler's word alone, where settle asks the servers too.
func (s *story) awaitStable(t *testing.T, members int, without string) {
	t.Helper()
	s.awaitDocument(t, "a stable placement", func(p *v1alpha1.Placement) bool {
		return p.Phase == v1alpha1.PhaseStable && len(p.Members) == members && len(p.MembersIn(without)) == 0
	})
}

func (s *story) awaitVoters(t *testing.T, asked, voters []v1alpha1.Member) {
	t.Helper()
	want := sortedBy(voters, func(m v1alpha1.Member) string { return m.Address })
	for _, member := range asked {
		must.Eventually(t, patience, func(ctx context.Context) error {
			got, err := s.Membership(ctx, member.Address)
			if slices.Sort(got.Voters); err == nil && !slices.Equal(got.Voters, want) {
				err = fmt.Errorf("%s lists the voters %v, want %v", member.Name, got.Voters, want)
			}
			return err
		})
	}
}

const restartedAt = "kubectl.kubernetes.io/restartedAt"

// restartAll changes the pod template, as `kubectl rollout restart` does.
func (s *story) restartAll(t *testing.T) {
	t.Helper()
	patch := fmt.Appendf(nil, `{"spec":{"template":{"metadata":{"annotations":{%q:%q}}}}}`, restartedAt, metav1.Now().String())
	workload := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: ensemble.Namespace, Name: s.Workload}}
	must.Succeed(t, s.Fleet.Hub.Client.Patch(t.Context(), workload, client.RawPatch(types.MergePatchType, patch)))
}

// loseRegionOf checks that the others go on with every acknowledged write, and that nothing is replaced unasked.
func (s *story) loseRegionOf(t *testing.T, victim v1alpha1.Member) (cluster string) {
	t.Helper()
	before := s.placement.Members
	s.Kill(victim.Cluster)
	s.awaitWrites(t)
	s.nothingLost(t, slices.DeleteFunc(slices.Clone(before), func(m v1alpha1.Member) bool { return m == victim }))
	s.awaitDocument(t, "the scheduler to see the outage", func(p *v1alpha1.Placement) bool {
		return slices.ContainsFunc(p.Clusters, func(c v1alpha1.Cluster) bool { return c.Down })
	})
	if p := s.placement; p.Phase != v1alpha1.PhaseDegraded || p.NotBefore != nil || !slices.Equal(p.Members, before) {
		t.Errorf("the placement is %s (%s) with %+v; want it Degraded, and no failover to come", p.Phase, p.Message, p.Members)
	}
	t.Logf("%d acknowledged writes, none lost", len(s.writer.Writes()))
	return victim.Cluster
}

// awaitCopies waits until just these members have the stream, and names its leader.
func (s *story) awaitCopies(t *testing.T, members []v1alpha1.Member) (leader string) {
	t.Helper()
	want := sortedBy(members, func(m v1alpha1.Member) string { return m.Name })
	must.Eventually(t, patience, func(ctx context.Context) error {
		got, err := stocknats.StreamCopies(ctx, members[0].Address)
		if err != nil {
			return err
		}
		leader = got[0]
		if slices.Sort(got); !slices.Equal(got, want) {
			return fmt.Errorf("the stream is up to date on %v, want %v", got, want)
		}
		return nil
	})
	return leader
}

func (s *story) removeLeavers(t *testing.T, before []v1alpha1.Member) {
	t.Helper()
	members := s.placement.Members
	for _, member := range before {
		if !slices.Contains(members, member) {
			must.Eventually(t, patience, func(ctx context.Context) error {
				return stocknats.RemoveServer(ctx, members[0].Address, member.Name)
			})
		}
	}
	s.awaitCopies(t, members)
	s.settle(t, "1/1/1")
}

func (s *story) editTemplates(t *testing.T) {
	const key, text = "extra.conf", `$(HOME) ${x} "\n" <&> é `
	members := s.placement.Members
	awaitValue := func(want string) {
		t.Helper()
		for _, member := range members {
			must.Eventually(t, patience, func(ctx context.Context) error {
				var configMap corev1.ConfigMap
				err := s.Fleet.Cluster(member.Cluster).Client.Get(ctx, s.quorumObject(), &configMap)
				if got := configMap.Data[key]; err == nil && (got != want || configMap.Data["ROUTES"] == "") {
					err = fmt.Errorf("cluster %s has %q under %s, want %q and the routes", member.Cluster, got, key, want)
				}
				return err
			})
		}
	}
	listing := func(start string) string {
		return strings.Join(sortedBy(members, func(m v1alpha1.Member) string { return start + m.Name }), ",")
	}

	must.Succeed(t, s.Set(t.Context(), v1alpha1.SettingPeers+key, text+"{name}"))
	awaitValue(listing(text))
	must.Succeed(t, s.Set(t.Context(), v1alpha1.SettingPeers+key, "{host}"))
	s.awaitDocument(t, "a hold", func(p *v1alpha1.Placement) bool { return p.Reason == v1alpha1.ReasonInvalidSetting })
	awaitValue(listing(text))
	s.awaitWrites(t)
	must.Succeed(t, s.Set(t.Context(), v1alpha1.SettingPeers+key, "{name}"))
	awaitValue(listing(""))
	_, err := s.Fleet.Hub.Kubectl(t.Context(), "annotate", "propagationpolicy", s.Workload, v1alpha1.SettingPeers+key+"-")
	must.Succeed(t, err)
	awaitValue("")
	s.settle(t, "1/1/1")
}
