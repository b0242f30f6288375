package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pluginset"
)

const (
	maxClusters = 6
	// patience is how long a workload has to come to rest once the faults have stopped.
	patience = 2 * time.Hour
	// maxDecisions ends a history in which the scheduler keeps itself busy.
	maxDecisions = 3000
)

// history is what the worlds of one seed share.
type history struct {
	*clock
	worlds []*world
	// calm is when the last fault ends.
	calm instant
	// retries counts the decisions that a conflict made the scheduler repeat while faults lasted.
	retries int
	outcome
	tracing bool
}

// world is a workload, the fleet that it runs on, and all that happens to them.
type world struct {
	*history
	number int
	mode   v1alpha1.Mode
	gate   v1alpha1.Gate
	// detailed says that reports tell of each member and its links, which those of the first release's agent do not.
	detailed bool

	hub       hub
	clusters  []*cluster
	ensemble  ensemble
	scheduler ourScheduler
	referee   referee
	links     []*link
	zoning    zoning
	// roundTrips has the annotations of each region's clusters.
	roundTrips map[string]map[string]string
	// onDecision, if set, is a fault that waits for a certain decision.
	onDecision func(*document.Document)
	// onRestart is one that waits for a pod to be replaced for a new template.
	onRestart func(*cluster, *pod)
}

// outcome is what a history came to.
type outcome struct {
	violation *violation
	// held is why the workload did not end Stable, if it did not.
	held              v1alpha1.Reason
	decisions, faults int
	excuses           excuseCounts
	// digest covers every decision, in order.
	digest [sha256.Size]byte
	// trace is kept only on request.
	trace []string
}

// setup is what a history needs besides its seed.
type setup struct {
	plugins *pluginset.Set
	tracing bool
	// withAgents runs the agent's real decisions in place of the blind ensemble.
	withAgents bool
	// withBounds draws the settings of bounds.go too.
	withBounds bool
	// withZones draws what zones.go has.
	withZones bool
	// rivals is how many more workloads compete for the same room.
	rivals int
	// blows, if set, are drawn in place of the usual ones. Tests use them to make a rare coincidence common.
	blows []fault
	// intercept stands between the model and the cycle. Tests use it to make the scheduler misbehave.
	intercept func(input scheduler.Input, decide func(scheduler.Input) *scheduler.Decision) *scheduler.Decision
}

// simulate plays the history of one seed.
func simulate(seed uint64, setup setup) outcome {
	h := &history{clock: &clock{Rand: rand.New(rand.NewPCG(seed, 0))}, tracing: setup.tracing}
	for number := range 1 + setup.rivals {
		w := &world{history: h, number: number}
		h.worlds = append(h.worlds, w)
		w.hub.world, w.ensemble.world, w.referee.world = w, w, w
		w.scheduler.world, w.scheduler.setup = w, setup
		w.populate(setup.withAgents)
		w.planFaults(setup)
	}
	h.play()
	return h.outcome
}

func (h *history) play() {
	defer func() {
		if cause := recover(); cause != nil {
			h.worlds[0].object(ruleConverges, "a panic ends the history: %v\n%s", cause, debug.Stack())
		}
	}()
	for h.violation == nil {
		next := &slices.MinFunc(h.worlds, func(a, b *world) int { return cmp.Compare(a.scheduler.alarm, b.scheduler.alarm) }).scheduler
		switch {
		case h.now > h.calm+patience || h.decisions-h.retries > maxDecisions*len(h.worlds):
			w := cmp.Or(h.restless(), h.worlds[0])
			w.object(ruleConverges, "long after the last fault, %s", cmp.Or(w.unrest(), "the scheduler keeps writing"))
		case len(h.events) > 0 && h.events[0].at <= next.alarm:
			h.runNext()
		case len(h.events) == 0 && h.restless() == nil:
			for _, w := range h.worlds {
				w.comeToRest()
			}
			return
		case len(h.events) == 0 && h.restless().waitsInVain():
			w := h.restless()
			w.object(ruleConverges, "all is done and ready, and the document says: %s", w.hub.document.Message)
		default:
			h.now, next.alarm = next.alarm, forever
			next.poke()
		}
	}
}

// restless returns the first world that may not stay as it is, or nil.
func (h *history) restless() *world {
	for _, w := range h.worlds {
		if w.unrest() != "" {
			return w
		}
	}
	return nil
}

func (w *world) newLink(name string, usual time.Duration) *link {
	l := &link{name: name, clock: w.clock, usual: usual}
	w.links = append(w.links, l)
	return l
}

func (w *world) newLoop(name string, usual time.Duration, run func()) loop {
	return loop{link: w.newLink(name, usual), run: run}
}

func (w *world) cluster(name string) *cluster { return w.clusters[name[0]-'a'] }

func (w *world) note(format string, args ...any) {
	if w.tracing {
		w.trace = append(w.trace, fmt.Sprintf("%8.1fs  %s%s", w.now.Seconds(), w.label(), fmt.Sprintf(format, args...)))
	}
}

// object records the first violation, which ends the history.
func (w *world) object(broken rule, format string, args ...any) {
	if w.violation == nil {
		w.violation = &violation{broken, w.label() + fmt.Sprintf(format, args...)}
	}
}
