package cli_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli"
)

func TestAPlanHasThePeerLists(t *testing.T) {
	fleet := labelledCluster("a", "quorum-scheduler.io/cluster-id: one", "region: a", "") + clusters("b")
	workload := strings.Replace(statefulSet(2), "replicas:", "serviceName: svc, replicas:", 1)
	for _, c := range []struct{ template, separator, want string }{
		{"{name} {ordinal} {id} {cluster}", "|", "zk-0 0 1 one|zk-10 10 11 b"},
		{"{workload} {namespace} {service}", "|", "zk default svc|zk default svc"},
		{"{address}", " ", "zk-0.one.svc.default.svc.clusterset.local zk-10.b.svc.default.svc.clusterset.local"},
		{`{"id":{id},"tags":{}}`, ",", `{"id":1,"tags":{}},{"id":11,"tags":{}}`},
		{"{_id: {id}}", ",", "{_id: 1},{_id: 11}"},
		{"$(id) `id` ${HOME} $1 %s \\n {id}", "{name}", "$(id) `id` ${HOME} $1 %s \\n 1{name}$(id) `id` ${HOME} $1 %s \\n 11"},
		{"- id: {id}\n  up: true\n", "\n", "- id: 1\n  up: true\n- id: 11\n  up: true"},
	} {
		r := plan(t, fleet+workload+policy("", "peers.K: "+c.template, "peers-separator.K: "+c.separator)).reports(t)[0]
		if got := r.PeerLists["K"]; got != c.want || len(r.PeerLists) != 1 {
			t.Errorf("%q gives %q, want %q: %s", c.template, r.PeerLists, c.want, r.Message)
		}
	}
	if out := plan(t, fleet+workload+policy("")).out; strings.Contains(out, "peerLists") {
		t.Errorf("without a template the plan is %s", out)
	}
}

func TestPeerListsAreDrawn(t *testing.T) {
	input, settings := clusters("a", "b", "c")+statefulSet(3), []string{"peers.B: {id}", "peers.A: {name}", "peers-separator.A: \n"}
	const lists = ":\n  A:\n    zk-0\n    zk-10\n    zk-20\n  B:\n    1,11,21\n"
	contains(t, "a new workload", run(t, input+policy("", settings...), "plan", "-f", "-").out, "In the ConfigMap zk-quorum"+lists)
	moving := input + clusters("d") + running("StatefulSet", "a1 b1 c1") + policy(only("a, b, d"), settings...)
	contains(t, "a move", run(t, moving, "plan", "-f", "-").out, "In the ConfigMap zk-quorum, before the steps"+lists)
}

func TestPeerListsThatCouldOutgrowAVariableAreHeld(t *testing.T) {
	setting := "peers.K: " + strings.Repeat("{address}", 100)
	for replicas, want := range map[int]v1alpha1.Reason{3: "", 4: v1alpha1.ReasonLimitExceeded} {
		result := plan(t, clusters("a", "b", "c")+statefulSet(replicas)+policy("", setting))
		if r := result.reports(t)[0]; (result.code == cli.ExitOK) != (want == "") || want != "" && r.Reason != want {
			t.Errorf("%d replicas: exit code %d, %s: %s", replicas, result.code, r.Reason, r.Message)
		}
	}
}

func TestWarningsOfPeerLists(t *testing.T) {
	warnings := func(container, pod string) string {
		workload := workloadWith("StatefulSet", "zk", 3, "containers: [{name: c, image: i, "+container+"}]")
		workload = strings.Replace(workload, "volumes: [", "volumes: ["+pod, 1)
		return strings.Join(plan(t, clusters("a", "b", "c")+workload+policy("", "peers.ALL: {name}")).reports(t)[0].Warnings, "\n")
	}
	variable := func(ref string) string { return "env: [{name: X, valueFrom: {configMapKeyRef: {" + ref + "}}}]" }
	const items = "configMap: {name: zk-quorum, items: [{key: all, path: p}]}"
	contains(t, "fixed peers", warnings("args: [zk-1]", ""), "quorum-scheduler.io/peers.KEY")
	contains(t, "a variable", warnings(variable("name: zk-quorum, key: all"), ""), "without the key all")
	contains(t, "a volume", warnings("", "{name: v, "+items+"}, "), "without the key all")
	contains(t, "a projected volume", warnings("", "{name: v, projected: {sources: [{"+items+"}]}}, "), "without the key all")
	for _, ref := range []string{"name: zk-quorum, key: ALL", "name: zk-quorum, key: peers", "name: zk-quorum, key: all, optional: true"} {
		if got := warnings(variable(ref), ""); got != "" {
			t.Errorf("%s: %s", ref, got)
		}
	}
}

func TestThePeersExamples(t *testing.T) {
	for name, c := range map[string]struct {
		key, entry, separator string
		first                 int
	}{
		"zookeeper": {"ZOO_SERVERS", "server.%[1]d=%[2]s:2888:3888;2181", " ", 1},
		"nats":      {"ROUTES", "nats://%[2]s:6222", ",", 0},
		"xline":     {"MEMBERS", "xline-%[1]d=%[2]s:2380", ",", 0},
	} {
		files := []string{"-f", filepath.Join(examples, "fleet.yaml"), "-f", filepath.Join(examples, "peers", name+".yaml")}
		r := run(t, "", append([]string{"plan", "-o", "json"}, files...)...).reports(t)[0]
		var entries []string
		for i, member := range r.Members {
			entries = append(entries, fmt.Sprintf(c.entry, c.first+10*i, member.Address))
		}
		if want := strings.Join(entries, c.separator); len(entries) != 3 || r.PeerLists[c.key] != want || len(r.Warnings) > 0 {
			t.Errorf("%s has %q and the warnings %q, want %q for three members", name, r.PeerLists, r.Warnings, want)
		}
	}
}
