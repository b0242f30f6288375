// Package balancer stands for a Service: one address on loopback that hands connections to its backends in turn.
package balancer

import (
	"context"
	"net"
	"sync/atomic"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// Balancer lasts until its test ends.
type Balancer struct {
	Address string

	backends           atomic.Pointer[[]string]
	accepted, silenced atomic.Int64
}

// Start listens on a free port.
func Start(t testing.TB, backends ...string) *Balancer {
	listener := must.Value(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	b := &Balancer{Address: listener.Addr().String()}
	b.Route(backends...)
	go func() {
		for {
			front, err := listener.Accept()
			if err != nil {
				return
			}
			go b.forward(t.Context(), front, b.accepted.Add(1))
		}
	}()
	return b
}

// Route sends new connections to these backends.
func (b *Balancer) Route(backends ...string) { b.backends.Store(&backends) }

// Accepted counts the connections so far.
func (b *Balancer) Accepted() int64 { return b.accepted.Load() }

// Silence drops all that the connections so far carry from now on, their ends included, as a firewall does that has forgotten them.
func (b *Balancer) Silence() { b.silenced.Store(b.accepted.Load()) }

func (b *Balancer) forward(ctx context.Context, front net.Conn, number int64) {
	backends := *b.backends.Load()
	if len(backends) == 0 {
		_ = front.Close()
		return
	}
	back, err := (&net.Dialer{}).DialContext(ctx, "tcp", backends[int(number-1)%len(backends)])
	if err != nil {
		_ = front.Close()
		return
	}
	pipe := func(to, from net.Conn) {
		context.AfterFunc(ctx, func() { _ = to.Close() })
		for buffer := make([]byte, 32<<10); ; {
			n, err := from.Read(buffer)
			if number > b.silenced.Load() {
				if _, writeErr := to.Write(buffer[:n]); err != nil || writeErr != nil {
					_ = to.Close()
				}
			}
			if err != nil {
				return
			}
		}
	}
	go pipe(front, back)
	pipe(back, front)
}
