package data

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/backup"
)

// restorePlan is all that is known before anything changes.
type restorePlan struct {
	// running is the workload's count now.
	running int32
	// standIns are for the members that have volumes. The first gets the data.
	standIns []*standIn
}

func (e *Ensemble) planRestore(ctx context.Context, manifest backup.Manifest, options RestoreOptions) (*restorePlan, error) {
	workload := e.Placement.Workload
	if workload.Kind != "StatefulSet" {
		return nil, refuse("%s is a %s, and only a StatefulSet's volumes can be found without its pods", workload.Name, workload.Kind)
	}
	if !e.isOurs {
		return nil, refuse("%s is not placed by %s, so its members are unknown: switch it, or give --scheduler-name",
			workload.Name, e.Hub.SchedulerName)
	}
	without, err := e.named(options.Without...)
	if err != nil {
		return nil, err
	}
	set := &appsv1.StatefulSet{}
	if err := e.Hub.Client.Get(ctx, client.ObjectKey{Namespace: workload.Namespace, Name: workload.Name}, set); err != nil {
		return nil, fmt.Errorf("reading the workload: %w", err)
	}
	plan := &restorePlan{running: ptr.Deref(set.Spec.Replicas, 1)}
	members := slices.DeleteFunc(slices.Clone(e.Placement.Members), func(m v1alpha1.Member) bool { return slices.Contains(without, m) })
	if plan.standIns, err = e.planStandIns(ctx, members, options.Force); err != nil {
		return nil, err
	}
	if err := checkSystem(manifest, plan.standIns[0].system(ctx)); err != nil {
		return nil, err
	}
	// The advice to stop the ensemble comes last, so that nobody stops it for a restore that is then refused.
	if err := e.scale(ctx, plan.running, client.DryRunAll); err != nil || plan.running == 0 {
		return plan, err
	}
	return plan, checkNew(e.Placement, askAll[state.Inspection](ctx, e, members, "inspect", "--contents"))
}

func checkSystem(manifest backup.Manifest, system string) error {
	if system != "" && system != manifest.System {
		return refuse("the backup is of %s, and the workload runs %s", manifest.System, system)
	}
	return nil
}

// checkNew lets the command stop only an ensemble that nobody is using.
func checkNew(placement *v1alpha1.Placement, replies []reply[state.Inspection]) error {
	isNew := !placement.Bootstrapped
	stop := "stop it: " + scaleCommand(placement, 0)
	for _, r := range replies {
		if r.answer.Votes && !r.answer.Empty {
			return refuse("%s is running, and clients have written to it. Every other check has passed: "+
				"to replace its data, take a backup of it, and then %s", placement.Workload.Name, stop)
		}
		isNew = isNew || r.answer.Votes
	}
	if !isNew {
		return refuse("%s has served, and no member can tell that it is empty; to replace its data, %s%s",
			placement.Workload.Name, stop, causes(replies))
	}
	return nil
}

func (e *Ensemble) planStandIns(ctx context.Context, members []v1alpha1.Member, takeOver bool) ([]*standIn, error) {
	replies := make([]reply[*standIn], len(members))
	inParallel(members, func(i int, member v1alpha1.Member) {
		replies[i].answer, replies[i].err = e.planStandIn(ctx, member, takeOver)
	})
	if why := causes(replies); why != "" {
		return nil, refuse("not every member's volume can be reached. If some are lost, make sure that their pods are stopped, "+
			"and name each with --without%s", why)
	}
	var standIns []*standIn
	for _, r := range replies {
		if r.answer != nil {
			standIns = append(standIns, r.answer)
		}
	}
	first := slices.IndexFunc(standIns, func(s *standIn) bool { return s.member.State == v1alpha1.MemberActive })
	if first < 0 {
		return nil, refuse("no Active member of %s has a claim to restore into: let its pods start once", e.name())
	}
	standIns[0], standIns[first] = standIns[first], standIns[0]
	return standIns, nil
}

// planStandIn returns nil for a member without a volume.
func (e *Ensemble) planStandIn(ctx context.Context, member v1alpha1.Member, takeOver bool) (*standIn, error) {
	s := &standIn{member: member, pod: e.pod(member), clusters: e.Clusters}
	s.pod.StandIn = true
	var err error
	if s.api, err = kubernetes.NewForConfig(e.Clusters.Config(member.Cluster)); err != nil {
		return nil, err
	}
	// The cluster's own copy has its overrides, such as another registry.
	set, err := s.api.AppsV1().StatefulSets(s.pod.Namespace).Get(ctx, e.name(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, refuse("cluster %s has yet to get the StatefulSet %s: try again", member.Cluster, e.name())
	} else if err != nil {
		return nil, s.explain("get statefulsets", err)
	}
	var hasAgent bool
	if s.spec, hasAgent = standInFor(set, member.Name); !hasAgent {
		return nil, refuse("%s has no container that runs `quorum-agent run`: this command needs the agent", e.name())
	}
	if found, err := s.hasClaims(ctx); !found {
		return nil, err
	}
	return s, s.check(ctx, takeOver)
}

// countsFrom is before the first restore. Counted in seconds, an int32 lasts until 2094.
var countsFrom = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// fence returns what makes every other volume's data obsolete. The count of recoveries leaps to the time,
// since a volume that is out of reach may know of recoveries that the others never heard of.
func fence(surveys []state.Survey, now time.Time) (recoveries int32, counter uint64) {
	if seconds := now.Sub(countsFrom) / time.Second; seconds > 0 && seconds < math.MaxInt32 {
		recoveries = int32(seconds)
	}
	for _, survey := range surveys {
		recoveries, counter = max(recoveries, survey.Recoveries+1), max(counter, survey.Counter)
	}
	return recoveries, counter
}
