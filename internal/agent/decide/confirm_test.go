package decide

import (
	"math"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

// hearing is member 1, which has confirmed epoch 5, while a newer placement is on its way.
type hearing struct {
	copies  Copies
	newer   *v1alpha1.Placement
	own     *state.Status
	answers state.Answers
}

func TestWhatConfirmsAPlacement(t *testing.T) {
	type edit = func(*hearing)
	var (
		here      = func(h *hearing) { h.copies.Mounted.Placement = h.newer }
		held      = func(id int32) edit { return func(h *hearing) { h.answers[id].Delivered = h.newer } }
		confirmed = func(id int32) edit { return func(h *hearing) { h.answers[id].Placement = h.newer } }
		peer      = func(id int32, reply state.Answer) edit { return func(h *hearing) { h.answers[id] = reply } }
		differing = func(h *hearing) { h.answers[11].Delivered.Members = nil }
		copied    = func(h *hearing) { h.answers[11].Delivered = new(*h.newer) }
		adding    = func(h *hearing) { h.newer.Members = append(h.newer.Members, placementOf(21).Members...) }
		alias     = func(h *hearing) { h.answers[21].Identity = identityOf(2) }
		noQuorum  = func(h *hearing) { h.own = idle(1).Status }
		sameEpoch = func(h *hearing) { h.newer.Epoch = 5 }
		endless   = func(h *hearing) { h.newer.Epoch = math.MaxInt64 }
		unfounded = func(h *hearing) { h.newer.Bootstrapped = false }
	)
	const never, atOnce = -1, 0
	for name, test := range map[string]struct {
		members []int32
		edits   []edit
		want    time.Duration
	}{
		"this cluster's copy":                    {[]int32{1, 11, 21}, []edit{here}, never},
		"even at the same epoch":                 {[]int32{1, 2, 3}, []edit{sameEpoch, here}, never},
		"or as if for founders":                  {[]int32{1, 2, 11}, []edit{unfounded, here, held(2)}, never},
		"another cluster's":                      {[]int32{1, 11, 12}, []edit{held(11), held(12)}, never},
		"this one's and another's":               {[]int32{1, 11, 21}, []edit{here, held(11)}, atOnce},
		"two that differ":                        {[]int32{1, 11, 21}, []edit{here, copied, differing}, never},
		"two others', while this one is cut off": {[]int32{1, 11, 21}, []edit{held(11), held(21)}, atOnce},
		"a voter has confirmed it":               {[]int32{1, 11, 21}, []edit{confirmed(11)}, atOnce},
		"a member without a vote has":            {[]int32{1, 11, 21}, []edit{peer(11, waiting(11)), confirmed(11)}, never},
		"the cluster of a joiner":                {[]int32{1, 2, 11}, []edit{adding, here, peer(21, waiting(21)), held(21)}, atOnce},
		"a neighbour posing as one":              {[]int32{1, 2, 11}, []edit{adding, here, peer(21, idle(21)), held(21), alias}, never},
		"all members are in one cluster":         {[]int32{1, 2, 3}, []edit{here}, atOnce},
		"and the hub could not go above it":      {[]int32{1, 2, 3}, []edit{endless, here}, never},
		"the only other cluster is lost":         {[]int32{1, 2, 11}, []edit{here, peer(11, silent())}, alonePatience},
		"or its server is":                       {[]int32{1, 2, 11}, []edit{here, peer(11, idle(11))}, alonePatience},
		"but not without a quorum":               {[]int32{1, 2, 11}, []edit{here, peer(11, silent()), noQuorum}, never},
		"a minority that is cut off":             {[]int32{1, 11, 21}, []edit{here, peer(11, silent()), peer(21, silent())}, never},
	} {
		t.Run(name, func(t *testing.T) {
			seen := healthy(test.members...)
			h := hearing{newer: placementOf(test.members...), own: seen.Self, answers: seen.Answers}
			h.copies = Copies{Mounted: Copy{Placement: seen.Placement}, Saved: seen.Placement}
			h.newer.Epoch, h.newer.Members[2].State = 1000, v1alpha1.MemberLeaving
			for _, edit := range test.edits {
				edit(&h)
			}
			var p Placements
			got, contents := time.Duration(never), state.Contents{Identity: identityOf(1), Used: true, ApplicationID: "app"}
			for elapsed := time.Duration(0); elapsed < time.Minute && got == never; elapsed += time.Second {
				p.Learn(p.Look("db-0", "c0", contents, h.copies, epoch.Add(elapsed)), h.own, h.answers, epoch.Add(elapsed))
				if p.Look("db-0", "c0", contents, h.copies, epoch.Add(elapsed)).Placement.Members[2].State == v1alpha1.MemberLeaving {
					got = elapsed
				}
			}
			if got != test.want {
				t.Errorf("confirmed after %s, want %s", got, test.want)
			}
			if saved := p.ToSave(h.copies.Saved); (saved == nil) != (test.want == never) {
				t.Errorf("saves %+v", saved)
			}
		})
	}
}

func TestAJoinerNeitherKeepsNorSpreadsItsClustersEdit(t *testing.T) {
	var p Placements
	sound, edited := placementOf(1, 2, 3, 11), placementOf(1, 2, 11)
	edited.Epoch = 1000
	look := func() Local {
		return p.Look("db-10", "c1", state.Contents{}, Copies{Mounted: Copy{Placement: edited}}, epoch)
	}

	known := look()
	p.Learn(known, nil, state.Answers{1: silent(), 2: silent()}, epoch)
	if told := new(Sidecar).Status(look(), Observed{}).Placement; known.Self == nil || told != nil || p.ToSave(nil) != nil {
		t.Fatalf("the joiner is %+v, and tells %+v", known.Self, told)
	}
	leader := leading(1, viewOf(1, 2, 3))
	leader.Placement = sound
	if !p.Learn(look(), nil, state.Answers{1: leader}, epoch) || look().Placement.Epoch != sound.Epoch {
		t.Errorf("the joiner goes by %+v", look().Placement)
	}
}
