package network_test

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/fleettest"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/network"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

const (
	// patience only bounds a failing test.
	patience = time.Minute
	// quiet is how long something must not arrive. On loopback it would be there by the end of the write.
	quiet = 200 * time.Millisecond
)

// peer is an endpoint that this process plays.
type peer struct {
	endpoint network.Endpoint
	group    uint32
	listener net.Listener
}

// newPeer is known by its whole address, as a pod is, or by one port of it, as a control plane is.
func newPeer(t *testing.T, links *network.Network, name network.Endpoint, host string, everyPort bool) peer {
	p := peer{endpoint: name, group: must.Value(links.Group(t.Context(), name)), listener: must.Value(net.Listen("tcp4", host+":0"))}
	t.Cleanup(func() { _ = p.listener.Close() })
	address := netip.MustParseAddrPort(p.listener.Addr().String())
	if everyPort {
		address = netip.AddrPortFrom(address.Addr(), 0)
	}
	links.Listens(name, address)
	return p
}

// dial opens a connection as a process of the peer's group would.
func (p peer) dial(to peer, timeout time.Duration) (net.Conn, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_ = syscall.Setfsgid(int(p.group)) // never fails
	defer func() { _ = syscall.Setfsgid(0) }()
	return net.DialTimeout("tcp4", to.listener.Addr().String(), timeout)
}

func connect(t *testing.T, from, to peer) (opener, accepter net.Conn) {
	opener = must.Value(from.dial(to, patience))
	accepter = must.Value(to.listener.Accept())
	t.Cleanup(func() { _, _ = opener.Close(), accepter.Close() })
	return opener, accepter
}

func receive(conn net.Conn, timeout time.Duration) error {
	deadlineErr := conn.SetReadDeadline(time.Now().Add(timeout))
	_, err := conn.Read(make([]byte, 1))
	return errors.Join(deadlineErr, err)
}

func send(conn net.Conn) { must.Value(conn.Write([]byte{1})) }

func TestPartition(t *testing.T) {
	fleettest.InOwnNetwork(t, func() error { return nil }, func() {
		links := must.Value(network.New(t.Context()))
		pod, otherPod := newPeer(t, links, "pod", "127.9.9.1", true), newPeer(t, links, "other pod", "127.9.9.2", true)
		hub, cluster := newPeer(t, links, "hub", "127.0.0.1", false), newPeer(t, links, "cluster", "127.0.0.1", false)
		t.Run("between pods", func(t *testing.T) { testOneWay(t, links, pod, otherPod, hub) })
		t.Run("between control planes", func(t *testing.T) { testOneWay(t, links, hub, cluster, pod) })

		t.Run("both ways, a new connection hears nothing", func(t *testing.T) {
			must.Succeed(t, links.Cut(t.Context(), network.Between(pod.endpoint, otherPod.endpoint)...))
			for from, to := range map[peer]peer{pod: otherPod, otherPod: pod} {
				_, err := from.dial(to, quiet)
				if failure, ok := errors.AsType[net.Error](err); !ok || !failure.Timeout() {
					t.Errorf("dialling from %s to %s gave %v, want a time-out", from.endpoint, to.endpoint, err)
				}
			}
		})

		if err := links.Cut(t.Context(), network.Link{From: "pod", To: "mistyped"}); err == nil {
			t.Error("a link to an unknown endpoint was cut")
		}
	})
}

func testOneWay(t *testing.T, links *network.Network, muted, deaf, bystander peer) {
	type ends struct{ muted, deaf net.Conn }
	var opened, accepted ends
	opened.muted, opened.deaf = connect(t, muted, deaf)
	accepted.deaf, accepted.muted = connect(t, deaf, muted)

	link := network.Link{From: muted.endpoint, To: deaf.endpoint}
	must.Succeed(t, links.Cut(t.Context(), link))
	for _, c := range []ends{opened, accepted} {
		send(c.deaf)
		must.Succeed(t, receive(c.muted, patience))
		send(c.muted)
		if err := receive(c.deaf, quiet); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("reading across the cut gave %v, want silence", err)
		}
	}
	connect(t, muted, bystander)
	connect(t, bystander, deaf)

	must.Succeed(t, links.Heal(t.Context(), link))
	must.Succeed(t, receive(opened.deaf, patience))
	must.Succeed(t, receive(accepted.deaf, patience))
}

func TestPartitionsStayOutOfTheMachinesNetwork(t *testing.T) {
	if _, err := network.New(t.Context()); err == nil {
		t.Error("a network was made outside a namespace of the test's own")
	}
}
