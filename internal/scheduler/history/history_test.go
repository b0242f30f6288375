package history_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/history"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

var now = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

func stable() *document.Document {
	return &document.Document{Placement: v1alpha1.Placement{
		Mode: v1alpha1.ModeQuorum, Gate: v1alpha1.GateReported, Phase: v1alpha1.PhaseStable, Bootstrapped: true, Epoch: 1,
		Members: []v1alpha1.Member{
			{ID: 1, Name: "db-0", Cluster: "a", State: v1alpha1.MemberActive, Since: 1},
			{ID: 11, Name: "db-10", Cluster: "b", State: v1alpha1.MemberActive, Since: 1},
		},
	}}
}

func decode(t *testing.T, text string) []history.Entry {
	t.Helper()
	entries, err := history.Decode(text)
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

func openA(doc *document.Document) { doc.Memory.Hosts = []steps.Host{{Name: "a", Updating: now}} }

func loseFirst(doc *document.Document) {
	doc.Unready = []v1alpha1.UnreadyMember{{ID: 1, Condition: v1alpha1.MemberUnreachable}}
}

func TestCausesOfAMembersChange(t *testing.T) {
	leave := func(cause steps.Cause, replicas int32) func(*document.Document) {
		return func(doc *document.Document) {
			doc.Members[0].State = v1alpha1.MemberLeaving
			doc.Memory.Goal = &steps.Goal{Cause: cause, Counts: model.Counts{"b": replicas}, Origin: steps.Origin{Replicas: 2}}
		}
	}
	for want, edit := range map[string]func(*document.Document){
		"Leaving: the count goes from 2 to 1":                                                  leave(steps.CauseRequired, 1),
		"Leaving: the count, the policy or the clusters no longer allow the running placement": leave(steps.CauseRequired, 2),
		"Leaving: a rebalance to a better placement":                                           leave(steps.CauseRebalance, 2),
		"Updating: the pod template has changed":                                               openA,

		"Leaving: a failover; no peer reaches db-0": func(doc *document.Document) { leave(steps.CauseRepair, 2)(doc); loseFirst(doc) },
		"Gone: the application no longer lists it":  func(doc *document.Document) { doc.Members = doc.Members[1:] },
	} {
		after := stable()
		edit(after)
		changes := history.Update{Before: stable(), After: after, Now: now}.Changes()
		if len(changes) != 1 || changes[0].Member != "db-0" || changes[0].State+": "+changes[0].Cause != want {
			t.Errorf("want %q of db-0, and got %+v", want, changes)
		}
	}
}

func TestCausesOfALeadersChange(t *testing.T) {
	first := history.Record("", history.Update{Before: stable(), After: stable(), Leader: 1, Now: now})
	for _, leader := range []int32{0, 1, 99} {
		if text := history.Record(first, history.Update{Before: stable(), After: stable(), Leader: leader, Now: now}); text != first {
			t.Errorf("the leader %d is news: %s", leader, text)
		}
	}
	for want, edit := range map[string]func(*document.Document){
		"db-0 was told to leave":           func(doc *document.Document) { doc.Members[0].State = v1alpha1.MemberLeaving },
		"db-0 restarts for a new template": openA,
		"no peer reaches db-0":             loseFirst,
		"it is preferred to db-0":          func(doc *document.Document) { doc.PreferredLeaders = [][]int32{{11}} },
		"it follows db-0":                  func(*document.Document) {},
	} {
		doc := stable()
		edit(doc)
		entries := decode(t, history.Record(first, history.Update{Before: doc, After: doc, Leader: 11, Now: now}))
		if len(entries) != 2 || entries[1].Member != "db-10" || !strings.HasPrefix(entries[1].Cause, want) {
			t.Errorf("want %q, and got %+v", want, entries)
		}
	}
}

func TestFlappingStaysSmallAndKeepsTheMembersChanges(t *testing.T) {
	held := stable()
	// JSON spends six bytes on each of these.
	held.Phase, held.Reason, held.Message = v1alpha1.PhaseHeld, v1alpha1.ReasonNoMajority, strings.Repeat("<", 5000)
	docs, leaders := []*document.Document{stable(), held}, []int32{1, 11}
	text := history.Record("", history.Update{Before: &document.Document{}, After: stable(), Now: now})
	for i := range 500 {
		text = history.Record(text, history.Update{
			Before: docs[i%2], After: docs[(i+1)%2], Leader: leaders[i%2], Now: now.Add(time.Duration(i) * time.Second),
		})
	}
	entries := decode(t, text)
	inOrder := slices.IsSortedFunc(entries, func(a, b history.Entry) int { return a.Time.Compare(b.Time) })
	last := entries[len(entries)-1]
	if len(entries) != 42 || entries[0].Member != "db-0" || !inOrder || last.Time.Sub(now) != 499*time.Second {
		t.Errorf("the history is %+v", entries)
	}
	if room := 256<<10 - document.MaxSize; len(text) > room/2 {
		t.Errorf("the history takes %d of the %d bytes that the largest document leaves", len(text), room)
	}
}

func TestAnEditedHistoryIsNamedAndStartsAfresh(t *testing.T) {
	if _, err := history.Decode("[{"); err == nil || !strings.Contains(err.Error(), history.Annotation) {
		t.Errorf("the error is %v", err)
	}
	if entries := decode(t, history.Record("[{", history.Update{Before: stable(), After: stable(), Leader: 1, Now: now})); len(entries) != 1 {
		t.Errorf("the history is %+v", entries)
	}
}
