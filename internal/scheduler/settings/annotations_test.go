package settings

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

type levels = []v1alpha1.Level

// annotated turns "survive: region; gate: Reported" into annotations.
func annotated(text string) map[string]string {
	annotations := map[string]string{}
	for pair := range strings.SplitSeq(text, "; ") {
		if name, value, found := strings.Cut(pair, ": "); found {
			annotations[prefix+name] = value
		}
	}
	return annotations
}

func fiveReplicas() *workv1alpha2.ResourceBindingSpec {
	return &workv1alpha2.ResourceBindingSpec{Replicas: 5, Placement: &policyv1alpha1.Placement{}}
}

func mustParse(t *testing.T, kind Kind, annotations string, spec *workv1alpha2.ResourceBindingSpec) *Settings {
	t.Helper()
	s, refusal := Parse(kind, annotated(annotations), spec)
	if refusal != nil {
		t.Fatalf("%q: %v", annotations, refusal)
	}
	return s
}

// understood gives, for annotations, all that they change in a StatefulSet's defaults.
var understood = map[string]func(*Settings){
	"survive: region":                   func(s *Settings) { s.Survive = levels{"region"} },
	"survive:  Zone ,REGION,, zone\r\n": func(s *Settings) { s.Survive = levels{"zone", "region"} },
	"survive: cluster\r\nregion\n":      func(s *Settings) { s.Survive = levels{"cluster", "region"} },
	"survive: \u00a0region\u00a0":       func(s *Settings) { s.Survive = levels{"region"} },
	"majority-in: region":               func(s *Settings) { s.MajorityIn = &framework.MajorityIn{Level: "region"} },
	"majority-in: Region = East":        func(s *Settings) { s.MajorityIn = &framework.MajorityIn{Level: "region", Domain: "East"} },
	"majority-in: region; survive: zone": func(s *Settings) {
		s.MajorityIn, s.Survive = &framework.MajorityIn{Level: "region"}, levels{"zone"}
	},
	"survive: Label: x.io/Rack, provider, label:hall; majority-in: label:site=1": func(s *Settings) {
		s.Survive, s.MajorityIn = levels{"label:x.io/Rack", "provider", "label:hall"}, &framework.MajorityIn{Level: "label:site", Domain: "1"}
		s.Levels = levels{"provider", "label:x.io/Rack", "label:hall", "label:site", "region", "zone", "cluster"}
	},
	"min-available: 3":                          func(s *Settings) { s.MinAvailable = 3 },
	"min-available:  5 ":                        func(s *Settings) { s.MinAvailable = 5 },
	"spread: odd":                               func(*Settings) {},
	"spread: WIDEST":                            func(s *Settings) { s.OddSpread = false },
	"arch: AArch64":                             func(s *Settings) { s.Arch = []string{"arm64"} },
	"arch: x86, x86_64, x86-64, X64, amd64":     func(s *Settings) { s.Arch = []string{"amd64"} },
	"arch: s390x, arm 64; prefer-arch: aarch64": func(s *Settings) { s.Arch, s.PreferArch = []string{"s390x", "arm64"}, "arm64" },
	"room: required":                            func(*Settings) {},
	"room: Preferred":                           func(s *Settings) { s.Room = v1alpha1.RoomPreferred },
	"mode: stateless": func(s *Settings) {
		s.Mode, s.OddSpread, s.FailoverAfter, s.RebalanceAfter = v1alpha1.ModeStateless, false, 5*time.Minute, time.Minute
	},
	"gate: reported": func(s *Settings) {
		s.Gate, s.FailoverAfter, s.RebalanceAfter = v1alpha1.GateReported, 5*time.Minute, 10*time.Minute
	},
	"approval: none":                               func(*Settings) {},
	"approval: target":                             func(s *Settings) { s.Approval = v1alpha1.ApprovalTarget },
	"approval: Step":                               func(s *Settings) { s.Approval = v1alpha1.ApprovalStep },
	"start-order: C, a, c":                         func(s *Settings) { s.StartOrder = []string{"c", "a"} },
	"failover-after: 0s; rebalance-after: Never":   func(s *Settings) { s.FailoverAfter = 0 },
	"rebalance-after: 1H 30M":                      func(s *Settings) { s.RebalanceAfter = 90 * time.Minute },
	"step-timeout: 1s":                             func(s *Settings) { s.StepTimeout = time.Second },
	"address: {workload}-{id}-{ordinal}.example\n": func(s *Settings) { s.Address = "{workload}-{id}-{ordinal}.example" },
}

func TestAnnotations(t *testing.T) {
	for annotations, change := range understood {
		want := &Settings{
			Kind: KindStatefulSet, Mode: v1alpha1.ModeQuorum, Levels: levels{"region", "zone", "cluster"}, OddSpread: true,
			Gate: v1alpha1.GateReady, Approval: v1alpha1.ApprovalNone, FailoverAfter: Never, RebalanceAfter: Never, StepTimeout: 10 * time.Minute,
			Address: "{name}.{cluster}.{service}.{namespace}.svc.clusterset.local", Room: v1alpha1.RoomRequired,
		}
		change(want)
		if diff := cmp.Diff(want, mustParse(t, KindStatefulSet, annotations, fiveReplicas())); diff != "" {
			t.Errorf("%q (-want +got):\n%s", annotations, diff)
		}
	}
}

// misunderstood gives, for annotations, part of the message that must hold the binding.
var misunderstood = map[string]string{
	"survives: region":       "the nearest is quorum-scheduler.io/survive",
	"Survive: region":        "the nearest is quorum-scheduler.io/survive",
	"minAvailable: 3":        "the nearest is quorum-scheduler.io/min-available",
	"approved: 1a2b":         "belongs on the workload's binding",
	"cluster-id: a":          "belongs among a Cluster's labels",
	"survive: lable:rack":    "the nearest is label:rack",
	"arch: sparc":            "use one of amd64, arm64",
	"colour: red":            "one of address, approval",
	"survive: regoin":        "the nearest is region",
	"survive: region zone":   "separated by commas",
	"survive: \ufeffregion":  `\ufeff`,
	"survive: , ":            "lists nothing",
	"survive: none":          "remove the annotation",
	"survive: label:":        "not a label key",
	"survive: label:a b":     "not a label key",
	"majority-in: east":      "not a level",
	"majority-in: region=":   "name one domain",
	"majority-in: zone=a,b":  "name one domain",
	"min-available: 0":       "from 1 up",
	"min-available: 60%":     "whole number",
	"min-available: 3.0":     "whole number",
	"min-available: 2":       "use a value from 3 to 5",
	"min-available: 6":       "has 5 replicas",
	"spread: wide":           "the nearest is Widest",
	"arch: arm65":            "the nearest is arm64",
	"arch: any":              "remove the annotation",
	"mode: Stateful":         "the nearest is Stateless",
	"gate: report":           "the nearest is Reported",
	"gate: ":                 "use one of Ready, Reported",
	"approval: steps":        "the nearest is Step",
	"start-order: a b":       "separate names with commas",
	"failover-after: 300":    "with its unit",
	"failover-after: -1s":    "use a duration",
	"rebalance-after: 1d":    "use a duration",
	"rebalance-after: 9000h": "at most a year",
	"step-timeout: never":    "from a second to a year",
	"step-timeout: 0s":       "from a second to a year",
	"address: {nam}.x":       "the nearest is {name}",
	"address: {name.x":       "a brace",
	"address: {{name}}.x":    "a brace",
	"address: ":              "it is empty",

	"min-available: 4294967299":                 "whole number",
	"prefer-arch: amd64, arm64":                 "not an architecture",
	"address: " + strings.Repeat("x", 5000):     "longer than 4096",
	"survive: region; majority-in: region=east": "cannot survive the loss of any one region",
	"survive: region; majority-in: zone":        "kept in one zone cannot survive the loss of any one region",
	"survive: provider; majority-in: cluster":   "kept in one cluster cannot survive the loss of any one provider",
	"arch: amd64; prefer-arch: arm64":           "does not allow",
	"mode: Stateless; gate: Reported":           "no members to report",
}

func TestBadAnnotations(t *testing.T) {
	for text, want := range misunderstood {
		annotations := annotated(text)
		s, refusal := Parse(KindStatefulSet, annotations, fiveReplicas())
		if s != nil || refusal == nil || refusal.Reason != v1alpha1.ReasonInvalidSetting || !strings.Contains(refusal.Message, want) {
			t.Errorf("%.60q: got %v, want a message with %q", text, refusal, want)
			continue
		}
		for name := range annotations {
			if !strings.Contains(refusal.Message, name) {
				t.Errorf("%q does not name %s", refusal.Message, name)
			}
		}
		// A Service or a Secret under the same policy goes on being placed.
		if _, refusal := Parse(KindOther, annotations, fiveReplicas()); refusal != nil {
			t.Errorf("%.60q holds a resource without replicas: %v", text, refusal)
		}
	}
}

func TestPrefixes(t *testing.T) {
	for name, ours := range map[string]bool{
		"quorum-sheduler.io/survive":          true,
		"quorum-scheduler/survive":            true,
		"Quorum-Scheduler.io/survive":         true,
		"quorum-scheduler.karmada.io/survive": true,
		"quorum-scheduler.example.com/owner":  false,
		"example.com/mode":                    false,
		"mode":                                false,
	} {
		if _, refusal := Parse(KindStatefulSet, map[string]string{name: "region"}, fiveReplicas()); (refusal != nil) != ours {
			t.Errorf("%s: got %v", name, refusal)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range understood {
		f.Add(text, uint8(KindStatefulSet), int32(5))
	}
	for text := range misunderstood {
		f.Add(text, uint8(len(text)), int32(len(text)%7))
	}
	f.Fuzz(func(t *testing.T, text string, number uint8, replicas int32) {
		spec := fiveReplicas()
		spec.Replicas = max(0, replicas)
		kind := KindStatefulSet + Kind(number)%KindCustom
		s, refusal := Parse(kind, annotated(text), spec)
		if refusal != nil {
			if _, again := Parse(kind, annotated(text), spec); *again != *refusal || !strings.Contains(refusal.Message, prefix) {
				t.Errorf("refused with %q, and then with %q", refusal, again)
			}
			return
		}
		needed, distinct := s.MinAvailableOf(spec.Replicas), slices.Compact(slices.Sorted(slices.Values(s.Levels)))
		switch {
		case s.FailoverAfter < 0 || s.RebalanceAfter < 0 || s.StepTimeout < time.Second || s.StepTimeout > maxWait:
			t.Errorf("bad waits: %+v", s)
		case len(distinct) != len(s.Levels) ||
			slices.ContainsFunc(s.Survive, func(l v1alpha1.Level) bool { return !slices.Contains(s.Levels, l) }):
			t.Errorf("bad levels: %+v", s)
		case spec.Replicas > 0 && (needed < 1 || needed > spec.Replicas || s.Mode == v1alpha1.ModeQuorum && needed <= spec.Replicas/2):
			t.Errorf("%d of %d replicas are needed: %+v", needed, spec.Replicas, s)
		case slices.ContainsFunc(s.Arch, func(name string) bool { return !slices.Contains(Architectures, name) }):
			t.Errorf("bad architectures: %+v", s)
		}
	})
}
