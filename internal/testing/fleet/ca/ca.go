// Package ca is a throwaway certificate authority for tests and the local fleet.
package ca

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"
)

// Authority signs certificates.
type Authority struct {
	// PEM is the authority's own certificate.
	PEM []byte

	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

// Request describes a certificate, which is good for both servers and clients.
type Request struct {
	// Name is the common name, which Kubernetes reads as the user.
	Name string
	// Groups are the organizations, which Kubernetes reads as the user's groups.
	Groups []string
	// Hosts are the DNS names and IP addresses that the holder may serve.
	Hosts []string
	// NotAfter is the end of validity: a year from now if zero.
	NotAfter time.Time
}

// Certificate is an issued certificate with its key and its authority, all in PEM.
type Certificate struct {
	CertPEM, KeyPEM, CAPEM []byte
}

// Files are the paths of a written Certificate.
type Files struct {
	Cert, Key, CA string
}

// New creates a self-signed authority.
func New(name string) (*Authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	cert := template(Request{Name: name})
	cert.IsCA, cert.KeyUsage = true, x509.KeyUsageCertSign
	der, err := x509.CreateCertificate(rand.Reader, cert, cert, key.Public(), key)
	if err != nil {
		return nil, err
	}
	cert, err = x509.ParseCertificate(der)
	return &Authority{PEM: encode("CERTIFICATE", der), cert: cert, key: key}, err
}

// Issue creates a key and signs a certificate for it.
func (a *Authority) Issue(request Request) (Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Certificate{}, err
	}
	cert := template(request)
	cert.KeyUsage = x509.KeyUsageDigitalSignature
	cert.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	certDER, certErr := x509.CreateCertificate(rand.Reader, cert, a.cert, key.Public(), a.key)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(key)
	return Certificate{
		CertPEM: encode("CERTIFICATE", certDER),
		KeyPEM:  encode("PRIVATE KEY", keyDER),
		CAPEM:   a.PEM,
	}, errors.Join(certErr, keyErr)
}

// IssueFiles issues a certificate and writes it into dir.
func (a *Authority) IssueFiles(dir string, request Request) (Files, error) {
	cert, err := a.Issue(request)
	if err != nil {
		return Files{}, err
	}
	return cert.Write(dir)
}

// Pool returns a pool that trusts this authority alone.
func (a *Authority) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(a.cert)
	return pool
}

// TLS returns the certificate in the form that crypto/tls takes.
func (c Certificate) TLS() (tls.Certificate, error) { return tls.X509KeyPair(c.CertPEM, c.KeyPEM) }

// Write creates dir and puts tls.crt, tls.key and ca.crt in it, as a TLS Secret's volume would.
func (c Certificate) Write(dir string) (Files, error) {
	files := Files{Cert: filepath.Join(dir, "tls.crt"), Key: filepath.Join(dir, "tls.key"), CA: filepath.Join(dir, "ca.crt")}
	return files, errors.Join(
		os.MkdirAll(dir, 0o700),
		os.WriteFile(files.Cert, c.CertPEM, 0o600),
		os.WriteFile(files.Key, c.KeyPEM, 0o600),
		os.WriteFile(files.CA, c.CAPEM, 0o600),
	)
}

func template(request Request) *x509.Certificate {
	cert := &x509.Certificate{
		Subject:               pkix.Name{CommonName: request.Name, Organization: request.Groups},
		NotBefore:             time.Now().AddDate(0, 0, -1),
		NotAfter:              request.NotAfter,
		BasicConstraintsValid: true,
	}
	if cert.NotAfter.IsZero() {
		cert.NotAfter = time.Now().AddDate(1, 0, 0)
	}
	for _, host := range request.Hosts {
		if ip := net.ParseIP(host); ip != nil {
			cert.IPAddresses = append(cert.IPAddresses, ip)
		} else {
			cert.DNSNames = append(cert.DNSNames, host)
		}
	}
	return cert
}

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}
