package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/fleettest"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/manual"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/podrunner"
)

const (
	namespace = "karmada-system"
	registry  = "registry.test"
	// podAddresses is more than the pods that the test ever starts.
	podAddresses = 40
)

// site is a fleet as the reader of the install page has it: contexts, programs on the path, and images that run.
// Cluster a is also the host cluster.
type site struct {
	*fleet.Fleet
	host   *fleet.Cluster
	subnet podrunner.Subnet
	env    []string
}

func newSite(t *testing.T) *site {
	ctx := t.Context()
	bin := t.TempDir()
	link := func(path string, err error) string {
		must.Succeed(t, err)
		must.Succeed(t, os.Symlink(path, filepath.Join(bin, filepath.Base(path))))
		return path
	}
	link(fleet.Program(ctx, "helm"))
	link(fleet.Program(ctx, "kubectl"))
	link(fleet.Command(ctx, "./cmd/kubectl-quorum"))
	controllers := link(fleet.Program(ctx, "kube-controller-manager"))
	scheduler, estimator := link(fleet.Command(ctx, "./cmd/quorum-scheduler")), link(fleet.Command(ctx, "./cmd/quorum-estimator"))
	// The pod runner hands over a pod's own credentials as $KUBECONFIG.
	inPod := filepath.Join(bin, "estimator-in-pod")
	must.Succeed(t, os.WriteFile(inPod, fmt.Appendf(nil, "#!/bin/sh\nexec '%s' --kubeconfig=\"$KUBECONFIG\" \"$@\"\n", estimator), 0o700))

	options := fleet.Options{NoDefaultScheduler: true}
	for _, name := range []string{"a", "b", "c"} {
		options.Clusters = append(options.Clusters, fleet.ClusterSpec{Name: name, Region: "region-" + name, Nodes: fleet.Nodes(2, "amd64")})
	}
	f := fleettest.Start(t, options)
	s := &site{Fleet: f, host: f.Cluster("a")}

	// Every installer of Karmada runs this controller.
	serving := filepath.Join(f.Hub.Dir, "serving")
	_, err := f.Run("hub-tokens", controllers, "--kubeconfig="+f.Hub.Kubeconfig, "--leader-elect=false",
		"--secure-port=0", "--controllers=serviceaccount-token",
		"--service-account-private-key-file="+filepath.Join(serving, "tls.key"), "--root-ca-file="+filepath.Join(serving, "ca.crt"))
	must.Succeed(t, err)

	s.subnet, err = podrunner.NewSubnet()
	must.Succeed(t, err)
	var pods atomic.Int32
	_, err = podrunner.Start(ctx, f, podrunner.Options{
		Address: func(string) string { return s.address(int(pods.Add(1))) },
		Images: map[string]podrunner.Image{
			registry + "/quorum-scheduler": {Files: map[string]string{"/quorum-scheduler": scheduler}},
			registry + "/quorum-estimator": {Files: map[string]string{"/quorum-estimator": inPod}},
			"karmada-agent": {
				Files: map[string]string{"/bin/sleep": "/bin/sleep"}, Entrypoint: []string{"/bin/sleep", "3600"},
			},
		},
	})
	must.Succeed(t, err)

	kubeconfigs := []string{f.Hub.Kubeconfig}
	for _, cluster := range f.Clusters {
		kubeconfigs = append(kubeconfigs, cluster.Kubeconfig)
		must.Succeed(t, cluster.Apply(ctx, fmt.Appendf(nil,
			"{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: restricted}}}",
			namespace)))
	}
	s.env = []string{
		"HOME=" + t.TempDir(), "PATH=" + bin + ":" + os.Getenv("PATH"), "KUBECONFIG=" + strings.Join(kubeconfigs, ":"),
		"karmada=" + f.Hub.Name, "karmada_url=" + f.Hub.Config.Host, "host=" + s.host.Name, "registry=" + registry,
	}
	return s
}

func (s *site) address(number int) string { return fmt.Sprintf("%s.%d", s.subnet, number) }

// shell runs a script from the repository's root, with more variables as NAME=VALUE.
func (s *site) shell(t *testing.T, script string, variables ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = root, slices.Concat(variables, s.env)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v:\n%s", script, err, output)
	}
	return string(output)
}

// follow runs the install page's commands under a heading.
func (s *site) follow(t *testing.T, heading string, variables ...string) string {
	t.Helper()
	return s.shell(t, strings.Join(manual.Blocks(t, "docs/install.md", heading, "sh"), ""), variables...)
}

// readyPods waits until a cluster has just so many pods that run the program, all ready, and returns their addresses.
func readyPods(t *testing.T, cluster *fleet.Cluster, program string, count int) (addresses []string) {
	t.Helper()
	must.Await(t, patience, "the pods of "+program+" in "+cluster.Name, func(ctx context.Context) error {
		var pods corev1.PodList
		ours := client.MatchingLabels{"app.kubernetes.io/part-of": "quorum-scheduler"}
		if err := cluster.Client.List(ctx, &pods, client.InNamespace(namespace), ours); err != nil {
			return err
		}
		addresses = nil
		for _, pod := range pods.Items {
			for _, container := range pod.Status.ContainerStatuses {
				if container.Name != program {
					continue
				}
				if !container.Ready || pod.DeletionTimestamp != nil {
					return fmt.Errorf("%s is not ready, or is on its way out: %v", pod.Name, container.State)
				}
				addresses = append(addresses, pod.Status.PodIP)
			}
		}
		if len(addresses) != count {
			return fmt.Errorf("%d are ready, not %d", len(addresses), count)
		}
		return nil
	})
	return addresses
}

func scrape(ctx context.Context, address string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/metrics", http.NoBody)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(response.Body)
	return string(body), errors.Join(err, response.Body.Close())
}

// awaitMetrics returns the first scrape of any of the addresses that has a line beginning with each prefix.
func awaitMetrics(t *testing.T, addresses []string, prefixes ...string) (metrics string) {
	t.Helper()
	must.Await(t, patience, "metrics", func(ctx context.Context) (problems error) {
		for _, address := range addresses {
			var err error
			metrics, err = scrape(ctx, address)
			for _, prefix := range prefixes {
				if !strings.Contains(metrics, "\n"+prefix) {
					err = errors.Join(err, fmt.Errorf("%s has no %s", address, prefix))
				}
			}
			if err == nil {
				return nil
			}
			problems = errors.Join(problems, err)
		}
		return problems
	})
	return metrics
}
