package decide

import (
	"fmt"
	"time"
)

const (
	// LearnerPatience is how long a learner's agent may be silent. The server may be taking a snapshot meanwhile.
	LearnerPatience = time.Minute
	// DefaultLearnerTimeout is how long a learner may take to earn its vote.
	DefaultLearnerTimeout = 30 * time.Minute
)

// Learners is what a sidecar remembers of learners. There is one place for a
// learner, and one that is overdue loses that place when another member asks for it.
type Learners struct {
	// Overdue says, by id, why a learner is.
	Overdue map[int32]string
	// Evictions counts, by id, the times that this sidecar has chosen to evict a member.
	Evictions map[int32]int

	stays map[learnerEntry]learnerStay
}

// learnerEntry tells a learner from the same member's earlier attempt, where the system does.
type learnerEntry struct {
	id     int32
	handle string
}

type learnerStay struct{ firstSeen, lastAnswered time.Time }

// update follows the member list of a round with a quorum.
func (l *Learners) update(seen Ensemble, timeout time.Duration) {
	now, earlier := seen.Self.ObservedAt, l.stays
	l.Overdue, l.stays = map[int32]string{}, map[learnerEntry]learnerStay{}
	for _, server := range seen.Self.View.Servers {
		if server.Voter {
			continue
		}
		entry := learnerEntry{server.ID, server.Handle}
		stay, known := earlier[entry]
		if !known {
			stay.firstSeen = now
		}
		if !known || seen.Answers[server.ID].Status != nil {
			stay.lastAnswered = now
		}
		l.stays[entry] = stay
		switch {
		case now.Sub(stay.firstSeen) >= timeout:
			l.Overdue[server.ID] = fmt.Sprintf("it has not caught up in %s", timeout)
		case now.Sub(stay.lastAnswered) >= LearnerPatience:
			l.Overdue[server.ID] = fmt.Sprintf("its agent has not answered for %s", LearnerPatience)
		}
	}
}

func (l *Learners) noteEviction(id int32) {
	if l.Evictions == nil {
		l.Evictions = map[int32]int{}
	}
	l.Evictions[id]++
}
