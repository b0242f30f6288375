package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
)

// shell is the environment that the user is given. The demo's own kubectl runs in it too.
type shell struct {
	// kubectl shares its folder only with the command demo, so that the fleet's other programs stay off the PATH.
	kubectl, bin string
	// kubeconfig has a context for each cluster, and the hub's is the current one.
	kubeconfig string
}

func newShell(f *fleet.Fleet, tools tools, socket string) (shell, error) {
	s := shell{kubectl: filepath.Join(f.Dir, "bin", "kubectl"), bin: tools.bin, kubeconfig: filepath.Join(f.Dir, "kubeconfig")}
	if err := os.Mkdir(filepath.Dir(s.kubectl), 0o700); err != nil {
		return s, err
	}
	if err := os.Symlink(tools.kubectl, s.kubectl); err != nil {
		return s, err
	}
	self, err := os.Executable()
	if err != nil {
		return s, err
	}
	script := fmt.Appendf(nil, "#!/bin/sh\nexec %s --send-to %s -- \"$@\"\n", quote(self), quote(socket))
	if err := os.WriteFile(filepath.Join(filepath.Dir(s.kubectl), "demo"), script, 0o700); err != nil {
		return s, err
	}
	rules := clientcmd.ClientConfigLoadingRules{Precedence: []string{f.Hub.Kubeconfig}}
	for _, cluster := range f.Clusters {
		rules.Precedence = append(rules.Precedence, cluster.Kubeconfig)
	}
	merged, err := rules.Load()
	if err != nil {
		return s, err
	}
	return s, clientcmd.WriteToFile(*merged, s.kubeconfig)
}

// exports are the lines that turn another terminal into this shell.
func (s shell) exports() string {
	return fmt.Sprintf("export KUBECONFIG=%s\nexport PATH=%s:\"$PATH\"\n", quote(s.kubeconfig), quote(filepath.Dir(s.kubectl)+":"+s.bin))
}

// run runs a line as the user would, after the exports.
func (s shell) run(ctx context.Context, line string) (string, error) {
	cmd := exec.CommandContext(ctx, "sh", "-ec", s.exports()+"exec "+line)
	cmd.Env = append(os.Environ(), "KUBECACHEDIR="+s.kubeconfig+".cache")
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", line, err, out)
	}
	return string(out), nil
}

// show runs a line, and prints it and its output.
func (s shell) show(ctx context.Context, line string) error {
	out, err := s.run(ctx, line)
	if err == nil {
		say("\n$ %s\n%s", line, out)
	}
	return err
}

var plainWord = regexp.MustCompile(`^[\w./:-]+$`)

// quote makes text one word for a POSIX shell.
func quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
