package data

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/backup"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/inpod"
)

const pollInterval = time.Second

// RestoreOptions are the flags of restore.
type RestoreOptions struct {
	// Without names the members whose volumes are out of reach.
	Without []string
	// Replicas is the count to start with. If nil, it is the workload's own, or else the last that it had.
	Replicas *int32
	// Timeout bounds each wait, and not the copy.
	Timeout       time.Duration
	Force, DryRun bool
}

// Restored is what a restore did, or would do.
type Restored struct {
	Backup backup.Manifest `json:"backup"`
	// Into gets the data, and the others copy it from there.
	Into string `json:"into"`
	// SetAside lists the members whose old data is set aside, Into among them.
	SetAside []string `json:"setAside"`
	// Stopped means that the workload was new and running, and had to be scaled to zero.
	Stopped  bool  `json:"stopped,omitempty"`
	Replicas int32 `json:"replicas"`
}

// Restore puts a backup, which the caller has checked, in place of the ensemble's data.
//
// It takes effect in one rename on one volume. From then on the agents take all other data for obsolete,
// as after a recovery, so the ensemble ends up on the backup wherever this command is cut short.
func (e *Ensemble) Restore(ctx context.Context, manifest backup.Manifest, file io.Reader, options RestoreOptions) (*Restored, error) {
	plan, err := e.planRestore(ctx, manifest, options)
	if err != nil {
		return nil, err
	}
	result := &Restored{Backup: manifest, Into: plan.standIns[0].member.Name, Stopped: plan.running > 0, Replicas: e.countAfter(plan, options)}
	for _, s := range plan.standIns {
		result.SetAside = append(result.SetAside, s.member.Name)
	}
	if options.DryRun {
		return result, nil
	}

	if result.Stopped {
		e.Tell(fmt.Sprintf("Scaling %s to zero: it is new, and no client has written to it.", e.name()))
		if err := e.scale(ctx, 0); err != nil {
			return nil, err
		}
	}
	err = e.replaceData(ctx, plan, manifest, file, options)
	// What is left undone here would keep the members from starting, so an interrupt does not end it.
	cleanUp := context.WithoutCancel(ctx)
	var left error
	for _, s := range plan.standIns {
		left = errors.Join(left, s.remove(cleanUp))
	}
	switch {
	case err != nil && result.Stopped:
		return nil, errors.Join(err, left, e.start(cleanUp, plan.running))
	case err != nil:
		return nil, errors.Join(err, left, fmt.Errorf("%s is still scaled to zero: repeat the restore, or start it as it is: %s",
			e.name(), scaleCommand(e.Placement, e.countAfter(plan, RestoreOptions{}))))
	}
	if err := errors.Join(left, e.start(cleanUp, result.Replicas)); err != nil {
		return nil, fmt.Errorf("the data is restored, and this is left to do:\n%w", err)
	}
	if result.Replicas > 0 {
		if err := e.awaitServing(ctx, plan, options.Timeout); err != nil {
			return nil, fmt.Errorf("the data is restored, and the rest goes on by itself: %w", err)
		}
	}
	return result, nil
}

// start scales the workload up from zero, or says how to.
func (e *Ensemble) start(ctx context.Context, replicas int32) error {
	if replicas == 0 {
		return nil
	}
	e.Tell(fmt.Sprintf("Scaling %s to %d.", e.name(), replicas))
	if err := e.scale(ctx, replicas); err != nil {
		return fmt.Errorf("%w\n%s is still scaled to zero, so run: %s", err, e.name(), scaleCommand(e.Placement, replicas))
	}
	return nil
}

func scaleCommand(placement *v1alpha1.Placement, replicas int32) string {
	return fmt.Sprintf("kubectl -n %s scale statefulset %s --replicas %d", placement.Workload.Namespace, placement.Workload.Name, replicas)
}

func (e *Ensemble) countAfter(plan *restorePlan, options RestoreOptions) (count int32) {
	switch {
	case options.Replicas != nil:
		return *options.Replicas
	case plan.running > 0:
		return plan.running
	// Stopped in a move or a failover, the ensemble has a member more or less than it should.
	case e.goal != nil:
		return e.goal.Counts.Total()
	}
	for _, member := range e.Placement.Members {
		if member.State == v1alpha1.MemberActive {
			count++
		}
	}
	return count
}

func (e *Ensemble) replaceData(
	ctx context.Context, plan *restorePlan, manifest backup.Manifest, file io.Reader, options RestoreOptions,
) error {
	surveys, err := e.reachVolumes(ctx, plan, options)
	if err == nil {
		err = checkSystem(manifest, surveys[0].System)
	}
	if err != nil {
		return fmt.Errorf("no volume was changed: %w", err)
	}
	first := plan.standIns[0]
	recoveries, counter := fence(surveys, time.Now())
	args := []string{
		"restore", "--ensemble-id=" + e.Placement.EnsembleID, fmt.Sprint("--epoch=", e.Placement.Epoch),
		fmt.Sprint("--into=", first.member.ID), fmt.Sprint("--recovery=", recoveries), fmt.Sprint("--above=", counter),
	}
	e.Tell(fmt.Sprintf("Loading the backup into %s.", first.pod))
	if _, err := inpod.Ask[state.Identity](ctx, e.Clusters, first.pod, file, args...); err != nil {
		return fmt.Errorf("%w\nno data is deleted, and the restore can be repeated", err)
	}
	// Their agents would do this on hearing of the first member, but might serve the old data until then.
	for _, s := range plan.standIns[1:] {
		if _, failure := inpod.Ask[state.Identity](ctx, e.Clusters, s.pod, nil, args...); failure != nil {
			err = errors.Join(err, failure)
		}
	}
	if err != nil {
		return fmt.Errorf("%s has the backup, but other members still have their old data: repeat the restore: %w", first.pod, err)
	}
	return nil
}

// reachVolumes returns once every stand-in runs, and has the placement that the hub has at zero replicas.
func (e *Ensemble) reachVolumes(ctx context.Context, plan *restorePlan, options RestoreOptions) ([]state.Survey, error) {
	surveys, planned := make([]state.Survey, len(plan.standIns)), e.Placement
	return surveys, e.await(ctx, options.Timeout, func(ctx context.Context) (lacks string, err error) {
		now, err := e.Open(ctx, "statefulset/"+e.name())
		switch {
		case err != nil:
			return "", err
		case now.Placement.EnsembleID != planned.EnsembleID || !slices.Equal(now.Placement.Members, planned.Members):
			return "", refuse("the members of %s have changed meanwhile: try again", e.name())
		case now.Placement.Replicas > 0:
			return "the scheduler to stop the members", nil
		}
		e.Placement = now.Placement
		for _, s := range plan.standIns {
			own, err := s.start(ctx, options.Force)
			if err != nil {
				return "", err
			}
			lacks = cmp.Or(lacks, own)
		}
		for i := 0; i < len(surveys) && lacks == ""; i++ {
			pod := plan.standIns[i].pod
			if surveys[i], err = inpod.Ask[state.Survey](ctx, e.Clusters, pod, nil, "survey"); err != nil {
				return "", err
			}
			if surveys[i].EnsembleID != e.Placement.EnsembleID || surveys[i].Epoch != e.Placement.Epoch {
				lacks = fmt.Sprintf("%s to get the hub's placement", pod)
			}
		}
		return lacks, nil
	})
}

// awaitServing returns once the restored members vote, and no other reports the old data.
func (e *Ensemble) awaitServing(ctx context.Context, plan *restorePlan, timeout time.Duration) error {
	return e.await(ctx, timeout, func(ctx context.Context) (string, error) {
		now, err := e.Open(ctx, "statefulset/"+e.name())
		if err != nil {
			return "", err
		}
		var members []v1alpha1.Member
		for _, s := range plan.standIns {
			if s.member.State == v1alpha1.MemberActive && slices.Contains(now.Placement.Members, s.member) {
				members = append(members, s.member)
			}
		}
		// A pod is missing at first, and then not running.
		for _, r := range askAll[state.Inspection](ctx, e, members, "inspect") {
			if !r.answer.Votes {
				return fmt.Sprintf("%s to serve", e.pod(r.member)), nil
			}
		}
		if now.Placement.Reason == v1alpha1.ReasonSplitEnsemble {
			return "the members that still serve the old data to set it aside", nil
		}
		return "", nil
	})
}

// await looks until nothing is lacking, and tells what it waits for.
func (e *Ensemble) await(ctx context.Context, timeout time.Duration, look func(context.Context) (lacks string, err error)) error {
	told := map[string]bool{}
	for deadline := time.Now().Add(timeout); ; {
		lacks, err := look(ctx)
		switch {
		case err != nil || lacks == "":
			return err
		case time.Now().After(deadline):
			return refuse("waited %s for %s: see `kubectl quorum status %s`", timeout, lacks, e.name())
		case !told[lacks]:
			told[lacks] = true
			e.Tell("Waiting for " + lacks + ".")
		}
		select {
		case <-ctx.Done():
			return errors.New("interrupted while waiting for " + lacks)
		case <-time.After(pollInterval):
		}
	}
}

func (e *Ensemble) scale(ctx context.Context, replicas int32, options ...client.PatchOption) error {
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: e.Placement.Workload.Namespace, Name: e.name()}}
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas))
	if err := e.Hub.Client.Patch(ctx, set, patch, options...); err != nil {
		return fmt.Errorf("scaling %s to %d: %w", e.name(), replicas, err)
	}
	return nil
}
