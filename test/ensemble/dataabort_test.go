package ensemble_test

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/volume"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/data"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// abortRecovery catches a recovery halfway. Only the supervisor can finish one, and only on its sidecar's word, so one of them is frozen.
func (s *dataStory) abortRecovery(t *testing.T, survivor v1alpha1.Member) {
	machines := s.Runner.Machines(survivor.Cluster)
	supervisor := must.Value(machines.Container(ensemble.Namespace, survivor.Name, s.Name))
	sidecar := must.Value(machines.Container(ensemble.Namespace, survivor.Name, ensemble.Sidecar))
	await := func(what string, shows func(state.Contents) bool) {
		t.Helper()
		must.Await(t, patience, what, func(context.Context) error {
			contents, err := volume.Volume(s.volume(survivor)).Read()
			if err == nil && !shows(contents) {
				return fmt.Errorf("the volume has %+v", contents)
			}
			return err
		})
	}

	began := time.Now()
	must.Succeed(t, supervisor.Signal(syscall.SIGSTOP))
	recovery := s.pluginCommand(t, "recover", s.Workload, "--confirm")
	must.Succeed(t, recovery.Start())
	await("the request", func(c state.Contents) bool { return c.RecoveryRequested })
	must.Succeed(t, sidecar.Signal(syscall.SIGSTOP))
	must.Succeed(t, supervisor.Signal(syscall.SIGCONT))
	await("the recovery", func(c state.Contents) bool { return c.Identity.Recovering })
	must.Succeed(t, supervisor.Signal(syscall.SIGSTOP))
	// Thawed, it could answer a question from before the abort.
	sidecar.Kill()

	t.Log("\n" + s.quorumSoon(t, "recover", s.Workload, "--abort", "--dry-run"))
	s.quorumRefuses(t, "already begun on "+survivor.Name, "recover", s.Workload, "--confirm", "--force")
	var out, errOut bytes.Buffer
	abort := s.pluginCommand(t, "recover", s.Workload, "--abort", "-o", "json")
	abort.Stdout, abort.Stderr = &out, &errOut
	must.Succeed(t, abort.Start())
	await("the abort", func(c state.Contents) bool { return c.Request.Abort })
	must.Succeed(t, supervisor.Signal(syscall.SIGCONT))
	if err := abort.Wait(); err != nil {
		t.Fatalf("the abort fails with %v: %s", err, &errOut)
	}
	// A server that is tried alone listens only inside its pod. Here pods share the loopback, so the clients reach it all the same.
	s.forfeits = append(s.forfeits, [2]time.Time{began, time.Now()})
	standings := decoded[[]data.Standing](t, out.String())
	if slices.ContainsFunc(standings, func(m data.Standing) bool { return m.Done != (m.Member == survivor.Name) }) {
		t.Errorf("the abort gives %s", &out)
	}
	if recovery.Wait() == nil {
		t.Error("recover says that it has recovered")
	}
}
