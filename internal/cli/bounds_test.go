package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/explain"
)

// twoInEast has a and d in east, and b and c in regions of their own.
var twoInEast = cluster("a", "region: east", "") + cluster("d", "region: east", "") + clusters("b", "c")

func TestPlanKeepsBounds(t *testing.T) {
	five, reported := statefulSet(5)+running("StatefulSet", "a2 b2 c1"), "gate: Reported"
	lostA := down("a") + clusters("b", "c")
	for name, c := range map[string]struct{ manifests, target, steps, says string }{
		"a tie-breaker": {manifests: clusters("a", "b", "c") + statefulSet(5) + policy("", "at-most: cluster=a:1, region:3"), target: "a1 b2 c2"},
		"Stateless": {
			manifests: clusters("a", "b", "c") + deployment(9) + policy("", "at-most: Cluster = a : 1", "at-least: region=b:6"), target: "a1 b6 c2",
		},
		"every selected domain": {
			manifests: clusters("a", "b", "c", "d", "e") + statefulSet(5) + policy(only("a, b, c, d"), "at-least: region:1", "at-most: cluster:2",
				"clients-in: a"),
			target: "a2 b1 c1 d1",
		},
		"a label": {
			manifests: labelledCluster("a", "tier: edge", "", "") + labelledCluster("b", "tier: core", "", "") + deployment(6) +
				policy("", "at-most: label:tier=edge:1, label:tier:5"),
			target: "a1 b5",
		},
		"a new bound": {manifests: clusters("a", "b", "c") + five + policy("", "at-most: cluster=a:1"), target: "a1 b2 c2", steps: "+c -a"},
		"a new bound that survives less": {
			manifests: clusters("a", "b", "c") + five + policy("", "at-most: cluster=c:0"), target: "a3 b2|a2 b3", says: "AwaitingApproval",
		},
		"a move in a full region": {
			manifests: twoInEast + five + policy(only("b, c, d"), "at-most: region:2, cluster=c:1"),
			target:    "b2 c1 d2", steps: "-a! +d -a! +d", says: "region:2 leaves no room to add first",
		},
		"no member is spare": {
			manifests: twoInEast + five + policy(only("b, c, d"), "at-most: region:2, cluster=c:1", "min-available: 5"),
			target:    "b2 c1 d2", says: "NoSpareMember",
		},
		"a Stateless move in a full region": {
			manifests: twoInEast + deployment(4) + running("Deployment", "a2 b2") + policy(only("b, d"), "at-most: region:2"),
			target:    "b2 d2", steps: "-a +d -a +d", says: "short of replicas after step 1 and 3",
		},
		"a failover keeps at-most": {
			manifests: lostA + five + policy("", reported, "survive: region", "at-most: cluster=c:1"), target: "b4 c1", steps: "-a -a +b +b",
		},
		"a failover replaces what it may": {
			manifests: lostA + five + policy("", reported, "at-most: region:2"), target: "a1 b2 c2", steps: "-a! +c", says: "at-most: region:2",
		},
		"a failover with nowhere to go": {
			manifests: lostA + five + policy("", reported, "at-most: region:2, cluster=c:1"), target: "a2 b2 c1", says: "too little room",
		},
		"a failover beside a broken bound": {
			manifests: lostA + five + policy("", reported, "at-most: cluster=b:1, cluster=c:3"), target: "b2 c3", steps: "-a -a +c +c",
		},
		"a failover ignores at-least, and keeps survive": {
			manifests: lostA + clusters("d") + five + policy("", reported, "survive: region", "at-least: region=a:2"),
			target:    "b2 c1 d2|b2 c2 d1", says: "at-least: region=a:2",
		},
		"a region that is down is still selected": {
			manifests: lostA + statefulSet(3) + policy("", "at-least: region:1"), target: "none", says: "at-least: region=a:1 takes room",
		},
		"a slip in at-most": {
			manifests: clusters("a") + statefulSet(3) + policy("", "at-most: region=x:1"), target: "a3", says: "region=x:1, and no cluster",
		},
		"a slip in the level of at-least": {
			manifests: clusters("a") + deployment(3) + policy("", "at-least: label:rakc:1"), target: "a3", says: "label:rakc:1, and no selected",
		},
		"a Pod": {manifests: clusters("a", "b") + pod("", "hostname: h") + policy("", "at-most: cluster=a:0"), target: "b1"},
	} {
		t.Run(name, func(t *testing.T) {
			r := plan(t, c.manifests).reports(t)[0]
			if !slices.Contains(strings.Split(c.target, "|"), targetOf(r)) || c.steps != "" && stepsOf(r) != c.steps {
				t.Errorf("the target is %s by %q, want %s by %q: %s", targetOf(r), stepsOf(r), c.target, c.steps, r.Message)
			}
			contains(t, "the document", fmt.Sprint(r.Reason, r.Message, r.Warnings), c.says)
		})
	}
}

func TestBadBounds(t *testing.T) {
	var many []string
	for i := range 101 {
		many = append(many, fmt.Sprintf("cluster=c%d:1", i))
	}
	for settings, says := range map[string]string{
		"at-most: region":                         "is not LEVEL=DOMAIN:COUNT or LEVEL:COUNT",
		"at-most: region=2":                       "is not LEVEL=DOMAIN:COUNT",
		"at-most: region=:2":                      "is not LEVEL=DOMAIN:COUNT",
		"at-most: region=a:1 region=b:1":          "separated by commas",
		"at-most: region:2 cluster:1":             "separated by commas",
		"at-most: label:rack":                     "does not end in a count",
		"at-most: region:-1":                      "whole number from 0 to 100000",
		"at-most: region:99999999999":             "whole number from 0 to 100000",
		"at-most: regoin:2":                       "the nearest is region",
		"at-most: label:a b:2":                    "is not a label key",
		"at-most: region:0":                       "allows no replica anywhere",
		"at-most: ,":                              "lists nothing",
		"at-most: region=a:1, region=a:2":         "both region=a:1 and region=a:2",
		"at-most: " + strings.Join(many, ","):     "101 entries, and may have 100",
		"at-least: region=a:0":                    "asks for nothing",
		"at-least: region=a:3; at-most: region:2": "at-least has region=a:3 and quorum-scheduler.io/at-most has region:2",
		"atmost: region:2":                        "the nearest is quorum-scheduler.io/at-most",
	} {
		r := plan(t, clusters("a", "b")+statefulSet(3)+policy("", strings.Split(settings, "; ")...)).reports(t)[0]
		contains(t, settings, fmt.Sprint(r.Reason, r.Message), "InvalidSetting", "quorum-scheduler.io/at", says)
	}
	duplicated := policy("replicaScheduling: {replicaSchedulingType: Duplicated}", "at-most: region:2")
	contains(t, "Duplicated", plan(t, clusters("a")+deployment(3)+duplicated).reports(t)[0].Message, "need replicas to divide")
}

func findVerdict(r view.Report, cluster string) explain.Verdict {
	return r.Verdicts[slices.IndexFunc(r.Verdicts, func(v explain.Verdict) bool { return v.Cluster == cluster })]
}

func TestExplainNamesTheBound(t *testing.T) {
	fleet := clusters("a", "b", "c", "x", "z") + statefulSet(3)
	for settings, says := range map[string]string{
		"at-most: cluster=x:0":                       "would break at-most cluster=x:0 (rule 1)",
		"at-most: region=z:1, region=x:0":            "would break at-most region=x:0 (rule 1)",
		"at-least: cluster=a:2, region=b:1":          "would leave too few for at-least",
		"at-most: cluster=x:1; at-least: region=x:1": "chosen, and at-most cluster=x:1 allows no more",
	} {
		r := plan(t, fleet+policy("", strings.Split(settings, "; ")...), "--explain").reports(t)[0]
		contains(t, settings, findVerdict(r, "x").Why, says)
		if other := findVerdict(r, "z").Why; strings.Contains(other, "=x:") {
			t.Errorf("%s: the verdict on z is %q", settings, other)
		}
	}
}

func TestTieBreakerExample(t *testing.T) {
	t.Chdir(examples)
	const files, placed = "plan -f fleet.yaml -f etcd/statefulset.yaml ", "east-12 north-11 west-12"
	const start, moving = files + "-f tie-breaker ", files + "-f tie-breaker/running -f tie-breaker/move"
	for args, want := range map[string]struct{ target, steps string }{
		start:                            {placed, ""},
		start + "--lose region=east":     {placed, ""},
		start + "--lose cluster=north-1": {placed, ""},
		start + "-f tie-breaker/running": {placed, ""},
		moving:                           {"east-22 north-11 west-12", "-east-1! +east-2 -east-1! +east-2"},
	} {
		r := run(t, "", strings.Fields(args+" -o json")...).reports(t)[0]
		if targetOf(r) != want.target || stepsOf(r) != want.steps {
			t.Errorf("%s: the target is %s by %q, want %v: %s", args, targetOf(r), stepsOf(r), want, r.Message)
		}
		for _, member := range r.Members {
			if preferred := r.LeaderRank(member.ID) < len(r.PreferredLeaders); preferred == (member.Cluster == "north-1") {
				t.Errorf("%s: the member in %s is preferred as leader: %t", args, member.Cluster, preferred)
			}
		}
	}
	contains(t, "the move", run(t, "", strings.Fields(moving)...).out,
		"! exposed to the loss of a region, zone or cluster; at-most region:2 puts it before its replacement")
}
