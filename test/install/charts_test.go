package install

import (
	"errors"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
)

const (
	schedulerChart = "deploy/charts/quorum-scheduler"
	estimatorChart = "deploy/charts/quorum-estimator"

	// accepting and dialling begin the values of a scheduler and an estimator for --connect.
	accepting = "estimators.connect.enabled=true,"
	dialling  = "installMode=member,clusters={east},tls.secretName=cert,connect="
)

func TestChartsLint(t *testing.T) {
	for _, mode := range []string{"host", "rbac"} {
		run(t, "helm", "lint", "--strict", schedulerChart, "--set=estimators.enabled=true,installMode="+mode)
	}
	for _, mode := range []string{"host", "rbac", "member", "sidecar"} {
		run(t, "helm", "lint", "--strict", estimatorChart, "--set=clusters={east},tls.secretName=cert,installMode="+mode)
	}
	run(t, "helm", "lint", "--strict", schedulerChart, "--set="+accepting+"estimators.connect.secretName=cert")
	for _, mode := range []string{"member", "sidecar"} {
		run(t, "helm", "lint", "--strict", estimatorChart, "--set="+dialling+"[::1]:10353,installMode="+mode)
	}
}

func TestChartsRefuseBadValues(t *testing.T) {
	for _, c := range []struct{ chart, values, want string }{
		{schedulerChart, "installMode=karmada", "installMode"},
		{schedulerChart, "replicaCount=3", "replicaCount"},
		{schedulerChart, "schedulerName=My Scheduler", "schedulerName"},
		{schedulerChart, "schedulerName=default-scheduler", "Karmada's own"},
		{schedulerChart, "estimators.enabled=true,estimators.tls.secretName=", "secretName"},
		{schedulerChart, accepting + "estimators.connect.clusters={east}", "name the host that the estimators dial"},
		{schedulerChart, accepting + "estimators.connect.hosts={hub.test:10353}", "hosts"},
		{schedulerChart, accepting + "estimators.connect.hosts={hub.test},estimators.connect.clusters={East}", "clusters"},
		{schedulerChart, accepting + "estimators.connect.hosts={hub.test},estimators.connect.secretName=cert", "leave out either"},
		{schedulerChart, accepting + "estimators.connect.secretName=cert,estimators.connect.service.type=Ingress", "type"},
		{schedulerChart, accepting + "estimators.connect.secretName=cert,schedulerName=" + strings.Repeat("a", 56), "shorten schedulerName"},
		{estimatorChart, dialling + "hub.test", "connect"},
		{estimatorChart, dialling + "https://hub.test:10353", "connect"},
		{estimatorChart, dialling + "hub.test:0", "between 1 and 65535"},
		{estimatorChart, dialling + "hub.test:65536", "between 1 and 65535"},
		{estimatorChart, dialling + "hub.test:10353,tls.secretName=", "connect needs tls.secretName"},
		{estimatorChart, dialling + "hub.test:10353,installMode=host", "set installMode to member or sidecar"},
		{estimatorChart, "installMode=host", "name the clusters"},
		{estimatorChart, "clusters=east", "clusters"},
		{estimatorChart, "clusters={east,east}", "clusters"},
		{estimatorChart, "clusters={east: 1}", "clusters"},
		{estimatorChart, "clusters={" + strings.Repeat("a", 48) + "}", "shorten service.prefix"},
		{estimatorChart, "installMode=member,clusters={east,west},tls.secretName=cert", "this one cluster's name"},
		{estimatorChart, "installMode=sidecar,tls.secretName=cert", "this one cluster's name"},
		{estimatorChart, "installMode=member,clusters={east}", "needs tls.secretName"},
	} {
		output, err := attempt(t, "helm", "template", c.chart, "--set="+c.values)
		if err == nil || !strings.Contains(output, c.want) {
			t.Errorf("%s with %s: want an error with %q, got %v:\n%s", c.chart, c.values, c.want, err, output)
		}
	}
}

func TestPodsAreConfinedAndValuesStayText(t *testing.T) {
	const awkward = `--vmodule=a: "b" #c {{ .Release }}`
	for chart, values := range map[string]string{
		schedulerChart: "schedulerName=no,estimators.enabled=true",
		estimatorChart: "clusters={no},tls.secretName=on",
	} {
		manifests := run(t, "helm", "template", chart, "--set="+values, "--set-literal=extraArgs[0]="+awkward,
			"--set-string=image.tag=1.10")
		var deployment appsv1.Deployment
		for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); deployment.Kind != "Deployment"; {
			deployment = appsv1.Deployment{}
			if err := decoder.Decode(&deployment); errors.Is(err, io.EOF) {
				t.Fatalf("%s has no Deployment", chart)
			}
		}
		pod := deployment.Spec.Template.Spec
		container := pod.Containers[0]
		for what, holds := range map[string]bool{
			"its argument as given": slices.Contains(container.Args, awkward),
			"its tag as given":      strings.HasSuffix(container.Image, ":1.10"),
			"its name as given":     strings.HasSuffix(deployment.Name, "no"),
			"a read-only root":      *container.SecurityContext.ReadOnlyRootFilesystem,
			"limits":                len(container.Resources.Limits) == 2,
			"both probes":           container.LivenessProbe != nil && container.ReadinessProbe != nil,
			"no token for the host": !*pod.AutomountServiceAccountToken,
		} {
			if !holds {
				t.Errorf("the pod of %s lacks %s", chart, what)
			}
		}
	}
}

func TestKubeconfigScriptRefusesBadArguments(t *testing.T) {
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"scheduler"}, "too few arguments"},
		{[]string{"agent", "east", "https://127.0.0.1:6443"}, "neither scheduler nor estimator"},
		{[]string{"estimator", "East 1", "https://127.0.0.1:6443"}, "is not a name"},
		{[]string{"estimator", "east", "--context"}, "is not an address"},
		{[]string{"estimator", "east", "http://127.0.0.1:6443"}, "is not an address"},
		{[]string{"estimator", "east", "https://127.0.0.1:6443\r"}, "is not an address"},
		{[]string{"estimator", "east", `https://127.0.0.1"{{.}}`}, "is not an address"},
	} {
		cmd := exec.CommandContext(t.Context(), root+"/deploy/charts/kubeconfig-secret.sh", c.args...)
		cmd.Env = []string{"HOME=" + t.TempDir(), "PATH=/nonexistent"}
		if output, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(output), c.want) {
			t.Errorf("%q: want an error with %q, got %v:\n%s", c.args, c.want, err, output)
		}
	}
}
