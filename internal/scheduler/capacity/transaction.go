package capacity

import (
	"slices"
	"sync"
	"time"
)

// SharedLedger is a Ledger for decisions that are made at the same time.
type SharedLedger struct {
	mutex  sync.Mutex
	ledger *Ledger
}

// NewSharedLedger returns an empty ledger.
func NewSharedLedger() *SharedLedger { return &SharedLedger{ledger: NewLedger()} }

// Record replaces what is known of a workload, for good.
func (s *SharedLedger) Record(key string, footprint Footprint, now time.Time) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.ledger.Record(key, footprint, now)
}

// Forget drops a workload that is gone.
func (s *SharedLedger) Forget(key string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.ledger.Forget(key)
}

// Transaction is one decision's use of the ledger. It reads a copy, so that many decisions can be made at once, until
// Lock or Record. From then to End it has the ledger to itself. It belongs to one goroutine.
type Transaction struct {
	shared *SharedLedger
	key    string
	now    time.Time

	locked bool
	// view is the ledger's own while locked. Before that it is empty, or the copy that is in spare.
	view    View
	spare   *[]account
	changes []Change
}

// spareAccounts spares every decision an allocation of the fleet's size.
var spareAccounts = sync.Pool{New: func() any { return new([]account) }}

// Begin starts a transaction for a workload. The caller must End it.
func (s *SharedLedger) Begin(key string, now time.Time) *Transaction {
	return &Transaction{shared: s, key: key, now: now}
}

// View returns the ledger as the workload sees it now. A copy holds until the next View, and the ledger's own until the next Record.
func (t *Transaction) View() View {
	if t.locked {
		return t.view
	}
	if t.spare == nil {
		t.spare = spareAccounts.Get().(*[]account)
	}
	t.shared.mutex.Lock()
	defer t.shared.mutex.Unlock()
	t.view = t.current().copyInto(*t.spare)
	*t.spare = t.view.all
	return t.view
}

// Lock keeps every other decision from the ledger, and returns it as it is.
func (t *Transaction) Lock() View {
	if !t.locked {
		t.shared.mutex.Lock()
		t.locked, t.view = true, t.current()
	}
	return t.view
}

func (t *Transaction) current() View {
	// now is when the decision began, since what the estimators said may be that old.
	t.shared.ledger.Expire(t.now)
	return t.shared.ledger.For(t.key)
}

// Record replaces what is known of the workload.
func (t *Transaction) Record(footprint Footprint) {
	t.Lock()
	t.changes = append(t.changes, t.shared.ledger.Record(t.key, footprint, t.now))
	t.view = t.shared.ledger.For(t.key)
}

// OtherMembers counts the members of other ensembles in a cluster.
func (t *Transaction) OtherMembers(cluster string) int32 {
	if t.view.own == nil {
		t.View()
	}
	return t.view.OtherMembers(cluster)
}

// Reservation hands over what has been recorded, so that it outlasts End.
func (t *Transaction) Reservation() Reservation {
	reservation := Reservation{shared: t.shared, changes: t.changes}
	t.changes = nil
	return reservation
}

// End takes back whatever was recorded and not handed over, as when a plugin fails, and releases the lock.
func (t *Transaction) End() {
	if t.locked {
		t.shared.undo(t.changes)
		t.locked, t.changes = false, nil
		t.shared.mutex.Unlock()
	}
	if t.spare != nil {
		spareAccounts.Put(t.spare)
	}
	t.view, t.spare = View{}, nil
}

func (s *SharedLedger) undo(changes []Change) {
	for _, change := range slices.Backward(changes) {
		s.ledger.Undo(change)
	}
}

// Reservation is what one decision entered in the ledger. Other decisions count it at once,
// so that two of them never take the same last slot. The zero value reserves nothing.
type Reservation struct {
	shared  *SharedLedger
	changes []Change
}

// Commit says that the decision is stored. A later Rollback does nothing.
func (r *Reservation) Commit() { r.changes = nil }

// Rollback says that the decision was not stored, and gives the workload back the entry that it had before, or none.
func (r *Reservation) Rollback() {
	if len(r.changes) == 0 {
		return
	}
	r.shared.mutex.Lock()
	defer r.shared.mutex.Unlock()
	r.shared.undo(r.changes)
	r.changes = nil
}
