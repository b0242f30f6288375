package real_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/manual"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

var (
	seed       = flag.Uint64("seed", 9, "the seed of the nemesis's schedule")
	rounds     = flag.Int("rounds", 4, "the number of the nemesis's rounds")
	firstRound = flag.Int("first-round", 1, "the round to begin with, to replay one that has failed")
)

// longestPause is how long the writes may stop while the faults leave a majority.
const longestPause = 30 * time.Second

func (e *ensembles) nemesis() []chapter {
	chapters := []chapter{{fmt.Sprint("the nemesis has the seed ", *seed), func(t *testing.T) { e.setWaits(t, *failoverAfter) }}}
	for i, r := range schedule(*seed, *rounds) {
		if number := i + 1; number >= *firstRound {
			chapters = append(chapters, chapter{fmt.Sprintf("round %d: %s", number, r), func(t *testing.T) { e.play(t, r) }})
		}
	}
	return chapters
}

func (e *ensembles) play(t *testing.T, r round) {
	v := victim{ensembles: e, region: e.Regions[r.region], neighbour: e.Regions[r.neighbour], pick: r.pick}
	must.Eventually(t, patience, func(ctx context.Context) error { return e.ResolveThrough(ctx, v.neighbour) })
	began := time.Now()
	endFault := r.fault.begin(v, t)
	e.request(t, r)
	time.Sleep(r.hubAfter)
	endHubFault := r.hubFault.begin(v, t)
	time.Sleep(r.lasts - r.hubAfter)
	endFault()
	ended := time.Now()
	endHubFault()

	e.together(t, func(t *testing.T, example *example) {
		if r.agentTag != "" {
			must.Eventually(t, 2*patience, func(ctx context.Context) error { return e.runAgents(ctx, example, r.agentTag) })
		}
		example.settle(t, began, shapes[r.replicas])
		pause := example.writer.LongestPause(began)
		if r.fault.takesMajority {
			pause = example.longestPauseAfter(ended)
			t.Logf("with the majority back, the longest pause was %s", pause.Round(100*time.Millisecond))
		}
		// This fails the story and not the round, since the ensemble is fit for the next one.
		if pause > longestPause {
			e.story.Errorf("%s: writes stopped for %s, though the faults left a majority", t.Name(), pause)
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

// runAgents returns nil if every member's pod has the agent's image under the tag.
func (e *ensembles) runAgents(ctx context.Context, example *example, tag string) error {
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
		// A user does as the message says.
		if strings.HasSuffix(placement.Message, "delete pod "+member.Name) {
			faults = append(faults, e.Cluster(member.Cluster).Client.Delete(ctx, &pod, client.Preconditions{UID: &pod.UID}))
		}
	}
	return errors.Join(faults...)
}
