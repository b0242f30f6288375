package real_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/fleettest"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// fleetDir is in the sandbox's memory unless $FLEET_DIR is set, so that not even Ctrl-C leaves a file behind.
// A failed test copies the logs out.
func fleetDir(t *testing.T) string {
	if os.Getenv("FLEET_DIR") != "" {
		return fleettest.Dir(t)
	}
	const dir = "/var/tmp/fleet"
	t.Cleanup(func() {
		if t.Failed() {
			must.Succeed(t, os.CopyFS(fleettest.Dir(t), os.DirFS(filepath.Join(dir, "logs"))))
		}
	})
	return dir
}

// saveObjects puts what the API servers hold beside the logs.
func (s *site) saveObjects(t *testing.T) {
	save := func(plane *fleet.ControlPlane, kinds string) {
		objects, err := plane.Kubectl(t.Context(), "get", kinds, "--all-namespaces", "--output=yaml")
		if err != nil {
			objects += err.Error()
		}
		must.Succeed(t, os.WriteFile(s.LogPath(plane.Name+"-objects"), []byte(objects), 0o600))
	}
	save(s.Hub, "clusters,resourcebindings,events")
	for _, cluster := range s.Clusters {
		save(cluster.ControlPlane, "nodes,statefulsets,pods,endpointslices,events")
	}
}
