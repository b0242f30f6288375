// Package certificate tells until when a member's certificate is accepted.
package certificate

import (
	"crypto/x509"
	"fmt"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
)

// Expiry checks the member's certificate against the members' authorities, and returns when that check will begin to fail.
// The time is zero without TLS. Beside an error it is the certificate's own, if that can be read.
func Expiry(o driver.Options) (time.Time, error) {
	config, err := o.TLS()
	if config == nil {
		return time.Time{}, err
	}
	certificate, err := o.PEM(driver.CertFile)
	if err != nil {
		return time.Time{}, err
	}
	expires, err := verify(certificate, config.RootCAs)
	if err != nil {
		err = fmt.Errorf("%s in %s does not pass with %s: %w", driver.CertFile, o.TLSDir, driver.CAFile, err)
	}
	return expires, err
}

// Verify is Expiry for any certificate and authorities, both in PEM.
func Verify(certificate, authorities []byte) (time.Time, error) {
	roots, err := cert.NewPoolFromBytes(authorities)
	if err != nil {
		return time.Time{}, err
	}
	return verify(certificate, roots)
}

func verify(text []byte, roots *x509.CertPool) (time.Time, error) {
	certificates, err := cert.ParseCertsPEM(text)
	if err != nil {
		return time.Time{}, err
	}
	leaf, intermediates := certificates[0], x509.NewCertPool()
	for _, certificate := range certificates[1:] {
		intermediates.AddCert(certificate)
	}
	chains, err := leaf.Verify(x509.VerifyOptions{Roots: roots, Intermediates: intermediates})
	if err != nil {
		return leaf.NotAfter, err
	}
	var last time.Time
	for _, chain := range chains {
		end := leaf.NotAfter
		for _, certificate := range chain {
			if certificate.NotAfter.Before(end) {
				end = certificate.NotAfter
			}
		}
		if end.After(last) {
			last = end
		}
	}
	return last, nil
}
