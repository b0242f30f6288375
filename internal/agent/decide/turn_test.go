package decide

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

func (e Ensemble) granting(id int32, purpose v1alpha1.Purpose) Ensemble {
	e.Placement.Turns = append(e.Placement.Turns, v1alpha1.Turn{Member: id, Purpose: purpose, Ticket: "t"})
	return e
}

func (e Ensemble) needing(minAvailable int32) Ensemble {
	e.Placement.Quorum, e.Placement.MinAvailable = int32(len(e.Placement.Members)/2+1), minAvailable
	return e
}

func (e Ensemble) withIdleSelf(leader state.Answer) Ensemble {
	e.Self, e.Answers[2] = idle(1).Status, leader
	return e
}

func TestAMemberUsesItsTurnOnlyWhileItSeesThatItIsSpare(t *testing.T) {
	const replace, restart = v1alpha1.PurposeReplace, v1alpha1.PurposeRestart
	for name, test := range map[string]struct {
		seen Ensemble
		uses bool
	}{
		"all is well":                      {healthy(1, 2, 3).granting(1, replace), true},
		"it has no turn":                   {healthy(1, 2, 3).granting(2, replace), false},
		"it has no such wish":              {healthy(1, 2, 3).granting(1, v1alpha1.PurposeDrain), false},
		"another is down":                  {healthy(1, 2, 3).answering(3, silent()).granting(1, replace), false},
		"another is down, of five":         {healthy(1, 2, 3, 4, 5).answering(3, idle(3)).granting(1, replace), true},
		"and a third has its turn":         {healthy(1, 2, 3, 4, 5).answering(3, idle(3)).granting(1, replace).granting(4, replace), false},
		"the others are cut apart":         {healthy(1, 2, 3).cut(2, 3).granting(1, replace), false},
		"the data differ":                  {healthy(1, 2, 3).alarmed(2, v1alpha1.AlarmCorrupt).granting(1, replace), false},
		"min-available needs it":           {healthy(1, 2, 3).needing(3).granting(1, replace), false},
		"which stops no restart":           {healthy(1, 2, 3).needing(3).granting(1, restart), true},
		"it is down beside a majority":     {healthy(1, 2, 3).withIdleSelf(leading(2, viewOf(1, 2, 3))).granting(1, replace), true},
		"it is idle, as in every election": {healthy(1, 2, 3).withIdleSelf(idle(2)).granting(1, replace), false},
	} {
		known, sidecar := test.seen.known(), &Sidecar{}
		known.Cluster, known.Replacement.Ticket, known.Run.RestartTicket = "c0", "t", "t"
		sidecar.Round(known, test.seen)
		if upkeep := sidecar.Status(known, Observed{}).Upkeep; (upkeep.Using.Ticket != "") != test.uses || upkeep.Returned != "" {
			t.Errorf("%s: got %+v", name, upkeep)
		}
	}
}

func TestADrainsTicketIsReturnedOnlyBesideAShutBudget(t *testing.T) {
	known := healthy(1, 2, 3).granting(1, v1alpha1.PurposeDrain).known()
	known.Cluster = "c0"
	for _, test := range []struct {
		guard    Guard
		returned string
	}{{Guard{}, ""}, {Guard{Ticket: "t", Shut: true}, ""}, {Guard{Ticket: "next"}, ""}, {Guard{Ticket: "next", Shut: true}, "t"}} {
		if got := new(Sidecar).Status(known, Observed{Guard: test.guard}).Upkeep.Returned; got != test.returned {
			t.Errorf("with %+v it returns %q", test.guard, got)
		}
	}
}

func TestTheLeaderRemovesAMemberThatIsBeingReplaced(t *testing.T) {
	e := healthy(1, 2, 3)
	e.Answers[2].Upkeep.Wants = []v1alpha1.TurnRequest{{Purpose: v1alpha1.PurposeReplace, Ticket: "t"}}
	if change, _ := e.NextChange(Learners{}); change != nil {
		t.Errorf("a wish without a turn leads to %+v", change)
	}
	e.Answers[2].Upkeep.Using = e.Answers[2].Upkeep.Wants[0]
	if change, _ := e.NextChange(Learners{}); change == nil || change.Verb != Remove || change.Server.ID != 2 {
		t.Errorf("got %+v", change)
	}
	if change, err := e.alarmed(3, v1alpha1.AlarmCorrupt).NextChange(Learners{}); change != nil || err == nil {
		t.Errorf("under CORRUPT: got %+v, %v", change, err)
	}
}

func TestDrain(t *testing.T) {
	var drain Drain
	for i, step := range []struct {
		second, orderAge int
		drained, spared  bool
		granted, ticket  string
		covered          bool
	}{
		{0, 0, false, true, "", "", true},
		{1, 0, true, true, "", "b", true},
		{2, 0, true, true, "another's", "b", true},
		{3, 0, true, true, "b", "b", false},
		{4, 0, true, false, "b", "b", true},
		{20, 10, true, true, "b", "b", true},
		{32, 0, true, true, "b", "b", false},
		// With the hub down, the placement shows the old turn for ever.
		{33, 0, true, true, "b", "h", true},
		{99, 0, true, true, "b", "h", true},
		{100, 0, true, true, "h", "h", false},
		{101, 0, false, true, "h", "", true},
	} {
		now := epoch.Add(time.Duration(step.second) * time.Second)
		order := GuardOrder{
			At: now.Add(-time.Duration(step.orderAge) * time.Second), Guarded: true, IsMember: true, Granted: step.granted, Spared: step.spared,
		}
		if covered := drain.Next(order, step.drained, now, string(rune('a'+i))); covered != step.covered || drain.Ticket() != step.ticket {
			t.Errorf("at second %d the pod is covered: %t, with the ticket %q", step.second, covered, drain.Ticket())
		}
	}
	if drain.Next(GuardOrder{At: epoch, Guarded: true}, true, epoch, "z") || drain.Ticket() != "" {
		t.Error("a pod that is no member needs a turn")
	}
}

func TestConfiguration(t *testing.T) {
	var c Configuration
	old, next := Sources{Settings: "old"}, Sources{Settings: "next"}
	expect := func(when string, run state.Run, ticket, refusal string) {
		t.Helper()
		if run.RestartTicket != ticket || (run.Refused == "") != (refusal == "") || !strings.Contains(run.Refused, refusal) {
			t.Errorf("%s: got %+v", when, run)
		}
	}
	c.NoteStart(old)
	expect("nothing has changed", c.Run(true, old, nil, "a"), "", "")
	expect("the check fails", c.Run(true, next, errors.New("bad key"), "b"), "", "bad key")
	expect("it passes", c.Run(true, next, nil, "c"), "c", "")
	expect("a round later", c.Run(true, next, nil, "d"), "c", "")
	expect("the edit is taken back", c.Run(true, old, nil, "e"), "", "")
	expect("a new authority", c.Run(true, Sources{Settings: "old", Credentials: "new"}, nil, "f"), "f", "")
	expect("the server has stopped", c.Run(false, next, nil, "g"), "", "")

	if c.BlameSettings("old", "no cause of theirs", true) {
		t.Error("proven settings are blamed")
	}
	if c.NoteStart(next); c.BlameSettings("", "nothing to fall back to", true) || !c.BlameSettings("old", "bad value", true) {
		t.Error("the wrong start is blamed on its settings")
	}
	c.NoteStart(old)
	expect("after falling back", c.Run(true, next, nil, "h"), "", "bad value")
	expect("a correction", c.Run(true, Sources{Settings: "third"}, nil, "i"), "i", "")
}

func TestSettingsGetAnotherTryOnlyIfTheDataMayHaveBeenAtFault(t *testing.T) {
	for name, test := range map[string]struct{ onOldData, servedSince, refused bool }{
		"nothing has served on the old data": {true, false, false},
		"the proven settings have":           {true, true, true},
		"the server was joining":             {false, false, true},
	} {
		var c Configuration
		next := Sources{Settings: "next"}
		c.NoteStart(next)
		if c.BlameSettings("old", "bad value", test.onOldData); test.servedSince {
			c.NoteService()
		}
		if c.NoteSetAside(); (c.Refusal(next, nil) != "") != test.refused {
			t.Errorf("%s: the refusal is %q", name, c.Refusal(next, nil))
		}
	}
}

func TestACertificateThatAServerStillUsesCountsUntilItRestarts(t *testing.T) {
	known := healthy(1, 2, 3).known()
	known.Run.CertificateExpires = epoch.AddDate(0, 0, 3)
	got := new(Sidecar).Status(known, Observed{At: epoch, CertificateExpires: epoch.AddDate(2, 0, 0)}).Upkeep
	if !got.CertificateExpires.Equal(known.Run.CertificateExpires) || len(got.Warnings) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestTheReportWarnsOfACertificatesEnd(t *testing.T) {
	for days, warnings := range map[int]int{31: 0, 29: 1, -1: 1} {
		observed := Observed{At: epoch, CertificateExpires: epoch.AddDate(0, 0, days)}
		if got := new(Sidecar).Status(healthy(1, 2, 3).known(), observed).Upkeep.Warnings; len(got) != warnings {
			t.Errorf("%d days before its end: got %q", days, got)
		}
	}
}
