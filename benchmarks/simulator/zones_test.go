package main

import (
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
)

func TestHistoriesWithZones(t *testing.T) {
	for args, want := range map[string]string{
		"--seeds 200": "200 histories, 0 violations;", "--seeds 30 --agents": "30 histories, 0 violations;",
	} {
		if code, output := runCommand(honest(t), "--zones "+args); code != 0 || !strings.HasPrefix(output, want) {
			t.Errorf("%s: exit code %d:\n%s", args, code, output)
		}
	}
}

func TestHistoriesWithZonesHaveEveryKindOfEvent(t *testing.T) {
	setup := honest(t)
	setup.withZones = true
	expectEvents(t, setup, "survive:zone", "is bound in zone z4",
		"which a scale-down or a failover can leave there", "pods stay in their zones")
}

// editSets changes every set that a decision stores.
func editSets(edit func(set *document.ZoneSet, input scheduler.Input)) func(scheduler.Input, decider) *scheduler.Decision {
	return func(input scheduler.Input, decide decider) *scheduler.Decision {
		decision := decide(input)
		return rewrite(decision, func() {
			for name, set := range decision.Document.Memory.Zones.Sets {
				edit(&set, input)
				decision.Document.Memory.Zones.Sets[name] = set
			}
		})
	}
}

// forgetScaleDowns takes the pods that stay to be spread evenly.
func forgetScaleDowns(input scheduler.Input, decide decider) *scheduler.Decision {
	decision := decide(input)
	return rewrite(decision, func() {
		for _, share := range decision.Clusters {
			if set, has := decision.Document.Memory.Zones.Sets[share.Name]; has {
				zones := int32(len(set.Zones))
				set.Crowd = min(set.Crowd, (share.Replicas+zones-1)/zones)
				decision.Document.Memory.Zones.Sets[share.Name] = set
			}
		}
	})
}

func TestSimulatorObjectsToBrokenZones(t *testing.T) {
	for name, c := range map[string]struct {
		sabotage func(scheduler.Input, decider) *scheduler.Decision
		broken   rule
		says     string
	}{
		"the pods get no spread":    {editSets(func(set *document.ZoneSet, _ scheduler.Input) { set.Spread = "" }), ruleZones, "holds"},
		"a scale-down is forgotten": {forgetScaleDowns, ruleZones, "holds"},
		"a set drops a zone": {
			editSets(func(set *document.ZoneSet, input scheduler.Input) {
				if len(input.Binding.Status.AggregatedStatus) > 0 && input.Now.Sub(beginning).Minutes() > 1 {
					set.Affinity = strings.ReplaceAll(set.Affinity, "z1", "z9")
				}
			}), ruleZones, "leaves out zone z1",
		},
		"survive is ignored": {without(v1alpha1.SettingSurvive, func(scheduler.Input) bool { return true }), ruleConverges, "loss of a zone"},
	} {
		t.Run(name, func(t *testing.T) {
			setup := honest(t)
			setup.withZones = true
			innocent := setup
			setup.intercept = c.sabotage
			seed, _ := firstViolation(t, setup, c.broken, c.says)
			if v := simulate(seed, innocent).violation; v != nil {
				t.Errorf("seed %d fails without the defect too: %s", seed, v.detail)
			}
		})
	}
}
