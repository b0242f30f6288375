package capacity

import (
	"slices"
	"time"
)

// Source is a way of learning a cluster's room. Each takes its own time to see a new pod.
type Source int

// The sources.
const (
	FromEstimator Source = iota
	FromSummary
	sources
)

// lag is how long after a pod exists each source has surely counted it. Karmada
// refreshes a summary every ten seconds by default.
var lag = [sources]time.Duration{FromEstimator: 5 * time.Second, FromSummary: 20 * time.Second}

// Footprint is what one workload has and wants.
type Footprint struct {
	Replica Resources
	// Wanted is the replicas assigned by cluster, and Existing those whose pods are known to exist.
	Wanted, Existing map[string]int32
	// Members is an ensemble's members by cluster.
	Members     map[string]int32
	Rebalancing bool
}

// Ledger remembers the replicas that are assigned and not yet counted by a
// cluster's source, so that two workloads never take the same last slot. It is
// rebuilt from the bindings after a restart. It is not safe for concurrent use.
type Ledger struct {
	workloads   map[string]*entry
	clusters    accounts
	settling    [sources][]settlement
	rebalancing int
	// changes counts the calls of Record, and so numbers each Change.
	changes uint64
}

type entry struct {
	Footprint
	// reserved is the replicas that count against each cluster, by source: the unseen ones, and those that are settling.
	reserved [sources]map[string]int32
	// change is the number of the Change that set the footprint.
	change uint64
}

type account struct {
	promised    [sources]Resources
	members     int32
	lastPromise promise
}

// promise is a rise in what is promised in a cluster.
type promise struct {
	at     time.Time
	change uint64
}

// settlement is pods that exist, and stay reserved until their source has caught up.
type settlement struct {
	entry    *entry
	cluster  string
	replicas int32
	until    time.Time
	change   uint64
}

// NewLedger returns an empty ledger.
func NewLedger() *Ledger {
	return &Ledger{workloads: map[string]*entry{}}
}

// Change is one call of Record, with what Undo needs to take it back.
type Change struct {
	key    string
	number uint64
	// before is the footprint that was replaced, and beforeNumber its Change, or zero if the workload was unknown.
	before       Footprint
	beforeNumber uint64
	replaced     []replacedPromise
}

type replacedPromise struct {
	cluster string
	promise promise
}

// Record replaces what is known of a workload.
func (l *Ledger) Record(key string, next Footprint, now time.Time) Change {
	e := l.workloads[key]
	if e == nil {
		e = &entry{}
		l.workloads[key] = e
	}
	l.changes++
	change := Change{key: key, number: l.changes, before: e.Footprint, beforeNumber: e.change}

	l.book(e, -1)
	for cluster := range e.Wanted {
		appeared := min(e.unseen(cluster), next.Existing[cluster]-e.Existing[cluster])
		if appeared <= 0 {
			continue
		}
		for source := range sources {
			e.reserve(source, cluster, appeared)
			l.settling[source] = append(l.settling[source], settlement{e, cluster, appeared, now.Add(lag[source]), change.number})
		}
	}
	for cluster, wanted := range next.Wanted {
		if next.unseen(cluster) == 0 || wanted <= e.Wanted[cluster] {
			continue
		}
		if change.replaced == nil {
			change.replaced = make([]replacedPromise, 0, len(next.Wanted))
		}
		account := l.clusters.open(cluster)
		change.replaced = append(change.replaced, replacedPromise{cluster, account.lastPromise})
		account.lastPromise = promise{now, change.number}
	}
	e.replace(next, change.number)
	l.book(e, 1)
	return change
}

// Undo takes back a workload's latest Change. It does nothing if the workload has since been recorded again or forgotten.
func (l *Ledger) Undo(change Change) {
	e := l.workloads[change.key]
	if e == nil || e.change != change.number {
		return
	}
	for _, replaced := range change.replaced {
		if account := l.clusters.open(replaced.cluster); account.lastPromise.change == change.number {
			account.lastPromise = replaced.promise
		}
	}
	if change.beforeNumber == 0 {
		l.Forget(change.key)
		return
	}
	l.book(e, -1)
	for source := range sources {
		l.settling[source] = slices.DeleteFunc(l.settling[source], func(item settlement) bool {
			if item.change == change.number {
				e.reserve(source, item.cluster, -item.replicas)
			}
			return item.change == change.number
		})
	}
	e.replace(change.before, change.beforeNumber)
	l.book(e, 1)
}

// unseen counts the replicas assigned to a cluster whose pods are not known to exist.
func (f *Footprint) unseen(cluster string) int32 {
	return max(0, f.Wanted[cluster]-f.Existing[cluster])
}

// replace reserves the unseen replicas of another footprint in place of the entry's.
func (e *entry) replace(next Footprint, change uint64) {
	for source := range sources {
		for cluster := range e.Wanted {
			e.reserve(source, cluster, -e.unseen(cluster))
		}
		for cluster := range next.Wanted {
			e.reserve(source, cluster, next.unseen(cluster))
		}
	}
	e.Footprint, e.change = next, change
}

// Forget drops a workload that is gone.
func (l *Ledger) Forget(key string) {
	if e := l.workloads[key]; e != nil {
		l.book(e, -1)
		*e = entry{}
		delete(l.workloads, key)
	}
}

// Expire frees what every source had counted by the given time.
func (l *Ledger) Expire(asOf time.Time) {
	for source := range sources {
		queue := l.settling[source]
		for ; len(queue) > 0 && !queue[0].until.After(asOf); queue = queue[1:] {
			if item := queue[0]; item.entry.reserved[source][item.cluster] > 0 {
				item.entry.reserve(source, item.cluster, -item.replicas)
				account := l.clusters.open(item.cluster)
				account.promised[source] = account.promised[source].plus(item.entry.Replica, -int64(item.replicas))
			}
		}
		l.settling[source] = queue
	}
}

func (e *entry) reserve(source Source, cluster string, replicas int32) {
	if replicas == 0 {
		return
	}
	if e.reserved[source] == nil {
		e.reserved[source] = map[string]int32{}
	}
	if e.reserved[source][cluster] += replicas; e.reserved[source][cluster] == 0 {
		delete(e.reserved[source], cluster)
	}
	// An empty map keeps its memory, and most workloads are at rest.
	if len(e.reserved[source]) == 0 {
		e.reserved[source] = nil
	}
}

// book adds an entry to the clusters' totals, or takes it out.
func (l *Ledger) book(e *entry, sign int32) {
	for source := range sources {
		for cluster, replicas := range e.reserved[source] {
			account := l.clusters.open(cluster)
			account.promised[source] = account.promised[source].plus(e.Replica, int64(sign*replicas))
		}
	}
	for cluster, members := range e.Members {
		l.clusters.open(cluster).members += sign * members
	}
	if e.Rebalancing {
		l.rebalancing += int(sign)
	}
}
