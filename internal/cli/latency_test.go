package cli_test

import (
	"fmt"
	"strings"
	"testing"
)

// withTrips is a cluster in a region of its own name.
func withTrips(name, roundTrips string) string {
	annotated := fmt.Sprintf("annotations: {quorum-scheduler.io/round-trips: %q}, labels:", roundTrips)
	return strings.Replace(clusters(name), "labels:", annotated, 1)
}

// line has five regions at 0, 12, 65, 80 and 150 ms from a.
func line() string {
	return withTrips("a", "b=12ms, c=65ms, d=80ms, e=150ms") + withTrips("b", "c=53ms,d=68ms\ne=138ms") +
		withTrips("c", "d = 15 ms, e=85ms, c=0s") + withTrips("d", "e=0.07s") + clusters("e")
}

func TestPlanPlacesNearTheClients(t *testing.T) {
	for name, c := range map[string]struct {
		manifests, target string
		milliseconds      int64
	}{
		"five":                 {line() + statefulSet(5) + policy("", "clients-in: a"), "a2 b2 c1", 12},
		"the other end":        {line() + statefulSet(3) + policy("", "clients-in: e"), "c1 d1 e1", 70},
		"the farthest clients": {line() + statefulSet(3) + policy("", "clients-in: a, e"), "b1 c1 d1", 95},
		"the larger of two": {
			strings.Replace(line(), "c=53ms", "a=20ms, c=53ms", 1) + statefulSet(5) + policy("", "clients-in: a"), "a2 b2 c1", 20,
		},
		"clients without cluster": {withTrips("a", "office=3ms") + statefulSet(3) + policy("", "clients-in: office"), "a3", 3},
		"no time at all":          {clusters("a") + statefulSet(3) + policy("", "clients-in: a"), "a3", 0},
		"a rebalance": {
			line() + statefulSet(5) + running("StatefulSet", "a1 b1 c1 d1 e1") + policy("", "clients-in: a", "rebalance-after: 1m"),
			"a2 b1 c1 d1", 12,
		},
		"too little gain": {
			line() + statefulSet(3) + running("StatefulSet", "b1 c1 d1") + policy("", "clients-in: e", "rebalance-after: 1m"), "b1 c1 d1", 85,
		},
	} {
		r := plan(t, c.manifests).reports(t)[0]
		if took := r.Target.WriteMilliseconds; targetOf(r) != c.target || took == nil || *took != c.milliseconds {
			t.Errorf("%s: the target is %s, want %s at %d ms: %s", name, targetOf(r), c.target, c.milliseconds, plan(t, c.manifests).out)
		}
		if warnings := strings.Join(r.Warnings, "\n"); strings.Contains(warnings, "round trip") {
			t.Errorf("%s: every round trip is known, and the warnings are %s", name, warnings)
		}
	}
}

func TestPlanDrawsWriteTimes(t *testing.T) {
	drawn := run(t, line()+statefulSet(5)+policy("", "clients-in: a"), "plan", "-f", "-")
	contains(t, "the plan", drawn.out,
		"A write spends 12 ms on the network. After the loss of:\n  region a  65 ms\n  region b  65 ms\n  region c  12 ms\n")

	drawn = run(t, line()+statefulSet(3)+policy("", "clients-in: a, e"), "plan", "-f", "-", "--explain")
	contains(t, "the plan", drawn.out, "nearness to the clients")

	drawn = run(t, line()+statefulSet(3)+policy(only("a, b"), "clients-in: a"), "plan", "-f", "-")
	contains(t, "the plan", drawn.out, "spends 0 ms", "region a  no majority\n  region b  0 ms")
}

func TestRoundTripsAloneChangeNothing(t *testing.T) {
	for _, rest := range []string{statefulSet(5) + policy(""), deployment(5) + policy("", "clients-in: a")} {
		without := strings.Replace(rest, `quorum-scheduler.io/clients-in: "a"`, "", 1)
		if got, want := plan(t, line()+rest), plan(t, clusters("a", "b", "c", "d", "e")+without); got != want || got.code != 0 {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestUnknownRoundTrips(t *testing.T) {
	r := plan(t, withTrips("a", "d=900ms")+clusters("b", "c", "d")+statefulSet(3)+policy("", "clients-in: a")).reports(t)[0]
	if took := r.Target.WriteMilliseconds; took == nil || *took != 900 {
		t.Errorf("the target %s does not use the one known round trip", targetOf(r))
	}
	contains(t, "the warnings", strings.Join(r.Warnings, "\n"), "from a to b, from a to c, from b to c, from b to d or from c to d,")

	r = plan(t, line()+cluster("f", "", "")+statefulSet(3)+policy("", "clients-in: A")).reports(t)[0]
	if r.Target.WriteMilliseconds != nil {
		t.Errorf("clients in an unknown region write in %d ms", *r.Target.WriteMilliseconds)
	}
	contains(t, "the warnings", strings.Join(r.Warnings, "\n"), "no round trip is known from A to a,", "cluster f is known")
}

func TestBadRoundTrips(t *testing.T) {
	for manifest, says := range map[string]string{
		withTrips("a", "b=70"):                                       `"b=70" has no valid time`,
		withTrips("a", "b=-1ms"):                                     "no valid time",
		withTrips("a", "b=70m"):                                      "from 0ms to 10s",
		withTrips("a", "b: 70ms"):                                    "is not REGION=TIME",
		withTrips("a", "b=1ms c=2ms"):                                "separated by commas",
		withTrips("a", "b=1ms, =2ms"):                                `"=2ms" is not REGION=TIME`,
		withTrips("a", " , "):                                        "it lists nothing",
		strings.Replace(withTrips("a", "b=1ms"), "region: a", "", 1): "set spec.region",
	} {
		got := plan(t, manifest+statefulSet(3)+policy(""))
		if got.code == 0 {
			t.Errorf("%s is accepted", manifest)
		}
		contains(t, "the error", got.err, "Cluster a", "quorum-scheduler.io/round-trips", says)
	}
	for setting, says := range map[string]string{
		"clients-in: region=a": "by name alone", "clients-in: a b": "by name alone", "clients-in: ,": "lists nothing",
		"round-trips: a=1ms": "belongs on a Cluster",
	} {
		contains(t, setting, plan(t, line()+statefulSet(3)+policy("", setting)).reports(t)[0].Message, says)
	}
}

func TestPreferredLeaders(t *testing.T) {
	for name, c := range map[string]struct {
		settings               []string
		target, groups, warned string
	}{
		"the region that the clients chose": {settings: []string{"clients-in: a"}, target: "a2 b2 c1", groups: "[[a a] [b b] [c]]"},
		"the order given": {
			settings: []string{"leader-in: region=d, Cluster = b"}, target: "a1 b1 c1 d1 e1", groups: "[[d] [b]]",
		},
		"a member for the leader": {
			settings: []string{"clients-in: a", "leader-in: region=e"}, target: "a2 d2 e1", groups: "[[e] [a a] [d d]]",
		},
		"a slip": {
			settings: []string{"leader-in: region=x, region=e"}, target: "a1 b1 c1 d1 e1", groups: "[[e]]",
			warned: "names region=x, and no cluster",
		},
	} {
		r := plan(t, line()+statefulSet(5)+policy("", c.settings...)).reports(t)[0]
		groups := make([][]string, len(r.PreferredLeaders))
		for _, member := range r.Members {
			if rank := r.LeaderRank(member.ID); rank < len(groups) {
				groups[rank] = append(groups[rank], member.Cluster)
			}
		}
		warnings := strings.Join(r.Warnings, "\n")
		if targetOf(r) != c.target || fmt.Sprint(groups) != c.groups ||
			!strings.Contains(warnings, c.warned) || (warnings == "") != (c.warned == "") {
			t.Errorf("%s: the target is %s, the leaders %v, and the warnings %q", name, targetOf(r), groups, warnings)
		}
	}
	drawn := run(t, line()+statefulSet(3)+policy(only("a, b, c"), "leader-in: region=e"), "plan", "-f", "-")
	contains(t, "the plan", drawn.out, "no member is in a domain that quorum-scheduler.io/leader-in names")
	drawn = run(t, line()+statefulSet(3)+policy("", "clients-in: a"), "plan", "-f", "-")
	if strings.Count(drawn.out, "preferred as leader") != 1 {
		t.Errorf("the plan should mark one member:\n%s", drawn.out)
	}
	for setting, says := range map[string]string{
		"leader-in: east": "is not LEVEL=DOMAIN", "leader-in: region=a region=b": "separated by commas",
		"leader-in: regoin=a": "the nearest is region",
	} {
		contains(t, setting, plan(t, line()+statefulSet(3)+policy("", setting)).reports(t)[0].Message, says)
	}
}

func TestUnknownRoundTripsDoNotUndoAFastPlacement(t *testing.T) {
	ensemble := statefulSet(5) + running("StatefulSet", "a2 b2 c1")
	for name, manifests := range map[string]string{
		"a typo":         line() + ensemble + policy("", "clients-in: A", "rebalance-after: 1m"),
		"no annotations": clusters("a", "b", "c", "d", "e") + ensemble + policy("", "clients-in: a", "rebalance-after: 1m"),
	} {
		if target := targetOf(plan(t, manifests).reports(t)[0]); target != "a2 b2 c1" {
			t.Errorf("%s: the target is %s", name, target)
		}
	}
}
