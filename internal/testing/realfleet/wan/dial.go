package wan

import (
	"context"
	"net"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// Dial opens a TCP connection from the host, which the links then delay and cut. A name is resolved by the caller's DNS.
func (h Host) Dial(ctx context.Context, address string) (net.Conn, error) {
	remote, err := net.ResolveTCPAddr("tcp4", address)
	if err != nil {
		return nil, err
	}
	namespace, err := os.Open(h.namespace)
	if err != nil {
		return nil, err
	}
	defer func() { _ = namespace.Close() }()
	var conn net.Conn
	done := make(chan struct{})
	go func() {
		defer close(done)
		// The thread stays locked, so that it ends with this goroutine and takes no other into the namespace.
		runtime.LockOSThread()
		if err = unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err == nil {
			conn, err = new(net.Dialer).DialContext(ctx, "tcp4", remote.String())
		}
	}()
	<-done
	return conn, err
}
