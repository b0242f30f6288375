package history

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// Changes lists what has become of the members, and then of the phase.
func (u Update) Changes() (changes []Entry) {
	for _, member := range u.Before.Members {
		if sameIn(u.After, member) == nil {
			changes = append(changes, u.entry(KindMember, &member, Gone, u.causeOfEnd(member)))
		}
	}
	for _, member := range u.After.Members {
		if old := sameIn(u.Before, member); old == nil || old.State != member.State {
			changes = append(changes, u.entry(KindMember, &member, string(member.State), u.causeOfState(old, member)))
		} else if isOpen(u.After, member.Cluster) && !isOpen(u.Before, member.Cluster) {
			changes = append(changes, u.entry(KindMember, &member, Updating, "the pod template has changed"))
		} else if cause := u.causeOfTurn(member.ID); cause != "" {
			changes = append(changes, u.entry(KindMember, &member, Stopping, cause))
		}
	}
	// One decision ends a step before it begins the next.
	slices.SortStableFunc(changes, func(a, b Entry) int { return a.beginsStep() - b.beginsStep() })
	// While a workload changes, its reason follows every step. Only a hold's or a pause's is news.
	newReason := u.Before.Reason != u.After.Reason && (u.After.Phase == v1alpha1.PhaseHeld || isPause(u.Before) || isPause(u.After))
	if u.Before.Phase != u.After.Phase || newReason {
		entry := u.entry(KindPhase, nil, string(u.After.Phase), u.causeOfPhase())
		entry.Reason = u.After.Reason
		changes = append(changes, entry)
	}
	return changes
}

// isPause includes zero replicas, which stops every pod and changes neither the phase nor a member.
func isPause(doc *document.Document) bool {
	return doc.Reason == v1alpha1.ReasonStepsPaused || doc.Reason == v1alpha1.ReasonPaused
}

func (e Entry) beginsStep() int {
	if e.State == Gone || e.State == string(v1alpha1.MemberActive) {
		return 0
	}
	return 1
}

func (u Update) leaderChange(last *Entry) []Entry {
	leader := withID(u.After, u.Leader)
	if leader == nil || last != nil && last.ID == leader.ID {
		return nil
	}
	return []Entry{u.entry(KindLeader, leader, "", u.causeOfLeader(last, leader))}
}

func (u Update) entry(kind Kind, member *v1alpha1.Member, state, cause string) Entry {
	entry := Entry{
		Time: u.Now.UTC().Truncate(time.Second), Epoch: u.After.Epoch, Kind: kind, State: state, Cause: fmt.Sprintf("%.*s", longestCause, cause),
	}
	if member != nil {
		entry.ID, entry.Member, entry.Cluster = member.ID, member.Name, member.Cluster
	}
	return entry
}

const takenBack = "the members were taken back from a report, after a restore of the hub"

func (u Update) causeOfEnd(member v1alpha1.Member) string {
	switch {
	case !u.Before.Bootstrapped:
		return "the founders never formed an ensemble"
	case u.Before.Behind:
		return takenBack
	case member.State == v1alpha1.MemberLeaving && u.After.Gate == v1alpha1.GateReady:
		return "its step is over"
	}
	return "the application no longer lists it"
}

func (u Update) causeOfState(old *v1alpha1.Member, member v1alpha1.Member) string {
	switch {
	case u.Before.Behind:
		return takenBack
	case old == nil && member.State == v1alpha1.MemberActive && u.After.Bootstrapped:
		return "it was running already"
	case old == nil && member.State == v1alpha1.MemberActive:
		return "it is a founder"
	case member.State == v1alpha1.MemberActive && u.After.Gate == v1alpha1.GateReady:
		return "its pod is ready"
	case member.State == v1alpha1.MemberActive:
		return "a report lists it as a voter"
	case old != nil && old.State == v1alpha1.MemberLeaving:
		return "the ensemble cannot spare it after all"
	case old != nil && old.State == v1alpha1.MemberJoining && u.After.Reason == v1alpha1.ReasonStepStalled:
		return u.After.Message
	case member.State == v1alpha1.MemberLeaving && u.trouble(member) != "":
		return u.causeOfGoal() + "; " + u.trouble(member)
	}
	return u.causeOfGoal()
}

var turnCauses = map[v1alpha1.Purpose]string{
	v1alpha1.PurposeDrain:   "its node is drained",
	v1alpha1.PurposeRestart: "its settings or certificates have changed",
	v1alpha1.PurposeReplace: "it is replaced, on request or because its data is damaged",
}

// causeOfTurn is "" unless a member's turn is news.
// A node that stays cordoned gets turn after turn, so a drain is news only once it stops the member.
func (u Update) causeOfTurn(id int32) string {
	turn := u.After.TurnOf(id)
	isNews := turn.Ticket != u.Before.TurnOf(id).Ticket
	if turn.Purpose == v1alpha1.PurposeDrain {
		isIt := func(unready v1alpha1.UnreadyMember) bool { return unready.ID == id }
		isNews = slices.ContainsFunc(u.After.Unready, isIt) && !slices.ContainsFunc(u.Before.Unready, isIt)
	}
	if !isNews {
		return ""
	}
	return turnCauses[turn.Purpose]
}

func (u Update) causeOfPhase() string {
	if u.After.Phase == v1alpha1.PhaseChanging && !u.After.WaitsForUser() {
		return cmp.Or(u.causeOfGoal(), u.After.Message)
	}
	return u.After.Message
}

// causeOfGoal is "" if there is no goal. One that a single decision reaches is stored in no document.
func (u Update) causeOfGoal() string {
	goal := cmp.Or(u.After.Memory.Goal, u.Before.Memory.Goal)
	if goal == nil {
		return ""
	}
	switch from, to := goal.Origin.Replicas, goal.Counts.Total(); {
	case goal.Cause == steps.CauseRepair && from != to:
		return fmt.Sprintf("a failover, and the count goes from %d to %d", from, to)
	case goal.Cause == steps.CauseRepair:
		return "a failover"
	case goal.Cause == steps.CauseRebalance:
		return "a rebalance to a better placement"
	case from != to:
		return fmt.Sprintf("the count goes from %d to %d", from, to)
	}
	// A count that is taken back halfway ends where it began, as a move does.
	return "the count, the policy or the clusters no longer allow the running placement"
}

// trouble says what is wrong with a member, or returns "".
func (u Update) trouble(member v1alpha1.Member) string {
	if slices.ContainsFunc(u.After.Clusters, func(c v1alpha1.Cluster) bool { return c.Name == member.Cluster && c.Down }) {
		return "cluster " + member.Cluster + " is not ready"
	}
	for _, unready := range u.After.Unready {
		if unready.ID == member.ID && unready.Condition == v1alpha1.MemberUnreachable {
			return "no peer reaches " + member.Name
		}
	}
	return ""
}

// causeOfLeader tells what the scheduler knew at the time. The application gives no reason.
func (u Update) causeOfLeader(last *Entry, leader *v1alpha1.Member) string {
	if last == nil {
		return "it is the first leader that a report names"
	}
	switch old := withID(u.After, last.ID); {
	case old == nil || old.State == v1alpha1.MemberLeaving:
		return last.Member + " was told to leave"
	case isOpen(u.After, old.Cluster) || isOpen(u.Before, old.Cluster):
		return last.Member + " restarts for a new template"
	case u.Before.TurnOf(old.ID).Member != 0:
		return last.Member + " had its turn to stop: " + turnCauses[u.Before.TurnOf(old.ID).Purpose]
	case u.trouble(*old) != "":
		return u.trouble(*old)
	case u.After.LeaderRank(leader.ID) < u.After.LeaderRank(old.ID):
		return "it is preferred to " + last.Member
	}
	return "it follows " + last.Member + ", for a reason that only the application's log can give"
}

func withID(doc *document.Document, id int32) *v1alpha1.Member {
	if i := slices.IndexFunc(doc.Members, func(m v1alpha1.Member) bool { return m.ID == id }); i >= 0 {
		return &doc.Members[i]
	}
	return nil
}

// sameIn tells a member from a successor with its id.
func sameIn(doc *document.Document, member v1alpha1.Member) *v1alpha1.Member {
	if same := withID(doc, member.ID); same != nil && same.Since == member.Since {
		return same
	}
	return nil
}

func isOpen(doc *document.Document, cluster string) bool {
	return slices.ContainsFunc(doc.Memory.Hosts, func(h steps.Host) bool { return h.Name == cluster && !h.Updating.IsZero() })
}
