package real_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/manual"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

var (
	seed       = flag.Uint64("seed", 9, "the seed of the nemesis's schedule")
	rounds     = flag.Int("rounds", 4, "the number of the nemesis's rounds")
	firstRound = flag.Int("first-round", 1, "the round to begin with, to replay one that has failed")
	playFor    = flag.Duration("play-for", 0, "begin no further round after this long, unless it is 0")
)

const (
	// longestPause is how long the writes may stop while the faults leave a majority.
	longestPause = 30 * time.Second
	// longestLatePause is the same from that long after a fault has ended, when only our own steps can stop them, for an election.
	longestLatePause = 15 * time.Second
)

func (e *ensembles) nemesis() []chapter {
	all := schedule(*seed, *rounds)
	return []chapter{{fmt.Sprint("the nemesis has the seed ", *seed), func(t *testing.T) {
		e.setWaits(t, *failoverAfter)
		if *firstRound > 1 {
			replicas, began := all[*firstRound-2].replicas, time.Now()
			e.request(t, round{replicas: replicas})
			e.together(t, func(t *testing.T, example *example) { example.settle(t, began, shapes[replicas]) })
		}
		began := time.Now()
		for number := *firstRound; number <= len(all) && (*playFor == 0 || time.Since(began) < *playFor); number++ {
			if r := all[number-1]; !t.Run(fmt.Sprintf("round %d: %s", number, r), func(t *testing.T) { e.play(t, r) }) {
				return
			}
		}
	}}}
}

func (e *ensembles) play(t *testing.T, r round) {
	v := victim{ensembles: e, region: e.Regions[r.region], neighbour: e.Regions[r.neighbour], pick: r.pick}
	must.Eventually(t, patience, func(ctx context.Context) error { return e.ResolveThrough(ctx, v.neighbour) })
	began := time.Now()
	endFault := r.fault.begin(v, t)
	struck := time.Now()
	e.request(t, r)
	time.Sleep(r.hubAfter)
	endHubFault := r.hubFault.begin(v, t)
	time.Sleep(r.lasts - r.hubAfter)
	healing := time.Now()
	endFault()
	ended := time.Now()
	endHubFault()

	e.together(t, func(t *testing.T, example *example) {
		if r.agentTag != "" {
			advice := &advice{log: t.Logf}
			must.Eventually(t, 2*patience, func(ctx context.Context) error { return e.runAgents(ctx, example, r.agentTag, advice) })
		}
		example.settle(t, began, shapes[r.replicas])
		pause := example.writer.LongestPause(began)
		if r.fault.takesMajority {
			// Answers that were on their way may still arrive.
			during := func(w ensemble.Write) bool { return w.At.After(struck.Add(5*time.Second)) && w.At.Before(healing) }
			if slices.ContainsFunc(example.writer.Writes(), during) {
				t.Error("a write was acknowledged without a majority, or the fault did not strike")
			}
			pause = example.longestPauseAfter(ended)
			t.Logf("with the majority back, the longest pause was %s", pause.Round(100*time.Millisecond))
		}
		// This fails the story and not the round, since the ensemble is fit for the next one.
		if pause > longestPause {
			e.story.Errorf("%s: writes stopped for %s, though the faults left a majority", t.Name(), pause)
		}
		if late := example.longestPauseAfter(ended.Add(longestPause)); late > longestLatePause {
			e.story.Errorf("%s: writes stopped for %s, long after the fault", t.Name(), late)
		}
	})
}

// request makes the user's changes of a round.
func (e *ensembles) request(t *testing.T, r round) {
	for _, example := range e.all {
		must.Succeed(t, example.Scale(t.Context(), r.replicas))
		if r.agentTag != "" {
			upgrade := manual.Blocks(t, installPage, "The agents", "sh")[0]
			e.install(t, strings.Replace(upgrade, "statefulset/etcd", "statefulset/"+example.Workload, 1), "tag="+r.agentTag)
		}
	}
}

// longestPauseAfter leaves out the part of a pause that lies before start.
func (e *example) longestPauseAfter(start time.Time) (longest time.Duration) {
	last := start
	for _, write := range e.writer.Writes() {
		if write.At.After(start) {
			longest, last = max(longest, write.At.Sub(last)), write.At
		}
	}
	return max(longest, time.Since(last))
}

// advice is a message that names a pod to delete if none has restarted in a minute.
type advice struct {
	log     func(format string, args ...any)
	message string
	since   time.Time
}

func (a *advice) isDueFor(pod, message string) bool {
	if message != a.message {
		a.message, a.since = message, time.Now()
	}
	if !strings.HasSuffix(message, "delete pod "+pod) || time.Since(a.since) < time.Minute {
		return false
	}
	a.log("the user follows the message: %s", message)
	a.message = ""
	return true
}

// runAgents returns nil if every member's pod has the agent's image under the tag.
func (e *ensembles) runAgents(ctx context.Context, example *example, tag string, advice *advice) error {
	time.Sleep(time.Second) // each look asks every cluster
	placement, err := example.Placement(ctx)
	if err != nil {
		return err
	}
	var faults []error
	for _, member := range placement.Members {
		var pod corev1.Pod
		if err := e.Cluster(member.Cluster).Client.Get(ctx, podKey(member), &pod); err != nil {
			return err
		}
		image := pod.Spec.InitContainers[0].Image
		if strings.HasSuffix(image, ":"+tag) {
			continue
		}
		faults = append(faults, fmt.Errorf("%s runs %s, and the placement is %s: %s", member.Name, image, placement.Phase, placement.Message))
		if advice.isDueFor(member.Name, placement.Message) {
			faults = append(faults, e.Cluster(member.Cluster).Client.Delete(ctx, &pod, client.Preconditions{UID: &pod.UID}))
		}
	}
	return errors.Join(faults...)
}
