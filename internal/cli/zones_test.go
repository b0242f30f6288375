package cli_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

const (
	onePerZone = plainPod + ", affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"[{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: zk}}}]}}"
	ownSpread = plainPod + ", topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone, maxSkew: 1, " +
		"whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: zk}}}]"
)

// inThreeZones are clusters that share the zones of one region.
func inThreeZones(names ...string) (manifests string) {
	for _, name := range names {
		manifests += cluster(name, "region: r, zones: [z1, z2, z3]", "")
	}
	return manifests
}

func inTwoZones(region string, names ...string) string {
	return strings.ReplaceAll(inThreeZones(names...), "r, zones: [z1, z2, z3]", region+", zones: [z1, z2]")
}

func nodesIn(zones ...string) (manifests string) {
	for i, zone := range zones {
		manifests += strings.Replace(nodes(fmt.Sprint("n", i)), "}, status", ", labels: {topology.kubernetes.io/zone: "+zone+"}}, status", 1)
	}
	return manifests
}

// setsOf writes a=z1+z2:1 for a set with at most one replica in a zone, with a * if that is the pods' own doing.
func setsOf(sets []v1alpha1.ZoneSet) string {
	var words []string
	for _, set := range sets {
		mark := map[bool]string{true: "*"}[set.OwnRule]
		words = append(words, fmt.Sprintf("%s=%s:%d%s", set.Cluster, strings.Join(set.Zones, "+"), set.MostInOne, mark))
	}
	return strings.Join(words, " ")
}

func TestPlanSpreadsOverZones(t *testing.T) {
	survive, one := policy("", "survive: zone"), inThreeZones("a")
	set := func(replicas int, pod string) string { return workloadWith("StatefulSet", "zk", replicas, pod) }
	runs := func(shares string) string { return running("StatefulSet", shares) }
	countsOthers := strings.Replace(ownSpread, "matchLabels: {app: zk}", "matchExpressions: [{key: app, operator: Exists}]", 1)
	byRevision := strings.Replace(ownSpread, "maxSkew", "matchLabelKeys: [pod-template-hash], maxSkew", 1)
	for name, c := range map[string]struct{ manifests, member, target, sets, says string }{
		"one cluster":         {manifests: one + statefulSet(3) + survive, target: "a3", sets: "a=z1+z2+z3:1"},
		"five in one cluster": {manifests: one + statefulSet(5) + survive, target: "a5", sets: "a=z1+z2+z3:2"},
		"three clusters": {
			manifests: inThreeZones("a", "b", "c") + statefulSet(3) + survive, target: "a1 b1 c1", sets: "a=z1:1 b=z2:1 c=z3:1",
		},
		"without the setting": {manifests: one + statefulSet(3) + policy(""), target: "a3", says: "loss of zone"},
		"own anti-affinity": {
			manifests: one + set(3, onePerZone) + survive, member: nodesIn("z1", "z2", "z3"), target: "a3", sets: "a=z1+z2+z3:1",
		},
		"more pods than zones": {manifests: one + set(5, onePerZone) + survive, target: "none", says: "spread over its zones"},
		"own selector": {
			manifests: inThreeZones("a") + set(3, plainPod+", nodeSelector: {topology.kubernetes.io/zone: z1}") + survive, target: "none",
			says: "at most 1 of 3 replicas in one zone",
		},
		"a zone without nodes": {
			manifests: one + statefulSet(3) + survive, member: nodesIn("z1", "z2", "z2"), target: "none", says: "too little room",
		},
		"a fourth zone without nodes": {
			manifests: cluster("a", "region: r, zones: [z1, z2, z3, z4]", "") + statefulSet(3) + survive,
			member:    nodesIn("z1", "z2", "z4"), target: "a3", sets: "a=z1+z2+z4:1",
		},
		"nodes without zones": {manifests: one + statefulSet(3) + survive, member: nodes("n1"), target: "none", says: "correct the labels"},
		"a spread that counts others": {
			manifests: one + set(3, countsOthers) + survive,
			target:    "none", says: "give it the workload's selector",
		},

		"running without a spread":   {manifests: one + statefulSet(3) + runs("a3") + survive, target: "none", says: "template is left as it is"},
		"running with anti-affinity": {manifests: one + set(3, onePerZone) + runs("a3") + survive, target: "a3", sets: "a=z1+z2+z3:1*"},
		"running with a spread":      {manifests: one + set(5, ownSpread) + runs("a5") + survive, target: "a5", sets: "a=z1+z2+z3:2*"},
		"running with a wide spread": {
			manifests: one + set(3, strings.Replace(ownSpread, "maxSkew: 1", "maxSkew: 2", 1)) + runs("a3") + survive, target: "none",
		},
		"running with a spread that may skip zones": {
			manifests: one + set(3, ownSpread+", nodeSelector: {disk: fast}") + runs("a3") + survive, target: "none", says: "set its minDomains",
		},
		"running with a spread, and a zone without nodes": {
			manifests: one + set(3, ownSpread) + runs("a3") + survive, member: nodesIn("z1", "z2"), target: "none", says: "skips a zone",
		},
		"a scale-down that may leave two in a zone": {
			manifests: one + set(3, ownSpread) + runs("a5") + survive, target: "none", says: "may hold 2 in cluster a",
		},
		"a move to a new cluster": {
			manifests: inThreeZones("a", "b") + statefulSet(3) + runs("a3") + survive, target: "b3", sets: "b=z1+z2+z3:1",
		},
		// With sets, rule 5 would move the two members of each region to new clusters, where they would be in two zones.
		"a valid placement stays, though sets would allow a better one": {
			manifests: inTwoZones("east", "a", "b", "f", "g") + inTwoZones("west", "c", "d", "h", "i") + inTwoZones("north", "e") +
				statefulSet(5) + runs("a1 b1 c1 d1 e1") + policy("", "survive: zone", "rebalance-after: 0s"),
			target: "a1 b1 c1 d1 e1",
		},
		"sets come in when nothing else is valid": {
			manifests: inTwoZones("a", "a") + inTwoZones("b", "b") + inTwoZones("c", "c") + inThreeZones("d") +
				statefulSet(3) + runs("a1 b1 c1") + policy(only("d"), "survive: zone"),
			target: "d3", sets: "d=z1+z2+z3:1",
		},

		"a Deployment gets no spread": {manifests: one + deployment(3) + survive, target: "none", says: "only an ensemble's pods"},
		"a Deployment's own spread": {
			manifests: one + workloadWith("Deployment", "zk", 6, byRevision) + survive,
			target:    "a6", sets: "a=z1+z2+z3:2*",
		},
		"a spread that a rollout upsets": {
			manifests: one + workloadWith("Deployment", "zk", 6, ownSpread) + survive, target: "none", says: "does not outlast a rollout",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var flags []string
			if c.member != "" {
				flags = memberFlags(t, map[string]string{"a": c.member})
			}
			result := plan(t, c.manifests, flags...)
			r, sets := result.reports(t)[0], ""
			if r.Target != nil {
				sets = setsOf(r.Target.ZoneSets)
			}
			if targetOf(r) != c.target || sets != c.sets {
				t.Errorf("the target is %s with the sets %q, want %s with %q:\n%s", targetOf(r), sets, c.target, c.sets, result.out)
			}
			contains(t, "the plan", result.out, c.says)
		})
	}
}

func TestPlanShowsZoneSets(t *testing.T) {
	input := inThreeZones("a", "b", "c") + statefulSet(3) + policy(weights("a2 b1"), "survive: zone")
	contains(t, "the plan", run(t, input, "plan", "-f", "-", "--explain").out,
		"zones z1, z2: 2", "cluster a: 2 (spread, at most 1 in a zone)", "zone z3: 1", "cluster b: 1 (kept to this zone)",
		"Survives the loss of any one zone.")
}

func TestLossOfAZoneTakesOnlyItsMembers(t *testing.T) {
	survive := policy("", "survive: zone")
	for name, c := range map[string]struct{ manifests, row string }{
		"one cluster":    {inThreeZones("a") + statefulSet(5) + survive, `3 +3 +yes`},
		"three clusters": {inThreeZones("a", "b", "c") + statefulSet(3) + survive, `2 +2 +yes`},
		"pods that run": {
			inThreeZones("a") + workloadWith("StatefulSet", "zk", 3, onePerZone) + running("StatefulSet", "a3") + survive, `2 +2 +yes`,
		},
		"without the setting": {inThreeZones("a") + statefulSet(3) + policy(""), `0 +2 +NO`},
	} {
		t.Run(name, func(t *testing.T) {
			out := run(t, c.manifests, "plan", "-f", "-", "--lose-each", "zone").out
			if rows := regexp.MustCompile(`zone=r/z\d +StatefulSet default/zk +`+c.row).FindAllString(out, -1); len(rows) != 3 {
				t.Errorf("want three rows with %s:\n%s", c.row, out)
			}
		})
	}
	input := inThreeZones("a") + statefulSet(3) + survive
	for _, second := range []string{"zone=z2", "cluster=a"} {
		if r := plan(t, input, "--lose", "zone=z1", "--lose", second).reports(t)[0]; r.Serves() {
			t.Errorf("it serves without zone z1 and %s", second)
		}
	}
}
