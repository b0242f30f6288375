// Package ensemble_test runs the shipped examples with real servers on the local fleet, and the agent alone beside real servers.
package ensemble_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/fleettest"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// patience is for one event on a loaded machine. A passing run waits no longer than it must.
const patience = 6 * time.Minute

// harness is an example on a fleet, with clients that write to it.
type harness struct {
	*ensemble.Ensemble
	writer *ensemble.Writer
}

func newHarness(t *testing.T, system ensemble.System, options fleet.Options) *harness {
	e, err := ensemble.New(t.Context(), fleettest.Start(t, options), system)
	must.Succeed(t, err)
	return &harness{Ensemble: e}
}

// event is one chapter of a story. The next ones build on it, so a failure ends the test.
func (h *harness) event(t *testing.T, name string, run func(*testing.T)) {
	passed := t.Run(name, func(t *testing.T) {
		began := time.Now()
		run(t)
		if strangers := h.writer.Strangers(); len(strangers) > 0 {
			t.Errorf("a second ensemble served at %v", strangers)
		}
		t.Logf("longest pause in writes: %s", h.writer.LongestPause(began).Round(10*time.Millisecond))
	})
	if !passed {
		t.FailNow()
	}
}

// awaitWrites waits until the ensemble has acknowledged more writes.
func (h *harness) awaitWrites(t *testing.T) {
	t.Helper()
	before := len(h.writer.Writes())
	must.Eventually(t, patience, func(context.Context) error {
		if len(h.writer.Writes()) < before+5 {
			return errors.New("no writes are acknowledged")
		}
		return nil
	})
}

// missing returns the acknowledged writes that any of the members lacks.
func (h *harness) missing(t *testing.T, members []v1alpha1.Member) (all []ensemble.Write) {
	t.Helper()
	for _, member := range members {
		must.Eventually(t, patience, func(ctx context.Context) error {
			missing, err := h.writer.Missing(ctx, member.Address)
			all = append(all, missing...)
			return err
		})
	}
	return all
}

func (h *harness) nothingLost(t *testing.T, members []v1alpha1.Member) {
	t.Helper()
	if lost := h.missing(t, members); len(lost) > 0 {
		t.Fatalf("%d acknowledged writes are missing, the first being %v", len(lost), lost[0])
	}
}

func (h *harness) log(member v1alpha1.Member, container string) string {
	text, _ := os.ReadFile(h.Runner.Machines(member.Cluster).LogPath(ensemble.Namespace, member.Name, container))
	return string(text)
}

// awaitLog waits until a container of any of the members has logged the text.
func (h *harness) awaitLog(t *testing.T, container, text string, members ...v1alpha1.Member) {
	t.Helper()
	must.Eventually(t, patience, func(context.Context) error {
		if !slices.ContainsFunc(members, func(m v1alpha1.Member) bool { return strings.Contains(h.log(m, container), text) }) {
			return fmt.Errorf("no %s container has logged %q", container, text)
		}
		return nil
	})
}

// agent runs the agent's command line in a member's sidecar, as `kubectl exec` would.
func (h *harness) agent(ctx context.Context, member v1alpha1.Member, args ...string) (string, error) {
	command := append([]string{"/quorum-agent"}, args...)
	return h.Runner.Machines(member.Cluster).Exec(ctx, ensemble.Namespace, member.Name, ensemble.Sidecar, command...)
}

func (h *harness) killSidecar(t *testing.T, member v1alpha1.Member) {
	t.Helper()
	must.Eventually(t, patience, func(context.Context) error {
		sidecar, err := h.Runner.Machines(member.Cluster).Container(ensemble.Namespace, member.Name, ensemble.Sidecar)
		if err == nil {
			sidecar.Kill()
		}
		return err
	})
}

func (h *harness) leader(t *testing.T, members []v1alpha1.Member) (leader v1alpha1.Member) {
	t.Helper()
	must.Eventually(t, patience, func(ctx context.Context) (err error) {
		leader, err = h.Leader(ctx, members)
		return err
	})
	return leader
}

func (h *harness) volume(member v1alpha1.Member) string {
	return h.Runner.Machines(member.Cluster).ClaimDir(ensemble.Namespace, "data-"+member.Name)
}

func (h *harness) hasData(member v1alpha1.Member) bool {
	return len(must.Value(filepath.Glob(filepath.Join(h.volume(member), "current", "data", "*")))) > 0
}

func (h *harness) wipe(t *testing.T, member v1alpha1.Member) {
	t.Helper()
	must.Succeed(t, h.Runner.Machines(member.Cluster).WipeClaim(ensemble.Namespace, "data-"+member.Name))
}

func (h *harness) quorumObject() client.ObjectKey {
	return client.ObjectKey{Namespace: ensemble.Namespace, Name: v1alpha1.ObjectName(h.Workload)}
}
