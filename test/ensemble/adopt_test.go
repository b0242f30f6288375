package ensemble_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestEtcdFencesOldVolumes(t *testing.T)      { testOldVolumes(t, ensemble.Etcd) }
func TestZooKeeperFencesOldVolumes(t *testing.T) { testOldVolumes(t, ensemble.ZooKeeper) }

func testOldVolumes(t *testing.T, system ensemble.System) {
	t.Parallel()
	b := newBare(t, system)
	b.found(1, 11, 21)
	b.add(31)
	b.start(31)
	b.awaitWhole()
	b.markLeaving(1)
	b.awaitWhole()
	b.awaitLog(1, "waiting for the pod to go")
	b.stop(1)
	b.drop(1)
	b.write(11)
	b.stop(11, 21, 31)

	// The ordinals begin again, so the first pod mounts the retired founder's claim.
	b.create("second", 1, 11, 21)
	b.refuses(1, fmt.Sprintf("%s in cluster c3", b.podName(31)), "adopt")

	// Two members found an empty ensemble before the third's old volume is attached.
	b.wipe(1, 21)
	b.written = nil
	b.start(1, 21)
	b.write(1)
	b.awaitReport(1, func(report v1alpha1.MembershipStatus) bool {
		return report.EnsembleID == "second" && len(report.Reachable) == 2
	})
	b.refuses(11, "was founded without this volume's data", "adopt")

	// Adopted while they are away, its server starts neither then nor when they are back.
	b.stop(1, 21)
	b.succeeds(11, "adopt")
	starts := strings.Count(b.log(11, "init"), "starting the server")
	b.start(11)
	b.awaitLog(11, "waiting for more members to say")
	b.start(1, 21)
	b.awaitLog(11, "was founded without this volume's data")
	b.write(21)
	if strings.Count(b.log(11, "init"), "starting the server") > starts {
		t.Error("the server of the old founding has started")
	}
	b.stop(11)
	b.wipe(11)
	b.start(11)
	b.awaitWhole()
}

func TestEtcdAtNewAddresses(t *testing.T)      { testNewAddresses(t, ensemble.Etcd) }
func TestZooKeeperAtNewAddresses(t *testing.T) { testNewAddresses(t, ensemble.ZooKeeper) }

func testNewAddresses(t *testing.T, system ensemble.System) {
	t.Parallel()
	b := newBare(t, system)
	b.found(1, 11, 21)
	recreate := func(ensembleID string, moved ...int32) {
		b.stop(1, 11, 21)
		b.create(ensembleID, 1, 11, 21)
		b.change(func() {
			for _, id := range moved {
				b.member(id).Address = fmt.Sprintf("%s.%d", b.Subnet, 100+id)
			}
		})
	}

	join := func(id int32) {
		b.add(id)
		b.change(func() { b.member(id).State = v1alpha1.MemberJoining })
		b.start(id)
		b.awaitWhole()
	}
	retire := func(id int32) {
		b.markLeaving(id)
		b.awaitWhole()
		b.stop(id)
		b.drop(id)
		b.write(1)
	}
	join(31)
	retire(31)

	// A majority keeps its addresses, and resumes.
	recreate("second", 21)
	for _, id := range []int32{1, 11, 21} {
		b.succeeds(id, "adopt")
	}
	b.start(1, 11, 21)
	b.awaitWhole()
	b.write(21)
	b.awaitWhole()

	// A new member gets the claim of one that retired before the workload was re-created.
	join(31)
	b.awaitLog(31, "from before the workload was re-created")
	retire(31)

	// One volume is left, and is recovered from at a new address.
	recreate("third", 1)
	b.wipe(11, 21)
	b.succeeds(1, "adopt")
	b.start(1, 11, 21)
	b.awaitLog(11, "waiting for a leader to join")
	b.refuses(1, fmt.Sprintf("in the claims of %s in cluster c1, %s in cluster c2", b.podName(11), b.podName(21)), "recover")
	b.succeeds(1, "recover", "--confirm", "--force")
	b.awaitWhole()
}

// Three of five stock servers have taken writes, with their logs in a folder of their own, as in the official image.
func TestZooKeeperImport(t *testing.T) {
	t.Parallel()
	b, running := newBare(t, ensemble.ZooKeeper), []int32{1, 11, 21}
	b.create("first", 1, 11, 21, 31, 41)
	stock := func(id int32, name ...string) string {
		return filepath.Join(append([]string{string(b.volume(id))}, name...)...)
	}
	clientAuthority := slices.Max(must.Value(filepath.Glob(filepath.Join(b.keys.Folder, "*ca.crt"))))
	for _, id := range running {
		config := fmt.Sprintf("tickTime=1000\ninitLimit=30\nsyncLimit=10\nadmin.enableServer=false\ndataDir=%s\ndataLogDir=%s\n",
			stock(id, "data"), stock(id, "datalog"))
		config += fmt.Sprintf("secureClientPortAddress=%s\nsecureClientPort=2181\n", b.member(id).Address)
		config += fmt.Sprintf("serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory\n"+
			"ssl.keyStore.location=%s/tls-combined.pem\nssl.trustStore.location=%s\nssl.trustStore.type=PEM\n",
			b.keys.Folder, clientAuthority)
		for _, member := range b.placement.Members {
			config += fmt.Sprintf("server.%d=%s:2888:3888\n", member.ID, member.Address)
		}
		b.writeFile(stock(id, "zoo.cfg"), []byte(config))
		b.writeFile(stock(id, "data", "myid"), fmt.Append(nil, id))
		command := b.serverCommand(stock(id))
		server := b.launch(id, "init", command[0], command[1:]...)
		b.pods[id].supervisor = server
	}
	b.write(1)
	b.stop(running...)

	b.create("three", running...)
	b.refuses(1, "lacks the transaction logs", "adopt", "--from", "data")
	for _, id := range running {
		must.Succeed(t, os.CopyFS(stock(id, "data"), os.DirFS(stock(id, "datalog"))))
	}
	b.refuses(1, "from an ensemble of 5 voters", "adopt", "--from", "data")

	b.create("five", 1, 11, 21, 31, 41)
	for _, id := range running {
		b.succeeds(id, "adopt", "--from", "data")
	}
	b.start(1, 11, 21, 31, 41)
	b.awaitWhole()
}

// Three stock servers have taken writes, under names and peer addresses of their own.
func TestEtcdImport(t *testing.T) {
	t.Parallel()
	b, ids := newBare(t, ensemble.Etcd), []int32{1, 11, 21}
	b.create("first", ids...)
	peer := func(id int32) string { return fmt.Sprintf("http://%s.%d:2380", b.Subnet, 100+id) }
	var cluster []string
	for _, id := range ids {
		cluster = append(cluster, fmt.Sprintf("infra%d=%s", id, peer(id)))
	}
	for _, id := range ids {
		clients := fmt.Sprintf("https://%s:2379", b.member(id).Address)
		server := b.launch(id, "init", b.serverCommand("")[0], fmt.Sprint("--name=infra", id),
			"--data-dir="+string(b.volume(id)), "--initial-cluster="+strings.Join(cluster, ","),
			"--listen-peer-urls="+peer(id), "--initial-advertise-peer-urls="+peer(id),
			"--listen-client-urls="+clients, "--advertise-client-urls="+clients,
			"--cert-file="+filepath.Join(b.keys.Folder, "tls.crt"), "--key-file="+filepath.Join(b.keys.Folder, "tls.key"))
		b.pods[id].supervisor = server
	}
	// A write is in the log of the member that acknowledged it.
	b.write(1)
	b.stop(ids...)

	for _, id := range ids {
		b.succeeds(id, "adopt", "--from", ".")
	}
	b.start(ids...)
	b.refuses(1, "has had no quorum since it was adopted", "recover", "--confirm")
	b.succeeds(1, "recover", "--confirm", "--force")
	b.awaitWhole()
}
