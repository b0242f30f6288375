// Package suite holds the comparisons with Karmada. docs/performance.md describes each one's method.
package suite

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/deciders"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/measure"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/report"
)

// patience bounds a wait for something that is bound to happen.
const patience = 10 * time.Minute

// Suite is one comparison.
type Suite struct {
	Name, Measures string
	// Clocked says that it times something by Options.Clock.
	Clocked bool
	run     func(context.Context, Options) ([]report.Row, error)
}

// All lists the suites. The last four start the local fleet.
var All = []Suite{
	{"safety", "placements that keep a majority through any region's loss", false, safety},
	{"write-time", "the time that a write would spend on the network, in safe placements", false, writeTime},
	{"decision", "one decision, under a known policy", true, decisions(deciders.Known, 10, 25, "One decision at 1,000 clusters")},
	{"first-decision", "the same, under a new policy", true, decisions(deciders.NewPolicy, 0, 12, "The same, under a new policy")},
	{"changed-cluster", "the same, just after a cluster's labels have changed", true, decisions(deciders.NewLabel, 0, 12, "")},
	{"two-cores", "the decisions on two cores, for each on one", false, twoCores},
	{"estimator-calls", "the calls to estimators, for a decision and at rest", false, estimatorCalls},
	{"reports", "the writes on the hub that ensembles at rest cause", false, reportsAtRest},
	{"estimator", "the time of a full count", true, estimatorTime},
	{"estimator-memory", "the memory that an estimator holds", false, estimatorMemory},
	{"outage", "the time to decide all that a failed cluster touches, and the scheduler's memory", true, outage},
	{"scale", "the memory and processor time of each scheduler's program, in a large estate", false, scale},
	{"accuracy", "estimates beside what kube-scheduler really places (local fleet)", false, estimatorAccuracy},
	{"throughput", "a backlog of Deployments (local fleet)", false, throughput},
	{"real-outage", "an outage on a real API server, at default flags (local fleet)", false, realOutage},
	{"failover", "the time from a cluster marked not ready to a patched binding (local fleet)", false, failover},
}

// Sizes say how much work each suite does.
type Sizes struct {
	// SafetyFleets is how many fleets in which a majority can survive are tried.
	SafetyFleets int
	// Clusters and Nodes are the sizes of the fleets decided on, and of the clusters counted.
	Clusters, Nodes []int
	// Bindings are the smaller and the larger number that an outage is tried with.
	Bindings [2]int
	// Estates are the same for a scheduler in a process of its own, on EstateClusters.
	Estates                                    [2]int
	EstateClusters                             int
	AccuracyCases, Backlog, Touched, Failovers int
	// Rounds and Round are those of each timed comparison.
	Rounds int
	Round  time.Duration
	// Rest is how long a scheduler is watched for writes when nothing has changed, and LongRest for what it then costs.
	Rest, LongRest time.Duration
}

// Full is what the published figures are measured at. Short is for a quick look.
var (
	Full = Sizes{
		SafetyFleets: 2000, Clusters: []int{100, 1000, 5000}, Nodes: []int{500, 5000}, Bindings: [2]int{1000, 10_000},
		AccuracyCases: 200, Backlog: 200, Failovers: 3, Rounds: 5, Round: 100 * time.Millisecond, Rest: 2 * time.Second,
		Estates: [2]int{10_000, 100_000}, EstateClusters: 1000, Touched: 1665, LongRest: 30 * time.Second,
	}
	Short = Sizes{
		SafetyFleets: 200, Clusters: []int{100, 1000}, Nodes: []int{500}, Bindings: [2]int{100, 1000},
		AccuracyCases: 20, Backlog: 50, Failovers: 1, Rounds: 3, Round: 50 * time.Millisecond, Rest: time.Second / 2,
		Estates: [2]int{200, 2000}, EstateClusters: 200, Touched: 100, LongRest: 5 * time.Second,
	}
)

// Options configure a run.
type Options struct {
	Sizes
	Seed uint64
	// Clock times the suites that run in process.
	Clock    measure.Clock
	Progress io.Writer
}

func (o Options) say(format string, args ...any) {
	_, _ = fmt.Fprintf(o.Progress, "  "+format+"\n", args...)
}

func (o Options) timer() measure.Timer {
	return measure.Timer{Clock: o.Clock, Rounds: o.Rounds, Round: o.Round}
}

// Run runs the suite. Some measure the whole process, so only one may run at a time.
func (s Suite) Run(ctx context.Context, options Options) ([]report.Row, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	rows, err := s.run(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("suite %s: %w", s.Name, err)
	}
	for i := range rows {
		rows[i].Suite = s.Name
	}
	return rows, nil
}

func timeRow(name string, ours, karmada time.Duration) report.Row {
	return report.Row{Case: name, Unit: report.Milliseconds, Ours: ours.Seconds() * 1000, Karmada: karmada.Seconds() * 1000}
}

func memoryRow(name string, ours, karmada int64) report.Row {
	return report.Row{Case: name, Unit: report.Megabytes, Ours: float64(ours) / 1e6, Karmada: float64(karmada) / 1e6}
}

func shareRow(name string, ours, karmada, of int) report.Row {
	return report.Row{
		Case: name, Unit: report.Percent, Ours: 100 * float64(ours) / float64(of), Karmada: 100 * float64(karmada) / float64(of),
	}
}

// thousands writes 10000 as 10,000.
func thousands(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}
