// Package data carries out the commands that touch the data of an ensemble: backup, restore, adopt, recover and prune.
// The agents do the work on each volume. This package looks at all members at once, and chooses.
package data

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/inpod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// askTimeout keeps one pod that has fallen silent from holding up a question to all.
const askTimeout = 45 * time.Second

// Fleet is the hub, and the way into its clusters.
type Fleet struct {
	Hub      *live.Hub
	Clusters *inpod.Clusters
	// Tell says what is going on, apart from the result.
	Tell func(line string)
}

// Ensemble is a workload with members.
type Ensemble struct {
	*Fleet
	Placement *v1alpha1.Placement
	// goal is nil unless a change is under way.
	goal *steps.Goal
	// isOurs is false under another scheduler. The placement is then out of date, and its members need not be the present ones.
	isOurs bool
}

// Open finds the ensemble with that name.
func (f *Fleet) Open(ctx context.Context, name string) (*Ensemble, error) {
	bindings, err := f.Hub.Workloads(ctx, name)
	if err != nil {
		return nil, err
	}
	return f.ensembleOf(bindings[0])
}

func (f *Fleet) ensembleOf(binding *workv1alpha2.ResourceBinding) (*Ensemble, error) {
	name, text := binding.Spec.Resource.Name, binding.Annotations[v1alpha1.AnnotationPlacement]
	if text == "" {
		return nil, refuse("%s has not been placed by %s, so its members are unknown: see `kubectl quorum status %[1]s`",
			name, f.Hub.SchedulerName)
	}
	doc, err := document.Decode(text)
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading the placement of %s: %w", name, err)
	case doc.Workload.UID != "" && doc.Workload.UID != string(binding.Spec.Resource.UID):
		return nil, refuse("%s has just been created again, and has yet to be placed: try again", name)
	case doc.Mode == v1alpha1.ModeStateless:
		return nil, refuse("%s is in Stateless mode, and this command is for an ensemble under quorum-agent", name)
	case len(doc.Members) == 0:
		return nil, refuse("%s has no members yet, and so no volumes: give it replicas, and see `kubectl quorum status %[1]s`", name)
	}
	return &Ensemble{Fleet: f, Placement: &doc.Placement, goal: doc.Memory.Goal, isOurs: f.Hub.IsOurs(binding)}, nil
}

func (e *Ensemble) name() string { return e.Placement.Workload.Name }

func (e *Ensemble) pod(member v1alpha1.Member) inpod.Pod {
	return inpod.Pod{Cluster: member.Cluster, Namespace: e.Placement.Workload.Namespace, Name: member.Name}
}

// named returns the members with these names, each NAME or CLUSTER/NAME. Without names it returns none.
func (e *Ensemble) named(names ...string) ([]v1alpha1.Member, error) {
	var members []v1alpha1.Member
	for _, name := range names {
		var matches []v1alpha1.Member
		var all []string
		for _, member := range e.Placement.Members {
			all = append(all, member.Cluster+"/"+member.Name)
			if name == member.Name || name == member.Cluster+"/"+member.Name {
				matches = append(matches, member)
			}
		}
		if len(matches) != 1 {
			return nil, fmt.Errorf("%q does not name one member of %s: write one of %s", name, e.name(), strings.Join(all, ", "))
		}
		if !slices.Contains(members, matches[0]) {
			members = append(members, matches[0])
		}
	}
	return members, nil
}

// namedOrAll is named, except that it returns all members for no names.
func (e *Ensemble) namedOrAll(names ...string) ([]v1alpha1.Member, error) {
	if len(names) == 0 {
		return e.Placement.Members, nil
	}
	return e.named(names...)
}

// reply is one member's answer, or why there is none.
type reply[T any] struct {
	member v1alpha1.Member
	answer T
	err    error
}

// askAll runs a command of the agent that prints JSON in every member's pod at once.
func askAll[T any](ctx context.Context, e *Ensemble, members []v1alpha1.Member, args ...string) []reply[T] {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	replies := make([]reply[T], len(members))
	inParallel(members, func(i int, member v1alpha1.Member) {
		replies[i].member = member
		replies[i].answer, replies[i].err = inpod.Ask[T](ctx, e.Clusters, e.pod(member), nil, args...)
	})
	return replies
}

func inParallel[T any](all []T, do func(int, T)) {
	var running sync.WaitGroup
	for i, one := range all {
		running.Go(func() { do(i, one) })
	}
	running.Wait()
}

func refuse(format string, args ...any) error { return live.Refusal(fmt.Sprintf(format, args...)) }

// causes lists why members did not answer, each cause once and on a line of its own.
func causes[T any](replies []reply[T]) string {
	var lines []string
	for _, r := range replies {
		if r.err != nil && !slices.Contains(lines, "\n"+r.err.Error()) {
			lines = append(lines, "\n"+r.err.Error())
		}
	}
	return strings.Join(lines, "")
}

func withFlag(args []string, flag string, set bool) []string {
	if set {
		return append(slices.Clip(args), flag)
	}
	return args
}

// tellAgent runs a command that says something only once it is done.
func (e *Ensemble) tellAgent(ctx context.Context, member v1alpha1.Member, args ...string) error {
	var said strings.Builder
	if err := e.Clusters.Run(ctx, e.pod(member), nil, &said, args...); err != nil {
		return err
	}
	if said.Len() == 0 {
		return fmt.Errorf("the connection to %s was cut, and the command may or may not have taken effect", e.pod(member))
	}
	return nil
}
