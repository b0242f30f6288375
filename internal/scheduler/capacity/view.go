package capacity

import (
	"maps"
	"time"
)

// View is the ledger as one workload sees it.
type View struct {
	accounts
	own         *entry
	rebalancing int
}

// For returns a workload's view, which holds until the ledger next changes.
func (l *Ledger) For(key string) View {
	own := l.workloads[key]
	if own == nil {
		own = &entry{}
	}
	return View{l.clusters, own, l.rebalancing}
}

// copyInto returns a view that outlasts changes to the ledger. It may use the spare slice's memory.
func (v View) copyInto(spare []account) View {
	own := *v.own
	for source := range sources {
		own.reserved[source] = maps.Clone(own.reserved[source])
	}
	v.own, v.all = &own, append(spare[:0], v.all...)
	return v
}

// Promised is what counts against a cluster's room: others' replicas that the
// source has not seen, and those of the workload's own that are among the held.
// since is when that last rose.
func (v View) Promised(cluster string, source Source, held int32) (promised Resources, since time.Time) {
	account := v.find(cluster)
	if account == nil || account.promised[source].Pods == 0 {
		return Resources{}, time.Time{}
	}
	ahead := min(v.own.reserved[source][cluster], max(0, v.own.Wanted[cluster]-held))
	if held == 0 {
		ahead = v.own.reserved[source][cluster]
	}
	return account.promised[source].plus(v.own.Replica, -int64(ahead)), account.lastPromise.at
}

// OtherMembers counts the members of other ensembles in a cluster.
func (v View) OtherMembers(cluster string) int32 {
	if account := v.find(cluster); account != nil {
		return account.members - v.own.Members[cluster]
	}
	return 0
}

// OthersRebalancing counts the other ensembles that are rebalancing.
func (v View) OthersRebalancing() int {
	if v.own.Rebalancing {
		return v.rebalancing - 1
	}
	return v.rebalancing
}

// accounts has one for each cluster that the ledger has heard of. They lie side by side, so that they are quick to copy.
type accounts struct {
	// index is shared between copies, and so is replaced and never changed.
	index map[string]int
	all   []account
}

// find returns nil for a cluster that has no account.
func (a *accounts) find(cluster string) *account {
	if i, known := a.index[cluster]; known {
		return &a.all[i]
	}
	return nil
}

// open returns a cluster's account, new if need be. The pointer holds until the next call.
func (a *accounts) open(cluster string) *account {
	if a.find(cluster) == nil {
		index := make(map[string]int, len(a.index)+1)
		maps.Copy(index, a.index)
		index[cluster] = len(a.all)
		a.index, a.all = index, append(a.all, account{})
	}
	return a.find(cluster)
}
