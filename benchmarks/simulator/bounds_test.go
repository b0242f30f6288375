package main

import (
	"maps"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
)

func TestHistoriesWithBounds(t *testing.T) {
	for args, want := range map[string]string{
		"--seeds 300": "300 histories, 0 violations;", "--seeds 50 --agents": "50 histories, 0 violations;",
	} {
		if code, output := runCommand(honest(t), "--bounds "+args); code != 0 || !strings.HasPrefix(output, want) {
			t.Errorf("%s: exit code %d:\n%s", args, code, output)
		}
	}
}

func TestHistoriesWithBoundsHaveEveryKindOfEvent(t *testing.T) {
	setup := honest(t)
	setup.withBounds = true
	expectEvents(t, setup,
		"clients-in:r", `at-most is "region:`, "at-most: .* leaves too little room", "at-least: .* takes room", "NoSpareMember: at-most",
		"allows no addition to the Quorum", "allows no addition to the Stateless",
	)
}

// without shows the cycle a policy that lacks a setting, in the decisions that pass a test.
func without(setting string, when func(scheduler.Input) bool) func(scheduler.Input, decider) *scheduler.Decision {
	return func(input scheduler.Input, decide decider) *scheduler.Decision {
		if when(input) {
			input.Annotations = maps.Clone(input.Annotations)
			delete(input.Annotations, setting)
		}
		return decide(input)
	}
}

func TestSimulatorObjectsToBrokenBounds(t *testing.T) {
	runs := func(kind string) func(scheduler.Input) bool {
		return func(input scheduler.Input) bool {
			return input.Binding.Spec.Resource.Kind == kind && len(input.Binding.Spec.Clusters) > 0
		}
	}
	for name, c := range map[string]struct {
		sabotage func(scheduler.Input, decider) *scheduler.Decision
		broken   rule
		says     string
	}{
		"an ensemble's steps ignore at-most": {without(v1alpha1.SettingAtMost, runs("StatefulSet")), ruleAtMost, "gains a replica"},
		"a Stateless move ignores at-most":   {without(v1alpha1.SettingAtMost, runs("Deployment")), ruleAtMost, "gains a replica"},
		"at-least is ignored": {
			without(v1alpha1.SettingAtLeast, func(scheduler.Input) bool { return true }), ruleConverges, "break at-least",
		},
	} {
		t.Run(name, func(t *testing.T) {
			setup := honest(t)
			setup.withBounds = true
			innocent := setup
			setup.intercept = c.sabotage
			seed, _ := firstViolation(t, setup, c.broken, c.says)
			if v := simulate(seed, innocent).violation; v != nil {
				t.Errorf("seed %d fails without the defect too: %s", seed, v.detail)
			}
		})
	}
}
