package ensemble_test

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/durable"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/volume"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/network"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/process"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/podrunner"
)

// bareRelease is the checkout, unless $AGENT_COMMIT names another agent: that shows a test to fail before its fix.
var bareRelease = program.Release(os.Getenv("AGENT_COMMIT"))

// bare is real servers and agents as plain processes, with no control plane. The test is their hub and their kubelet.
// Member 1 is in the cluster c0, member 11 in c1, and so on.
type bare struct {
	*ensemble.Ensemble
	t   *testing.T
	dir string
	// release is that of the agents which start from now on.
	release program.Release
	keys    ensemble.Keys
	// network is nil unless the test cuts links.
	network *network.Network
	// placement is what the hub wants.
	placement v1alpha1.Placement
	pods      map[int32]*barePod
	reports   map[string]*reportServer
	// written are the keys that the ensemble has acknowledged.
	written []string
}

// barePod has no process while it is down. Its volume outlasts it.
type barePod struct {
	supervisor, sidecar *process.Process
}

func newBare(t *testing.T, system ensemble.System) *bare {
	return newBareOf(t, system, bareRelease)
}

func newBareOf(t *testing.T, system ensemble.System, release program.Release) *bare {
	b := &bare{
		Ensemble: &ensemble.Ensemble{System: system, Subnet: must.Value(podrunner.NewSubnet())},
		t:        t, dir: t.TempDir(), release: release, pods: map[int32]*barePod{}, reports: map[string]*reportServer{},
	}
	b.keys = ensemble.Keys{Folder: filepath.Join(b.dir, "keys"), Workload: system.Workload, Subnet: b.Subnet}
	b.mountSecret(must.Value(b.keys.Create(t.Context(), release)))
	b.TLS = must.Value(b.keys.TLS("client"))
	settings := map[string]string{"etcd": "", "zookeeper": "tickTime=1000\nfastleader.maxNotificationInterval=1000\n"}
	b.writeFile(filepath.Join(b.dir, "settings"), []byte(settings[system.Name]))
	t.Cleanup(func() {
		for id := range b.pods {
			b.stop(id)
			if t.Failed() {
				t.Logf("the agents of member %d logged:\n%s%s", id, agentLines(b.log(id, "init")), b.log(id, "run"))
			}
		}
	})
	return b
}

// agentLines leaves out what the server has logged, except at the very end.
func agentLines(log string) string {
	lines := slices.Collect(strings.Lines(log))
	end := max(0, len(lines)-5)
	own := slices.DeleteFunc(slices.Clone(lines[:end]), func(line string) bool { return !strings.Contains(line, "agent=init") })
	return strings.Join(append(own, lines[end:]...), "")
}

func (b *bare) writeFile(path string, text []byte) {
	must.Succeed(b.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must.Succeed(b.t, durable.WriteFile(path, text, 0o600))
}

// mountSecret swaps all the files at once, as a kubelet does.
func (b *bare) mountSecret(manifest []byte) {
	var secret corev1.Secret
	must.Succeed(b.t, yaml.Unmarshal(manifest, &secret))
	version := must.Value(os.MkdirTemp(b.dir, "secret-"))
	for name, text := range secret.Data {
		b.writeFile(filepath.Join(version, name), text)
	}
	must.Succeed(b.t, os.Symlink(version, version+".link"))
	must.Succeed(b.t, os.Rename(version+".link", filepath.Join(b.dir, "secret")))
}

func clusterOf(id int32) string { return fmt.Sprint("c", id/10) }

func (b *bare) podName(id int32) string { return fmt.Sprint(b.Workload, "-", id-1) }

func (b *bare) volume(id int32) volume.Volume {
	return volume.Volume(filepath.Join(b.dir, b.podName(id)))
}

func (b *bare) member(id int32) *v1alpha1.Member {
	return &b.placement.Members[slices.IndexFunc(b.placement.Members, func(m v1alpha1.Member) bool { return m.ID == id })]
}

// create gives the hub a new workload with these founders.
func (b *bare) create(ensembleID string, founders ...int32) {
	b.placement = v1alpha1.Placement{
		APIVersion: v1alpha1.APIVersion, EnsembleID: ensembleID, Gate: v1alpha1.GateReported, Phase: v1alpha1.PhaseStarting,
		Workload: v1alpha1.Workload{Kind: "StatefulSet", Namespace: ensemble.Namespace, Name: b.Workload},
	}
	for id := int32(1); id < 50; id += 10 {
		b.placement.Clusters = append(b.placement.Clusters, v1alpha1.Cluster{Name: clusterOf(id)})
	}
	b.add(founders...)
}

// found starts an ensemble, and writes to it.
func (b *bare) found(founders ...int32) {
	b.t.Helper()
	b.create("first", founders...)
	b.start(founders...)
	b.awaitWhole()
	b.placement.Bootstrapped, b.placement.Phase = true, v1alpha1.PhaseStable
	b.deliver(b.placement)
	b.write(founders[0])
}

// change sends the next epoch to every cluster.
func (b *bare) change(edit func()) {
	b.placement.Epoch++
	edit()
	b.deliver(b.placement)
}

func (b *bare) add(ids ...int32) {
	b.change(func() {
		for _, id := range ids {
			b.placement.Members = append(b.placement.Members, v1alpha1.Member{
				ID: id, Name: b.podName(id), Cluster: clusterOf(id), Address: b.Subnet.Address(b.podName(id)),
				State: v1alpha1.MemberActive, Since: b.placement.Epoch,
			})
		}
	})
}

func (b *bare) markLeaving(id int32) {
	b.change(func() { b.member(id).State = v1alpha1.MemberLeaving })
}

func (b *bare) drop(id int32) {
	b.change(func() {
		b.placement.Members = slices.DeleteFunc(b.placement.Members, func(m v1alpha1.Member) bool { return m.ID == id })
	})
}

// deliver writes the ConfigMap in the given clusters, or else in all.
func (b *bare) deliver(placement v1alpha1.Placement, clusters ...string) {
	for _, cluster := range placement.Clusters {
		if len(clusters) == 0 || slices.Contains(clusters, cluster.Name) {
			b.writeFile(filepath.Join(b.dir, cluster.Name, v1alpha1.KeyCluster), []byte(cluster.Name))
			b.writeFile(filepath.Join(b.dir, cluster.Name, v1alpha1.KeyPlacement), []byte(encode(b.t, placement)))
		}
	}
}

func (b *bare) agentProgram() string {
	return must.Value(b.release.Command(b.t.Context(), "./cmd/quorum-agent"))
}

func (b *bare) environment(id int32) []string {
	cluster := clusterOf(id)
	if b.reports[cluster] == nil {
		b.reports[cluster] = newReportServer(b.t)
	}
	flags := map[string]string{
		"SYSTEM": b.Name, "POD": b.podName(id), "VOLUME": string(b.volume(id)), "PLACEMENT_DIR": filepath.Join(b.dir, cluster),
		"TLS_DIR": filepath.Join(b.dir, "secret"), "SETTINGS_FILE": filepath.Join(b.dir, "settings"),
		"INTERVAL": "500ms", "FOUNDING_GRACE": "2s", "KUBECONFIG": b.reports[cluster].kubeconfig,
		"HEALTH_PROBE_BIND_ADDRESS": b.Subnet.Address(b.podName(id)) + ":7791",
	}
	if b.Name == ensemble.ZooKeeper.Name {
		flags["PASSWORD_FILE"] = filepath.Join(b.dir, "secret", "password")
	}
	_, env, err := b.Server(b.t.Context())
	must.Succeed(b.t, err)
	env = slices.Concat(os.Environ(), env, []string{"ZOO_LOG_DIR=" + b.dir, "JMXDISABLE=true"})
	for name, value := range flags {
		env = append(env, "QUORUM_AGENT_"+name+"="+value)
	}
	return env
}

func (b *bare) launch(id int32, name, path string, args ...string) *process.Process {
	if b.pods[id] == nil {
		b.pods[id] = &barePod{}
	}
	must.Succeed(b.t, os.MkdirAll(string(b.volume(id)), 0o700))
	address := b.Subnet.Address(b.podName(id))
	b.network.Listens(network.Endpoint(address), netip.AddrPortFrom(netip.MustParseAddr(address), 0))
	return must.Value(process.Start(process.Spec{
		Name: name, Path: path, Args: args, Env: b.environment(id), LogPath: b.logPath(id, name),
		Group: must.Value(b.network.Group(b.t.Context(), network.Endpoint(address))),
	}))
}

func (b *bare) serverCommand(configDir string) []string {
	server, _, err := b.Server(b.t.Context())
	must.Succeed(b.t, err)
	if b.Name == ensemble.ZooKeeper.Name {
		return []string{server, "start-foreground", filepath.Join(configDir, "zoo.cfg")}
	}
	return []string{server, "--config-file=" + filepath.Join(configDir, "etcd.yaml")}
}

// start runs whichever of the pods' two containers do not run.
func (b *bare) start(ids ...int32) {
	for _, id := range ids {
		b.startSidecar(id)
		if pod := b.pods[id]; pod.supervisor == nil {
			const afterDelay = `while [ -e "$0" ]; do sleep 0.1; done; exec "$@"`
			args := append([]string{"init", "--", "/bin/sh", "-c", afterDelay, b.delayFile(id)}, b.serverCommand(b.volume(id).ConfigDir())...)
			pod.supervisor = b.launch(id, "init", b.agentProgram(), args...)
		}
	}
}

func (b *bare) startSidecar(id int32, flags ...string) {
	if pod := b.pods[id]; pod == nil || pod.sidecar == nil || !pod.sidecar.Running() {
		sidecar := b.launch(id, "run", b.agentProgram(), append([]string{"run"}, flags...)...)
		b.pods[id].sidecar = sidecar
	}
}

func (b *bare) delayFile(id int32) string { return filepath.Join(b.dir, b.podName(id)+".delay") }

// delayServer makes the member's server slow: the next one that its supervisor starts does nothing until release is called.
func (b *bare) delayServer(id int32) (release func()) {
	b.writeFile(b.delayFile(id), nil)
	return func() { must.Succeed(b.t, os.Remove(b.delayFile(id))) }
}

// stop is a loss of power.
func (b *bare) stop(ids ...int32) {
	for _, id := range ids {
		for _, container := range []*process.Process{b.pods[id].supervisor, b.pods[id].sidecar} {
			if container != nil {
				container.Kill()
			}
		}
		b.pods[id] = &barePod{}
	}
}

func (b *bare) wipe(ids ...int32) {
	for _, id := range ids {
		must.Succeed(b.t, os.RemoveAll(string(b.volume(id))))
	}
}

func (b *bare) logPath(id int32, command string) string {
	return filepath.Join(b.dir, b.podName(id)+"."+command+".log")
}

func (b *bare) log(id int32, command string) string {
	text, _ := os.ReadFile(b.logPath(id, command))
	return string(text)
}

// command is what `kubectl exec` would run in the member's sidecar.
func (b *bare) command(id int32, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(b.t.Context(), barePatience)
	b.t.Cleanup(cancel)
	command := exec.CommandContext(ctx, b.agentProgram(), args...)
	command.Env = b.environment(id)
	return command
}
