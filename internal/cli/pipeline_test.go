package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli"
)

// sound is planned without a warning.
var sound = clusters("a", "b", "c") + deployment(3) + policy("", "min-available: 2")

func TestStrictPlan(t *testing.T) {
	unselected := strings.Replace(deployment(1), "{name: zk}", "{name: zk, namespace: other}", 1)
	for name, c := range map[string]struct {
		input string
		flags []string
		says  string
	}{
		"no warning":                 {input: sound},
		"every outage is survived":   {input: sound, flags: []string{"--lose-each", "region"}},
		"a warning":                  {input: clusters("a") + deployment(3) + policy(""), says: "has warnings: Deployment default/zk"},
		"a workload without policy":  {input: sound + unselected, says: "1 warning about the input"},
		"no workload":                {input: clusters("a") + policy(""), says: "about the input"},
		"a misspelt schedulerName":   {input: strings.Replace(sound, "Name: quorum-scheduler", "Name: quorum-sheduler", 1), says: "has warnings"},
		"a warning before an outage": {input: sound + unselected, flags: []string{"--lose-each", "region"}, says: "about the input"},
		"an outage that stops it": {
			input: strings.ReplaceAll(sound, "region: ", "provider: one, region: ") + cluster("d", "provider: two, region: d", "") +
				running("Deployment", "a1 b1 c1"),
			flags: []string{"--lose-each", "provider"}, says: "too few replicas are ready: Deployment default/zk without provider=one",
		},
	} {
		t.Run(name, func(t *testing.T) {
			lenient, strict := plan(t, c.input, c.flags...), plan(t, c.input, append(c.flags, "--strict")...)
			want := cli.ExitHeld
			if c.says == "" {
				want = cli.ExitOK
			}
			if lenient.code != cli.ExitOK || strict.code != want || strict.out != lenient.out {
				t.Errorf("exit codes %d and, with --strict, %d; want 0 and %d, with one output\n%s", lenient.code, strict.code, want, strict.err)
			}
			contains(t, "standard error", strict.err, c.says)
		})
	}
}

func TestLoseEach(t *testing.T) {
	input := clusters("a", "b", "c") + statefulSet(5) + running("StatefulSet", "a3 b2") + policy("")
	result := run(t, input, "plan", "-f", "-", "--lose-each", "Region")
	want := `LOST      WORKLOAD                READY  NEEDED  SURVIVES  THEN
region=a  StatefulSet default/zk  2      3       NO        held: NoMajority
region=b  StatefulSet default/zk  3      3       yes       stays degraded
region=c  StatefulSet default/zk  5      3       yes       unchanged
`
	if diff := cmp.Diff(want, result.out); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}

	// Each outage is planned afresh, exactly as --lose would.
	for _, report := range plan(t, sound, "--lose-each", "cluster").reports(t) {
		alone := plan(t, sound, "--lose", report.Outage).reports(t)[0]
		alone.Outage = report.Outage
		if diff := cmp.Diff(alone, report); diff != "" {
			t.Errorf("%s (-alone +in turn)\n%s", report.Outage, diff)
		}
	}
	for level, says := range map[string]string{"rack": "not a level", "zone": "set spec.zones", "": "names no level"} {
		if result := plan(t, sound, "--lose-each", level); result.code != cli.ExitUnreadable || !strings.Contains(result.err, says) {
			t.Errorf("--lose-each %q gives %+v, and want exit code 2 and %q", level, result, says)
		}
	}
}

func TestLoseEachAsksForClusters(t *testing.T) {
	result := plan(t, deployment(1)+policy(""), "--lose-each", "cluster")
	if result.code != cli.ExitUnreadable || !strings.Contains(result.err, "the files have no Cluster") {
		t.Errorf("an empty fleet gives %+v", result)
	}
}

func TestAnOutageHitsASecretThatHasOneCopy(t *testing.T) {
	input := clusters("a", "b", "c") + object("v1 Secret", "") + selecting(policy(inClusters(1, 1)), "v1 Secret")
	if table := run(t, input, "plan", "-f", "-", "--lose-each", "cluster").out; strings.Count(table, " NO ") != 1 {
		t.Errorf("the loss of one of the clusters must lose the Secret:\n%s", table)
	}
}

func TestASidecarSetFollowsWithoutAWarning(t *testing.T) {
	const sidecarSet = "apps.kruise.io/v1alpha1 SidecarSet"
	input := clusters("a", "b", "c") + deployment(3) + object(sidecarSet, "containers: []") + selecting(policy(""), sidecarSet)
	if result := plan(t, input, "--strict"); result.code != cli.ExitOK {
		t.Errorf("--strict exits %d: %s", result.code, result.err)
	}
}

// aliased is a ConfigMap that repeats a string of that length through a thousand aliases.
func aliased(name string, length int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata:\n  first: &s %s\n",
		name, strings.Repeat("x", length))
	for i := range 1000 {
		fmt.Fprintf(&text, "  k%d: *s\n", i)
	}
	return text.String()
}

func TestAliasesHaveALimit(t *testing.T) {
	if result := plan(t, sound+aliased("few", 1000)); result.code != cli.ExitOK {
		t.Fatalf("a megabyte of aliases gives %+v", result)
	}
	nested := "apiVersion: v1\nkind: Thing\nmetadata: {name: x}\nl0: &l0 [x, x]\n"
	for i := range 70 {
		nested += fmt.Sprintf("l%d: &l%[1]d [*l%d, *l%[2]d]\n", i+1, i)
	}
	// Each of these is only just over the limit, so that a test which fails does not take the machine's memory.
	large, dir := aliased("large", 40_000), t.TempDir()
	file := write(t, dir, "app/large.yaml", large)
	write(t, dir, "kustomization.yaml", "resources: [app/large.yaml]")
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	for name, result := range map[string]result{
		"standard input":    plan(t, large),
		"a file":            plan(t, sound, "-f", file),
		"a folder":          plan(t, sound, "-f", filepath.Dir(file)),
		"a pattern":         plan(t, sound, "-f", filepath.Join(dir, "*", "*.yaml")),
		"a URL":             plan(t, sound, "-f", server.URL+"/app/large.yaml"),
		"a kustomization":   plan(t, sound, "-k", dir),
		"a member's file":   plan(t, sound, "--member", "a="+file),
		"several documents": plan(t, aliased("one", 20_000)+aliased("two", 20_000)),
		"aliases of lists":  plan(t, nested),
		"a list in itself":  plan(t, "a: &a [*a]"),
	} {
		if result.code != cli.ExitUnreadable || !strings.Contains(result.err, "more than 32 MiB") {
			t.Errorf("%s: exit code %d and %.200q, and want 2 and the limit", name, result.code, result.err)
		}
	}
}

func TestManifestsFromAURL(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "all.yaml", sound)
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	if got, want := run(t, "", "plan", "-o", "json", "-f", server.URL+"/all.yaml"), plan(t, sound); got != want {
		t.Errorf("got %+v\nand want %+v", got, want)
	}
	contains(t, "the error", run(t, "", "plan", "-f", server.URL+"/absent.yaml").err, "absent.yaml", "404")
}
