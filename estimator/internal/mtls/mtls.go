// Package mtls provides TLS settings and gRPC credentials that follow their files,
// so that certificates and authorities can be rotated without a restart.
package mtls

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"sync"

	"google.golang.org/grpc/credentials"
	"k8s.io/klog/v2"
)

// Files names PEM files. Each may be empty.
type Files struct {
	Cert, Key string
	// CA holds the authorities that sign the other side's certificate.
	CA string
	// SkipVerify accepts the other side whatever its certificate.
	SkipVerify bool
}

// Source reads the files for each handshake, and keeps the last good ones while a rotation is half done.
type Source struct {
	files Files
	mu    sync.Mutex
	last  *tls.Config
}

// NewSource fails unless the files can be read now.
func NewSource(files Files) (*Source, error) {
	first, err := files.load()
	if err != nil {
		return nil, err
	}
	return &Source{files: files, last: first}, nil
}

// Config returns the settings of a client or a server for one handshake. The caller may change them.
func (s *Source) Config() *tls.Config {
	s.mu.Lock()
	defer s.mu.Unlock()
	if loaded, err := s.files.load(); err != nil {
		klog.ErrorS(err, "Keeping the previous certificates")
	} else {
		s.last = loaded
	}
	return s.last.Clone()
}

func (f Files) load() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS13, ClientAuth: tls.RequireAndVerifyClientCert}
	if f.SkipVerify {
		config.InsecureSkipVerify, config.ClientAuth = true, tls.NoClientCert
	}
	if f.Cert != "" || f.Key != "" {
		pair, err := tls.LoadX509KeyPair(f.Cert, f.Key)
		if err != nil {
			return nil, fmt.Errorf("certificate %q with key %q: %w", f.Cert, f.Key, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if f.CA != "" {
		pem, err := os.ReadFile(f.CA)
		if err != nil {
			return nil, fmt.Errorf("certificate authority: %w", err)
		}
		pool := x509.NewCertPool()
		if !pool.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("certificate authority: %s holds no PEM certificate", f.CA)
		}
		config.RootCAs, config.ClientCAs = pool, pool
	}
	return config, nil
}

// New returns credentials for a scheduler that dials, or for the estimator that it dials.
func New(files Files) (credentials.TransportCredentials, error) {
	source, err := NewSource(files)
	if err != nil {
		return nil, err
	}
	return &reloading{source}, nil
}

type reloading struct{ source *Source }

func (r *reloading) ClientHandshake(ctx context.Context, authority string, conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	return credentials.NewTLS(r.source.Config()).ClientHandshake(ctx, authority, conn)
}

func (r *reloading) ServerHandshake(conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	return credentials.NewTLS(r.source.Config()).ServerHandshake(conn)
}

func (r *reloading) Info() credentials.ProtocolInfo {
	return credentials.ProtocolInfo{SecurityProtocol: "tls"}
}

func (r *reloading) Clone() credentials.TransportCredentials { return r }

// OverrideServerName is deprecated in gRPC, which never calls it.
func (r *reloading) OverrideServerName(string) error { return nil }
