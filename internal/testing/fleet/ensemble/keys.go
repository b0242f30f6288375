package ensemble

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/podrunner"
)

// Keys is a folder of deploy/examples/make-secret.sh, with a certificate for every address of a subnet.
type Keys struct {
	Folder, Workload string
	Subnet           podrunner.Subnet
}

// Create fills the folder with a release's script, and returns the Secret.
func (k Keys) Create(ctx context.Context, release program.Release) ([]byte, error) {
	if release == program.First {
		return k.run(ctx, release)
	}
	return k.run(ctx, release, "--new")
}

// Rotate takes one stage of a rotation, and returns the Secret.
func (k Keys) Rotate(ctx context.Context, stage string) ([]byte, error) {
	return k.run(ctx, program.Current, "--rotate", stage)
}

func (k Keys) run(ctx context.Context, release program.Release, args ...string) ([]byte, error) {
	root, err := release.Source(ctx)
	if err != nil {
		return nil, err
	}
	args = append(args, k.Workload, k.Folder)
	for id := 1; id <= v1alpha1.MaxMemberID; id++ {
		args = append(args, fmt.Sprintf("%s.%d", k.Subnet, id))
	}
	var failure bytes.Buffer
	script := exec.CommandContext(ctx, filepath.Join(root, "deploy", "examples", "make-secret.sh"), args...)
	script.Env, script.Stderr = append(os.Environ(), "NAMESPACE="+Namespace), &failure
	secret, err := script.Output()
	if err != nil {
		return nil, fmt.Errorf("make-secret.sh: %w: %s", err, &failure)
	}
	return secret, nil
}

// TLS is for a connection with the folder's certificate of that name: "client", or "tls" for the members' own.
func (k Keys) TLS(name string) (*tls.Config, error) {
	pair, err := tls.LoadX509KeyPair(filepath.Join(k.Folder, name+".crt"), filepath.Join(k.Folder, name+".key"))
	if err != nil {
		return nil, err
	}
	authorities, err := os.ReadFile(filepath.Join(k.Folder, "ca.crt"))
	config := &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS12}
	config.RootCAs.AppendCertsFromPEM(authorities)
	return config, err
}

// Password is the administrator's.
func (k Keys) Password() (string, error) {
	text, err := os.ReadFile(filepath.Join(k.Folder, "password"))
	return string(bytes.TrimSpace(text)), err
}
