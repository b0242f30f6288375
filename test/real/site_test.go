package real_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/network"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/manual"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/realfleet"
)

const (
	pluginPackage = "./cmd/kubectl-quorum"
	installPage   = "docs/install.md"
	recipesPage   = "docs/recipes.md"

	// oneWayDelay makes round trips of 70 ms.
	oneWayDelay = 35 * time.Millisecond
	// pullRegion accepts no connection from the hub.
	pullRegion = "north"
)

var kubernetes = flag.String("kubernetes", "", "the absolute path of a folder with another version of Kubernetes, for the first region")

// A node holds one member of an ensemble, and two regions must be able to hold five.
var regions = []realfleet.Region{{Name: "east", Nodes: 3}, {Name: "west", Nodes: 3}, {Name: pullRegion, Nodes: 3, Pull: true}}

func regionSites() (sites []network.Endpoint) {
	for _, region := range regions {
		sites = append(sites, network.Endpoint(region.Name))
	}
	return sites
}

// site is the fleet as a reader of the manual has it: contexts, of which Karmada's is current, and programs on the path.
type site struct {
	*realfleet.Fleet
	home string
	env  []string
}

func newSite(t *testing.T, layout []realfleet.Region) *site {
	ctx := t.Context()
	options := realfleet.Options{Regions: slices.Clone(layout), Dir: fleetDir(t), Progress: t.Output()}
	options.Regions[0].Kubernetes = *kubernetes
	f, err := realfleet.Start(ctx, options)
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, f.Close()) })

	for _, cluster := range f.Regions {
		t.Logf("%s runs Kubernetes %s", cluster.Name, must.Value(cluster.Clientset.Discovery().ServerVersion()))
	}

	s := &site{Fleet: f, home: filepath.Join(f.Dir, "home")}
	bin := filepath.Join(s.home, "bin")
	must.Succeed(t, os.MkdirAll(bin, 0o700))
	programs := []string{must.Value(fleet.Command(ctx, pluginPackage))}
	for _, name := range []string{"helm", "kubectl", "karmadactl"} {
		programs = append(programs, must.Value(fleet.Program(ctx, name)))
	}
	for _, path := range programs {
		must.Succeed(t, os.Symlink(path, filepath.Join(bin, filepath.Base(path))))
	}
	kubeconfigs := []string{f.Hub.Kubeconfig}
	for _, cluster := range f.Clusters {
		kubeconfigs = append(kubeconfigs, cluster.Kubeconfig)
	}
	s.env = []string{"HOME=" + s.home, "PATH=" + bin + ":" + os.Getenv("PATH"), "KUBECONFIG=" + strings.Join(kubeconfigs, ":")}
	return s
}

// shell runs a script from the repository's root, with more variables as NAME=VALUE.
func (s *site) shell(t *testing.T, script string, variables ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = must.Value(program.Root()), slices.Concat(variables, s.env)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v:\n%s", script, err, output)
	}
	return string(output)
}

// install runs a script with the install page's variables, of which only the contexts' names are changed.
func (s *site) install(t *testing.T, script string, variables ...string) string {
	t.Helper()
	contexts := "karmada=" + s.Hub.Name + " host=" + realfleet.HostCluster + "\n"
	return s.shell(t, commands(t, installPage, "Install")+contexts+script, variables...)
}

func commands(t *testing.T, page, heading string) string {
	t.Helper()
	return strings.Join(manual.Blocks(t, page, heading, "sh"), "")
}
