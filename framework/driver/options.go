package driver

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/durable"
)

// The keys of a kubernetes.io/tls Secret, which are the files of a TLS folder.
const (
	CAFile   = "ca.crt"
	CertFile = "tls.crt"
	KeyFile  = "tls.key"
	// ClientCAFile is optional. It names authorities that are trusted on the client port alone.
	ClientCAFile = "client-ca.crt"
)

// Ports are the same for every member.
type Ports struct {
	Client int
	// Peer is zero for systems whose peers call on the client port.
	Peer int
	// Election is zero for systems that elect over the peer port.
	Election int
	// Metrics is where the server serves its own Prometheus metrics, or zero to leave that to the user's settings.
	Metrics int
}

// Options tell a driver about its server.
type Options struct {
	// Address is the member's host name.
	Address string
	Ports   Ports
	// ConfigDir and DataDir are on the member's volume.
	ConfigDir, DataDir string
	// TLSDir is empty when traffic is not encrypted.
	TLSDir string
	// PasswordFile holds the password of the system's administrator.
	PasswordFile string
	// SecretDir holds the system's Credentials, a file for each.
	SecretDir string
	// SettingsFile holds the user's own server settings, in the server's format.
	SettingsFile string
}

// OnLoopback reports whether the address is a loopback one. Such members share
// a host, so each listens on its own address instead of on every interface.
func (o Options) OnLoopback() bool { return net.ParseIP(o.Address).IsLoopback() }

// Listen is where this member listens on a port.
func (o Options) Listen(port int) string {
	if o.OnLoopback() {
		return HostPort(o.Address, port)
	}
	return HostPort("0.0.0.0", port)
}

// LocalHost is how to reach this member from its own pod, without DNS.
func (o Options) LocalHost() string {
	if o.OnLoopback() {
		return o.Address
	}
	return "127.0.0.1"
}

// Local is a port at LocalHost.
func (o Options) Local(port int) string { return HostPort(o.LocalHost(), port) }

// HostPort joins a host and a port.
func HostPort(host string, port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }

// TLS reads the TLS folder as it is now, for either end of a connection. It is nil without one.
func (o Options) TLS() (*tls.Config, error) {
	if o.TLSDir == "" {
		return nil, nil
	}
	files := map[string][]byte{}
	for _, name := range []string{CAFile, CertFile, KeyFile} {
		var err error
		if files[name], err = o.PEM(name); err != nil {
			return nil, err
		}
	}
	pair, err := tls.X509KeyPair(files[CertFile], files[KeyFile])
	if err != nil {
		return nil, fmt.Errorf("reading %s and %s in %s: %w", CertFile, KeyFile, o.TLSDir, err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(files[CAFile]) {
		return nil, fmt.Errorf("%s holds no PEM certificate", filepath.Join(o.TLSDir, CAFile))
	}
	return &tls.Config{
		MinVersion:   tls.VersionTLS12,
		Certificates: []tls.Certificate{pair},
		ServerName:   o.Address,
		RootCAs:      pool,
		ClientCAs:    pool,
		ClientAuth:   tls.RequireAndVerifyClientCert,
	}, nil
}

// ClientAuthorities returns the path of a file with all that the client port trusts. That includes
// the members' own authority, because the agent is a client too. The servers read the file as they start.
func (o Options) ClientAuthorities() (string, error) {
	clients, err := o.PEM(ClientCAFile)
	if os.IsNotExist(err) {
		return filepath.Join(o.TLSDir, CAFile), nil
	}
	if err != nil {
		return "", err
	}
	if !x509.NewCertPool().AppendCertsFromPEM(clients) {
		return "", fmt.Errorf("%s holds no PEM certificate", filepath.Join(o.TLSDir, ClientCAFile))
	}
	members, err := o.PEM(CAFile)
	if err != nil {
		return "", err
	}
	const name = "client-authorities.crt"
	return filepath.Join(o.ConfigDir, name), o.WriteConfig(name, slices.Concat(members, []byte("\n"), clients))
}

// PEM reads a file of the TLS folder. The server reads it too, so its encoding cannot be mended here.
func (o Options) PEM(name string) ([]byte, error) {
	path := filepath.Join(o.TLSDir, name)
	text, err := os.ReadFile(path)
	if bytes.HasPrefix(text, []byte("\ufeff")) || bytes.IndexByte(text, 0) >= 0 {
		return nil, fmt.Errorf("%s has a byte-order mark, or is UTF-16 or binary: save it as PEM, in plain ASCII", path)
	}
	return text, err
}

// readText reads a file as UTF-8, or as its byte-order mark says.
func readText(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return nil, fmt.Errorf("%s is binary, or UTF-16 without a byte-order mark: save it as UTF-8", path)
	}
	return text, nil
}

// Password reads the password file as it is now. It is empty without one.
func (o Options) Password() (string, error) {
	if o.PasswordFile == "" {
		return "", nil
	}
	return readSecret("password file", o.PasswordFile)
}

// Credential reads one of the system's Credentials as it is now, as text without its last line end.
func (o Options) Credential(name string) (string, error) {
	if o.SecretDir == "" {
		return "", fmt.Errorf("the credential %s is needed: set --secret-dir to a folder with a file of that name", name)
	}
	return readSecret("credential", filepath.Join(o.SecretDir, name))
}

func readSecret(kind, path string) (string, error) {
	text, err := readText(path)
	if err != nil {
		return "", err
	}
	secret := strings.TrimRight(string(text), "\r\n")
	if secret == "" {
		return "", fmt.Errorf("the %s %s is empty", kind, path)
	}
	return secret, nil
}

// WriteConfig replaces a file of ConfigDir, for its owner alone. A crash leaves the old file or the new one.
func (o Options) WriteConfig(name string, text []byte) error {
	return durable.WriteFile(filepath.Join(o.ConfigDir, name), text, 0o600)
}

// Settings reads the user's server settings. They are empty without a file.
func (o Options) Settings() ([]byte, error) {
	if o.SettingsFile == "" {
		return nil, nil
	}
	return readText(o.SettingsFile)
}

// OwnedSetting is the error for a user's setting that the agent must decide.
func (o Options) OwnedSetting(name string) error {
	return fmt.Errorf("%s sets %q, which the agent manages: remove it", o.SettingsFile, name)
}
