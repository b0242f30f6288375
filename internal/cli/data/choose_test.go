package data

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

type edit = func(*verdict)

var (
	empty      edit = func(*verdict) {}
	silent     edit = func(v *verdict) { v.err = errors.New("no answer") }
	stalled    edit = func(v *verdict) { v.answer.HasData = true }
	votes      edit = func(v *verdict) { v.answer.HasData, v.answer.Votes = true, true }
	leads           = both(votes, func(v *verdict) { v.answer.Leading = true })
	foreign    edit = func(v *verdict) { v.answer.HasData, v.answer.Foreign = true, true }
	refuses    edit = func(v *verdict) { v.answer.Refusal = "never" }
	doubts     edit = func(v *verdict) { v.answer.Doubt = "hardly" }
	recovered  edit = func(v *verdict) { v.answer.Identity.Recovery.Count = 1 }
	recovering edit = func(v *verdict) { v.answer.Identity.Recovering = true }
)

func both(a, b edit) edit { return func(v *verdict) { a(v); b(v) } }

func at(position uint64) edit {
	return both(stalled, func(v *verdict) { v.answer.Position = &position })
}

// verdictsOf names the members a, b, c and so on.
func verdictsOf(edits []edit) []verdict {
	verdicts := make([]verdict, len(edits))
	for i, edit := range edits {
		verdicts[i].member.Name = string(rune('a' + i))
		edit(&verdicts[i])
	}
	return verdicts
}

func inspectionsOf(edits []edit) (replies []reply[state.Inspection]) {
	for _, v := range verdictsOf(edits) {
		replies = append(replies, reply[state.Inspection]{member: v.member, answer: v.answer.Inspection, err: v.err})
	}
	return replies
}

// expect takes "=ab" for the choice of those members, and anything else for a part of the error.
func expect(t *testing.T, name, chosen string, err error, want string) {
	t.Helper()
	if err == nil && "="+chosen != want || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %q and %v, want %q", name, chosen, err, want)
	}
}

func TestChooseSurvivor(t *testing.T) {
	for name, c := range map[string]struct {
		members      []edit
		wanted       string
		want, forced string
	}{
		"the only one":            {[]edit{silent, at(1), empty}, "", "=b", "=b"},
		"the furthest":            {[]edit{at(1), at(2), silent, silent, silent}, "", "=b", "=b"},
		"of equals, no doubter":   {[]edit{both(at(2), doubts), at(2), silent, silent, silent}, "", "=b", "=b"},
		"a doubter that is ahead": {[]edit{both(at(3), doubts), at(2), silent, silent, silent}, "", "hardly", "=a"},
		"a learner that is ahead": {[]edit{both(at(3), refuses), at(2), silent, silent, silent}, "", "a in  holds more", "=b"},
		"one that is behind":      {[]edit{at(1), at(2), silent, silent, silent}, "a", "b in  holds more", "=a"},
		"an unknown position":     {[]edit{stalled, at(2), silent, silent, silent}, "", "choose one", "choose one"},
		"and a choice":            {[]edit{stalled, at(2), silent, silent, silent}, "b", "cannot tell", "=b"},
		"a partitioned majority":  {[]edit{at(2), at(2), silent}, "", "quorum should return", "=a"},
		"a quorum out of sight":   {[]edit{at(2), votes, silent}, "a", "b has a quorum", "b has a quorum"},
		"one has begun":           {[]edit{at(2), both(recovering, refuses), silent}, "", "begun on b", "begun on b"},
		"a refusal":               {[]edit{both(at(2), refuses), silent, silent}, "", "never", "never"},
		"a silent choice":         {[]edit{at(2), silent, silent}, "b", "no answer", "no answer"},
		"foreign data":            {[]edit{foreign, empty, silent}, "", "adopt the Foreign", "adopt the Foreign"},
		"no answer":               {[]edit{silent, silent, silent}, "", "reach them first", "reach them first"},
		"no data":                 {[]edit{empty, empty, empty}, "", "no member has data: restore", "no member has data: restore"},
	} {
		wanted := -1
		if c.wanted != "" {
			wanted = int(c.wanted[0] - 'a')
		}
		for force, want := range map[bool]string{false: c.want, true: c.forced} {
			chosen, err := chooseSurvivor(verdictsOf(c.members), wanted, force)
			expect(t, fmt.Sprint(name, ", force ", force), string(rune('a'+chosen)), err, want)
		}
	}
}

func TestChooseAdoptions(t *testing.T) {
	for name, c := range map[string]struct {
		members      []edit
		want, forced string
	}{
		"all":                  {[]edit{foreign, foreign}, "=ab", "=ab"},
		"those that are left":  {[]edit{both(stalled, refuses), foreign, both(empty, refuses)}, "=b", "=b"},
		"none is left":         {[]edit{both(votes, refuses)}, "=", "="},
		"a doubt stops all":    {[]edit{foreign, both(foreign, doubts)}, "because of b", "=ab"},
		"so does a refusal":    {[]edit{foreign, both(foreign, refuses)}, "because of b", "because of b"},
		"and a silent member":  {[]edit{silent, foreign}, "because of a", "because of a"},
		"every volume is bare": {[]edit{empty, empty}, "nothing to adopt", "nothing to adopt"},
	} {
		for force, want := range map[bool]string{false: c.want, true: c.forced} {
			standings, err := chooseAdoptions(verdictsOf(c.members), force)
			var chosen string
			for _, standing := range standings {
				if standing.Chosen {
					chosen += standing.Member
				}
			}
			if expect(t, fmt.Sprint(name, ", force ", force), chosen, err, want); err != nil && chosen != "" {
				t.Errorf("%s: %s is chosen in spite of a refusal", name, chosen)
			}
		}
	}
}

func TestRefuseLateImport(t *testing.T) {
	adopted := both(votes, func(v *verdict) { v.answer.Identity.Adopted = true })
	for name, c := range map[string]struct {
		members []edit
		want    string
	}{
		"in time":  {[]edit{foreign, empty}, "="},
		"repeated": {[]edit{adopted, votes}, "="},
		"too late": {[]edit{votes, votes}, "old was not adopted"},
	} {
		expect(t, name, "", refuseLateImport(verdictsOf(c.members), "old"), c.want)
	}
}

func TestChooseSources(t *testing.T) {
	corrupt := both(votes, func(v *verdict) { v.answer.Alarms = []string{v1alpha1.AlarmCorrupt} })
	apart := both(votes, func(v *verdict) { v.answer.ApplicationID = "other" })
	for name, c := range map[string]struct {
		members     []edit
		want, named string
	}{
		"the leader last":             {[]edit{leads, silent, votes}, "=ca", "=ca"},
		"no quorum":                   {[]edit{stalled, silent}, "no answer", "no answer"},
		"a majority that was lost":    {[]edit{votes, votes, both(leads, recovered)}, "=c", "=c"},
		"another ensemble's recovery": {[]edit{votes, both(foreign, recovered)}, "=a", "=a"},
		"corruption":                  {[]edit{corrupt}, "CORRUPT", "=a"},
		"a split":                     {[]edit{votes, apart}, "has split", "=ab"},
	} {
		for named, want := range map[bool]string{false: c.want, true: c.named} {
			sources, err := chooseSources(inspectionsOf(c.members), named)
			var chosen string
			for _, source := range sources {
				chosen += source.Name
			}
			expect(t, fmt.Sprint(name, ", named ", named), chosen, err, want)
		}
	}
}

func TestCheckNew(t *testing.T) {
	unused := both(votes, func(v *verdict) { v.answer.Empty = true })
	for name, c := range map[string]struct {
		members      []edit
		bootstrapped bool
		want         string
	}{
		"empty":                   {[]edit{unused, silent}, true, "="},
		"never started":           {[]edit{foreign, silent}, false, "="},
		"written to":              {[]edit{unused, votes}, true, "clients have written"},
		"before the hub knows it": {[]edit{votes}, false, "clients have written"},
		"without a quorum":        {[]edit{stalled, silent}, true, "--replicas 0"},
	} {
		expect(t, name, "", checkNew(&v1alpha1.Placement{Bootstrapped: c.bootstrapped}, inspectionsOf(c.members)), c.want)
	}
}

func TestFence(t *testing.T) {
	surveys := []state.Survey{{Recoveries: 100, Counter: 7}, {Counter: 9}}
	for now, want := range map[time.Time]int32{
		countsFrom.Add(time.Hour): 3600, countsFrom.Add(time.Second): 101, time.Unix(0, 0): 101, countsFrom.AddDate(100, 0, 0): 101,
	} {
		if recoveries, counter := fence(surveys, now); recoveries != want || counter != 9 {
			t.Errorf("at %v: got %d and %d, want %d and 9", now, recoveries, counter, want)
		}
	}
}
