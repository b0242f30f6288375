package accuracy

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	estimator "github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/estimator/server"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
)

// patience bounds each wait for something that is bound to happen.
const patience = 2 * time.Minute

// Runner runs cases, one at a time, on a cluster that has no nodes of its own. A seed can run once on it.
type Runner struct {
	Cluster *fleet.Cluster
	Client  estimator.Estimator
	// Addresses are those of the cluster's estimators: ours, Karmada's, or both.
	Addresses []string
	// InProcess are more of them, which need no address.
	InProcess []estimator.Estimator
	// WaitForEither, if set, is how long kube-scheduler gets to bind what either estimator promised. Otherwise only ours is waited for.
	WaitForEither time.Duration
}

// Outcome is what one case showed.
type Outcome struct {
	Seed  uint64
	Rules []string
	// Bound is how many pods kube-scheduler placed.
	Bound     int32
	Estimates map[estimator.Source]int32
}

// Run builds a case, asks the estimators, and then creates pods until kube-scheduler places no more.
func (r *Runner) Run(ctx context.Context, c *Case) (outcome Outcome, err error) {
	defer func() {
		if err = errors.Join(err, r.clear(ctx, c)); err != nil {
			err = fmt.Errorf("seed %d %q: %w", c.Seed, c.Rules, err)
		}
	}()
	outcome = Outcome{Seed: c.Seed, Rules: c.Rules, Estimates: map[estimator.Source]int32{}}
	if err := r.build(ctx, c); err != nil {
		return outcome, err
	}
	ask := func(asked estimator.Estimator, address string) {
		if err == nil {
			var answer estimator.Answer
			answer, err = r.estimate(ctx, c, asked, address)
			outcome.Estimates[answer.Source] = answer.Fits
		}
	}
	for _, address := range r.Addresses {
		ask(r.Client, address)
	}
	for _, asked := range r.InProcess {
		ask(asked, "")
	}
	if err != nil {
		return outcome, err
	}
	promised, wait := outcome.Estimates[estimator.SourceQuorum], secondThoughts
	if r.WaitForEither > 0 {
		promised, wait = max(promised, outcome.Estimates[estimator.SourceKarmada]), r.WaitForEither
	}
	outcome.Bound, err = r.fill(ctx, c, promised, wait)
	return outcome, err
}

// estimate asks one estimator, once it has caught up with the cluster.
func (r *Runner) estimate(ctx context.Context, c *Case, asked estimator.Estimator, address string) (estimator.Answer, error) {
	clusters := []*clusterv1alpha1.Cluster{{ObjectMeta: metav1.ObjectMeta{
		Name: r.Cluster.Name, Annotations: map[string]string{v1alpha1.AnnotationEstimator: address},
	}}}
	var answer estimator.Answer
	await := func(e estimator.Estimator, q estimator.Query, check func() error) error {
		return retry(ctx, patience, func() error {
			if answer = e.Estimate(ctx, clusters, q)[r.Cluster.Name]; answer.Err != nil {
				return answer.Err
			}
			return check()
		})
	}
	answered := func() error { return nil }

	last := estimator.Query{Namespace: c.otherNamespace(), Template: &corev1.PodTemplateSpec{Spec: c.lastPod().Spec}}
	seesLastPod := func() error { return expect(answer.Fits == 1, string(answer.Source)+" to see the last pod") }
	if err := await(asked, last, seesLastPod); err != nil {
		return answer, err
	}
	query := estimator.Query{Namespace: c.Namespace, Template: &c.Template, ClaimTemplates: c.ClaimTemplates}
	if answer.Source != estimator.SourceQuorum {
		err := await(asked, query, answered)
		return answer, err
	}

	// Ours watches more kinds than nodes and pods. It has caught up when it agrees
	// with one started just now, which also shows that earlier cases left no trace.
	watching, stop := context.WithCancel(ctx)
	defer stop()
	watched := server.Watch(watching, r.Cluster.Name, r.Cluster.Clientset, patience)
	if err := await(estimator.InProcess{r.Cluster.Name: watched}, query, answered); err != nil {
		return answer, err
	}
	fresh := answer
	err := await(asked, query, func() error {
		agrees := answer.Fits == fresh.Fits && reflect.DeepEqual(answer.Refusals, fresh.Refusals)
		return expect(agrees, fmt.Sprintf("the running estimator's %+v to become a new one's %+v", answer, fresh))
	})
	return answer, err
}

func expect(holds bool, what string) error {
	if holds {
		return nil
	}
	return errors.New("waiting for " + what)
}

// retry tries again sooner than poll.Until, since a case has many short waits.
func retry(ctx context.Context, timeout time.Duration, check func() error) error {
	deadline := time.Now().Add(timeout)
	for delay := 10 * time.Millisecond; ; delay = min(delay*3/2, 100*time.Millisecond) {
		err := check()
		if err == nil || time.Now().After(deadline) || ctx.Err() != nil {
			return err
		}
		time.Sleep(delay)
	}
}

// Score sums up one estimator's outcomes.
type Score struct{ Exact, Low, High int }

// Tally scores the estimates of one source.
func Tally(outcomes []Outcome, source estimator.Source) Score {
	var score Score
	for _, outcome := range outcomes {
		switch estimate, asked := outcome.Estimates[source]; {
		case !asked:
		case estimate > outcome.Bound:
			score.High++
		case estimate < outcome.Bound:
			score.Low++
		default:
			score.Exact++
		}
	}
	return score
}
