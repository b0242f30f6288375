package real_test

import (
	"maps"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func (e *ensembles) upgrade(t *testing.T) {
	before, began := e.podUIDs(t), time.Now()
	e.install(t, commands(t, installPage, "The CRD and the scheduler"), "tag=next")
	for _, cluster := range []string{"east", "west"} {
		e.install(t, commands(t, installPage, "The estimators"), "tag=next", "cluster="+cluster)
	}
	// The estimator that dials out must find the new leader.
	e.protectWorkload(t)
	e.together(t, func(t *testing.T, example *example) { example.settle(t, began, "2/2/1") })
	e.expectSamePods(t, before)
}

// replaceToken repeats the installation, which must keep what later commands have set.
func (e *ensembles) replaceToken(t *testing.T) {
	e.install(t, `kubectl --context $karmada -n karmada-system delete secret quorum-scheduler-token
		`+commands(t, installPage, "2. Start the scheduler")+`
		kubectl --context $host -n karmada-system rollout restart deployment quorum-scheduler
		kubectl --context $host -n karmada-system rollout status deployment quorum-scheduler --timeout 8m`)
	e.protectWorkload(t)
}

func (e *ensembles) uninstall(t *testing.T) {
	before := e.podUIDs(t)
	e.install(t, commands(t, installPage, "Uninstall"))
	e.install(t, commands(t, installPage, "A cluster's estimator")+`
		kubectl --context $cluster -n karmada-system rollout restart deployment karmada-agent
		kubectl --context $cluster -n karmada-system rollout status deployment karmada-agent --timeout 8m`, "cluster="+pullRegion)
	// A pod that Karmada was going to remove would go within a few of its round trips.
	time.Sleep(10 * time.Second)
	e.together(t, func(t *testing.T, example *example) {
		example.awaitWrites(t)
		_, err := example.Leader(t.Context(), example.placement.Members)
		must.Succeed(t, err)
	})
	e.expectSamePods(t, before)
}

func (e *ensembles) podUIDs(t *testing.T) map[string]types.UID {
	uids := map[string]types.UID{}
	for _, example := range e.all {
		for _, member := range example.placement.Members {
			uids[member.Name] = e.podOf(t, member).UID
		}
	}
	return uids
}

func (e *ensembles) expectSamePods(t *testing.T, before map[string]types.UID) {
	t.Helper()
	if after := e.podUIDs(t); !maps.Equal(after, before) {
		t.Errorf("the members' pods were %v, and are %v", before, after)
	}
}
