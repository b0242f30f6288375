package command

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/etcd"
)

func TestBadCommandLines(t *testing.T) {
	t.Setenv("QUORUM_AGENT_POD", "db-0")
	t.Setenv("QUORUM_AGENT_VOLUME", t.TempDir())
	t.Setenv("QUORUM_AGENT_PLACEMENT_DIR", t.TempDir())
	for line, want := range map[string]string{
		"adopt":                                 "set --system or QUORUM_AGENT_SYSTEM",
		"adopt --system=consul":                 `--system is "consul": use etcd`,
		"adopt --system=etcd --interval=1m":     "at most 5s",
		"adopt --system=etcd --peer-port=70000": "out of range",
		"adopt --system=etcd":                   "mount the ConfigMap <workload>-quorum there",
		"run --system=etcd --learner-timeout=0": "must be above zero",
		"init --system=etcd":                    "name the server's command after --",
	} {
		cmd := New(etcd.System)
		cmd.SetArgs(strings.Fields(line))
		cmd.SetErr(io.Discard)
		if got := fmt.Sprint(cmd.Execute()); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
