package cli_test

import (
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli"
)

func TestDataCommandsRefuseBadArgumentsWithoutAHub(t *testing.T) {
	for args, want := range map[string]string{
		"backup etcd":                        "takes a workload and a file",
		"backup etcd data_test.go":           "no backup is overwritten",
		"backup etcd missing/etcd.tar.gz":    "the folder for the backup",
		"restore etcd missing.tar.gz":        "no such file",
		"restore etcd -":                     "no plain file",
		"restore etcd testdata":              "no plain file",
		"restore etcd data_test.go":          "not a file that `kubectl quorum backup` wrote",
		"restore etcd file --replicas -1":    "must not be negative",
		"recover etcd --abort --confirm":     "none of the others can be",
		"prune --force --confirm":            "takes that workload's name",
		"prune sts/ --force --confirm":       "name is empty",
		"prune staging/etcd --confirm":       "give a namespace with -n",
		"prune --only volumes":               "use SetAside, Claim or Record",
		"adopt etcd --member-context east":   "write CLUSTER=CONTEXT",
		"adopt etcd --member-context a=gone": `has no context "gone"`,
	} {
		result := run(t, "", append(strings.Fields(args), "--kubeconfig=/dev/null", "--server=https://hub.invalid")...)
		if result.code == cli.ExitOK || !strings.Contains(result.err, want) {
			t.Errorf("%s: got %+v, want %q", args, result, want)
		}
	}
}
