package tunnel

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/mtls"
)

// Each pause is stretched to at most twice its length, so that a fleet does not dial in step.
const (
	firstPause = 250 * time.Millisecond
	lastPause  = 4 * time.Second

	// standbyNoticeAfter is longer than an election takes.
	standbyNoticeAfter = 30 * time.Second
)

// ServerOptions are those of a gRPC server on DialOut's connections, which have their TLS already.
func ServerOptions() []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.ConnectionTimeout(setupTimeout),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: pingAfter, Timeout: pingTimeout}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pingAfter / 2, PermitWithoutStream: true}),
	}
}

// DialOut returns a listener whose Accept dials until the leading scheduler welcomes it. It has one connection at a time.
func DialOut(address, cluster string, source *mtls.Source) (net.Listener, error) {
	if !IsAddress(address) {
		return nil, fmt.Errorf("--connect is %q, but must be the scheduler's host:port", address)
	}
	d := &dialer{address: address, cluster: cluster, source: source, lookupHost: net.DefaultResolver.LookupHost}
	if _, err := d.config(); err != nil {
		return nil, err
	}
	d.life, d.end = context.WithCancel(context.Background())
	return d, nil
}

type dialer struct {
	address, cluster string
	source           *mtls.Source
	lookupHost       func(ctx context.Context, host string) ([]string, error)
	life             context.Context // ends at Close
	end              context.CancelFunc
	lost             <-chan struct{} // closed with the last connection; nil before the first
}

func (d *dialer) Accept() (net.Conn, error) {
	var pause time.Duration
	if d.lost != nil {
		<-d.lost
		if d.life.Err() == nil {
			klog.InfoS("The connection to the scheduler has ended", "address", d.address)
		}
		pause = firstPause
	}
	lastNotice := time.Now()
	for {
		select {
		case <-d.life.Done():
			return nil, net.ErrClosed
		case <-time.After(wait.Jitter(pause, 1)):
		}
		conn, err := d.dial()
		if err == nil {
			klog.InfoS("Connected to the leading scheduler", "address", d.address)
			open, closed := context.WithCancel(d.life)
			d.lost = open.Done()
			return &watchedConn{conn, closed}, nil
		}
		pause = nextPause(pause, err)
		switch {
		case d.life.Err() != nil:
		case !errors.Is(err, ErrStandby):
			klog.ErrorS(err, "Cannot connect to the scheduler", "address", d.address)
		case time.Since(lastNotice) > standbyNoticeAfter:
			lastNotice = time.Now()
			klog.InfoS("Only standby schedulers answer: check that one leads, and that the address is not tied to one pod", "address", d.address)
		}
	}
}

// nextPause does not grow at a standby: the next try may reach the leader, whose first questions are waiting.
func nextPause(last time.Duration, failure error) time.Duration {
	if errors.Is(failure, ErrStandby) {
		return firstPause
	}
	return min(max(2*last, firstPause), lastPause)
}

func (d *dialer) dial() (net.Conn, error) {
	config, err := d.config()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(d.life, setupTimeout)
	defer cancel()
	// A name may have an address for each replica, and Go would always take the first.
	host, port, _ := net.SplitHostPort(d.address)
	addresses, err := d.lookupHost(ctx, host)
	if err != nil {
		return nil, err
	}
	raw, err := (&net.Dialer{}).DialContext(ctx, "tcp", net.JoinHostPort(addresses[rand.IntN(len(addresses))], port))
	if err != nil {
		return nil, err
	}
	config.ServerName = host
	conn := tls.Client(raw, config)
	stop := context.AfterFunc(ctx, func() { _ = raw.Close() })
	err = awaitWelcome(conn)
	if !stop() {
		return nil, fmt.Errorf("%s accepted the connection, but did not greet within %s", raw.RemoteAddr(), setupTimeout)
	}
	if err != nil {
		_ = raw.Close()
		return nil, err
	}
	return conn, nil
}

// config checks the certificate each time, since it may have been replaced by another cluster's.
func (d *dialer) config() (*tls.Config, error) {
	config := d.source.Config()
	own := &config.Certificates[0]
	if got, want := own.Leaf.Subject.CommonName, mtls.EstimatorName(d.cluster); got != want {
		return nil, fmt.Errorf("the certificate in --grpc-auth-cert-file cannot speak for cluster %s: its common name is %q, not %q; "+
			"give this cluster's own certificate, or correct --cluster-name", d.cluster, got, want)
	}
	// Go would withhold a certificate of another authority, and the scheduler could not say what is wrong with it.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return own, nil }
	config.NextProtos = []string{protocol}
	config.VerifyConnection = func(state tls.ConnectionState) error { return checkScheduler(state.PeerCertificates[0]) }
	return config, nil
}

func awaitWelcome(conn *tls.Conn) error {
	if err := conn.Handshake(); err != nil {
		return fmt.Errorf("%w; --connect must lead to the scheduler's --estimator-listen-address with nothing between that ends TLS, "+
			"and the certificate there must name that host and be signed by --grpc-client-ca-file", err)
	}
	line, err := readLine(conn)
	var alert *net.OpError
	switch {
	// In TLS 1.3 a client learns only at its first read that its certificate was refused.
	case errors.As(err, &alert) && alert.Op == "remote error":
		return fmt.Errorf("the scheduler refuses this estimator's certificate: %w; "+
			"give one for client authentication that is current and signed by the scheduler's --estimator-listen-ca-file", err)
	case err != nil:
		return fmt.Errorf("reading the scheduler's greeting: %w", err)
	case line == standby:
		return ErrStandby
	case line != welcome:
		return fmt.Errorf("the scheduler refuses this estimator: %s", line)
	}
	return nil
}

// readLine reads byte by byte, since what follows the line is gRPC's.
func readLine(conn io.Reader) (string, error) {
	line := make([]byte, maxGreeting)
	for i := range line {
		if _, err := io.ReadFull(conn, line[i:i+1]); err != nil {
			return "", err
		}
		if line[i] == '\n' {
			return string(line[:i]), nil
		}
	}
	return string(line), nil
}

func (d *dialer) Close() error {
	d.end()
	return nil
}

func (d *dialer) Addr() net.Addr { return schedulerAddr(d.address) }

type schedulerAddr string

func (schedulerAddr) Network() string  { return "tcp" }
func (a schedulerAddr) String() string { return string(a) }
