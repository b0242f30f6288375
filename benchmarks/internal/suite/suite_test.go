package suite

import (
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/measure"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/report"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/seeded"
)

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	log.SetLogger(logr.Discard())
	os.Exit(m.Run())
}

// smoke runs a suite at the smallest sizes, and checks the shape of its rows.
func smoke(t *testing.T, name string, units ...report.Unit) []report.Row {
	t.Helper()
	sizes := Sizes{
		SafetyFleets: 150, Clusters: []int{80}, Nodes: []int{100}, Bindings: [2]int{20, 60}, Rounds: 1,
		Round: time.Millisecond, Rest: time.Second / 4, LongRest: time.Second / 4, EstateClusters: 80,
	}
	s := All[slices.IndexFunc(All, func(s Suite) bool { return s.Name == name })]
	rows, err := s.Run(t.Context(), Options{Sizes: sizes, Seed: 1, Clock: measure.Wall, Progress: io.Discard})
	if err != nil {
		t.Fatal(err)
	}
	if !slices.EqualFunc(rows, units, func(row report.Row, unit report.Unit) bool { return row.Unit == unit }) {
		t.Fatalf("the rows are %+v, want one each in %q", rows, units)
	}
	for _, row := range rows {
		// Karmada does nothing at rest, nor at a cluster's return.
		idle := strings.Contains(row.Case, "at rest") || strings.Contains(row.Case, "return") && row.Ours > 0
		// What else the process frees can outweigh a heap this small.
		measured := row.Ours > 0 && row.Karmada > 0 || idle || row.Unit == report.Megabytes
		finite := !math.IsInf(row.Ours+row.Karmada, 0)
		if row.Suite != name || row.Case == "" || !measured || !finite || (row.Met == nil) != (row.Target == "") {
			t.Errorf("a row is incomplete: %+v", row)
		}
	}
	return rows
}

const ms, mb, percent = report.Milliseconds, report.Megabytes, report.Percent

func TestSafety(t *testing.T) {
	rows := smoke(t, "safety", percent, percent, percent, percent)
	for _, row := range rows {
		if row.Ours != 100 {
			t.Errorf("%s: %v%% of our placements are safe", row.Case, row.Ours)
		}
	}
	if rows[1].Karmada == 100 {
		t.Errorf("%s: even Karmada's are all safe, so the fleets show nothing", rows[1].Case)
	}
}

func TestSafetyIsJudgedByRegionAndRoom(t *testing.T) {
	f := smallFleet{replicas: 5, sites: map[string]site{"a": {"east", 9}, "b": {"east", 9}, "c": {"west", 9}, "d": {"north", 1}}}
	cases := map[[4]int32]bool{{1, 1, 2, 1}: true, {2, 1, 1, 1}: false, {1, 1, 1, 2}: false, {1, 1, 1, 1}: false, {}: false}
	for counts, want := range cases {
		var placement []workv1alpha2.TargetCluster
		for i, count := range counts {
			placement = append(placement, workv1alpha2.TargetCluster{Name: "abcd"[i : i+1], Replicas: count})
		}
		if f.survives(placement) != want {
			t.Errorf("%v survives: want %v", counts, want)
		}
	}
}

func TestWriteTime(t *testing.T) {
	if best := smoke(t, "write-time", ms, ms, ms)[1]; best.Ours >= best.Karmada {
		t.Errorf("%s: ours takes %v ms, and Karmada's %v", best.Case, best.Ours, best.Karmada)
	}
}

func TestWriteTimeIsJudgedByLeaderAndMajority(t *testing.T) {
	f := smallFleet{replicas: 5, sites: map[string]site{"a": {clientsRegion, 9}, "b": {"near", 9}, "c": {"far", 9}}}
	trips := seeded.RoundTrips{
		clientsRegion: {"near": 12, "far": 65}, "near": {clientsRegion: 12, "far": 53}, "far": {clientsRegion: 65, "near": 53},
	}
	got := f.writeTimesOf([]workv1alpha2.TargetCluster{{Name: "a", Replicas: 2}, {Name: "b", Replicas: 2}, {Name: "c", Replicas: 1}}, trips)
	if want := (writeTimes{12, (2*12 + 2*24 + 118) / 5.0}); got != want {
		t.Errorf("the times are %+v, want %+v", got, want)
	}
}

func TestDecision(t *testing.T)        { smoke(t, "decision", ms, ms, ms) }
func TestFirstDecision(t *testing.T)   { smoke(t, "first-decision", ms, ms, ms) }
func TestChangedCluster(t *testing.T)  { smoke(t, "changed-cluster", ms, ms, ms) }
func TestTwoCores(t *testing.T)        { smoke(t, "two-cores", report.Times, report.Times, report.Times) }
func TestEstimator(t *testing.T)       { smoke(t, "estimator", ms, ms, ms) }
func TestEstimatorMemory(t *testing.T) { smoke(t, "estimator-memory", mb) }

func TestOutage(t *testing.T) {
	rows := smoke(t, "outage", ms, ms, ms, mb, report.Times, report.Writes)
	if writes := rows[len(rows)-1].Ours; writes != 0 {
		t.Errorf("the scheduler wrote %v times with every workload at rest", writes)
	}
	if returned := rows[2]; returned.Karmada != 0 {
		t.Errorf("the README says that Karmada does nothing for a cluster that returns: %+v", returned)
	}
}

func TestReports(t *testing.T) {
	// One heartbeat in 30 seconds, and in five just after a change.
	rows := smoke(t, "reports", report.Writes, report.Writes, report.Writes, report.Writes)
	if math.Round(rows[0].Ours) != 17 || rows[3].Ours != 100 {
		t.Errorf("the rates are %+v", rows)
	}
}

func TestEstimatorCalls(t *testing.T) {
	if row := smoke(t, "estimator-calls", slices.Repeat([]report.Unit{report.Calls}, 7)...)[0]; row.Ours >= row.Karmada {
		t.Errorf("%s: ours made %v calls, and Karmada %v", row.Case, row.Ours, row.Karmada)
	}
}
