package main

import (
	"encoding/xml"
	"slices"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestThePictureShowsWhatWasSeen(t *testing.T) {
	killed := time.Unix(1000, 0)
	at := func(seconds int) time.Time { return killed.Add(time.Duration(seconds) * time.Second) }
	old := v1alpha1.Member{ID: 1, Name: "etcd-0", Cluster: "east", State: v1alpha1.MemberActive}
	heir := v1alpha1.Member{ID: 31, Name: "etcd-30", Cluster: "west", State: v1alpha1.MemberActive}
	joiner := heir
	joiner.State = v1alpha1.MemberJoining
	seen := timeline{killed: killed, lost: "east", pause: 1500 * time.Millisecond, writes: []time.Time{at(-3), at(-3), at(2), at(40)}}
	for _, s := range []struct {
		second int
		phase  v1alpha1.Phase
		member v1alpha1.Member
	}{
		{-4, v1alpha1.PhaseStable, old}, {0, v1alpha1.PhaseStable, old}, {2, v1alpha1.PhaseDegraded, old},
		{8, v1alpha1.PhaseChanging, joiner}, {12, v1alpha1.PhaseStable, heir}, {16, v1alpha1.PhaseStable, heir},
	} {
		seen.samples = append(seen.samples, sample{at(s.second), &v1alpha1.Placement{Phase: s.phase, Members: []v1alpha1.Member{s.member}}})
	}
	for member, want := range map[v1alpha1.Member][]span{old: {{-4, 0, voting}, {0, 8, dead}}, heir: {{8, 12, joining}, {12, 16, voting}}} {
		if got := seen.lifeOf(member); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", member.Name, got, want)
		}
	}

	type box struct {
		Class  string `xml:"class,attr"`
		Height string `xml:"height,attr"`
	}
	var picture struct {
		Height int      `xml:"height,attr"`
		Texts  []string `xml:"text"`
		Boxes  []box    `xml:"rect"`
	}
	must.Succeed(t, xml.Unmarshal([]byte(draw(seen)), &picture))
	if picture.Height < plotTop+chartHeight {
		t.Errorf("the picture is %d high", picture.Height)
	}
	for _, want := range []string{
		"etcd loses a region: writes pause for 1.5 s, and it is whole again after 12 s",
		"east is killed, with the leader", "Degraded", "Changing", "etcd-0", "removed", "etcd-30", "spare", "4/s",
	} {
		if !slices.Contains(picture.Texts, want) {
			t.Errorf("the picture does not say %q: %q", want, picture.Texts)
		}
	}
	bars := slices.DeleteFunc(picture.Boxes, func(b box) bool { return b.Class != "writes" })
	if want := []box{{"writes", "56.0"}, {"writes", "28.0"}}; !slices.Equal(bars, want) {
		t.Errorf("the writes are drawn as %v, want %v", bars, want)
	}
}
