package sandbox

import (
	_ "embed" // for the script
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed enter.sh
var enterScript string

// cpuShares is the weight of four processes. At the default, a whole fleet would get no more than one compiler beside it.
const cpuShares = "4096"

// cgroup is one folder in each hierarchy.
type cgroup []string

// planCgroup names a cgroup below this process's own, so that the caller's limits hold for it too.
func planCgroup(name string) (cgroup, error) {
	mounts, err := exec.Command("findmnt", "-rn", "-t", "cgroup,cgroup2", "-o", "TARGET,FSTYPE,FS-OPTIONS").Output()
	if err != nil {
		return nil, fmt.Errorf("list the cgroup hierarchies with findmnt, from util-linux: %w", err)
	}
	memberships, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	if !strings.Contains(string(memberships), ":memory:") {
		return nil, errors.New("the real fleet needs cgroup v1, and this machine has only v2")
	}
	var group cgroup
	for mount := range strings.Lines(string(mounts)) {
		fields := strings.Fields(mount)
		folder, unified, options := fields[0], fields[1] == "cgroup2", strings.Split(fields[2], ",")
		for membership := range strings.Lines(string(memberships)) {
			parts := strings.SplitN(strings.TrimSpace(membership), ":", 3)
			controller, _, _ := strings.Cut(parts[1], ",")
			if unified && controller == "" || !unified && slices.Contains(options, controller) {
				group = append(group, filepath.Join(folder, parts[2], name))
			}
		}
	}
	return group, nil
}

func (c cgroup) create() error {
	for _, folder := range c {
		if err := os.Mkdir(folder, 0o755); err != nil {
			return err
		}
		settings := map[string][]byte{"cpu.shares": []byte(cpuShares)}
		// A new cpuset is empty, and takes no process.
		for _, file := range []string{"cpuset.cpus", "cpuset.mems"} {
			settings[file], _ = os.ReadFile(filepath.Join(filepath.Dir(folder), file)) // other hierarchies have none
		}
		for file, value := range settings {
			path := filepath.Join(folder, file)
			if _, err := os.Stat(path); err != nil {
				continue
			}
			if err := os.WriteFile(path, value, 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c cgroup) launcher() []string {
	return slices.Concat([]string{"sh", "-euc", enterScript, "enter"}, c, []string{"--"})
}
