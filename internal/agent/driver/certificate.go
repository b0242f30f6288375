package driver

import (
	"crypto/x509"
	"fmt"
	"time"
)

// CertificateExpiry checks the member's certificate against the members' authorities, and returns when that check will begin to fail.
// The time is zero without TLS. Beside an error it is the certificate's own, if that can be read.
func (o Options) CertificateExpiry() (time.Time, error) {
	config, err := o.TLS()
	if config == nil {
		return time.Time{}, err
	}
	pair, intermediates := config.Certificates[0], x509.NewCertPool()
	for _, raw := range pair.Certificate[1:] {
		if certificate, err := x509.ParseCertificate(raw); err == nil {
			intermediates.AddCert(certificate)
		}
	}
	chains, err := pair.Leaf.Verify(x509.VerifyOptions{Roots: config.RootCAs, Intermediates: intermediates})
	if err != nil {
		return pair.Leaf.NotAfter, fmt.Errorf("%s in %s does not pass with %s: %w", CertFile, o.TLSDir, CAFile, err)
	}
	var last time.Time
	for _, chain := range chains {
		end := chain[0].NotAfter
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
