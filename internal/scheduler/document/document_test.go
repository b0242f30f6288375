package document

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// joining has two members in a, one of them ready, and a third on its way into b.
func joining() *Document {
	at := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	return &Document{
		Placement: v1alpha1.Placement{
			APIVersion: v1alpha1.APIVersion,
			Workload:   v1alpha1.Workload{APIVersion: "apps/v1", Kind: "StatefulSet", Namespace: "default", Name: "zk"},
			EnsembleID: "e1", Epoch: 2, Phase: v1alpha1.PhaseChanging, Bootstrapped: true,
			Mode: v1alpha1.ModeQuorum, Replicas: 3, Quorum: 2, MinAvailable: 2,
			Clusters: []v1alpha1.Cluster{{Name: "a", Replicas: 2, Ready: 1}, {Name: "b", Replicas: 1, OrdinalStart: 10}},
			Survives: []v1alpha1.Level{},
			Members: []v1alpha1.Member{
				{ID: 1, Name: "zk-0", Cluster: "a", Address: "zk-0.a", State: v1alpha1.MemberActive, Since: 1},
				{ID: 2, Name: "zk-1", Cluster: "a", Address: "zk-1.a", State: v1alpha1.MemberActive, Since: 1},
				{ID: 11, Name: "zk-10", Cluster: "b", Address: "zk-10.b", State: v1alpha1.MemberJoining, Since: 2},
			},
			NotBefore: &at, Awaiting: "1a2b", Reason: v1alpha1.ReasonWaitingForPods, Warnings: []string{"a warning"},
			Message: `users' text: <é> & ","checksum":"0"}`,
		},
		Memory: Memory{
			Revision: 9, Override: Override{Ordinals: true}, Estimates: []Estimate{{Cluster: "a", Source: "quorum", Capacity: 3}},
			Progress: steps.Progress{
				Hosts:    []steps.Host{{Name: "a", Used: 2, Started: at}, {Name: "b", Block: 1, OrdinalStart: 10}},
				Spent:    []int32{0, 1},
				Underway: []steps.Transition{{Member: 11, Epoch: 2, Since: at}},
			},
		},
	}
}

func mustDecode(t *testing.T, text string) *Document {
	t.Helper()
	doc, err := Decode(text)
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

// seal gives a JSON object without a checksum a good one, as any version of the scheduler would.
func seal(object string) string {
	body := strings.TrimSuffix(object, "}")
	return body + checksumKey + checksum([]byte(body)) + `"}`
}

func unsealed(doc *Document) string {
	text := doc.Encode()
	return text[:strings.LastIndex(text, checksumKey)] + "}"
}

func TestDecodeReadsWhatWasEncoded(t *testing.T) {
	text := joining().Encode()
	var indented bytes.Buffer
	if err := json.Indent(&indented, []byte(text), "", "  "); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"as it is":             text,
		"saved by an editor":   "\ufeff" + strings.ReplaceAll(indented.String()+"\n", "\n", "\r\n"),
		"from a later version": seal(strings.ReplaceAll(unsealed(joining()), `{"`, `{"later":[{}],"`)),
	} {
		if diff := cmp.Diff(joining(), mustDecode(t, text)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAnyChangedByteIsNoticed(t *testing.T) {
	text := joining().Encode()
	for i := range len(text) {
		edited := []byte(text)
		edited[i] ^= 1
		if _, err := Decode(string(edited)); err == nil {
			t.Errorf("accepted %s", edited)
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	whole := unsealed(joining())
	resealed := func(before, after string) string { return seal(strings.Replace(whole, before, after, 1)) }
	for _, c := range []struct{ text, want string }{
		{"", "not valid JSON"},
		{whole, "has been edited"},
		{joining().Published(), "has been edited"},
		{strings.Replace(joining().Encode(), `"epoch":2`, `"epoch":3`, 1), "has been edited"},
		{seal(joining().Published()), "progress is not valid"},
		{resealed(`"spent":[0,1]`, `"spent":"all"`), "progress is not valid"},
		{resealed(`"hosts":[{"name":"a"`, `"hosts":[{"name":"z"`), "no ordinal block"},
		{resealed(`"member":11`, `"member":2`), "no such step is under way"},
		{resealed(`"Joining"`, `"Active"`), "1 steps are under way for 0 members"},
	} {
		if doc, err := Decode(c.text); doc != nil || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.text, err, c.want)
		}
	}
}

// Members and the recovery copy must not be rewritten each time that a pod blinks.
func TestCopiesLeaveOutWhatIsPassing(t *testing.T) {
	doc, calm := joining(), joining()
	calm.Reason, calm.Message, calm.Warnings, calm.NotBefore, calm.Awaiting = "", "", nil, nil, ""
	calm.Clusters[0].Ready, calm.Memory.Revision, calm.Memory.Estimates = 0, 0, nil

	published, err := v1alpha1.ParsePlacement([]byte(doc.Published()))
	if err != nil {
		t.Fatal(err)
	}
	for what, diff := range map[string]string{
		"the members' copy": cmp.Diff(&calm.Placement, published),
		"the recovery copy": cmp.Diff(calm, mustDecode(t, doc.Recovery())),
		"the original":      cmp.Diff(joining(), doc),
	} {
		if diff != "" {
			t.Errorf("%s (-want +got):\n%s", what, diff)
		}
	}
}

func TestMembersLearnWhetherAHoldIsForWantOfAMajority(t *testing.T) {
	for name, c := range map[string]struct {
		phase  v1alpha1.Phase
		voters *v1alpha1.Voters
		want   bool
	}{
		"held for another reason":    {v1alpha1.PhaseHeld, &v1alpha1.Voters{Count: 3, Ready: 2}, true},
		"held without a majority":    {v1alpha1.PhaseHeld, &v1alpha1.Voters{Count: 4, Ready: 2}, false},
		"held with no count to give": {v1alpha1.PhaseHeld, nil, false},
		"not held":                   {v1alpha1.PhaseStable, &v1alpha1.Voters{Count: 3, Ready: 3}, false},
	} {
		doc := joining()
		doc.Phase, doc.Voters = c.phase, c.voters
		if published, err := v1alpha1.ParsePlacement([]byte(doc.Published())); err != nil || published.HeldWithMajority != c.want {
			t.Errorf("%s: got %s and %v", name, doc.Published(), err)
		}
	}
}

func TestTolerance(t *testing.T) {
	const quorum, stateless = v1alpha1.ModeQuorum, v1alpha1.ModeStateless
	for name, c := range map[string]struct {
		mode                                                 v1alpha1.Mode
		replicas, minAvailable, voters, joiners, ready, want int32
	}{
		"five, all ready":         {quorum, 5, 3, 5, 0, 5, 2},
		"five, no majority":       {quorum, 5, 3, 5, 0, 2, -1},
		"four, as three":          {quorum, 4, 3, 4, 0, 4, 1},
		"min-available":           {quorum, 5, 4, 5, 0, 5, 1},
		"three on the way to 7":   {quorum, 7, 4, 3, 1, 3, 1},
		"seven on the way to 3":   {quorum, 3, 2, 7, 0, 7, 3},
		"stateless":               {stateless, 4, 1, 0, 0, 4, 3},
		"stateless, below needed": {stateless, 4, 3, 0, 0, 2, -1},
	} {
		doc := &Document{Placement: v1alpha1.Placement{
			Mode: c.mode, Replicas: c.replicas, MinAvailable: c.minAvailable, Clusters: []v1alpha1.Cluster{{Ready: c.ready}},
		}}
		if c.mode == quorum {
			doc.Quorum = c.replicas/2 + 1
		}
		for state, count := range map[v1alpha1.MemberState]int32{v1alpha1.MemberActive: c.voters, v1alpha1.MemberJoining: c.joiners} {
			for range count {
				doc.Members = append(doc.Members, v1alpha1.Member{State: state})
			}
		}
		if got := doc.Tolerance(); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(joining().Encode())
	f.Add(unsealed(joining()))
	f.Add(`{"apiVersion":"quorum-scheduler.io/v1alpha1","workload":{"name":"web"},"progress":{"goal":{"counts":{"a":1}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		// No mutation would get past the checksum by itself.
		for _, text := range []string{text, seal(text)} {
			doc, err := Decode(text)
			if err != nil {
				continue
			}
			encoded := doc.Encode()
			if again := mustDecode(t, encoded).Encode(); again != encoded {
				t.Errorf("%s\nis rewritten as\n%s", encoded, again)
			}
			mustDecode(t, doc.Recovery())
		}
	})
}

func TestToleranceGoesByTheRealVoters(t *testing.T) {
	doc := &Document{Placement: v1alpha1.Placement{
		Mode: v1alpha1.ModeQuorum, Replicas: 3, Quorum: 2, MinAvailable: 2, Members: make([]v1alpha1.Member, 3),
		Clusters: []v1alpha1.Cluster{{Ready: 3}}, Voters: &v1alpha1.Voters{Count: 5, Ready: 3},
	}}
	if got := doc.Tolerance(); got != 0 {
		t.Errorf("with three of five voters ready the tolerance is %d, want 0", got)
	}
	doc.Behind, doc.Voters.Ready = true, 5
	if got := doc.Tolerance(); got != 2 {
		t.Errorf("with five ready, of which a restored hub knows three, the tolerance is %d, want 2", got)
	}
}
