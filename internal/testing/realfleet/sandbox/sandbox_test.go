package sandbox

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// callerScript is the variable that makes this program run a script in a sandbox, in place of the tests.
const callerScript = "SANDBOX_TEST_SCRIPT"

func TestMain(m *testing.M) {
	if script := os.Getenv(callerScript); script != "" {
		fmt.Println(Run(context.Background(), os.Stdout, "sh", "-euc", script))
		return
	}
	m.Run()
}

// sandboxCgroups returns the folders of the sandboxes that this process or its children have made.
func sandboxCgroups() (folders []string) {
	for _, pattern := range must.Value(planCgroup(cgroupPrefix + "*")) {
		folders = append(folders, must.Value(filepath.Glob(pattern))...)
	}
	return folders
}

func TestThereIsNoRouteOut(t *testing.T) {
	var output bytes.Buffer
	must.Succeed(t, Run(t.Context(), &output, "sh", "-c", "ip route; ip -6 route show default; cat /etc/resolv.conf; ip -brief link"))
	if !strings.HasPrefix(output.String(), "lo ") || strings.Count(output.String(), "\n") != 1 {
		t.Errorf("want loopback, and no route or name server, got:\n%s", &output)
	}
}

func TestAFailureIsReported(t *testing.T) {
	if err := Run(t.Context(), t.Output(), "sh", "-c", "exit 7"); err == nil || !strings.Contains(err.Error(), "status 7") {
		t.Errorf("got %v, want the command's status", err)
	}
}

func TestNothingOutlivesTheCaller(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			before, folder := len(sandboxCgroups()), t.TempDir()
			// Like a container, the sleeper has its own session and cgroup.
			caller := exec.Command(must.Value(os.Executable()))
			caller.Env = append(os.Environ(), "folder="+folder, callerScript+`=
				mount -t tmpfs tmpfs "$folder" && touch "$folder/inside"
				mkdir /sys/fs/cgroup/memory/container
				setsid sh -c 'echo $$ >/sys/fs/cgroup/memory/container/cgroup.procs; echo running; exec sleep 600' &
				wait`)
			caller.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			output := bufio.NewReader(must.Value(caller.StdoutPipe()))
			must.Succeed(t, caller.Start())
			line, _ := output.ReadString('\n')
			during, mounted := len(sandboxCgroups()), must.Value(os.ReadDir(folder))
			// A terminal signals the whole group.
			must.Succeed(t, syscall.Kill(-caller.Process.Pid, signal))
			_ = caller.Wait() // it died of the signal
			if line != "running\n" || during <= before || len(mounted) > 0 {
				t.Fatalf("the sandbox said %q, had %d cgroups, and showed its mount's files %v outside", line, during-before, mounted)
			}
			// A cgroup cannot be removed while it has a process.
			must.Eventually(t, time.Minute, func(context.Context) error {
				if left := sandboxCgroups(); len(left) > before {
					return fmt.Errorf("left behind: %v", left)
				}
				return nil
			})
		})
	}
}

func TestTheJanitorRemovesNoOtherFolder(t *testing.T) {
	folder := t.TempDir()
	janitor := exec.Command("sh", "-uc", janitorScript, "janitor", cgroupPrefix, folder)
	janitor.ExtraFiles = []*os.File{must.Value(os.Open(os.DevNull))}
	if output, err := janitor.CombinedOutput(); err == nil || !strings.Contains(string(output), "is no sandbox's cgroup") {
		t.Errorf("got %v and %q, want a refusal", err, output)
	}
	_, err := os.Stat(folder)
	must.Succeed(t, err)
}
