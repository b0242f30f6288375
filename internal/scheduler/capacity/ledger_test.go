package capacity_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func at(seconds int) time.Time { return start.Add(time.Duration(seconds) * time.Second) }

// inA is a workload of one-core replicas in cluster a.
func inA(wanted, existing int32) capacity.Footprint {
	return capacity.Footprint{Replica: replica("cpu=1"), Wanted: map[string]int32{"a": wanted}, Existing: map[string]int32{"a": existing}}
}

func TestReservations(t *testing.T) {
	type record struct {
		second           int
		wanted, existing int32
	}
	for name, test := range map[string]struct {
		records []record
		forget  bool
		second  int
		// The replicas that count against cluster a for another workload, by source.
		estimator, summary int64
	}{
		"assigned":                          {records: []record{{0, 3, 0}}, estimator: 3, summary: 3},
		"pods that never come":              {records: []record{{0, 3, 0}}, second: 3600, estimator: 3, summary: 3},
		"recorded twice":                    {records: []record{{0, 3, 0}, {1, 3, 0}}, second: 1, estimator: 3, summary: 3},
		"pods that have just appeared":      {records: []record{{0, 3, 0}, {10, 3, 3}}, second: 14, estimator: 3, summary: 3},
		"the estimator has caught up":       {records: []record{{0, 3, 0}, {10, 3, 3}}, second: 15, summary: 3},
		"both have caught up":               {records: []record{{0, 3, 0}, {10, 3, 3}}, second: 30},
		"some pods appear":                  {records: []record{{0, 3, 0}, {10, 3, 1}}, second: 30, estimator: 2, summary: 2},
		"pods appear one after another":     {records: []record{{0, 3, 0}, {10, 3, 1}, {20, 3, 3}}, second: 30, summary: 2},
		"already running after a restart":   {records: []record{{0, 3, 3}}},
		"scaled up":                         {records: []record{{0, 3, 3}, {1, 5, 3}}, second: 1, estimator: 2, summary: 2},
		"scaled down before any pod exists": {records: []record{{0, 3, 0}, {1, 1, 0}}, second: 1, estimator: 1, summary: 1},
		"scaled down afterwards":            {records: []record{{0, 3, 3}, {1, 1, 3}}, second: 1},
		"a pod is lost":                     {records: []record{{0, 3, 3}, {1, 3, 2}}, second: 1, estimator: 1, summary: 1},
		"deleted":                           {records: []record{{0, 3, 0}}, forget: true},
		"deleted while its pods settle":     {records: []record{{0, 3, 0}, {1, 3, 3}}, forget: true, second: 60},
	} {
		ledger := capacity.NewLedger()
		for _, r := range test.records {
			ledger.Record("zk", inA(r.wanted, r.existing), at(r.second))
		}
		if test.forget {
			ledger.Forget("zk")
		}
		ledger.Expire(at(test.second))
		for source, want := range map[capacity.Source]int64{capacity.FromEstimator: test.estimator, capacity.FromSummary: test.summary} {
			if got, _ := ledger.For("other").Promised("a", source, 0); got.Pods != want || got.CPU != 1000*want {
				t.Errorf("%s: source %d has %+v promised, want %d replicas", name, source, got, want)
			}
			if got, _ := ledger.For("other").Promised("b", source, 0); got.Pods != 0 {
				t.Errorf("%s: another cluster has %+v promised", name, got)
			}
		}
	}
}

// A workload's room is what it holds plus what is free, so only its reserved replicas among the held must come off.
func TestOwnReservations(t *testing.T) {
	ledger := capacity.NewLedger()
	ledger.Record("other", inA(10, 0), start)
	ledger.Record("zk", inA(5, 1), start)
	for held, want := range map[int32]int64{0: 10, 1: 10, 3: 12, 5: 14} {
		if got, _ := ledger.For("zk").Promised("a", capacity.FromSummary, held); got.Pods != want {
			t.Errorf("holding %d, %d replicas are promised, want %d", held, got.Pods, want)
		}
	}
}

func TestOnlyANewPromiseRestartsTheWait(t *testing.T) {
	ledger := capacity.NewLedger()
	for _, step := range []struct {
		second, since int
		wanted        int32
	}{{0, 0, 2}, {10, 0, 2}, {20, 0, 1}, {30, 30, 3}} {
		ledger.Record("zk", inA(step.wanted, 0), at(step.second))
		if _, since := ledger.For("other").Promised("a", capacity.FromSummary, 0); !since.Equal(at(step.since)) {
			t.Errorf("at second %d the last promise is of %v, want second %d", step.second, since, step.since)
		}
	}
}

func TestMembersAndRebalancesOfOthers(t *testing.T) {
	ledger := capacity.NewLedger()
	ledger.Record("zk", capacity.Footprint{Members: map[string]int32{"a": 2, "b": 1}, Rebalancing: true}, start)
	ledger.Record("etcd", capacity.Footprint{Members: map[string]int32{"a": 3}}, start)
	expect := func(key, want string) {
		t.Helper()
		view := ledger.For(key)
		if got := fmt.Sprint(view.OtherMembers("a"), view.OtherMembers("b"), view.OtherMembers("c"), view.OthersRebalancing()); got != want {
			t.Errorf("%s sees members in a, b and c and rebalances of %s, want %s", key, got, want)
		}
	}
	expect("zk", "3 0 0 0")
	expect("etcd", "2 1 0 1")
	expect("new", "5 1 0 1")
	ledger.Forget("zk")
	expect("new", "3 0 0 0")
}

// Whatever has happened, once the sources have caught up exactly the pods that do not exist are reserved.
func TestLedgerNeverLeaks(t *testing.T) {
	for seed := range uint64(300) {
		random, ledger, living := rand.New(rand.NewPCG(seed, 1)), capacity.NewLedger(), map[string]capacity.Footprint{}
		second := 0
		for range 40 {
			second += random.IntN(8)
			key := fmt.Sprint(random.IntN(3))
			switch random.IntN(6) {
			case 0:
				ledger.Forget(key)
				delete(living, key)
			case 1:
				ledger.Expire(at(second))
			default:
				footprint := inA(random.Int32N(5), random.Int32N(5))
				footprint.Replica = replica(fmt.Sprintf("cpu=%d example.com/gpu=%d", random.IntN(3), random.IntN(3)))
				ledger.Record(key, footprint, at(second))
				living[key] = footprint
			}
		}
		ledger.Expire(at(second + 20))
		var pods, cpu, gpus int64
		for _, footprint := range living {
			missing := int64(max(0, footprint.Wanted["a"]-footprint.Existing["a"]))
			pods, cpu, gpus = pods+missing, cpu+missing*footprint.Replica.CPU, gpus+missing*footprint.Replica.Other["example.com/gpu"]
		}
		for _, source := range []capacity.Source{capacity.FromEstimator, capacity.FromSummary} {
			got, _ := ledger.For("other").Promised("a", source, 0)
			if got.Pods != pods || got.CPU != cpu || got.Other["example.com/gpu"] != gpus {
				t.Fatalf("seed %d: source %d has %+v promised, want %d pods, %d thousandths of a core and %d GPUs", seed, source, got, pods, cpu,
					gpus)
			}
		}
	}
}

// Two ledgers get the same history, and one of them also gets changes that are undone.
func TestAnUndoneChangeLeavesNoTrace(t *testing.T) {
	describe := func(ledger *capacity.Ledger) (text string) {
		for _, key := range []string{"0", "1", "2", "other"} {
			view := ledger.For(key)
			text += fmt.Sprintln(view.OtherMembers("a"), view.OthersRebalancing())
			text += fmt.Sprintln(view.Promised("a", capacity.FromEstimator, 0))
			text += fmt.Sprintln(view.Promised("a", capacity.FromSummary, 2))
		}
		return text
	}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 2))
		draw := func() capacity.Footprint {
			footprint := inA(random.Int32N(5), random.Int32N(5))
			footprint.Replica = replica(fmt.Sprintf("cpu=%d", random.IntN(3)))
			footprint.Members, footprint.Rebalancing = map[string]int32{"a": random.Int32N(3)}, random.IntN(2) == 0
			return footprint
		}
		plain, undone, second := capacity.NewLedger(), capacity.NewLedger(), 0
		for range 30 {
			key := fmt.Sprint(random.IntN(3))
			first, next := undone.Record(key, draw(), at(second)), undone.Record(key, draw(), at(second))
			second += random.IntN(8)
			plain.Expire(at(second))
			undone.Expire(at(second))
			undone.Undo(next)
			undone.Undo(first)
			if got, want := describe(undone), describe(plain); got != want {
				t.Fatalf("seed %d, second %d: got\n%swant\n%s", seed, second, got, want)
			}
			key, footprint := fmt.Sprint(random.IntN(3)), draw()
			plain.Record(key, footprint, at(second))
			undone.Record(key, footprint, at(second))
		}
	}
}

func TestUndoLeavesALaterChangeAlone(t *testing.T) {
	ledger := capacity.NewLedger()
	stale := ledger.Record("zk", inA(3, 0), at(0))
	ledger.Forget("zk")
	ledger.Record("zk", inA(2, 0), at(1))
	ledger.Undo(stale)
	if got, since := ledger.For("other").Promised("a", capacity.FromSummary, 0); got.Pods != 2 || !since.Equal(at(1)) {
		t.Errorf("%d replicas are promised since %v, want 2 since second 1", got.Pods, since)
	}
}
