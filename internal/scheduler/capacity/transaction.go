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

// Transaction is one decision's use of the ledger. It takes the lock at the first View or Record and keeps it until End,
// so that reading the ledger, deciding and recording are one act. It belongs to one goroutine.
type Transaction struct {
	shared *SharedLedger
	key    string
	now    time.Time

	locked bool
	// view is valid while locked.
	view View
	// members stands in for the view until then.
	members map[string]int32
	changes []Change
}

// Begin starts a transaction for a workload. The caller must End it.
func (s *SharedLedger) Begin(key string, now time.Time) *Transaction {
	return &Transaction{shared: s, key: key, now: now}
}

// View returns the ledger as the workload sees it, until the next Record.
func (t *Transaction) View() View {
	if !t.locked {
		t.shared.mutex.Lock()
		t.locked = true
		// now is when the decision began, since what the estimators said may be that old.
		t.shared.ledger.Expire(t.now)
		t.view = t.shared.ledger.For(t.key)
	}
	return t.view
}

// Record replaces what is known of the workload.
func (t *Transaction) Record(footprint Footprint) {
	ledger := t.View().ledger
	t.changes = append(t.changes, ledger.Record(t.key, footprint, t.now))
	t.view = ledger.For(t.key)
}

// OtherMembers counts the members of other ensembles in a cluster. A filter may ask before the estimators are asked,
// and no other decision should wait for those. So until the lock is taken, this answers from a copy.
func (t *Transaction) OtherMembers(cluster string) int32 {
	if t.locked {
		return t.view.OtherMembers(cluster)
	}
	if t.members == nil {
		t.members = t.shared.otherMembers(t.key)
	}
	return t.members[cluster]
}

func (s *SharedLedger) otherMembers(key string) map[string]int32 {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	view, members := s.ledger.For(key), map[string]int32{}
	for cluster := range s.ledger.clusters {
		if count := view.OtherMembers(cluster); count > 0 {
			members[cluster] = count
		}
	}
	return members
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
