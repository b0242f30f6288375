package ensemble_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/doctor"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// awaitFinding runs doctor until a check has the result, with the text in its message or its fix.
func (s *story) awaitFinding(t *testing.T, check string, want doctor.Result, text string) {
	t.Helper()
	must.Eventually(t, patience, func(context.Context) error {
		result := s.runPlugin(t, "doctor", s.Workload, "-o", "json")
		findings := decodeOutput[[]doctor.Finding](t, result.stdout)
		failed := slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Result == doctor.Failed })
		if failed != (result.code == 1) {
			t.Fatalf("doctor exits with %d for %+v", result.code, findings)
		}
		findings = slices.DeleteFunc(findings, func(f doctor.Finding) bool { return f.Check != check })
		if !slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Result == want && strings.Contains(f.Message+f.Fix, text) }) {
			return fmt.Errorf("%s is not %s with %q: %+v", check, want, text, findings)
		}
		return nil
	})
}

func (s *story) seeTheDoctor(t *testing.T) {
	hub := func(args ...string) { must.Value(s.Fleet.Hub.Kubectl(t.Context(), args...)) }
	s.awaitFinding(t, "crd", doctor.Passed, "")
	s.awaitFinding(t, "access", doctor.Passed, "")
	host := s.pretendToHostKarmada(t)
	t.Log("\n" + s.quorum(t, "doctor", s.Workload, "--host-context", host))
	// The fleet's scheduler holds no lease and has no estimators.
	for _, finding := range decodeOutput[[]doctor.Finding](t, s.quorum(t, "doctor", s.Workload, "--host-context", host, "-o", "json")) {
		want := doctor.Passed
		if finding.Check == "scheduler" || finding.Check == "estimators" {
			want = doctor.Unchecked
		}
		if finding.Result != want {
			t.Errorf("want %s: %+v", want, finding)
		}
	}
	s.quorumRefuses(t, "4 could not be checked", "doctor", "--strict")

	// The scheduler places no Job here, so it does not miss this right.
	rule := strings.Count(strings.Split(must.Value(s.Fleet.Hub.Kubectl(t.Context(), "get", "clusterrole", "quorum-scheduler", "-o",
		`jsonpath={range .rules[*]}{.apiGroups[0]};{end}`)), "batch")[0], ";")
	hub("patch", "clusterrole", "quorum-scheduler", "--type=json", "-p", fmt.Sprintf(`[{"op":"remove","path":"/rules/%d"}]`, rule))
	hub("patch", "crd", "membershipreports."+v1alpha1.Group, "--type=json", "-p",
		`[{"op":"remove","path":"/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/alarms"}]`)
	must.Succeed(t, s.Set(t.Context(), v1alpha1.SettingAddress, "{name}.{cluster}.example.test"))
	hub("label", "statefulset", s.Workload, "resourcetemplate.karmada.io/deletion-protected-")
	s.awaitFinding(t, "rights", doctor.Failed, "it may not get jobs.batch")
	s.awaitFinding(t, "crd", doctor.Failed, "status.alarms")
	s.awaitFinding(t, "certificate", doctor.Failed, s.Workload+"-30.")
	label := "kubectl label --overwrite statefulset/" + s.Workload + " -n default resourcetemplate.karmada.io/deletion-protected=Always"
	s.awaitFinding(t, "protection", doctor.Warning, "`"+label+"`")

	s.runOnHub(t, label)
	must.Succeed(t, s.Set(t.Context(), v1alpha1.SettingAddress, s.Subnet.AddressSetting()))
	must.Succeed(t, s.Fleet.ApplyCRDs(t.Context(), program.Current))
	must.Succeed(t, s.scheduler.Install(t.Context(), program.Current))
	for _, check := range []string{"rights", "crd", "certificate", "protection"} {
		s.awaitFinding(t, check, doctor.Passed, "")
	}
	s.waitFor(t, "2/2/1")
}

// pretendToHostKarmada puts Karmada's own manifest of its controller-manager in a cluster, without pods, and returns that context.
func (s *story) pretendToHostKarmada(t *testing.T) string {
	source := must.Value(program.KarmadaSource(t.Context()))
	manifest, err := os.ReadFile(filepath.Join(source, "artifacts/deploy/karmada-controller-manager.yaml"))
	must.Succeed(t, err)
	host := s.Fleet.Clusters[0]
	must.Succeed(t, host.CreateNamespace(t.Context(), "karmada-system"))
	released := strings.NewReplacer("replicas: 2", "replicas: 0", ":latest", ":v1.18.2").Replace(string(manifest))
	must.Succeed(t, host.Apply(t.Context(), []byte(released)))
	return host.Name
}
