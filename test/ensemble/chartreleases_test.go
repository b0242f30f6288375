package ensemble_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/doctor"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/fleettest"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/manual"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// releaseKinds are all that a release has on the hub.
const releaseKinds = "statefulset,configmap,secret,service,serviceaccount,role,rolebinding,clusterrole,clusterrolebinding," +
	"propagationpolicy,clusterpropagationpolicy,multiclusterservice,serviceexport"

// unprotect takes off the label, as an argument of `kubectl label`.
const unprotect = "resourcetemplate.karmada.io/deletion-protected-"

// releases are several installs of the chart on one hub, under their real host names. Their pods run nothing.
type releases struct{ *fleet.Fleet }

func TestChartReleases(t *testing.T) {
	options := fourRegions()
	options.Clusters[3].Unjoined = true
	// Karmada's own scheduler places a MultiClusterService's Service.
	options.NoDefaultScheduler, options.ControllerManagerFlags = false, []string{"--feature-gates=MultiClusterService=true"}
	r := releases{fleettest.Start(t, options)}
	must.Succeed(t, ensemble.AcceptServiceExports(t.Context(), r.Fleet))
	for _, chapter := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"an install in the wrong place is refused", r.refuseInstalls},
		{"releases run side by side", r.install},
		{"an upgrade keeps the credentials", r.upgrade},
		{"an upgrade that would break the members is refused", r.refuseUpgrades},
		{"a cluster joins", r.join},
		{"the chart's credentials go over to the script", r.handOver},
		{"a protected release outlives an uninstall", r.uninstallProtected},
		{"a release is deleted as documented, and the others stay", r.deleteAsDocumented},
	} {
		if !t.Run(chapter.name, chapter.run) {
			return
		}
	}
}

// follow runs the commands under a heading of the chart's page.
func (r releases) follow(t *testing.T, heading string) {
	t.Helper()
	script := strings.Join(manual.Blocks(t, "docs/chart.md", heading, "sh"), "")
	path := os.Getenv("PATH")
	for _, name := range []string{"helm", "kubectl"} {
		path = filepath.Dir(must.Value(fleet.Program(t.Context(), name))) + string(os.PathListSeparator) + path
	}
	shell := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", script)
	shell.Dir = must.Value(program.Root())
	shell.Env = []string{"HOME=" + t.TempDir(), "KUBECONFIG=" + r.Hub.Kubeconfig, "PATH=" + path}
	if out, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s\n%s", err, script, out)
	}
}

func refuses(t *testing.T, plane *fleet.ControlPlane, want string, args ...string) {
	t.Helper()
	if _, err := plane.Helm(t.Context(), args...); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("helm %v: want an error with %q, got %v", args, want, err)
	}
}

// identities lists the objects of the default namespace's release db, so that one which was made anew would show.
func (r releases) identities(t *testing.T) string {
	t.Helper()
	out, err := r.Hub.Kubectl(t.Context(), "get", releaseKinds, "--selector=app.kubernetes.io/managed-by=Helm",
		`--output=jsonpath={range .items[*]}{.kind} {.metadata.name} {.metadata.uid}{"\n"}{end}`)
	must.Succeed(t, err)
	var own []string
	for line := range strings.Lines(out) {
		if name := strings.Fields(line)[1]; strings.HasPrefix(name, "db") && name != "db-in-other" {
			own = append(own, line)
		}
	}
	return strings.Join(own, "")
}

func (r releases) credentials(t *testing.T) (all []map[string][]byte) {
	for _, name := range []string{"db", "db.client", "db.authorities"} {
		all = append(all, secretData(t, r.Fleet, name))
	}
	return all
}

func (r releases) awaitPods(t *testing.T, namespace, release string, want int) {
	t.Helper()
	must.Eventually(t, patience, func(ctx context.Context) error {
		count := 0
		for _, cluster := range r.Clusters {
			out, err := cluster.Kubectl(ctx, "get", "pods", "-n", namespace, "-l", "app.kubernetes.io/name="+release, "-o", "name")
			if err != nil {
				return err
			}
			count += len(strings.Fields(out))
		}
		if count != want {
			return fmt.Errorf("%s in %s has %d pods, and not %d", release, namespace, count, want)
		}
		return nil
	})
}

func (r releases) awaitCertificate(t *testing.T, release string, clusters int) {
	t.Helper()
	s := &story{harness: &harness{Ensemble: &ensemble.Ensemble{System: ensemble.System{Workload: release}, Fleet: r.Fleet}}}
	s.awaitFinding(t, "certificate", doctor.Passed, fmt.Sprintf("all %d clusters", clusters))
}

func (r releases) refuseInstalls(t *testing.T) {
	install := []string{"install", "db", ensembleChart, "--set=system=zookeeper"}
	refuses(t, r.Cluster("east").ControlPlane, "name Karmada's own", install...)
	refuses(t, r.Hub, "apply deploy/crds", install...)
	must.Value(r.StartScheduler(t.Context(), "quorum-scheduler"))
	must.Value(r.Hub.Kubectl(t.Context(), "create", "secret", "generic", "partial", "--from-literal=ca.crt=x"))
	refuses(t, r.Hub, "the Secret partial has no tls.crt", append(install, "--set=tls.secretName=partial")...)
}

func (r releases) install(t *testing.T) {
	helm(t, r.Fleet, "install", "db", ensembleChart, "--set=system=etcd")
	helm(t, r.Fleet, "install", "zk", ensembleChart, "--set=system=zookeeper,replicas=3,network.type=clusterset,storage.size=1024Mi")
	helm(t, r.Fleet, "install", "db", ensembleChart, "--set=system=zookeeper,replicas=3", "--namespace=other", "--create-namespace")
	r.awaitPods(t, "default", "db", 5)
	r.awaitPods(t, "default", "zk", 3)
	r.awaitPods(t, "other", "db", 3)
	r.awaitCertificate(t, "db", 3)
	r.awaitCertificate(t, "zk", 3)
}

func (r releases) upgrade(t *testing.T) {
	before := r.credentials(t)
	helm(t, r.Fleet, "upgrade", "db", ensembleChart, "--reuse-values", "--set=serverSettings.log-level=warn,settings.step-timeout=1h")
	if !cmp.Equal(before, r.credentials(t)) {
		t.Error("the credentials have changed")
	}
}

func (r releases) refuseUpgrades(t *testing.T) {
	for values, want := range map[string]string{
		"system=zookeeper":        "hold the data of etcd",
		"storage.size=16Gi":       "grow-volumes db",
		"storage.className=fast":  "storage.className has changed",
		"network.type=clusterset": "keep addresses that need karmada",
	} {
		refuses(t, r.Hub, want, "upgrade", "db", ensembleChart, "--reuse-values", "--set="+values)
	}
	must.Value(r.Hub.Kubectl(t.Context(), "label", "-n", "other", "secret", "db.authorities", unprotect))
	must.Value(r.Hub.Kubectl(t.Context(), "delete", "-n", "other", "secret", "db.authorities"))
	refuses(t, r.Hub, "without the Secret db.authorities", "upgrade", "db", ensembleChart, "--reuse-values", "--namespace=other")
}

func (r releases) join(t *testing.T) {
	late := r.Clusters[3]
	must.Succeed(t, r.Join(t.Context(), late))
	// Under network.type karmada, nothing needs doing.
	r.awaitCertificate(t, "db", 4)
	must.Eventually(t, patience, func(ctx context.Context) error {
		_, err := late.Kubectl(ctx, "get", "service/db", "secret/db", "configmap/db-agent", "role/db", "clusterrolebinding/db-in-default")
		return err
	})
	if out := must.Value(late.Kubectl(t.Context(), "get", "secrets", "-o", "name")); strings.Contains(out, "db.") {
		t.Errorf("a Secret has left the hub: %s", out)
	}
	r.awaitCertificate(t, "zk", 3)
	helm(t, r.Fleet, "upgrade", "zk", ensembleChart, "--reuse-values")
	r.awaitCertificate(t, "zk", 4)
}

func (r releases) handOver(t *testing.T) {
	r.follow(t, "Your own Secret")
	generated, own := secretData(t, r.Fleet, "db"), secretData(t, r.Fleet, "db-own")
	for _, key := range []string{"ca.crt", "client-ca.crt", "password"} {
		if !cmp.Equal(generated[key], own[key]) {
			t.Errorf("%s has changed", key)
		}
	}
	r.awaitCertificate(t, "db", 4)
	helm(t, r.Fleet, "upgrade", "db", ensembleChart, "--reuse-values", "--set=tls.secretName=")
	must.Value(r.Hub.Kubectl(t.Context(), "label", "secret", "db-own", unprotect))
	must.Value(r.Hub.Kubectl(t.Context(), "delete", "secret", "db-own"))
}

func (r releases) uninstallProtected(t *testing.T) {
	objects, credentials := r.identities(t), r.credentials(t)
	if out := helm(t, r.Fleet, "uninstall", "db"); !strings.Contains(out, "[StatefulSet] db") {
		t.Errorf("Helm does not say what it has kept: %s", out)
	}
	if _, err := r.Hub.Kubectl(t.Context(), "delete", "statefulset", "db"); err == nil || !strings.Contains(err.Error(), "is protected") {
		t.Errorf("the hub does not protect the StatefulSet: %v", err)
	}
	helm(t, r.Fleet, "install", "db", ensembleChart, "--set=system=etcd,serverSettings.log-level=warn,settings.step-timeout=1h")
	if diff := cmp.Diff(objects, r.identities(t)); diff != "" || !cmp.Equal(credentials, r.credentials(t)) {
		t.Errorf("the objects or the credentials have changed: %s", diff)
	}
	r.awaitPods(t, "default", "db", 5)
}

func (r releases) deleteAsDocumented(t *testing.T) {
	r.follow(t, "Uninstall")
	r.awaitPods(t, "default", "db", 0)
	must.Eventually(t, patience, func(context.Context) error {
		if left := r.identities(t); strings.Count(left, "\n") != 3 || strings.Count(left, "Secret db") != 3 {
			return fmt.Errorf("just the three Secrets should be left:\n%s", left)
		}
		return nil
	})
	claims := ""
	for _, cluster := range r.Clusters {
		claims += must.Value(cluster.Kubectl(t.Context(), "get", "persistentvolumeclaims", "-o", "name")) + "\n"
	}
	if strings.Count(claims, "/data-db-") < 5 {
		t.Errorf("claims are gone: %s", claims)
	}
	r.awaitPods(t, "default", "zk", 3)
	r.awaitPods(t, "other", "db", 3)

	credentials := r.credentials(t)
	helm(t, r.Fleet, "install", "db", ensembleChart, "--set=system=etcd")
	if !cmp.Equal(credentials, r.credentials(t)) {
		t.Error("a new install does not take up the old credentials")
	}
}
