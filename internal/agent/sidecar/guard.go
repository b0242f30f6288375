package sidecar

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/pod"
)

// idleLooks is how many intervals pass between two looks at the node and the budget, while no drain is under way.
const idleLooks = 3

// guard keeps the pod from being evicted out of turn. It works apart from the rounds, which an API server must not delay.
type guard struct {
	budget   *budget
	interval time.Duration
	failure  pod.Notice
	order    atomic.Pointer[decide.GuardOrder]
	state    atomic.Pointer[decide.Guard]

	drain decide.Drain
	// followed is the order of the last look that succeeded, without its time.
	followed *decide.GuardOrder
	lookedAt time.Time
}

func newGuard(budget *budget, interval time.Duration, log *slog.Logger) *guard {
	g := &guard{budget: budget, interval: interval, failure: pod.Notice{Log: log, Level: slog.LevelWarn}}
	g.state.Store(&decide.Guard{})
	return g
}

// latest is the zero value for a nil guard.
func (g *guard) latest() decide.Guard {
	if g == nil {
		return decide.Guard{}
	}
	return *g.state.Load()
}

// follow passes over an order that says nothing, so that the last one grows old.
func (g *guard) follow(order decide.GuardOrder) {
	if !order.At.IsZero() {
		g.order.Store(&order)
	}
}

func (g *guard) run(ctx context.Context) {
	for ok := true; ok; ok = pod.Sleep(ctx, g.interval) {
		order := g.order.Load()
		if order == nil {
			continue
		}
		timeless := *order
		timeless.At = time.Time{}
		isIdle := g.followed != nil && *g.followed == timeless && g.drain.Ticket() == ""
		if isIdle && (!order.Guarded || time.Since(g.lookedAt) < idleLooks*g.interval) {
			continue
		}
		state, err := g.look(ctx, *order)
		g.followed, g.lookedAt = &timeless, time.Now()
		switch {
		case err == nil || ctx.Err() != nil:
			g.failure.Set("")
		case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err):
			// A neighbour wrote in between, which is no fault.
			g.followed, state.Works = nil, g.latest().Works
		default:
			g.followed = nil
			g.failure.Set(err.Error())
			if order.Guarded {
				state.Warnings = append(state.Warnings, fmt.Sprintf("cannot guard against drains: %.300s", err))
			}
		}
		g.state.Store(&state)
	}
}

// look brings the budget in line with the order. The state holds whatever the error.
func (g *guard) look(ctx context.Context, order decide.GuardOrder) (decide.Guard, error) {
	ctx, cancel := context.WithTimeout(ctx, v1alpha1.ReportInterval)
	defer cancel()
	if !order.Guarded {
		g.drain = decide.Drain{}
		return decide.Guard{Shut: true}, g.budget.remove(ctx)
	}
	// A node that cannot be read is taken not to be drained, which shuts the budget.
	isDrained, nodeErr := g.budget.isNodeDrained(ctx)
	covered := g.drain.Next(order, isDrained, time.Now(), rand.Text())
	state := decide.Guard{Ticket: g.drain.Ticket()}
	others, err := g.budget.cover(ctx, covered)
	if err != nil {
		return state, err
	}
	state.Works = true
	for _, other := range others {
		state.Warnings = append(state.Warnings, fmt.Sprintf(
			"the PodDisruptionBudget %s selects these pods too, and two budgets make every eviction fail: delete it", other))
	}
	// The pod is read after the budget is shut, so an eviction that got through shows.
	if covered && order.Granted != "" && order.Granted != state.Ticket {
		var self *podObject
		self, err = g.budget.readPod(ctx)
		state.Shut = err == nil && self.DeletionTimestamp == nil
	}
	return state, errors.Join(nodeErr, err)
}
