package formats

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/volume"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/zookeeper"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func readWhole(t *testing.T, path string) state.Contents {
	t.Helper()
	contents, err := volume.Volume(path).Read()
	must.Succeed(t, err)
	if len(contents.Unidentified) > 0 {
		t.Errorf("the agent would refuse to start, because of %v", contents.Unidentified)
	}
	keepsAll(t, readText(t, path, "current", "stamp.json"), contents.Identity)
	return contents
}

func TestVolumes(t *testing.T) {
	each(t, "volume", func(t *testing.T, path string) {
		contents := readWhole(t, path)
		if !contents.Used || contents.RecoveryRequested || contents.ApplicationID != readText(t, path, "current", "application-id") {
			t.Errorf("it is read as %+v", contents)
		}
		if saved := parseWhole(t, readText(t, volume.Volume(path).PlacementFile())); saved.EnsembleID != contents.Identity.EnsembleID {
			t.Errorf("the saved placement is of the ensemble %q", saved.EnsembleID)
		}
	})
	each(t, "volume-every-field", func(t *testing.T, path string) {
		if contents := readWhole(t, path); !contents.RecoveryRequested {
			t.Errorf("the request for a recovery is lost: %+v", contents)
		}
	})
}

// ZooKeeper keeps its member list in the files that the agent's configuration names. etcd's is in its data.
func TestZooKeeperResumesWithItsOwnMembers(t *testing.T) {
	each(t, "volume", func(t *testing.T, path string) {
		dir, password := t.TempDir(), filepath.Join(t.TempDir(), "password")
		must.Succeed(t, os.CopyFS(dir, os.DirFS(path)))
		must.Succeed(t, os.WriteFile(password, []byte("any"), 0o600))
		mounted, identity := volume.Volume(dir), readWhole(t, dir).Identity
		members := func() string {
			named := regexp.MustCompile(`dynamicConfigFile=.*/(.*)`).FindStringSubmatch(readText(t, dir, "current", "zoo.cfg"))
			return named[1] + "\n" + readText(t, dir, "current", named[1]) + readText(t, dir, "current", "data", "myid")
		}
		before := members()

		must.Succeed(t, zookeeper.System.New(driver.Options{
			Address: identity.Address, Ports: zookeeper.System.DefaultPorts,
			ConfigDir: mounted.ConfigDir(), DataDir: mounted.DataDir(), PasswordFile: password,
		}).Configure(driver.Start{
			Mode: driver.Resume, ID: identity.ID, Servers: []driver.Server{{ID: identity.ID, Address: identity.Address, Voter: true}},
		}))
		if after := members(); after != before || strings.Count(after, "server.") < 3 {
			t.Errorf("the members were\n%s\nand are\n%s", before, after)
		}
	})
}
