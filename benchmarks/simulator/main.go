// Command simulator plays seeded histories of faults against the scheduler's
// real reconciler, in a model of Karmada and an ensemble on a virtual clock.
package main

import (
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pluginset"
)

const (
	// shownViolations is how many histories are printed. The seeds of the rest are enough.
	shownViolations = 3
	shownEvents     = 30
	progressEvery   = 10_000
	// The live heap is tiny, so at the default the collector would run all the time.
	gcPercent = 800
)

type options struct {
	firstSeed, seeds uint64
	workers          int
	trace, stop      bool
}

type totals struct {
	histories, decisions, faults, held, violations int
	excuses                                        excuseCounts
	// digest is the same in whatever order the histories end.
	digest uint64
}

func main() {
	debug.SetGCPercent(gcPercent)
	plugins, err := pluginset.New([]string{"*"}, nil)
	if err != nil {
		fmt.Fprintln(os.Stderr, "simulator:", err)
		os.Exit(2)
	}
	os.Exit(run(os.Args[1:], setup{plugins: plugins}, os.Stdout, os.Stderr))
}

// run returns the exit code: 1 after a violation, and 2 for bad arguments.
func run(args []string, setup setup, stdout, stderr io.Writer) int {
	var o options
	flags := flag.NewFlagSet("simulator", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Uint64Var(&o.firstSeed, "first-seed", 1, "the seed of the first history")
	flags.Uint64Var(&o.seeds, "seeds", 1000, "how many histories to play")
	flags.IntVar(&o.workers, "workers", runtime.GOMAXPROCS(0), "how many histories to play at once")
	flags.BoolVar(&setup.withAgents, "agents", setup.withAgents, "run the agent's real decisions, in place of the blind ensemble")
	flags.BoolVar(&setup.withBounds, "bounds", setup.withBounds, "draw at-most, at-least, clients-in and round trips too")
	flags.BoolVar(&setup.withZones, "zones", setup.withZones, "let clusters span zones, and draw survive: zone")
	flags.IntVar(&setup.rivals, "rivals", setup.rivals, "how many more workloads compete for the same room")
	flags.BoolVar(&o.stop, "stop", false, "stop at the first violation")
	flags.BoolVar(&o.trace, "trace", false, "print every history in full")
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return 2
	}
	if o.seeds == 0 || o.workers < 1 || setup.rivals < 0 || flags.NArg() > 0 {
		_, _ = fmt.Fprintln(stderr, "simulator: --seeds and --workers must be at least 1, --rivals at least 0, and all arguments flags")
		return 2
	}

	began := time.Now()
	sum := playAll(o, setup, stdout, stderr)
	elapsed := time.Since(began)
	_, _ = fmt.Fprintf(stdout, "%d histories, %d violations; %d faults and edits, %d decisions with the digest %016x, %d ended held; "+
		"%.1fs, %.0f histories a second\nExcuses: %s\n",
		sum.histories, sum.violations, sum.faults, sum.decisions, sum.digest, sum.held,
		elapsed.Seconds(), float64(sum.histories)/elapsed.Seconds(), &sum.excuses)
	return min(sum.violations, 1)
}

func playAll(o options, setup setup, stdout, progress io.Writer) totals {
	var (
		sum     totals
		mutex   sync.Mutex
		taken   atomic.Uint64
		workers sync.WaitGroup
	)
	setup.tracing = o.trace
	for range min(uint64(o.workers), o.seeds) {
		workers.Go(func() {
			for n := taken.Add(1); n <= o.seeds; n = taken.Add(1) {
				seed := o.firstSeed + n - 1
				result := simulate(seed, setup)
				mutex.Lock()
				sum.add(result)
				if o.stop && result.violation != nil {
					taken.Store(o.seeds)
				}
				_, _ = io.WriteString(stdout, tell(seed, result, setup, sum.violations <= shownViolations))
				if sum.histories%progressEvery == 0 {
					_, _ = fmt.Fprintf(progress, "%d of %d\n", sum.histories, o.seeds)
				}
				mutex.Unlock()
			}
		})
	}
	workers.Wait()
	return sum
}

func (t *totals) add(result outcome) {
	t.histories, t.decisions, t.faults = t.histories+1, t.decisions+result.decisions, t.faults+result.faults
	t.excuses.add(&result.excuses)
	t.digest += binary.BigEndian.Uint64(result.digest[:])
	if result.held != "" {
		t.held++
	}
	if result.violation != nil {
		t.violations++
	}
}

// tell returns what there is to say of one history.
func tell(seed uint64, result outcome, setup setup, withHistory bool) string {
	var lines []string
	if result.violation != nil {
		lines = append(lines, fmt.Sprintf("seed %d breaks the rule that %s: %s", seed, result.violation.rule, result.violation.detail))
	}
	history := result.trace
	if result.violation != nil && withHistory && !setup.tracing {
		// The same seed plays the same way, so only a failure pays for its notes.
		setup.tracing = true
		history = simulate(seed, setup).trace
		history = append(history[max(0, len(history)-shownEvents):], fmt.Sprintf("See it all with --first-seed %d --seeds 1 --trace", seed))
	}
	if lines = append(lines, history...); len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}
