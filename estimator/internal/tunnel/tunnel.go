// Package tunnel turns a connection round: the estimator dials, and the scheduler asks.
//
// After the TLS handshake the scheduler sends one line: welcome, standby, or why it refuses. After a welcome the
// connection carries ordinary gRPC, with the scheduler as the client. The estimator claims nothing but its certificate.
package tunnel

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/mtls"
)

const (
	// protocol is agreed on in the handshake, so that any other TLS server or client fails there.
	protocol = "quorum-estimator/1"

	welcome     = "welcome"
	standby     = "standby"
	maxGreeting = 1024

	setupTimeout = 10 * time.Second
	// Each side pings a quiet connection, and closes it if no answer comes. gRPC allows a client no shorter pause.
	pingAfter   = 10 * time.Second
	pingTimeout = 5 * time.Second
)

// ErrStandby sends an estimator on to look for the leader.
var ErrStandby = errors.New("this scheduler is not the leader")

// IsAddress reports whether text is a host and a port's number.
func IsAddress(text string) bool {
	host, port, err := net.SplitHostPort(text)
	number, portErr := strconv.ParseUint(port, 10, 16)
	return err == nil && portErr == nil && host != "" && number > 0
}

func checkScheduler(certificate *x509.Certificate) error {
	if name := certificate.Subject.CommonName; name != mtls.SchedulerName {
		return fmt.Errorf("the certificate is not a scheduler's: its common name is %q, and must be %q", name, mtls.SchedulerName)
	}
	return nil
}

// watchedConn tells when gRPC is done with a connection, for whatever reason.
type watchedConn struct {
	net.Conn
	closed func()
}

func (c *watchedConn) Close() error {
	defer c.closed()
	return c.Conn.Close()
}
