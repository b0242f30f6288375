package zookeeper

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"
)

const (
	sessionTimeout = 20 * time.Second
	// maxMessage is far above any member list, and far below the client's default buffers.
	maxMessage = 128 << 10
)

func (d *zooKeeper) dial(ctx context.Context) (net.Conn, error) {
	config, err := d.TLS()
	if err != nil {
		return nil, err
	}
	if config == nil {
		return new(net.Dialer).DialContext(ctx, "tcp", d.Local(d.Ports.Client))
	}
	return (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", d.Local(d.Ports.Client))
}

// plainPort is for clients without TLS. A reconfig insists on one, so with TLS it is one that only the pod itself reaches.
func (d *zooKeeper) plainPort() int {
	if d.TLSDir != "" {
		return d.Ports.Client + 1
	}
	return d.Ports.Client
}

// ask sends a four-letter word. Each takes a connection of its own, so it spares the server the TLS handshake.
func (d *zooKeeper) ask(ctx context.Context, word string) (string, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", d.Local(d.plainPort()))
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if _, err := io.WriteString(conn, word); err != nil {
		return "", err
	}
	answer, err := io.ReadAll(io.LimitReader(conn, maxMessage))
	if err != nil {
		return "", fmt.Errorf("asking ZooKeeper %q: %w", word, cmp.Or(ctx.Err(), err))
	}
	return string(answer), nil
}

// inSession runs calls as the super user. Any failure ends the session, so that
// the next one starts with current credentials and with no memory of a zxid.
func (d *zooKeeper) inSession(ctx context.Context, calls func(*zk.Conn) error) error {
	password, err := d.Password()
	if err != nil {
		return err
	}
	fresh := d.session == nil
	if fresh {
		if d.session, err = d.connect(ctx); err != nil {
			return err
		}
	}
	// The client takes no context, but closing it ends a call.
	defer context.AfterFunc(ctx, d.session.Close)()
	if fresh {
		err = d.session.AddAuth("digest", []byte(superUser+":"+password))
	}
	if err == nil {
		err = calls(d.session)
	}
	if err != nil {
		d.Close()
	}
	if errors.Is(err, zk.ErrConnectionClosed) && ctx.Err() != nil {
		return fmt.Errorf("waiting for ZooKeeper's answer: %w", ctx.Err())
	}
	return d.explain(err)
}

// connect opens a session that lasts as long as one connection. It dials itself, since the client hides why that fails.
func (d *zooKeeper) connect(ctx context.Context) (*zk.Conn, error) {
	conn, err := d.dial(ctx)
	if err != nil {
		return nil, err
	}
	var used atomic.Bool
	once := func(string, string, time.Duration) (net.Conn, error) {
		if used.Swap(true) {
			return nil, net.ErrClosed
		}
		return conn, nil
	}
	session, _, err := zk.Connect([]string{d.Local(d.Ports.Client)}, sessionTimeout,
		zk.WithDialer(once), zk.WithLogger(log.New(io.Discard, "", 0)), zk.WithMaxConnBufferSize(maxMessage))
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return session, nil
}

func (d *zooKeeper) explain(err error) error {
	if errors.Is(err, zk.ErrNoAuth) {
		return fmt.Errorf("ZooKeeper does not accept the password in %s; a new one counts once the server has restarted: %w", d.PasswordFile, err)
	}
	return err
}

func (d *zooKeeper) Close() {
	if d.session != nil {
		// Closing waits a second for a server that is gone.
		go d.session.Close()
		d.session, d.authorized = nil, false
	}
}
