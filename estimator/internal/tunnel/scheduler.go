package tunnel

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"k8s.io/klog/v2"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/mtls"
)

// acceptPause follows a failure such as a lack of file descriptors.
const acceptPause = 100 * time.Millisecond

// Admit decides on an estimator whose certificate names cluster. Its error is sent to the estimator.
type Admit func(ctx context.Context, cluster string) (Hold, error)

// Hold gets an admitted estimator's connection once it works. ctx ends with the connection, which is closed when Hold returns.
type Hold func(ctx context.Context, conn *grpc.ClientConn)

// Listen accepts estimators in the background until ctx ends.
func Listen(ctx context.Context, address string, files mtls.Files, admit Admit) error {
	source, err := mtls.NewSource(files)
	if err != nil {
		return err
	}
	if err := checkScheduler(source.Config().Certificates[0].Leaf); err != nil {
		return fmt.Errorf("%s: %w", files.Cert, err)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	// The files are read only for a client that begins a handshake, which a load balancer's check does not.
	config := &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		current := source.Config()
		current.NextProtos, current.SessionTicketsDisabled = []string{protocol}, true
		return current, nil
	}}
	go func() {
		for ctx.Err() == nil {
			if raw, err := listener.Accept(); err == nil {
				go serve(ctx, tls.Server(raw, config), admit)
			} else if ctx.Err() == nil {
				klog.ErrorS(err, "Cannot accept an estimator")
				time.Sleep(acceptPause)
			}
		}
	}()
	return nil
}

func serve(ctx context.Context, conn *tls.Conn, admit Admit) {
	ctx, closed := context.WithCancel(ctx)
	defer closed()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	tooSlow := time.AfterFunc(setupTimeout, closed)
	defer tooSlow.Stop()

	if err := conn.HandshakeContext(ctx); err != nil {
		// Whatever else fails here is a port scan or a health check.
		level := klog.Level(4)
		if refused := (*tls.CertificateVerificationError)(nil); errors.As(err, &refused) {
			level = 0
		}
		klog.V(level).InfoS("Refused a connection at the estimators' address", "from", conn.RemoteAddr(), "err", err)
		return
	}
	hold := greet(ctx, conn, admit)
	if hold == nil {
		return
	}
	client, err := clientOver(&watchedConn{conn, closed})
	if err != nil {
		klog.ErrorS(err, "Cannot use an estimator's connection", "from", conn.RemoteAddr())
		return
	}
	defer func() { _ = client.Close() }()
	client.Connect()
	for state := client.GetState(); state != connectivity.Ready; state = client.GetState() {
		if !client.WaitForStateChange(ctx, state) {
			return
		}
	}
	tooSlow.Stop()
	hold(ctx, client)
}

// greet tells the estimator the verdict, and returns nil unless that is a welcome.
func greet(ctx context.Context, conn *tls.Conn, admit Admit) (hold Hold) {
	certificate := conn.ConnectionState().PeerCertificates[0]
	var refusal error
	if cluster, found := mtls.ClusterOf(certificate); found {
		hold, refusal = admit(ctx, cluster)
	} else {
		refusal = fmt.Errorf("its certificate names no cluster: the common name is %q, and must be %s",
			certificate.Subject.CommonName, mtls.EstimatorName("CLUSTER"))
	}
	line := welcome
	if errors.Is(refusal, ErrStandby) {
		line = standby
	} else if refusal != nil {
		line = refusal.Error()
		klog.InfoS("Refused an estimator", "from", conn.RemoteAddr(), "why", line)
	}
	if _, err := io.WriteString(conn, line+"\n"); err != nil || refusal != nil {
		return nil
	}
	return hold
}

// clientOver returns a client that has this one connection, with its TLS, and can make no other.
func clientOver(conn net.Conn) (*grpc.ClientConn, error) {
	var used atomic.Bool
	return grpc.NewClient("passthrough:///"+conn.RemoteAddr().String(),
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			if used.Swap(true) {
				return nil, errors.New("the estimator has disconnected")
			}
			return conn, nil
		}),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithIdleTimeout(0),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingAfter, Timeout: pingTimeout, PermitWithoutStream: true}),
	)
}
