package supervisor

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/certificate"
)

// credentials are the files of a TLS folder, by name. They are nil without one.
type credentials map[string][]byte

// readCredentials takes a file that cannot be read for a missing one.
func readCredentials(dir string, system driver.System) credentials {
	if dir == "" {
		return nil
	}
	read := credentials{}
	for _, name := range []string{driver.CAFile, driver.ClientCAFile, driver.CertFile, driver.KeyFile, system.KeyStoreFile} {
		if text, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			read[name] = text
		}
	}
	return read
}

// checkKeyStore keeps a server from going on with an old certificate, which would expire unseen beside a new one.
func (c credentials) checkKeyStore(name string) error {
	if c == nil || name == "" {
		return nil
	}
	stored, err := tls.X509KeyPair(c[name], c[name])
	if err != nil {
		return fmt.Errorf("%s must hold a PKCS #8 key and its certificate: %w", name, err)
	}
	if pair, err := tls.X509KeyPair(c[driver.CertFile], c[driver.KeyFile]); err == nil && !stored.Leaf.Equal(pair.Leaf) {
		return fmt.Errorf("%s holds another certificate than %s: renew both", name, driver.CertFile)
	}
	return nil
}

// inUse is what a server that started from c works with, now that others are mounted.
func (c credentials) inUse(mounted credentials, system driver.System) (own, authorities []byte) {
	if system.ReloadsCertificate {
		return mounted[driver.CertFile], c[driver.CAFile]
	}
	return c[driver.CertFile], c[driver.CAFile]
}

// expiry is when such a server stops being accepted, or zero.
func (c credentials) expiry(mounted credentials, system driver.System) time.Time {
	expires, _ := certificate.Verify(c.inUse(mounted, system))
	return expires
}

// checkSuccessor fails if a server that restarted with the mounted files would be cut off from those that started from c.
func (c credentials) checkSuccessor(mounted credentials, system driver.System) error {
	if bytes.Equal(c[driver.CAFile], mounted[driver.CAFile]) {
		return nil
	}
	own, authorities := c.inUse(mounted, system)
	_, newErr := certificate.Verify(mounted[driver.CertFile], authorities)
	_, oldErr := certificate.Verify(own, mounted[driver.CAFile])
	if errors.As(errors.Join(newErr, oldErr), new(x509.UnknownAuthorityError)) {
		return errors.New("the Secret changes the authority in one go, which would cut a restarted server off from the others: " +
			"put the last Secret back, and rotate the authority in stages")
	}
	return nil
}
