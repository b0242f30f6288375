package ensemble_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/durable"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// smallDiskSize has room for the two log files of 64 MB that etcd allocates ahead.
const smallDiskSize = "160m"

// fillDisk kills a server, while its sidecar, its nodes and its cluster live on.
func (s *story) fillDisk(t *testing.T) {
	victim := s.placement.Members[len(s.placement.Members)-1] // the highest id, which ZooKeeper can be brought to elect
	disk, machines := s.mountSmallDisk(t), s.Runner.Machines(victim.Cluster)
	machines.PowerOff()
	volume := filepath.Join(disk, "volume")
	must.Succeed(t, durable.CopyFolder(s.volume(victim), volume))
	must.Succeed(t, os.RemoveAll(s.volume(victim)))
	must.Succeed(t, os.Symlink(volume, s.volume(victim)))
	machines.PowerOn()
	s.settle(t, "1/1/1")
	s.makeLeader(t, victim)

	ballast := must.Value(os.Create(filepath.Join(disk, "ballast")))
	defer func() { _ = ballast.Close() }()
	block := make([]byte, 1<<19) // ZooKeeper refuses a value of a megabyte
	for err := error(nil); !errors.Is(err, syscall.ENOSPC); _, err = ballast.Write(block) {
		must.Succeed(t, err)
	}
	// The small writes would take minutes to use up the room that etcd has within its files.
	client := must.Value(s.Connect(s.otherThan(victim).Address))
	defer client.Close()
	must.Await(t, patience, "the server to run out of space", func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, patience/10)
		defer cancel()
		_ = client.Put(ctx, "large", string(block)) // fails as the leader dies
		return contains(strings.ToLower(s.log(victim, s.Name)), syscall.ENOSPC.Error())
	})
	s.settleWithout(t, victim.Cluster)
}

// mountSmallDisk returns the top of a tmpfs that lasts until the test ends. It needs no root, since it is in
// another process's user namespace, which the pods reach through /proc.
func (s *story) mountSmallDisk(t *testing.T) string {
	point := t.TempDir()
	holder, err := s.Fleet.Run("disk", "unshare", "--user", "--map-root-user", "--mount", "sh", "-ec",
		`mount -n -t tmpfs -o size="$1" tmpfs "$2"; touch "$2/mounted"; exec sleep infinity`, "sh", smallDiskSize, point)
	must.Succeed(t, err)
	t.Cleanup(holder.Kill)
	disk := fmt.Sprintf("/proc/%d/root%s", holder.PID(), point)
	must.Succeed(t, holder.Await(t.Context(), func(context.Context) error {
		_, err := os.Stat(filepath.Join(disk, "mounted"))
		return err
	}))
	return disk
}
