package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestNoProcessOutlivesTheFleet(t *testing.T) {
	command, err := fleet.Command(t.Context(), "./test/fleet")
	must.Succeed(t, err)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			// Not through package process, whose own guard would hide a leak.
			output, err := os.Create(filepath.Join(t.TempDir(), "output"))
			must.Succeed(t, err)
			defer func() { must.Succeed(t, output.Close()) }()
			up := exec.CommandContext(t.Context(), command, "up", "--no-karmada", "--clusters=1", "--dir="+t.TempDir())
			up.Stdout, up.Stderr = output, output
			must.Succeed(t, up.Start())
			must.Eventually(t, patience, func(context.Context) error {
				text, err := os.ReadFile(output.Name())
				if !strings.Contains(string(text), "The fleet is ready") {
					return errors.Join(fmt.Errorf("not ready:\n%s", text), err)
				}
				return nil
			})

			var children []int
			for pid, parent := range liveProcesses(t) {
				if parent == up.Process.Pid {
					children = append(children, pid)
				}
			}
			if len(children) != 10 {
				t.Errorf("the fleet has %d processes, want 5 programs and their 5 guards", len(children))
			}

			must.Succeed(t, up.Process.Signal(signal))
			if err := up.Wait(); signal == syscall.SIGINT && err != nil {
				t.Errorf("Ctrl-C ended the fleet with %v", err)
			}
			must.Eventually(t, patience, func(context.Context) error {
				live := liveProcesses(t)
				for _, pid := range children {
					if _, found := live[pid]; found {
						return fmt.Errorf("process %d is still there", pid)
					}
				}
				return nil
			})
		})
	}
}

// liveProcesses maps each process that is not a zombie to its parent.
func liveProcesses(t *testing.T) map[int]int {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "stat=").Output()
	must.Succeed(t, err)
	parents := map[int]int{}
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		pid, pidErr := strconv.Atoi(fields[0])
		parent, parentErr := strconv.Atoi(fields[1])
		must.Succeed(t, errors.Join(pidErr, parentErr))
		if !strings.HasPrefix(fields[2], "Z") {
			parents[pid] = parent
		}
	}
	return parents
}
