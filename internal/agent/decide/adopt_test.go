package decide

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

func TestCheckAdoption(t *testing.T) {
	// Each case starts from the volume of member 1 of the ensemble "old", which a new workload of three has mounted.
	former := func(epoch int64, ids ...int32) *v1alpha1.Placement {
		placement := placementOf(ids...)
		placement.EnsembleID, placement.Epoch = "old", epoch
		return placement
	}
	type edit = func(*Adoption)
	var (
		leaving   = func(a *Adoption) { a.Saved.Members[0].State = v1alpha1.MemberLeaving }
		dropped   = func(a *Adoption) { a.Saved = former(6, 2, 3, 11) }
		reused    = func(a *Adoption) { a.Saved.Members[0].Since = 4 }
		otherID   = func(a *Adoption) { a.Identity.ID = 2 }
		serving   = func(a *Adoption) { a.Answers[2] = leading(2, viewOf(2, 3)) }
		another   = func(a *Adoption) { a.ApplicationID = "other" }
		peerKnows = func(a *Adoption) { a.Answers[2] = state.Answer{Status: &state.Status{Placement: former(9, 2, 3, 12)}} }
		recovered = func(a *Adoption) {
			a.Answers[2] = idle(2)
			a.Answers[2].Identity.EnsembleID, a.Answers[2].Identity.Recovery = "old", state.Recovery{Count: 1, From: 2}
		}
		adopted = func(from *v1alpha1.Placement) edit {
			return func(a *Adoption) {
				a.Answers[2] = idle(2)
				a.Answers[2].AdoptedFrom = from
			}
		}
		unadopted = func(a *Adoption) {
			a.Answers[3] = state.Answer{Status: &state.Status{ForeignData: true, Identity: state.Identity{EnsembleID: "old", ID: 3}}}
		}
		empty = func(id int32) edit {
			return func(a *Adoption) { a.Answers[id] = state.Answer{Status: &state.Status{}} }
		}
		stock = func(voters int) edit {
			return func(a *Adoption) { a.Contents, a.Saved, a.OldVoters = state.Contents{}, nil, voters }
		}
	)
	for name, test := range map[string]struct {
		edits     []edit
		want      string
		forceable bool
	}{
		"a last member":                            {nil, "<nil>", true},
		"late, beside its own quorum":              {[]edit{serving}, "<nil>", true},
		"beside another founding":                  {[]edit{serving, another}, "db-1 in cluster c0 belongs to an ensemble", false},
		"another member's":                         {[]edit{otherID}, "the data is member 2's", false},
		"a leaver":                                 {[]edit{leaving}, "retired", true},
		"a leaver that an adopted member may need": {[]edit{leaving, adopted(former(4, 1, 2, 3))}, "<nil>", true},
		"but not if that knows it to be gone":      {[]edit{leaving, adopted(former(40, 2, 3, 11))}, "retired", true},
		"a leaver before the others are adopted":   {[]edit{leaving, unadopted}, "first adopt db-2 in cluster c0, with --member", true},
		"and once one of them is":                  {[]edit{leaving, unadopted, adopted(former(5, 1, 2, 3))}, "<nil>", true},
		"a leaver beside empty claims":             {[]edit{leaving, empty(2), empty(3)}, "Those are empty now", true},
		"and one that does not answer":             {[]edit{leaving, empty(2)}, "Place the workload", true},
		"one that was dropped":                     {[]edit{dropped}, "db-2 in cluster c0, db-10 in cluster c1", true},
		"a predecessor":                            {[]edit{reused}, "retired", true},
		"one that only others know retired":        {[]edit{peerKnows}, "db-11 in cluster c1", true},
		"one of a lost majority":                   {[]edit{recovered}, "retired", true},
		"a retired one beside a quorum":            {[]edit{dropped, serving}, "serves without it", false},
		"three founders after three voters":        {[]edit{stock(3)}, "<nil>", true},
		"or after four":                            {[]edit{stock(4)}, "<nil>", true},
		"but not after five":                       {[]edit{stock(5)}, "with 5 replicas", true},
		"a stock server's beside a founding":       {[]edit{stock(3), serving}, "founded without", false},
	} {
		a := Adoption{Local: healthy(1, 2, 3).known(), Answers: state.Answers{}, Saved: former(5, 1, 2, 3)}
		a.Identity.EnsembleID, a.Used, a.ApplicationID = "old", true, "app"
		for _, edit := range test.edits {
			edit(&a)
		}
		if got := fmt.Sprint(a.Check(false)); !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
		if got := a.Check(false); errors.Is(got, ErrDeleteClaim) != strings.Contains(fmt.Sprint(got), "delete this pod's claim") {
			t.Errorf("%s: the words and the type of %q differ", name, got)
		}
		if got := a.Check(true); (got == nil) != test.forceable {
			t.Errorf("%s, with force: got %v", name, got)
		}
	}
}

func TestAdoptedDataWaitsForEnoughMembers(t *testing.T) {
	ids := []int32{1, 2, 3, 4, 5}
	// After the bootstrap, one of four may be a joiner, and the two unheard a majority of three voters.
	for bootstrapped, needed := range map[bool][]int{false: {1, 1, 2, 2, 3}, true: {1, 2, 2, 3, 3}} {
		for last := range ids {
			local, answers := healthy(ids[:last+1]...).known(), state.Answers{}
			local.Placement.Bootstrapped = bootstrapped
			for i, id := range ids[:last+1] {
				answers[id] = state.Answer{Status: &state.Status{}}
				if got := local.noOtherFoundingIsPossible(answers); got != (i+1 >= needed[last]) {
					t.Errorf("with %d of %d members heard and bootstrapped=%t, it starts: %t", i+1, last+1, bootstrapped, got)
				}
			}
		}
	}
}
