package ensemble_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// peerPortsOpenTo lists the ports for members alone on which member 1 accepts the certificate.
func (b *bare) peerPortsOpenTo(identity *tls.Config) []string {
	config := must.Value(b.keys.TLS("tls"))
	// Under TLS 1.3 a refusal would come only after the handshake.
	config.MaxVersion = tls.VersionTLS12
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &identity.Certificates[0], nil }
	ports := map[string][]string{"etcd": {"2380", "7790"}, "zookeeper": {"3888", "7790"}}[b.Name]
	return slices.DeleteFunc(ports, func(port string) bool {
		conn, err := (&tls.Dialer{Config: config}).DialContext(b.t.Context(), "tcp", net.JoinHostPort(b.member(1).Address, port))
		if err == nil {
			_ = conn.Close()
		}
		return err != nil
	})
}

func (b *bare) checkClientIsNoPeer() {
	b.t.Helper()
	if ports := b.peerPortsOpenTo(must.Value(b.keys.TLS("tls"))); len(ports) != 2 {
		b.t.Fatalf("the members' own certificate passes only on %v", ports)
	}
	if ports := b.peerPortsOpenTo(b.TLS); len(ports) > 0 {
		b.t.Errorf("a client's certificate passes as a peer's on %v", ports)
	}
}

func TestEtcdKeepsClientsFromPeers(t *testing.T)      { testNewAuthorities(t, ensemble.Etcd) }
func TestZooKeeperKeepsClientsFromPeers(t *testing.T) { testNewAuthorities(t, ensemble.ZooKeeper) }

func testNewAuthorities(t *testing.T, system ensemble.System) {
	t.Parallel()
	b := newBare(t, system)
	b.found(1, 11)
	b.checkClientIsNoPeer()
}

func TestEtcdRotatesItsAuthority(t *testing.T)      { testRotation(t, ensemble.Etcd) }
func TestZooKeeperRotatesItsAuthority(t *testing.T) { testRotation(t, ensemble.ZooKeeper) }

// testRotation follows docs/agent.md, from the first release's agents, volumes and Secret. The client keeps its first certificate.
func testRotation(t *testing.T, system ensemble.System) {
	t.Parallel()
	b := newBareOf(t, system, program.First)
	b.found(1, 11, 21)
	if len(b.peerPortsOpenTo(b.TLS)) != 2 {
		t.Fatal("the first release keeps clients from peers, so there is nothing to mend")
	}
	b.release = program.Current
	for _, stage := range []string{"trust", "switch", "finish"} {
		b.mountSecret(must.Value(b.keys.Rotate(t.Context(), stage)))
		b.TLS.RootCAs = must.Value(b.keys.TLS("client")).RootCAs
		for _, id := range []int32{1, 11, 21} {
			// The two others make a quorum, whether or not both have restarted at this stage.
			b.stop(id)
			b.write((id + 10) % 30)
			b.start(id)
			b.write(id)
		}
	}
	b.awaitWhole()
	b.checkClientIsNoPeer()
}

func TestEtcdSecretScript(t *testing.T) {
	t.Parallel()
	dir, script := t.TempDir(), filepath.Join(must.Value(program.Root()), "deploy", "examples", "make-secret.sh")
	writeKubeconfig(t, filepath.Join(dir, "kubeconfig"), clusterServer(t))
	must.Succeed(t, os.Symlink(must.Value(fleet.Program(t.Context(), "kubectl")), filepath.Join(dir, "kubectl")))
	for _, step := range []struct{ args, want string }{
		{"etcd keys east", "keys has no ca.crt"},
		{"--new etcd keys broken", "cannot read the Cluster broken"},
		{"--new etcd keys east west spare", "kind: Secret"},
		{"--new etcd keys east", "has an authority already"},
		{"etcd kyes east", "kyes has no ca.crt"},
		{"--rotate switch etcd keys east", "begin with trust"},
		{"--rotate trust etcd keys east", "kind: Secret"},
		{"--rotate finish etcd keys east", "go on with switch"},
		{"--rotate switch etcd keys east", "kind: Secret"},
		{"--rotate trust etcd keys east", "go on with finish"},
		{"zk keys east", "not the certificate of zk"},
		{"etcd keys 127.0.0.9", "kind: Secret"},
		{"etcd keys added", "there is no Cluster added"},
	} {
		command := exec.CommandContext(t.Context(), script, strings.Fields(step.args)...)
		command.Dir = dir
		command.Env = []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "HOME=" + dir, "KUBECONFIG=" + filepath.Join(dir, "kubeconfig")}
		out, err := command.CombinedOutput()
		if !strings.Contains(string(out), step.want) || (err == nil) != strings.Contains(string(out), "kind: Secret") {
			t.Fatalf("%s: got %v and %s, want %q", step.args, err, out, step.want)
		}
	}
	certificate := must.Value(ensemble.Keys{Folder: filepath.Join(dir, "keys")}.TLS("tls")).Certificates[0].Leaf
	for _, id := range []string{"east", "site-1", "west", "spare", "added"} {
		must.Succeed(t, certificate.VerifyHostname("etcd-0."+id+".etcd.default.svc.clusterset.local"))
	}
	must.Succeed(t, certificate.VerifyHostname("127.0.0.9"))
}

// clusterServer is enough of a hub for kubectl to get a Cluster. Only east has an id.
func clusterServer(t *testing.T) (url string) {
	const group = "/apis/cluster.karmada.io/v1alpha1"
	const cluster = `{"apiVersion":"cluster.karmada.io/v1alpha1","kind":"Cluster","metadata":{"name":%q,"labels":{%q:"site-1"}}}`
	const groups = `{"groups":[{"name":"cluster.karmada.io","versions":[{"groupVersion":"cluster.karmada.io/v1alpha1",
		"version":"v1alpha1"}]}]}`
	const resources = `{"groupVersion":"cluster.karmada.io/v1alpha1","resources":[{"name":"clusters","kind":"Cluster","verbs":["get"]}]}`
	answers := map[string]string{
		"/api":                     `{"versions":[]}`,
		"/apis":                    groups,
		group:                      resources,
		group + "/clusters/east":   fmt.Sprintf(cluster, "east", v1alpha1.LabelClusterID),
		group + "/clusters/west":   fmt.Sprintf(cluster, "west", "other"),
		group + "/clusters/broken": "{",
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer, found := answers[r.URL.Path]
		if !found {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(server.Close)
	return server.URL
}
