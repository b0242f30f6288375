// Package sidecar watches a member's server, answers the readiness probe and the other agents,
// reports to the scheduler and, on the leader, changes the membership.
package sidecar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/dynamic"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/certificate"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/peers"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/pod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

const (
	// observeTimeout is generous, because giving up costs a slow server a new connection, which slows it further.
	observeTimeout = 8 * time.Second
	// changeTimeout bounds one change of the membership.
	changeTimeout = 10 * time.Second
	// handOverTimeout bounds a hand-over to a preferred member, which a change of the membership would have to wait for.
	handOverTimeout = 3 * time.Second
	// roundTimeout is far above the sum of a round's own timeouts. Only a call that ignores its timeout takes so long.
	roundTimeout = time.Minute
)

// Options are the sidecar's own.
type Options struct {
	// Cluster is the API server of the cluster that the pod is in.
	Cluster dynamic.Interface
	// HealthAddress is where /readyz, /livez and /metrics are served.
	HealthAddress string
	// LearnerTimeout is how long a learner may keep its place while another member waits for it.
	LearnerTimeout time.Duration
}

// Run is the sidecar. It returns when ctx ends, or with an error when a round hangs, so that the kubelet starts it anew.
func Run(ctx context.Context, config pod.Config, options Options) error {
	p, err := pod.Open(config)
	if err != nil {
		return err
	}
	s := &sidecar{Pod: p, api: options.Cluster, trouble: pod.Notice{Log: p.Log, Level: slog.LevelWarn}}
	s.memory.LearnerTimeout = options.LearnerTimeout
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.serveHealth(ctx, options.HealthAddress) })
	group.Go(func() error { return repeat(ctx, s.Interval, roundTimeout, s.tryRound) })
	return group.Wait()
}

// repeat runs a round in each interval, and at once after a round that has changed something.
func repeat(ctx context.Context, interval, timeout time.Duration, round func(context.Context) (changed bool)) error {
	for ctx.Err() == nil {
		began, ended := time.Now(), make(chan bool, 1)
		go func() { ended <- round(ctx) }()
		select {
		case changed := <-ended:
			if !changed {
				pod.Sleep(ctx, interval-time.Since(began))
			}
		case <-time.After(timeout):
			return fmt.Errorf("a round has not ended in %s: ending the sidecar, so that it is started anew", timeout)
		}
	}
	return nil
}

func (s *sidecar) tryRound(ctx context.Context) (changed bool) {
	known, err := s.Look()
	if err == nil {
		s.startReporting(ctx, cmp.Or(known.Delivered, known.Placement))
		changed, err = s.round(ctx, known)
	}
	if err != nil && ctx.Err() == nil {
		s.trouble.Set(err.Error())
		s.published.Store(&published{Status: state.Status{Trouble: err.Error()}})
	}
	return changed
}

// startReporting needs a placement, which names the workload's objects.
func (s *sidecar) startReporting(ctx context.Context, placement *v1alpha1.Placement) {
	if s.reporter != nil || placement == nil {
		return
	}
	s.cluster = newCluster(s.api, placement.Workload, s.Log)
	s.reporter = newReporter(s.cluster, s.Log)
	go s.cluster.watchPlacement(ctx, s.SetWatched)
	go s.reporter.run(ctx)
	s.guard = newGuard(newBudget(s.api, placement.Workload, s.Name), s.Interval, s.Log)
	go s.guard.run(ctx)
}

type sidecar struct {
	*pod.Pod
	api       dynamic.Interface
	memory    decide.Sidecar
	discovery decide.Discovery
	cluster   *cluster
	reporter  *reporter
	guard     *guard
	trouble   pod.Notice

	// address is the one that driver and stopServing are for.
	address     string
	driver      driver.Driver
	stopServing func()

	published atomic.Pointer[published]
}

// published is the latest round, for those who ask.
type published struct {
	state.Status
	// cluster is nil until a placement has named the workload.
	cluster *cluster
	ready   bool
}

// round observes, asks the others, reports, and makes at most one change.
func (s *sidecar) round(ctx context.Context, known decide.Local) (changed bool, err error) {
	if known.Address() == "" {
		return false, cmp.Or(known.Fault, decide.ErrUnlisted)
	}
	if known.Address() != s.address {
		s.unbind()
		s.address, s.driver = known.Address(), s.Driver(known.Address())
	}

	self := s.memory.Status(known, s.observe(ctx, known))
	if ctx.Err() != nil {
		return false, nil
	}
	s.published.Store(&published{Status: *self, cluster: s.cluster, ready: s.memory.Ready(known, self) && s.discovery.IsDone()})
	s.trouble.Set(self.Trouble)
	// Serving starts only now, so that no one takes an agent that has yet to look for one without a quorum.
	if s.stopServing == nil {
		if s.stopServing, err = s.serveStatus(); err != nil {
			return false, err
		}
	}
	s.memory.Refusal = nil
	if known.Placement == nil {
		return false, nil
	}

	others := slices.DeleteFunc(known.ToAsk(), func(m v1alpha1.Member) bool { return m.Address == s.address })
	question := peers.Question{Epoch: known.ConfirmedEpoch(), Missed: s.memory.Missed(known.Placement)}
	seen := decide.NewEnsemble(known, self, s.Peers.AskAll(ctx, others, question))
	if s.Placements.Learn(known, self, seen.Answers, time.Now()) {
		return true, nil
	}
	s.discovery.Note(seen)
	outcome := s.memory.Round(known, seen)
	s.reporter.offer(outcome)
	s.guard.follow(outcome.Guard)
	if outcome.Preferred != nil {
		return s.handOver(ctx, seen, *outcome.Preferred), nil
	}
	if outcome.Change == nil {
		return false, nil
	}
	s.memory.Refusal = s.change(ctx, seen, outcome)
	return s.memory.Refusal == nil, nil
}

// observe asks the server, and records on the volume what must outlast a restart.
func (s *sidecar) observe(ctx context.Context, known decide.Local) decide.Observed {
	observed := decide.Observed{At: time.Now(), Guard: s.guard.latest()}
	// The supervisor tells what else is wrong with the certificate.
	observed.CertificateExpires, _ = certificate.Expiry(s.Server)
	if known.Identity.HasServer() {
		ctx, cancel := context.WithTimeout(ctx, observeTimeout)
		defer cancel()
		var err error
		if observed.Observation, err = s.driver.Observe(ctx); err != nil {
			observed.Err = fmt.Errorf("%s takes no part in a quorum: %w", s.System.Name, err)
		}
		observed.Took = time.Since(observed.At)
	}
	if known.Placement == nil {
		return observed
	}
	if observed.View != nil {
		s.Placements.NoteQuorum(known.Placement)
	}
	observed.Unsaved = s.SavePlacement()
	if observed.Unsaved == nil && observed.View != nil && known.ApplicationID == "" {
		observed.Unsaved = s.Volume.SetApplicationID(observed.View.ApplicationID)
	}
	return observed
}

// change makes the outcome's change, or hands leadership to the member that will.
func (s *sidecar) change(ctx context.Context, seen decide.Ensemble, outcome decide.Outcome) error {
	// A sidecar that was frozen in mid-round must not act on what it saw before.
	if time.Since(seen.Self.ObservedAt) > state.Lifetime {
		return errors.New("the round took too long to act on")
	}
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	if successor := outcome.Successor; successor != nil && s.System.Capabilities.HandOver {
		if err := s.driver.HandOver(ctx, *successor); err != nil {
			return fmt.Errorf("%s refused to make %s the leader: %w", s.System.Name, seen.Name(*successor), err)
		}
		s.Log.Info("handed over leadership", "to", seen.Name(*successor))
		return nil
	}
	next := outcome.Change
	apply := map[decide.Verb]func(context.Context, *driver.View, driver.Server) error{
		decide.Add: s.driver.Add, decide.Promote: s.driver.Promote, decide.Remove: s.driver.Remove, decide.Readdress: s.driver.Readdress,
	}[next.Verb]
	if err := apply(ctx, seen.Self.View, next.Server); err != nil {
		return fmt.Errorf("%s refused to %s %s: %w", s.System.Name, next.Verb, seen.Name(next.Server), err)
	}
	if next.Eviction != "" {
		s.Log.Warn("gave a learner's place to another member", "server", seen.Name(next.Server), "because", next.Eviction)
	}
	s.Log.Info("changed the membership", "change", next.Verb, "server", seen.Name(next.Server), "epoch", seen.Placement.Epoch)
	return nil
}

// handOver makes a preferred member the leader. A failure is no trouble of the ensemble's, which serves as before.
func (s *sidecar) handOver(ctx context.Context, seen decide.Ensemble, to driver.Server) (done bool) {
	if time.Since(seen.Self.ObservedAt) > state.Lifetime {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, handOverTimeout)
	defer cancel()
	if err := s.driver.HandOver(ctx, to); err != nil {
		s.memory.NoteFailedHandOver(to, time.Now())
		s.Log.Warn("could not hand over leadership to a preferred member, and will try again later", "to", seen.Name(to), "error", err)
		return false
	}
	s.Log.Info("handed over leadership to a preferred member", "to", seen.Name(to))
	return true
}

func (s *sidecar) unbind() {
	if s.stopServing != nil {
		s.stopServing()
		s.stopServing = nil
	}
	if s.driver != nil {
		s.driver.Close()
	}
}
