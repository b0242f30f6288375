package real_test

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/network"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/realfleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/realfleet/wan"
)

const (
	home    = "r0"
	samples = 41
	turns   = 5
)

// line has five regions, by their round trips from the clients.
var line = map[string]time.Duration{
	home: 0, "r12": 12 * time.Millisecond, "r65": 65 * time.Millisecond, "r80": 80 * time.Millisecond, "r150": 150 * time.Millisecond,
}

// writeTimes is etcd on the line, with a client in the first region. It reports times, and holds the product to none.
type writeTimes struct {
	*ensembles
	client wan.Host
	// byDefault is the mean, over the default placement's leaders, of the median write.
	byDefault time.Duration
}

func TestWriteTimes(t *testing.T) {
	var layout []realfleet.Region
	for _, name := range []string{home, "r12", "r65", "r80", "r150"} {
		layout = append(layout, realfleet.Region{Name: name, Nodes: 2})
	}
	tellOn(t, layout, func(e *ensembles) []chapter {
		w := &writeTimes{ensembles: e}
		return []chapter{
			{"the scheduler is installed", e.installScheduler},
			{"etcd forms in five regions", w.found},
			{"each member leads in turn", w.measureDefault},
			{"clients-in brings the majority near", w.measureNear},
			{"the leader comes home after an outage", w.loseHome},
			{"etcd's history is linearizable", e.checkHistory},
		}
	})
}

func (w *writeTimes) found(t *testing.T) {
	w.foundEtcd(t, "1/1/1/1/1")
	w.checkSurvival(t)
	w.client = must.Value(w.Links.AddHost(t.Context(), home, "client"))
	w.setDelays(t, true)
	for from, here := range line {
		var trips []string
		for to, there := range line {
			trips = append(trips, fmt.Sprintf("%s=%s", to, (here-there).Abs()))
		}
		w.shell(t, `kubectl annotate cluster "$cluster" "$annotation"`,
			"cluster="+from, "annotation="+v1alpha1.AnnotationRoundTrips+"="+strings.Join(trips, ", "))
	}
}

func (w *writeTimes) setDelays(t *testing.T, on bool) {
	for from, here := range line {
		for to, there := range line {
			var oneWay time.Duration
			if on {
				oneWay = (here - there).Abs() / 2
			}
			if from != to {
				must.Succeed(t, w.Links.Delay(t.Context(), oneWay, network.Link{From: network.Endpoint(from), To: network.Endpoint(to)}))
			}
		}
	}
}

func (w *writeTimes) measureDefault(t *testing.T) {
	members := w.etcd.placement.Members
	for _, member := range members {
		must.Eventually(t, patience, func(ctx context.Context) error { return w.handOver(ctx, member) })
		took := median(w.timeWrites(t, w.awaitLeader(t, func(leader v1alpha1.Member) bool { return leader.ID == member.ID })))
		t.Logf("led from %s, the median write takes %s", member.Cluster, rounded(took))
		w.byDefault += took / time.Duration(len(members))
	}
}

func (w *writeTimes) measureNear(t *testing.T) {
	began := time.Now()
	must.Succeed(t, w.etcd.Set(t.Context(), v1alpha1.SettingRebalanceAfter, "0s"))
	must.Succeed(t, w.etcd.Set(t.Context(), v1alpha1.SettingClientsIn, home))
	w.etcd.settle(t, began, "2/1/1/1")
	w.checkSurvival(t)
	leader := w.awaitLeader(t, isHome)
	// The two take turns, since the machine's load counts for as much as a near region.
	times := map[bool][]time.Duration{}
	for range turns {
		for _, delayed := range []bool{false, true} {
			w.setDelays(t, delayed)
			times[delayed] = append(times[delayed], w.timeWrites(t, leader)...)
		}
	}
	took, undelayed := median(times[true]), median(times[false])
	t.Logf("the median write takes %s, and %s without delay; the difference is %s, and the document says %d ms",
		rounded(took), rounded(undelayed), rounded(took-undelayed), *w.etcd.placement.Target.WriteMilliseconds)
	t.Logf("under the default placement it takes %s, which is %.1f times as long", rounded(w.byDefault), float64(w.byDefault)/float64(took))
	t.Log(w.shell(t, "kubectl quorum status etcd"))
}

func (w *writeTimes) loseHome(t *testing.T) {
	must.Succeed(t, w.ResolveThrough(t.Context(), w.otherThan(home)))
	began := time.Now()
	must.Succeed(t, w.Links.Cut(t.Context(), w.Links.Around(home)...))
	others := slices.DeleteFunc(slices.Clone(w.etcd.placement.Members), isHome)
	must.Await(t, patience, "another region to lead", func(ctx context.Context) error {
		for _, member := range others {
			if membership, err := w.etcd.Membership(ctx, member.Address); err == nil && membership.Leading {
				return nil
			}
		}
		return fmt.Errorf("none of %v leads", others)
	})
	w.etcd.awaitWrites(t)
	healed := time.Now()
	must.Succeed(t, w.Links.Heal(t.Context(), w.Links.Around(home)...))
	w.awaitLeader(t, isHome)
	t.Logf("the leader is home %s after its region's return", time.Since(healed).Round(time.Second))
	w.etcd.settle(t, began, "2/1/1/1")
}

func isHome(member v1alpha1.Member) bool { return member.Cluster == home }

func rounded(d time.Duration) time.Duration { return d.Round(100 * time.Microsecond) }

func (w *writeTimes) checkSurvival(t *testing.T) {
	if placement := w.etcd.placement; !slices.Contains(placement.Survives, v1alpha1.LevelRegion) {
		t.Errorf("the members %v survive only %v", placement.Members, placement.Survives)
	}
}

func (w *writeTimes) awaitLeader(t *testing.T, wanted func(v1alpha1.Member) bool) (leader v1alpha1.Member) {
	must.Await(t, patience, "the wanted leader", func(ctx context.Context) (err error) {
		if leader, err = w.etcd.Leader(ctx, w.etcd.placement.Members); err == nil && !wanted(leader) {
			time.Sleep(time.Second)
			return fmt.Errorf("%s in %s leads", leader.Name, leader.Cluster)
		}
		return err
	})
	return leader
}

func (w *writeTimes) connect(member v1alpha1.Member) (*clientv3.Client, error) {
	fromHome := grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) { return w.client.Dial(ctx, address) })
	return clientv3.New(clientv3.Config{
		Endpoints: []string{"https://" + member.Address + ":2379"}, TLS: w.etcd.TLS, Logger: zap.NewNop(),
		DialOptions: []grpc.DialOption{fromHome},
	})
}

func (w *writeTimes) handOver(ctx context.Context, to v1alpha1.Member) error {
	leader, err := w.etcd.Leader(ctx, w.etcd.placement.Members)
	if err != nil || leader.ID == to.ID {
		return err
	}
	client, err := w.connect(leader)
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	status, err := client.Status(ctx, "https://"+to.Address+":2379")
	if err == nil {
		_, err = client.MoveLeader(ctx, status.Header.MemberId)
	}
	return err
}

// timeWrites writes straight to the leader, one key at a time.
func (w *writeTimes) timeWrites(t *testing.T, leader v1alpha1.Member) []time.Duration {
	client := must.Value(w.connect(leader))
	defer func() { _ = client.Close() }()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	times := make([]time.Duration, samples)
	for i := range times {
		began := time.Now()
		_, err := client.Put(ctx, "timed", "write")
		must.Succeed(t, err)
		times[i] = time.Since(began)
	}
	return times
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}
