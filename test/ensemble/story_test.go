package ensemble_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestEtcd(t *testing.T)      { testStory(t, ensemble.Etcd) }
func TestZooKeeper(t *testing.T) { testStory(t, ensemble.ZooKeeper) }

var quickSettings = map[string]string{v1alpha1.SettingFailoverAfter: "5s", v1alpha1.SettingRebalanceAfter: "2s"}

// story is an example under the real scheduler, on four regions of one cluster each.
type story struct {
	*harness
	scheduler *fleet.Scheduler
	// placement is the last one seen. Between events it is settled.
	placement *v1alpha1.Placement
}

func fourRegions() fleet.Options {
	options := fleet.Options{NoDefaultScheduler: true}
	for _, name := range []string{"east", "north", "south", "west"} {
		options.Clusters = append(options.Clusters, fleet.ClusterSpec{Name: name, Region: name, Nodes: fleet.Nodes(4, "amd64")})
	}
	return options
}

func newStory(t *testing.T, system ensemble.System) *story {
	return newStoryWith(t, system, quickSettings)
}

func newStoryWith(t *testing.T, system ensemble.System, settings map[string]string) *story {
	s := &story{harness: newHarness(t, system, fourRegions())}
	var err error
	s.scheduler, err = s.Fleet.StartScheduler(t.Context(), "quorum-scheduler")
	must.Succeed(t, err)
	must.Succeed(t, s.Deploy(t.Context(), settings))
	s.writer = s.Write(t.Context(), s.Placement)
	t.Cleanup(s.writer.Stop)
	return s
}

func testStory(t *testing.T, system ensemble.System) {
	t.Parallel()
	s := newStory(t, system)

	s.event(t, "bootstrap", func(t *testing.T) { s.settle(t, "2/2/1") })

	for _, size := range []struct {
		replicas int
		shape    string
	}{{7, "2/2/2/1"}, {3, "1/1/1"}, {5, "2/2/1"}} {
		s.event(t, fmt.Sprint("scale to ", size.replicas), func(t *testing.T) {
			must.Succeed(t, s.Scale(t.Context(), size.replicas))
			s.settle(t, size.shape)
		})
	}

	s.event(t, "every pod restarts while the hub is down", s.restartWithoutHub)

	s.event(t, "the leader's cluster is drained", func(t *testing.T) {
		drained := s.leader(t, s.placement.Members).Cluster
		must.Succeed(t, s.Exclude(t.Context(), drained))
		s.settle(t, "2/2/1", drained)
	})

	// The drained cluster stays out, so two regions must make do until the third is back.
	var lost []v1alpha1.Member
	s.event(t, "the leader's region is killed and replaced", func(t *testing.T) {
		lost = s.placement.MembersIn(s.leader(t, s.placement.Members).Cluster)
		s.Kill(lost[0].Cluster)
		s.settle(t, "3/2", lost[0].Cluster)
	})

	s.event(t, "the region returns with its old volumes, and members move back", func(t *testing.T) { s.regionReturns(t, lost) })

	s.event(t, "a disk is wiped", func(t *testing.T) {
		victim := s.leader(t, s.placement.Members)
		s.wipe(t, victim)
		s.awaitLog(t, s.Name, "has run before and lost its data", victim)
		s.settle(t, "2/2/1")
	})

	s.event(t, "the scheduler and the acting agent are killed in mid-step", s.killedInMidStep)
	s.event(t, "the agents idle in little memory", s.idleMemory)
	s.event(t, "a re-created workload goes back to its last members, and stops until their data is adopted", s.recreate)
	if system.Linearizable {
		s.event(t, "the history is linearizable", func(t *testing.T) { must.Succeed(t, ensemble.CheckLinearizable(s.writer.Calls())) })
	}
	s.event(t, "a lost majority is recovered as documented", s.recoverMajority)
}

// settle waits for a stable placement of the given shape that the servers agree with, and checks every write.
func (s *story) settle(t *testing.T, shape string, without ...string) {
	t.Helper()
	s.awaitShape(t, shape, without...)
	s.nothingLost(t, s.placement.Members)
}

// awaitShape has patience for each step, since a change may take many.
func (s *story) awaitShape(t *testing.T, shape string, without ...string) {
	t.Helper()
	for steps, epoch := 0, int64(-1); ; steps++ {
		var amiss error
		must.Eventually(t, patience, func(ctx context.Context) error {
			if amiss = s.hasShape(ctx, shape, without); amiss != nil && s.placement != nil && s.placement.Epoch != epoch {
				epoch = s.placement.Epoch
				return nil
			}
			return amiss
		})
		if amiss == nil {
			break
		}
		if steps > maxEpochs {
			t.Fatalf("the placement does not come to rest: %v", amiss)
		}
	}
	s.awaitWrites(t)
}

// maxEpochs is several times what any event needs.
const maxEpochs = 40

// hasShape leaves the placement that it judged in s.placement.
func (s *story) hasShape(ctx context.Context, shape string, without []string) error {
	placement, err := s.Placement(ctx)
	if err != nil {
		return err
	}
	s.placement = placement
	var counts []string
	for _, cluster := range placement.Clusters {
		if cluster.Replicas > 0 && slices.Contains(without, cluster.Name) {
			return fmt.Errorf("%s still has replicas: %s: %+v", cluster.Name, placement.Message, placement.Members)
		} else if cluster.Replicas > 0 {
			counts = append(counts, fmt.Sprint(cluster.Replicas))
		}
	}
	slices.Sort(counts)
	if slices.Reverse(counts); strings.Join(counts, "/") != shape {
		return fmt.Errorf("the shape is not %s: %s: %+v", shape, placement.Message, placement.Members)
	}
	settled, err := s.Settled(ctx)
	if err == nil && settled.Epoch != placement.Epoch {
		return errors.New("the placement has just changed")
	}
	return err
}
