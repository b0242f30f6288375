package steps_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

func (r *rig) expectSteps(want string) {
	r.t.Helper()
	if got := r.run(); got != want {
		r.t.Fatalf("the steps are %q, want %q; it is %s %s: %s", got, want, r.Phase, r.Reason, r.Message)
	}
}

func (r *rig) expect(phase v1alpha1.Phase, reason v1alpha1.Reason, says ...string) {
	r.t.Helper()
	if r.Phase != phase || r.Reason != reason || !strings.Contains(r.Message, strings.Join(says, "")) {
		r.t.Fatalf("it is %s %s: %s; want %s %s %q", r.Phase, r.Reason, r.Message, phase, reason, says)
	}
}

func (r *rig) expectDispatch(want counts) {
	r.t.Helper()
	if !maps.Equal(r.Dispatch, want) {
		r.t.Fatalf("spec.clusters is %v, want %v; it is %s %s: %s", r.Dispatch, want, r.Phase, r.Reason, r.Message)
	}
}

func (r *rig) expectWarning(part string) {
	r.t.Helper()
	if !strings.Contains(strings.Join(r.Warnings, "\n"), part) {
		r.t.Fatalf("no warning says %q: %q", part, r.Warnings)
	}
}

func (r *rig) members() string {
	var names []string
	for _, m := range r.State.Members {
		names = append(names, fmt.Sprintf("%d=%s", m.ID, m.Address))
	}
	return strings.Join(names, " ")
}

func underBothGates(t *testing.T, test func(*testing.T, v1alpha1.Gate)) {
	for _, gate := range gates {
		t.Run(string(gate), func(t *testing.T) { test(t, gate) })
	}
}

// approve answers the question that is open, and takes the steps that follow.
func (r *rig) approve() {
	r.t.Helper()
	if r.Awaiting == "" {
		r.t.Fatalf("nothing awaits approval; it is %s %s: %s", r.Phase, r.Reason, r.Message)
	}
	r.approved = r.Awaiting
	r.run()
}
