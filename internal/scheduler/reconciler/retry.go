package reconciler

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/karmada-io/karmada/pkg/util/names"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/deadline"
)

// Karmada tries a Work that has failed less and less often, and does not notice that its cluster is ready again.
const (
	// karmadaBackOff is Karmada's longest wait by default, with a margin for its clock. After it, Karmada has tried by itself.
	karmadaBackOff = 20 * time.Minute
	retryInterval  = 15 * time.Second
)

// work is a Work of Karmada's or of ours, as far as retries are concerned.
type work struct {
	key                             types.NamespacedName
	cluster                         *clusters.Cluster
	created                         time.Time
	generated, failing, terminating bool
}

// retry is what has been done for one Work since its cluster became ready.
type retry struct {
	readySince, last time.Time
	count            int
}

// retryWorks asks Karmada to try again the Works that may be waiting out its back-off. It returns when to look at them next, or zero.
func (r *Reconciler) retryWorks(ctx context.Context, input *scheduler.Input, ensemble bool) (next time.Time, err error) {
	works := worksThatMayWait(input)
	var before, after map[types.NamespacedName]retry
	r.memory.edit(keyOf(input.Binding), func(b *remembered) { before = b.retries })
	if len(works) > 0 {
		after = make(map[types.NamespacedName]retry, len(works))
	}
	for _, w := range works {
		done := before[w.key]
		if !done.readySince.Equal(w.cluster.ReadyChanged) {
			done = retry{readySince: w.cluster.ReadyChanged}
			// Karmada's own first retries come sooner than ours.
			if !w.predatesReturn(input.Now) {
				done.last = input.Now
			}
		}
		due := done.last.Add(retryInterval)
		if err == nil && w.needsRetry(done, ensemble) && !input.Now.Before(due) {
			if err = r.options.Store.RetryWork(ctx, w.key); err == nil {
				done.last, done.count = input.Now, done.count+1
				due = done.last.Add(retryInterval)
			}
		}
		// Whether a retry has worked shows only later.
		if input.Now.Before(due) {
			next = deadline.Earliest(next, due)
		}
		after[w.key] = done
	}
	r.memory.edit(keyOf(input.Binding), func(b *remembered) { b.retries = after })
	return next, err
}

// predatesReturn reports whether the Work was there while its cluster was not ready, recently enough to be waiting still.
// Nothing in a Work says whether its last change has been applied.
func (w work) predatesReturn(now time.Time) bool {
	return w.created.Before(w.cluster.ReadyChanged) && now.Sub(w.cluster.ReadyChanged) < karmadaBackOff
}

func (w work) needsRetry(done retry, ensemble bool) bool {
	// The first retry can reach Karmada before the news that the cluster is ready, and then fails without a trace.
	// Only an ensemble gets a second for that reason, since a cluster may have thousands of other Works.
	return done.count == 0 || done.count == 1 && ensemble || w.failing || w.terminating
}

func worksThatMayWait(input *scheduler.Input) []work {
	var works []work
	add := func(cluster string, w work, name func() string) {
		w.cluster = input.Fleet.Get(cluster)
		if w.cluster == nil || !w.cluster.Ready {
			return
		}
		// A Work of ours fails until the user has done as the hold's message says, however long that takes.
		if w.predatesReturn(input.Now) || w.generated && w.failing {
			w.key = types.NamespacedName{Namespace: names.GenerateExecutionSpaceName(cluster), Name: name()}
			works = append(works, w)
		}
	}
	for cluster, w := range input.Existing.Works {
		add(cluster, work{created: w.Created, failing: w.Failing, terminating: w.Terminating}, func() string { return w.Name })
	}
	for i := range input.Existing.Generated {
		if g := &input.Existing.Generated[i]; !g.Emptied {
			w := work{created: g.Created, generated: true, failing: g.Failure != "", terminating: g.Terminating}
			add(g.Cluster, w, func() string { return g.Key().Name })
		}
	}
	slices.SortFunc(works, func(a, b work) int { return cmp.Compare(a.key.String(), b.key.String()) })
	return works
}
