package decide

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

func TestDecide(t *testing.T) {
	// Each case starts from member 1 of three, with an empty volume and silent peers, after bootstrap.
	type edit = func(*Situation)
	var (
		founding  = func(s *Situation) { s.Placement.Bootstrapped = false }
		capped    = func(s *Situation) { s.Limits.MaxVoters = 2 }
		inherits  = func(s *Situation) { s.Placement.InheritsClaims = true }
		withData  = func(s *Situation) { s.Identity, s.Used, s.HasData, s.ApplicationID = identityOf(1), true, true, "app" }
		running   = func(s *Situation) { s.Running = true }
		asked     = func(s *Situation) { s.Identity = waiting(1).Identity }
		leaving   = func(s *Situation) { s.Self.State = v1alpha1.MemberLeaving }
		dropped   = func(s *Situation) { s.Self, s.Placement.Members = nil, s.Placement.Members[1:] }
		reused    = func(s *Situation) { s.Self.Since = 4 }
		late      = func(s *Situation) { s.GraceOver = true }
		stale     = func(s *Situation) { s.ChangedAt = epoch.Add(time.Minute) }
		damaged   = func(s *Situation) { s.Fault = errors.New("not valid JSON") }
		foreign   = func(s *Situation) { s.Delivered = &v1alpha1.Placement{EnsembleID: "theirs"} }
		peer      = func(id int32, reply state.Answer) edit { return func(s *Situation) { s.Answers[id] = reply } }
		own       = func(reply state.Answer) edit { return func(s *Situation) { s.Own = reply.Status } }
		leader    = func(ids ...int32) edit { return peer(2, leading(2, viewOf(ids...))) }
		unrun     = func(s *Situation) { s.Answers[2].View.Servers[0].Started = false }
		recovered = func(s *Situation) { s.Answers[2].Identity.Recovery = state.Recovery{Count: 1, From: 2} }
		midway    = func(s *Situation) { s.Identity.Recovering, s.HasBackup = true, true }
		requested = func(s *Situation) {
			s.RecoveryRequested, s.Request = true, state.RecoveryRequest{At: s.Now, Holders: 1}
		}
		unsaved    = func(s *Situation) { s.HasBackup = false }
		aborted    = func(s *Situation) { s.Request.Abort = true }
		hoursOn    = func(s *Situation) { s.Now = s.Now.Add(3 * time.Hour) }
		forced     = func(s *Situation) { s.Request.Holders = 2 }
		another    = func(s *Situation) { s.ApplicationID = "other" }
		adopted    = func(s *Situation) { s.Identity.Adopted, s.Identity.AwaitsQuorum = true, true }
		moved      = func(s *Situation) { s.Identity.Moved = true }
		unnamed    = func(s *Situation) { s.ApplicationID = "" }
		holds      = func(s *Situation) { s.Answers[2].ApplicationID = "app" }
		heir       = func(s *Situation) { s.Answers[2].Identity.Adopted = true }
		unproven   = func(s *Situation) { s.Answers[2].Identity.AwaitsQuorum = true }
		hubUnaware = func(s *Situation) { s.Delivered = document("ours", s.Placement.Epoch) }
		recreated  = func(s *Situation) { s.Delivered = placementOf(1, 2, 3); s.Delivered.EnsembleID = "theirs" }
		joinsThem  = func(s *Situation) { s.Delivered.Members[0].State = v1alpha1.MemberJoining }
		theirs     = func(s *Situation) { s.Answers[2].Identity.EnsembleID = "theirs" }
		replaced   = func(s *Situation) {
			s.Delivered = placementOf(2, 3)
			s.Delivered.Epoch++
		}
	)
	for name, test := range map[string]struct {
		edits []edit
		want  Action
		mode  driver.Mode
		why   string
	}{
		"all founders answer":          {[]edit{founding, peer(2, idle(2)), peer(3, idle(3))}, Start, driver.Found, ""},
		"a founder is awaited":         {[]edit{founding, peer(2, idle(2))}, Wait, "", "no answer from db-2: connection refused"},
		"a majority founds in the end": {[]edit{founding, late, peer(2, idle(2))}, Start, driver.Found, ""},
		"a late heir may have data":    {[]edit{founding, inherits, late, peer(2, idle(2))}, Wait, "", "every founder"},
		"no heir has data":             {[]edit{founding, inherits, peer(2, idle(2)), peer(3, idle(3))}, Start, driver.Found, ""},
		"too many founders":            {[]edit{founding, capped, peer(2, idle(2)), peer(3, idle(3))}, Wait, "", "the system allows 2 voters"},
		"a minority never founds":      {[]edit{founding, late}, Wait, "", "other founders"},
		"a redone placement": {
			[]edit{founding, withData, unnamed, reused, peer(2, idle(2)), peer(3, idle(3))}, Start, driver.Found, "",
		},
		"not on a damaged placement": {[]edit{founding, damaged, peer(2, idle(2)), peer(3, idle(3))}, Wait, "", "not valid JSON"},
		"a founder holds older data": {
			[]edit{founding, late, peer(2, idle(2)), peer(3, state.Answer{Status: &state.Status{EnsembleID: "ours", ForeignData: true}})},
			Wait, "", "db-2 in cluster c0 holds other data",
		},
		"all are empty after bootstrap": {[]edit{late, peer(2, idle(2)), peer(3, idle(3))}, Wait, "", "never is again"},

		"a joiner asks":                     {[]edit{leader(2, 3)}, AskToJoin, "", ""},
		"a joiner waits to be added":        {[]edit{asked, leader(2, 3)}, Wait, "", "to add"},
		"a joiner that is listed":           {[]edit{asked, leader(1, 2, 3), unrun}, Start, driver.Join, ""},
		"an old listing is not enough":      {[]edit{asked, leader(1, 2, 3), unrun, stale}, Wait, "", ""},
		"a wiped member says so":            {[]edit{leader(1, 2, 3)}, AskToJoin, "", "lost its data"},
		"a wiped member awaits its removal": {[]edit{asked, leader(1, 2, 3)}, Wait, "", "to remove"},
		"a leaver never joins":              {[]edit{asked, leaving, leader(1, 2, 3), unrun}, Wait, "", "leaving"},
		"a predecessor's data":              {[]edit{withData, reused, leader(2, 3)}, AskToJoin, "", "earlier member"},
		"which stays until a leader exists": {[]edit{withData, reused}, Wait, "", "for a leader"},

		"a joiner on a claim from before a re-creation": {
			[]edit{withData, recreated, joinsThem, leader(2, 3), theirs}, AskToJoin, "", "before the workload was re-created",
		},
		"unless the ensemble started empty":  {[]edit{withData, another, recreated, joinsThem, leader(2, 3), theirs}, Refuse, "", "adopt"},
		"which a learner's data cannot tell": {[]edit{withData, unnamed, recreated, joinsThem, leader(2, 3), theirs}, AskToJoin, "", ""},
		"nor without a leader":               {[]edit{withData, recreated, joinsThem}, Refuse, "", "adopt"},
		"a founder's data awaits a person":   {[]edit{withData, recreated, leader(2, 3), theirs}, Refuse, "", "adopt"},

		"a restart needs nobody":             {[]edit{withData}, Start, driver.Resume, ""},
		"nor a sound placement":              {[]edit{withData, damaged}, Start, driver.Resume, ""},
		"a leaver resumes while it may vote": {[]edit{withData, leaving}, Start, driver.Resume, ""},
		"a removed member starts over":       {[]edit{withData, running, leader(2, 3)}, AskToJoin, "", "removed"},
		"a removed leaver keeps its data":    {[]edit{withData, running, leaving, leader(2, 3)}, Wait, "", "removed"},
		"old news stops no server":           {[]edit{withData, running, stale, leader(2, 3)}, Keep, "", ""},
		"a follower's word is not enough":    {[]edit{withData, running, peer(2, following(2, viewOf(2, 3)))}, Keep, "", ""},
		"another founding has no say":        {[]edit{withData, running, leader(2, 3), another}, Keep, "", ""},

		"a dropped member does not start": {[]edit{withData, dropped}, Wait, "", "does not list"},
		"a dropped voter is not stopped":  {[]edit{withData, running, dropped, own(following(1, viewOf(1, 2, 3)))}, Keep, "", ""},
		"a dropped and removed member is": {[]edit{withData, running, dropped, own(following(1, viewOf(2, 3)))}, Wait, "", "stopping"},
		"a foreign volume":                {[]edit{withData, foreign}, Refuse, "", "kubectl quorum adopt"},
		"which stops no server that runs": {[]edit{withData, foreign, running}, Keep, "", ""},
		"data without an identity": {
			[]edit{founding, func(s *Situation) { s.Unidentified = []string{"member"} }}, Refuse, "", "holds member",
		},
		"a volume emptied under a server": {[]edit{running}, Wait, "", "lost its identity"},

		"a founder that was chosen anew": {[]edit{withData, reused, running, own(following(1, viewOf(1, 2, 3)))}, Relabel, "", "chosen anew"},
		"and one that was down then":     {[]edit{withData, reused, hubUnaware, leader(1, 2, 3)}, Relabel, "", "chosen anew"},
		"its own cluster has dropped it": {[]edit{withData, replaced}, Wait, "", "does not list this pod"},
		"which a leader overrules":       {[]edit{withData, replaced, leader(1, 2, 3)}, Start, driver.Resume, ""},

		"beside another founding":         {[]edit{withData, another, leader(1, 2, 3)}, Wait, "", "db-1 in cluster c0 belongs to"},
		"adopted data needs answers":      {[]edit{withData, adopted}, Wait, "", "more members"},
		"a new founder's is none":         {[]edit{withData, adopted, peer(2, idle(2))}, Wait, "", "more members"},
		"an empty member's is one":        {[]edit{withData, adopted, peer(2, waiting(2))}, Start, driver.Resume, ""},
		"another founding that is down":   {[]edit{withData, adopted, another, peer(2, idle(2)), holds}, Wait, "", "founded without"},
		"it stops an adopted server":      {[]edit{withData, adopted, another, running, leader(2, 3)}, Wait, "", "founded without"},
		"a stock server's data":           {[]edit{withData, adopted, unnamed, leader(1, 2, 3)}, Wait, "", "founded without"},
		"beside its own kind":             {[]edit{withData, adopted, unnamed, leader(1, 2, 3), heir}, Start, driver.Resume, ""},
		"a moved member waits":            {[]edit{withData, adopted, moved, peer(2, waiting(2))}, Wait, "", "new address"},
		"until the leader lists it there": {[]edit{withData, adopted, moved, leader(1, 2, 3)}, Start, driver.Resume, ""},
		"adopted data proves itself":      {[]edit{withData, adopted, running, own(following(1, viewOf(1, 2)))}, Relabel, "", "part of a quorum"},
		"and until then ends nobody's":    {[]edit{withData, running, peer(2, idle(2)), recovered, unproven}, Keep, "", ""},

		"a recovery is asked for":         {[]edit{withData, running, requested}, Start, driver.Recover, ""},
		"but the quorum has returned":     {[]edit{withData, leader(1, 2, 3), requested}, CancelRecovery, "", "db-1 has a quorum"},
		"or the request is old":           {[]edit{withData, requested, hoursOn}, CancelRecovery, "", "15m0s ago"},
		"a recovery waits for its quorum": {[]edit{withData, requested, midway, running, own(idle(1))}, Keep, "", ""},
		"a recovery ends": {
			[]edit{withData, requested, midway, running, own(leading(1, viewOf(1)))}, FinishRecovery, driver.Resume, "",
		},
		"despite a learner": {
			[]edit{withData, requested, midway, running, own(leading(1, healthy(1).withLearner(2).Self.View))}, FinishRecovery, driver.Resume, "",
		},
		"but not beside the old quorum": {
			[]edit{withData, requested, midway, running, own(leading(1, viewOf(1))), leader(1, 2, 3)}, UndoRecovery, "", "has a quorum",
		},
		"a crash undoes a recovery":        {[]edit{withData, requested, midway}, UndoRecovery, "", "the server stopped"},
		"so does a long sleep":             {[]edit{withData, requested, midway, running, hoursOn}, UndoRecovery, "", "ago"},
		"and an abort":                     {[]edit{withData, requested, midway, running, aborted}, UndoRecovery, "", "by hand"},
		"and a placement without it":       {[]edit{withData, requested, midway, running, dropped}, UndoRecovery, "", "gone on without"},
		"and a member that returns":        {[]edit{withData, requested, midway, running, peer(2, idle(2))}, UndoRecovery, "", "2 of the 3"},
		"unless it was forced past":        {[]edit{withData, requested, midway, running, peer(2, idle(2)), forced}, Keep, "", ""},
		"the first release's waits":        {[]edit{withData, midway, unsaved}, Wait, "", "recover db --confirm"},
		"goes on when asked again":         {[]edit{withData, midway, unsaved, requested}, Start, driver.Recover, ""},
		"and yields to the old quorum":     {[]edit{withData, midway, unsaved, leader(1, 2, 3)}, AskToJoin, "", "abandoning"},
		"another's recovery ends our data": {[]edit{withData, running, peer(2, idle(2)), recovered}, AskToJoin, "", "recovered from member 2"},
		"and the lost majority's quorum": {
			[]edit{withData, running, dropped, own(leading(1, viewOf(1, 2, 3))), peer(2, idle(2)), recovered}, Wait, "", "stopping",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := Situation{ChangedAt: epoch, Now: epoch, Answers: state.Answers{2: silent(), 3: silent()}}
			s.Placement, s.Pod, s.Cluster = placementOf(1, 2, 3), "db-0", "c0"
			s.Self, s.Delivered = &s.Placement.Members[0], s.Placement
			for _, edit := range test.edits {
				edit(&s)
			}
			if got := s.Decide(); got.Action != test.want || got.Start.Mode != test.mode || !strings.Contains(got.Why, test.why) {
				t.Errorf("got %s %s (%s), want %s %s (%s)", got.Action, got.Start.Mode, got.Why, test.want, test.mode, test.why)
			}
		})
	}
}

func TestOnlyAFounderThatKnowsOfNoQuorumIsStillFounding(t *testing.T) {
	for name, test := range map[string]struct {
		bootstrapped  bool
		applicationID string
		want          bool
	}{"before any quorum": {false, "", true}, "the hub knows of one": {true, "", false}, "its data has been in one": {false, "app", false}} {
		s := Situation{Local: healthy(1, 2, 3).known(), HasData: true}
		s.Placement.Bootstrapped, s.Used, s.ApplicationID = test.bootstrapped, true, test.applicationID
		if start := s.Decide().Start; start.Mode != driver.Resume || start.Founding != test.want {
			t.Errorf("%s: got %+v", name, start)
		}
	}
}
