// Package pod is what the agent's processes in one pod share: the flags, the volume and the copies of the placement.
package pod

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/peers"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/volume"
)

// MaxInterval keeps observations well within state.Lifetime.
const MaxInterval = 5 * time.Second

// Config is what all of a member's agent processes must agree on.
type Config struct {
	System driver.System
	// Server lacks the address and the folders, which follow from the placement and the volume.
	Server driver.Options
	Volume volume.Volume
	// PlacementDir is where the workload's ConfigMap is mounted.
	PlacementDir string
	// Name is the pod's, and so the member's.
	Name      string
	AgentPort int
	Interval  time.Duration
	Log       *slog.Logger
}

// Pod is one process's access to its member.
type Pod struct {
	Config
	Cluster    string
	Placements decide.Placements
	Peers      *peers.Client
	// watched is the API server's copy of the placement. Only it is set from another goroutine.
	watched atomic.Pointer[decide.Copy]
}

// Open checks that the pod has all its mounts.
func Open(config Config) (*Pod, error) {
	cluster, err := os.ReadFile(filepath.Join(config.PlacementDir, v1alpha1.KeyCluster))
	if err != nil {
		return nil, fmt.Errorf("%w: mount the ConfigMap %s there", err, v1alpha1.ObjectName("<workload>"))
	}
	if _, err := os.Stat(string(config.Volume)); err != nil {
		return nil, fmt.Errorf("%w: mount the member's persistent volume there", err)
	}
	if _, err := config.Server.TLS(); err != nil {
		return nil, err
	}
	return &Pod{Config: config, Cluster: strings.TrimSpace(string(cluster)), Peers: peers.New(config.Server, config.AgentPort)}, nil
}

// Look reads the volume, and the placement of the ensemble whose data it holds.
func (p *Pod) Look() (decide.Local, error) {
	contents, err := p.Volume.Read()
	if err != nil {
		return decide.Local{}, fmt.Errorf("reading the volume: %w", err)
	}
	known, can := p.Placements.Look(p.Name, p.Cluster, contents, p.Copies(), time.Now()), p.System.Capabilities
	known.Limits = decide.Limits{
		NoLearners: !can.Learners, CannotHandOver: !can.HandOver, CannotRecover: !can.Recovery, MaxVoters: can.MaxVoters,
	}
	if known.Identity.AwaitsQuorum {
		known.AdoptedFrom = p.FormerPlacement()
	}
	return known, nil
}

// Options are those of this member's server, at the given address.
func (p *Pod) Options(address string) driver.Options {
	options := p.Server
	options.Address, options.ConfigDir, options.DataDir = address, p.Volume.ConfigDir(), p.Volume.DataDir()
	return options
}

// Driver drives this member's server, at the given address.
func (p *Pod) Driver(address string) driver.Driver { return p.System.New(p.Options(address)) }
