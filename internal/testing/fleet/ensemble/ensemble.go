// Package ensemble runs a shipped example on the local fleet, with real servers
// and real agents, and writes to it.
//
//	e, err := ensemble.New(ctx, f, ensemble.Etcd)
//	err = e.Deploy(ctx, map[string]string{v1alpha1.SettingFailoverAfter: "0s"}) // the scheduler must run
//	placement, err := e.Settled(ctx) // poll it, with poll.Until
//	writer := e.Write(ctx, e.Placement)
//	e.Kill("east")
//
// An example is changed in its `address` setting and its timers, and in nothing else.
package ensemble

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/podrunner"
)

const (
	// Namespace is where the example goes.
	Namespace = "default"
	// Sidecar is the name of the agent's container.
	Sidecar = "agent"

	agentPackage = "./cmd/quorum-agent"
)

// Ensemble is one example on one fleet.
type Ensemble struct {
	System
	Fleet  *fleet.Fleet
	Runner *podrunner.Runner
	Subnet podrunner.Subnet
	// TLS has the client certificate that goes with the first Secret.
	TLS *tls.Config
	// Password is the administrator's.
	Password string
	// rotated takes its place once a rotation has begun.
	rotated atomic.Pointer[tls.Config]

	// root is the folder of the release.
	root   string
	secret []byte
}

// New makes the fleet able to run the system's pods, and makes its Secret. The example is that of the fleet's release.
func New(ctx context.Context, f *fleet.Fleet, system System) (*Ensemble, error) {
	e := &Ensemble{System: system, Fleet: f}
	server, err := system.image(ctx)
	if err != nil {
		return nil, err
	}
	images := map[string]podrunner.Image{system.imageName: server}
	for _, release := range []program.Release{f.Release(), program.Current} {
		agent, err := release.Command(ctx, agentPackage)
		if err != nil {
			return nil, err
		}
		images[AgentRepository(release)] = podrunner.Image{Files: map[string]string{"/quorum-agent": agent}}
	}
	if e.root, err = f.Release().Source(ctx); err != nil {
		return nil, err
	}
	if e.Subnet, err = podrunner.NewSubnet(); err != nil {
		return nil, err
	}
	keys := e.keys()
	if e.secret, err = keys.Create(ctx, f.Release()); err != nil {
		return nil, err
	}
	if e.TLS, err = keys.TLS("client"); err != nil {
		return nil, err
	}
	if e.Password, err = keys.Password(); err != nil {
		return nil, err
	}
	e.Runner, err = podrunner.Start(ctx, f, podrunner.Options{Address: e.Subnet.Address, Images: images})
	return e, err
}

// Prepare builds and downloads all that New needs on a fleet of that release, so that it works offline.
func (s System) Prepare(ctx context.Context, release program.Release) error {
	_, serverErr := s.image(ctx)
	_, agentErr := release.Command(ctx, agentPackage)
	_, currentErr := program.Current.Command(ctx, agentPackage)
	return errors.Join(serverErr, agentErr, currentErr)
}

// AgentRepository is the name, without a tag, of the image that has a release's agent.
func AgentRepository(release program.Release) string {
	return path.Join(string(release), "quorum-agent")
}

// Manifests returns the Secret and the named files of the example, as one YAML stream.
func (e *Ensemble) Manifests(files ...string) ([]byte, error) {
	documents := []string{string(e.secret)}
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(e.root, "deploy", "examples", e.Name, file))
		if err != nil {
			return nil, err
		}
		documents = append(documents, string(text))
	}
	changes := append([]string{"  QUORUM_AGENT_SYSTEM:", "  QUORUM_AGENT_INTERVAL: 500ms\n  QUORUM_AGENT_SYSTEM:"}, e.quickTimers...)
	changes = append(changes, "image: quorum-agent:", "image: "+AgentRepository(e.Fleet.Release())+":")
	return []byte(strings.NewReplacer(changes...).Replace(strings.Join(documents, "\n---\n"))), nil
}

// Connect returns a client of the server at one address.
func (e *Ensemble) Connect(address string) (Client, error) {
	return e.connect(address, Access{TLS: e.ClientTLS(), Password: e.Password})
}

// ClientTLS is what a client needs now.
func (e *Ensemble) ClientTLS() *tls.Config { return cmp.Or(e.rotated.Load(), e.TLS) }

func (e *Ensemble) keys() Keys {
	return Keys{Folder: filepath.Join(e.Fleet.Dir, e.Workload+"-keys"), Workload: e.Workload, Subnet: e.Subnet}
}

// Rotate takes one stage of a rotation of the members' authority: it applies the Secret, and gives the clients their new files.
func (e *Ensemble) Rotate(ctx context.Context, stage string) error {
	secret, err := e.keys().Rotate(ctx, stage)
	if err != nil {
		return err
	}
	config, err := e.keys().TLS("client")
	if err != nil {
		return err
	}
	e.rotated.Store(config)
	return e.Fleet.Hub.Apply(ctx, secret)
}

// Kill ends a cluster at a stroke: its control plane and its pods. Its volumes stay.
func (e *Ensemble) Kill(cluster string) {
	e.Runner.Machines(cluster).PowerOff()
	e.Fleet.Cluster(cluster).Stop()
}
