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
	// kubectl is alone in its folder, so that the fleet's other programs stay off the PATH.
	kubectl, bin string
	// kubeconfig has a context for each cluster, and the hub's is the current one.
	kubeconfig string
}

func newShell(f *fleet.Fleet, tools tools) (shell, error) {
	s := shell{kubectl: filepath.Join(f.Dir, "bin", "kubectl"), bin: tools.bin, kubeconfig: filepath.Join(f.Dir, "kubeconfig")}
	if err := os.Mkdir(filepath.Dir(s.kubectl), 0o700); err != nil {
		return s, err
	}
	if err := os.Symlink(tools.kubectl, s.kubectl); err != nil {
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

func (s shell) path() string { return filepath.Dir(s.kubectl) + ":" + s.bin }

// show runs kubectl, and prints the command and its output.
func (s shell) show(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, s.kubectl, args...)
	cmd.Env = append(os.Environ(), "PATH="+s.path(), "KUBECONFIG="+s.kubeconfig, "KUBECACHEDIR="+s.kubeconfig+".cache")
	out, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("kubectl %s: %w\n%s", strings.Join(args, " "), err, out)
	}
	say("\n$ kubectl %s\n%s", strings.Join(args, " "), out)
	return nil
}

// suggest prints commands to try. The cluster must be one that runs.
func (s shell) suggest(cluster string) {
	say(`export KUBECONFIG=%s
export PATH=%s:"$PATH"

kubectl quorum status                         # where the members are, and what they survive
kubectl quorum explain etcd                   # why they are there
kubectl scale statefulset etcd --replicas=7   # grows one member at a time
%-45s # each cluster has a context`, quote(s.kubeconfig), quote(s.path()), "kubectl --context "+cluster+" get pods")
}

var plainWord = regexp.MustCompile(`^[\w./:-]+$`)

// quote makes text one word for a POSIX shell.
func quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
