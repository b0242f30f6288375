package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
)

type decider = func(scheduler.Input) *scheduler.Decision

// aimedBlows are for the violations that the usual blows bring about too seldom.
var aimedBlows = map[string][]fault{
	"the removal of member":   {(*world).failPod, (*world).scale},
	"founders have the claim": {(*world).editClusters, (*world).recreate},
}

// Each case gives the scheduler one defect, by lying to the cycle or by changing its decision.
func TestSimulatorObjects(t *testing.T) {
	for name, c := range map[string]struct {
		sabotage func(scheduler.Input, decider) *scheduler.Decision
		broken   rule
		says     string
	}{
		"every cluster is opened to a template at once": {openEveryCluster, ruleQuorum, "the restart of member"},
		"pods that are down count as ready":             {believeAllIsReady, ruleQuorum, "the removal of member"},
		"pods start ahead of their override":            {skipTheZeroStep, ruleIdentity, "pod 0"},
		"two members get one id":                        {repeatAnID, ruleIdentity, "listed twice"},
		"the scheduler forgets that an ensemble ran":    {forgetTheEnsemble, ruleFounding, "form an ensemble after"},
		"a deleted ensemble leaves no record":           {ignoreTheRecord, ruleClaims, "founders have the claim"},
		"a pod goes before its member has left":         {scaleDownAtOnce, ruleEarly, "still votes"},
		"a joiner is not waited for":                    {believeAllIsReady, ruleEarly, "does not vote"},
		"a move removes before it adds":                 {removeFirst, ruleEarly, "before its replacement"},
		"lost members' pods go before the replacements": {dropSurplus, ruleEarly, "lost member"},
		"new Stateless replicas are not waited for":     {believeAllIsReady, ruleEarly, "have ever been ready"},
		"the policy's clusters are ignored":             {selectEveryCluster, ruleFilters, "not selected"},
		"a new count is ignored":                        {keepTheCount, ruleConverges, "the pods are"},
		"a workload is held for no reason":              {pleadNoRoom, ruleConverges, "is not true"},
	} {
		t.Run(name, func(t *testing.T) {
			setup := honest(t)
			setup.blows = aimedBlows[c.says]
			innocent := setup
			setup.intercept = c.sabotage
			seed, detail := firstViolation(t, setup, c.broken, c.says)
			t.Logf("seed %d: %s", seed, detail)
			if v := simulate(seed, innocent).violation; v != nil {
				t.Errorf("seed %d fails without the defect too: %s", seed, v.detail)
			}
		})
	}
}

// Without the record, a workload that is created again can found an empty ensemble on other claims.
func TestSimulatorObjectsToLostWrites(t *testing.T) {
	setup := honest(t)
	setup.withAgents, setup.blows = true, []fault{(*world).editClusters, (*world).recreate}
	innocent := setup
	setup.intercept = ignoreTheRecord
	seed, _ := firstViolation(t, setup, ruleWrites, "leads without the write")
	if v := simulate(seed, innocent).violation; v != nil {
		t.Errorf("seed %d fails without the defect too: %s", seed, v.detail)
	}
}

func firstViolation(t *testing.T, setup setup, broken rule, says ...string) (seed uint64, detail string) {
	t.Helper()
	for seed := uint64(1); seed <= 1000; seed++ {
		if v := simulate(seed, setup).violation; v != nil && v.rule == broken && strings.Contains(v.detail, strings.Join(says, "")) {
			return seed, v.detail
		}
	}
	t.Fatalf("no history breaks the rule that %s", broken)
	return 0, ""
}

// rewrite changes a decision's document, as a scheduler with that defect would have stored it.
func rewrite(decision *scheduler.Decision, edit func()) *scheduler.Decision {
	edit()
	decision.Annotation = decision.Document.Encode()
	return decision
}

func setCount(decision *scheduler.Decision, cluster string, count func(int32) int32) {
	decision.Clusters = slices.Clone(decision.Clusters)
	for i, target := range decision.Clusters {
		if target.Name == cluster {
			decision.Clusters[i].Replicas = count(target.Replicas)
		}
	}
}

func openEveryCluster(input scheduler.Input, decide decider) *scheduler.Decision {
	decision := decide(input)
	return rewrite(decision, func() {
		hosts := decision.Document.Memory.Hosts
		for _, host := range hosts {
			for i := range hosts {
				if !host.Updating.IsZero() && hosts[i].Fence == nil {
					hosts[i].Updating = host.Updating
				}
			}
		}
	})
}

var readyCount = regexp.MustCompile(`"replicas":(\d+),"readyReplicas":\d+`)

func believeAllIsReady(input scheduler.Input, decide decider) *scheduler.Decision {
	input.Binding = input.Binding.DeepCopy()
	for _, item := range input.Binding.Status.AggregatedStatus {
		item.Status.Raw = readyCount.ReplaceAll(item.Status.Raw, []byte(`"replicas":$1,"readyReplicas":$1`))
	}
	return decide(input)
}

func skipTheZeroStep(input scheduler.Input, decide decider) *scheduler.Decision {
	decision := decide(input)
	for _, cluster := range decision.Document.Clusters {
		setCount(decision, cluster.Name, func(count int32) int32 { return max(count, 1) })
	}
	return decision
}

func repeatAnID(input scheduler.Input, decide decider) *scheduler.Decision {
	decision := decide(input)
	return rewrite(decision, func() {
		if members := decision.Document.Members; len(members) > 1 {
			members[1].ID = members[0].ID
		}
	})
}

// forgetTheEnsemble makes the members of a running ensemble founders again.
func forgetTheEnsemble(input scheduler.Input, decide decider) *scheduler.Decision {
	decision := decide(input)
	return rewrite(decision, func() {
		if doc := decision.Document; doc.Phase == v1alpha1.PhaseDegraded && len(doc.Members) > 0 {
			doc.Bootstrapped, doc.Epoch = false, doc.Epoch+1
			for i := range doc.Members {
				doc.Members[i].Since = doc.Epoch
			}
		}
	})
}

func ignoreTheRecord(input scheduler.Input, decide decider) *scheduler.Decision {
	if override := input.Existing.Override; override != nil && override.Workload.UID != string(input.Binding.Spec.Resource.UID) {
		input.Existing.Override = nil
	}
	return decide(input)
}

func scaleDownAtOnce(input scheduler.Input, decide decider) *scheduler.Decision {
	decision := decide(input)
	for _, member := range decision.Document.Members {
		if member.State == v1alpha1.MemberLeaving {
			staying := int32(len(decision.Document.MembersIn(member.Cluster))) - 1
			setCount(decision, member.Cluster, func(count int32) int32 { return min(count, staying) })
		}
	}
	return decision
}

// removeFirst shows the cycle a lower count while a move is under way, so that it removes before it has added.
func removeFirst(input scheduler.Input, decide decider) *scheduler.Decision {
	decision := decide(input)
	old := decision.Previous
	if old == nil || old.Phase != v1alpha1.PhaseStable || decision.Document.Phase != v1alpha1.PhaseChanging || old.Replicas < 3 {
		return decision
	}
	input.Binding = input.Binding.DeepCopy()
	input.Binding.Spec.Replicas = min(input.Binding.Spec.Replicas, decision.Previous.Replicas-1)
	return decide(input)
}

func dropSurplus(input scheduler.Input, decide decider) *scheduler.Decision {
	decision := decide(input)
	for _, host := range decision.Document.Memory.Hosts {
		setCount(decision, host.Name, func(count int32) int32 { return count - host.Surplus })
	}
	return decision
}

func selectEveryCluster(input scheduler.Input, decide decider) *scheduler.Decision {
	if len(input.Binding.Spec.Clusters) > 0 {
		input.Binding = input.Binding.DeepCopy()
		input.Binding.Spec.Placement.ClusterAffinity = nil
	}
	return decide(input)
}

func keepTheCount(input scheduler.Input, decide decider) *scheduler.Decision {
	if previous := decide(input).Previous; previous != nil {
		input.Binding = input.Binding.DeepCopy()
		input.Binding.Spec.Replicas = previous.Replicas
	}
	return decide(input)
}

func pleadNoRoom(input scheduler.Input, decide decider) *scheduler.Decision {
	input.Fleet = clusters.NewFleet()
	return decide(input)
}
