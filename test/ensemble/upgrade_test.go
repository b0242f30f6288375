package ensemble_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// upgrade is an ensemble under the first release, on its way to today's.
type upgrade struct {
	*story
	estimators *fleet.Estimators
}

// TestUpgradeInMidMove follows "Upgrade" in docs/install.md.
func TestUpgradeInMidMove(t *testing.T) {
	u := newUpgrade(t, ensemble.Etcd)
	u.event(t, "the first release founds etcd", u.found)

	drained := u.clusterWith(t, 2)
	u.event(t, "it moves one of a cluster's two members, and begins on the other", func(t *testing.T) { u.stopInMidMove(t, drained) })
	held, before := u.placement, u.running(t)
	documents := u.watchBinding(t)

	u.event(t, "the CRD is upgraded", u.upgradeCRD)
	u.event(t, "the scheduler is upgraded", func(t *testing.T) {
		must.Succeed(t, u.scheduler.Install(t.Context(), program.Current))
		u.awaitWrites(t)
	})
	u.event(t, "the estimators are upgraded", func(t *testing.T) {
		must.Succeed(t, u.estimators.Install(t.Context(), program.Current))
		u.awaitWrites(t)
	})

	u.event(t, "the same goal goes on, and is reached", func(t *testing.T) {
		if now := must.Value(u.Placement(t.Context())); !slices.Equal(now.Members, held.Members) {
			t.Fatalf("the members were %+v before the upgrade, and are %+v while the joiner is still held", held.Members, now.Members)
		}
		u.Runner.HoldPods(nil)
		followGoal(t, documents, held)
		u.settle(t, "2/2/1", drained)
	})
	u.event(t, "no pod was restarted, or is due to be", func(t *testing.T) { before.stillHolds(t, u.running(t), drained) })

	u.event(t, "two agents are upgraded, beside three old ones", func(t *testing.T) { u.upgradeAgents(t, 1, 2) })
	u.event(t, "an old agent adds a new one, and removes an old one", u.moveUnderOldLeader)
	u.event(t, "a new agent removes an old one, and adds it again", u.wipeUnderNewLeader)
	u.event(t, "the other agents are upgraded", func(t *testing.T) { u.upgradeAgents(t, 0, 5) })
	u.event(t, "the history is linearizable", func(t *testing.T) { must.Succeed(t, ensemble.CheckLinearizable(u.writer.Calls())) })
}

func TestUpgradeOfZooKeeper(t *testing.T) {
	u := newUpgrade(t, ensemble.ZooKeeper)
	u.event(t, "the first release founds ZooKeeper", u.found)
	before := u.running(t)
	u.event(t, "the CRD is upgraded", u.upgradeCRD)
	u.event(t, "the scheduler is upgraded, and restarts no pod", func(t *testing.T) {
		must.Succeed(t, u.scheduler.Install(t.Context(), program.Current))
		u.settle(t, "2/2/1")
		before.stillHolds(t, u.running(t), "")
	})
	u.event(t, "the agents are upgraded, and keep their volumes", func(t *testing.T) { u.upgradeAgents(t, 0, 5) })
}

func newUpgrade(t *testing.T, system ensemble.System) *upgrade {
	options := fourRegions()
	options.Release = program.First
	// Built ahead, today's programs do not keep the held move waiting.
	must.Succeed(t, fleet.Prepare(t.Context(), fourRegions()))
	u := &upgrade{story: &story{harness: newHarness(t, system, options)}}
	var err error
	u.estimators, err = u.Fleet.StartEstimators(t.Context())
	must.Succeed(t, err)
	u.scheduler, err = u.Fleet.StartScheduler(t.Context(), "quorum-scheduler", u.estimators.ClientFlags...)
	must.Succeed(t, err)
	must.Succeed(t, u.Deploy(t.Context(), map[string]string{v1alpha1.SettingApproval: string(v1alpha1.ApprovalTarget)}))
	u.writer = u.Write(t.Context(), u.Placement)
	t.Cleanup(u.writer.Stop)
	return u
}

func (u *upgrade) found(t *testing.T) {
	u.approveUntil(t, "the founders", hasMembers(5))
	u.settle(t, "2/2/1")
}

func (u *upgrade) clusterWith(t *testing.T, replicas int32) string {
	t.Helper()
	i := slices.IndexFunc(u.placement.Clusters, func(cluster v1alpha1.Cluster) bool { return cluster.Replicas == replicas })
	if i < 0 {
		t.Fatalf("no cluster has %d replicas: %+v", replicas, u.placement.Clusters)
	}
	return u.placement.Clusters[i].Name
}

// stopInMidMove drains a cluster of two members, and keeps the second joiner's pod from starting.
// So two steps are done, one is under way and one has yet to begin, for as long as the test likes.
func (u *upgrade) stopInMidMove(t *testing.T, drained string) {
	holdAllBut := func(members []v1alpha1.Member) {
		u.Runner.HoldPods(func(pod string) bool {
			return !slices.ContainsFunc(members, func(member v1alpha1.Member) bool { return member.Name == pod })
		})
	}
	holdAllBut(u.placement.Members)
	must.Succeed(t, u.Exclude(t.Context(), drained))
	u.approveUntil(t, "the first joiner", hasMembers(6))
	holdAllBut(u.placement.Members)
	u.awaitPlacement(t, "the second joiner", func(placement *v1alpha1.Placement) bool {
		_, joining := memberIn(v1alpha1.MemberJoining, placement)
		return joining && len(placement.MembersIn(drained)) == 1
	})
	joiner, _ := memberIn(v1alpha1.MemberJoining, u.placement)
	u.awaitLog(t, u.Name, "the test holds this pod", joiner)
	if goal := storedGoal(t, u.placement); goal == nil || !goal.Approved || !goal.Begun {
		t.Fatalf("the goal is %+v, and should be approved and begun", goal)
	}
}

func (u *upgrade) upgradeCRD(t *testing.T) {
	must.Succeed(t, u.Fleet.ApplyCRDs(t.Context(), program.Current))
	name := client.ObjectKey{Name: "membershipreports." + v1alpha1.Group}
	var onHub apiextensionsv1.CustomResourceDefinition
	must.Succeed(t, u.Fleet.Hub.Client.Get(t.Context(), name, &onHub))
	for _, cluster := range u.Fleet.Clusters {
		must.Eventually(t, patience, func(ctx context.Context) error {
			var delivered apiextensionsv1.CustomResourceDefinition
			if err := cluster.Client.Get(ctx, name, &delivered); err != nil {
				return err
			}
			if !equality.Semantic.DeepEqual(delivered.Spec.Versions, onHub.Spec.Versions) {
				return fmt.Errorf("cluster %s has the old CRD", cluster.Name)
			}
			return nil
		})
	}
	u.awaitWrites(t)
}

// goal is a part of the stored format, read without the scheduler's own codec.
type goal struct {
	Counts   map[string]int32 `json:"counts"`
	Cause    string           `json:"cause"`
	Policy   string           `json:"policy"`
	Sequence int64            `json:"sequence"`
	Approved bool             `json:"approved"`
	Begun    bool             `json:"begun"`
}

func storedGoal(t *testing.T, placement *v1alpha1.Placement) *goal {
	t.Helper()
	var progress struct {
		Goal *goal `json:"goal"`
	}
	must.Succeed(t, json.Unmarshal(placement.Progress, &progress))
	return progress.Goal
}

// watchBinding returns every version of the binding from now on, where polling would miss a brief one.
func (u *upgrade) watchBinding(t *testing.T) <-chan watch.Event {
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	t.Cleanup(cancel)
	only := client.MatchingFields{"metadata.name": u.Binding().Name}
	watcher, err := u.Fleet.Hub.Client.Watch(ctx, &workv1alpha2.ResourceBindingList{}, client.InNamespace(ensemble.Namespace), only)
	must.Succeed(t, err)
	t.Cleanup(watcher.Stop)
	return watcher.ResultChan()
}

// followGoal checks each document until the workload is stable: none asks for approval or has another goal than the held one.
func followGoal(t *testing.T, documents <-chan watch.Event, held *v1alpha1.Placement) {
	want, last := storedGoal(t, held), held
	carriedOn := false
	for last.Phase != v1alpha1.PhaseStable {
		event := <-documents
		binding, ok := event.Object.(*workv1alpha2.ResourceBinding)
		if !ok {
			t.Fatalf("the watch ended with %v while the placement was %s (%s): %s", event, last.Phase, last.Reason, last.Message)
		}
		last = must.Value(v1alpha1.ParsePlacement([]byte(binding.Annotations[v1alpha1.AnnotationPlacement])))
		if last.Awaiting != "" {
			t.Fatalf("the move asks for approval again: %s", last.Message)
		}
		got := storedGoal(t, last)
		if got != nil && !reflect.DeepEqual(got, want) {
			t.Fatalf("the goal was %+v, and is %+v at epoch %d", want, got, last.Epoch)
		}
		// Only today's scheduler can have raised the epoch.
		carriedOn = carriedOn || got != nil && last.Epoch > held.Epoch
	}
	if !carriedOn {
		t.Error("today's scheduler took no step under the stored goal")
	}
	reached := map[string]int32{}
	for _, member := range last.Members {
		reached[member.Cluster]++
	}
	if !maps.Equal(reached, want.Counts) || last.EnsembleID != held.EnsembleID {
		t.Errorf("the ensemble %s set out for %v, and %s rests at %v", held.EnsembleID, want.Counts, last.EnsembleID, reached)
	}
}
