package install

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

const (
	alertsFile     = "deploy/monitoring/alerts.yaml"
	alertCasesFile = "test/install/testdata/alerts.yaml"
	monitoringPage = "docs/monitoring.md"
)

type rule struct{ Alert, Expr string }

func readRules(t *testing.T) (rules []rule) {
	t.Helper()
	var file struct{ Groups []struct{ Rules []rule } }
	must.Succeed(t, yaml.Unmarshal([]byte(read(t, alertsFile)), &file))
	for _, group := range file.Groups {
		rules = append(rules, group.Rules...)
	}
	return rules
}

func TestAlerts(t *testing.T) {
	run(t, "promtool", "check", "rules", "--lint-fatal", alertsFile)
	run(t, "promtool", "test", "rules", alertCasesFile)
	cases, page := read(t, alertCasesFile), read(t, monitoringPage)
	for _, rule := range readRules(t) {
		if !regexp.MustCompile(`alertname(="|: )` + rule.Alert + `\b`).MatchString(cases) {
			t.Errorf("%s never fires in %s", rule.Alert, alertCasesFile)
		}
		if !strings.Contains(page, "| `"+rule.Alert+"`") {
			t.Errorf("%s has no row in %s", rule.Alert, monitoringPage)
		}
	}
	words := read(t, "framework/api/v1alpha1/reasons.go") + read(t, "framework/api/v1alpha1/keywords.go") +
		read(t, "framework/api/v1alpha1/placement.go")
	for _, match := range regexp.MustCompile(`(?:reason|phase|mode)[!=~]+"([^"]+)"`).FindAllStringSubmatch(read(t, alertsFile), -1) {
		for word := range strings.SplitSeq(match[1], "|") {
			if !strings.Contains(words, `= "`+word+`"`) {
				t.Errorf("the alerts match %s, but the scheduler has no such word as %s", match[0], word)
			}
		}
	}
}

const ensembleManifest = `
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: %[1]s, annotations: {quorum-scheduler.io/%[2]s}}
spec: {schedulerName: quorum-scheduler, placement: {}, resourceSelectors: [{apiVersion: apps/v1, kind: StatefulSet, name: %[1]s}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: %[1]s}
spec:
  replicas: 3
  serviceName: %[1]s
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: server, image: server}]}
`

// checkMonitoring holds the alerts, the dashboard and their page against what running programs export.
func (s *site) checkMonitoring(t *testing.T) {
	apply := func(name, setting string) {
		must.Succeed(t, s.Hub.Apply(t.Context(), fmt.Appendf(nil, ensembleManifest, name, setting)))
	}
	apply("sound", "gate: Reported")
	apply("mistyped", "survive: region")
	apply("unplaced", "survive: planet")
	defer s.keepReporting(t, "sound")()
	awaitMetrics(t, s.schedulerMetrics(t), `quorum_scheduler_workloads{mode="Quorum",phase="Stable",reason=""} 2`)
	apply("mistyped", "survive: planet")
	scrapes := map[string]string{
		"scheduler": awaitMetrics(t, s.schedulerMetrics(t),
			`quorum_scheduler_ensemble_tolerance{kind="StatefulSet",name="sound",namespace="default"} 1`,
			`quorum_scheduler_ensemble_survives{kind="StatefulSet",level="region",name="sound",namespace="default"} 1`,
			`quorum_scheduler_ensemble_certificate_expiry_timestamp_seconds{kind="StatefulSet",name="sound",namespace="default"} 4e+09`,
			`quorum_scheduler_ensemble_phase{kind="StatefulSet",name="sound",namespace="default",phase="Stable",reason=""} 1`,
			`quorum_scheduler_ensemble_phase{kind="StatefulSet",name="mistyped",namespace="default",`+
				`phase="Held",reason="InvalidSetting"} 1`,
			`quorum_scheduler_workloads{mode="Stateless",phase="Stable",reason=""} 1`,
			`quorum_scheduler_workloads{mode="",phase="Held",reason="InvalidSetting"} 1`,
			`quorum_scheduler_estimators_down 0`),
		"estimator": awaitMetrics(t, []string{readyPods(t, s.host, "quorum-estimator", 1)[0] + ":8080"}, "quorum_estimator_ready 1"),
	}
	checkNames(t, scrapes["scheduler"]+scrapes["estimator"])
	replay(t, scrapes)

	s.shell(t, "kubectl --context $karmada delete statefulset sound mistyped unplaced")
	for _, address := range s.schedulerMetrics(t) {
		must.Await(t, patience, "the deleted ensembles' series to go", func(ctx context.Context) error {
			metrics, err := scrape(ctx, address)
			if strings.Contains(metrics, "quorum_scheduler_ensemble_") {
				return fmt.Errorf("%s still has some", address)
			}
			return err
		})
	}
	must.Await(t, patience, "only the two ensembles' records to be left", func(ctx context.Context) error {
		left, err := s.Hub.Kubectl(ctx, "get", "overridepolicies", "-o",
			`jsonpath={range .items[*]}{.metadata.name}={.metadata.labels.quorum-scheduler\.io/generated} {end}`)
		if err == nil && strings.TrimSpace(left) != "mistyped-statefulset-quorum=Record sound-statefulset-quorum=Record" {
			return fmt.Errorf("the overrides are %q", left)
		}
		return err
	})
}

var (
	metricName = regexp.MustCompile(`\b(?:quorum_scheduler|quorum_estimator|controller_runtime)_\w+`)
	labelName  = regexp.MustCompile(`(\w+)="`)
)

func checkNames(t *testing.T, exported string) {
	for _, path := range []string{alertsFile, "deploy/monitoring/dashboard.json", monitoringPage} {
		for _, name := range metricName.FindAllString(read(t, path), -1) {
			if !strings.Contains(exported, "# TYPE "+strings.TrimSuffix(name, "_bucket")+" ") {
				t.Errorf("%s names %s, which nothing exports", path, name)
			}
		}
	}
	page := read(t, monitoringPage)
	for _, match := range regexp.MustCompile(`# TYPE (quorum_\w+)`).FindAllStringSubmatch(exported, -1) {
		if !strings.Contains(page, "`"+match[1]+"`") {
			t.Errorf("%s does not explain %s", monitoringPage, match[1])
		}
	}

	// The alerts' cases prove something only if their series look like the real ones.
	labels := func(series string) []string {
		var names []string
		for _, match := range labelName.FindAllStringSubmatch(series, -1) {
			if match[1] != "instance" {
				names = append(names, match[1])
			}
		}
		return slices.Sorted(slices.Values(names))
	}
	for _, match := range regexp.MustCompile(`series: '(\w+)(.*?)'`).FindAllStringSubmatch(read(t, alertCasesFile), -1) {
		sample := regexp.MustCompile(`(?m)^` + match[1] + `[{ ].*`).FindString(exported)
		if sample == "" || !slices.Equal(labels(sample), labels(match[2])) {
			t.Errorf("%s has the series %s%s, but the real one is %q", alertCasesFile, match[1], match[2], sample)
		}
	}
}

// replay gives Prometheus an hour of the scrapes. Every panel must then show something, and just the right alerts fire.
func replay(t *testing.T, scrapes map[string]string) {
	var cases strings.Builder
	rules, err := filepath.Abs(filepath.Join(root, alertsFile))
	must.Succeed(t, err)
	fmt.Fprintf(&cases, "rule_files: [%q]\ntests:\n- interval: 1m\n  input_series:\n", rules)
	for instance, scrape := range scrapes {
		samples := regexp.MustCompile(`(?m)^((?:quorum|controller_runtime)_\w+)(?:\{(.*)\})? (\S+)$`)
		for _, sample := range samples.FindAllStringSubmatch(scrape, -1) {
			name, values := sample[1], sample[3]+"x60"
			if strings.HasPrefix(name, "quorum_") && (strings.HasSuffix(name, "_total") || strings.HasSuffix(name, "_bucket")) {
				values = "0+" + values
			}
			fmt.Fprintf(&cases, "  - {series: %q, values: %q}\n",
				fmt.Sprintf(`%s{job="quorum",instance=%q,%s}`, name, instance, sample[2]), values)
		}
	}
	cases.WriteString("  promql_expr_test:\n")
	expect := func(expression string, series ...string) {
		fmt.Fprintf(&cases, "  - expr: %q\n    eval_time: 1h\n    exp_samples:\n", expression)
		for _, labels := range series {
			fmt.Fprintf(&cases, "    - {labels: %q, value: 1}\n", labels)
		}
	}
	expect("sum by (alertname, namespace, name, reason) (ALERTS)",
		`{alertname="QuorumEnsembleHeld",namespace="default",name="mistyped",reason="InvalidSetting"}`,
		`{alertname="QuorumWorkloadsHeld",reason="InvalidSetting"}`)

	var dashboard struct {
		Panels []struct {
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	must.Succeed(t, json.Unmarshal([]byte(read(t, "deploy/monitoring/dashboard.json")), &dashboard))
	if len(dashboard.Panels) == 0 {
		t.Fatal("the dashboard has no panels")
	}
	variables := strings.NewReplacer("$namespace", "default", "$__rate_interval", "5m", " or vector(0)", "")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			query := variables.Replace(target.Expr)
			expect("group("+query+")", "{}")
			for _, label := range regexp.MustCompile(`\{\{(\w+)\}\}`).FindAllStringSubmatch(target.LegendFormat, -1) {
				expect(fmt.Sprintf(`group(group by (%[1]s) (%[2]s) and on (%[1]s) {job="quorum",%[1]s!=""})`, label[1], query), "{}")
			}
		}
	}
	path := filepath.Join(t.TempDir(), "replay.yaml")
	must.Succeed(t, os.WriteFile(path, []byte(cases.String()), 0o600))
	run(t, "promtool", "test", "rules", path)
}
