// Package fleet runs a real Karmada control plane and real clusters on loopback.
// Nodes are played by kwok, so pods are scheduled and become ready but run nothing;
// package podrunner runs chosen ones as processes.
//
//	f, err := fleet.Start(ctx, fleet.Options{Clusters: []fleet.ClusterSpec{
//		{Name: "east", Region: "east", Nodes: fleet.Nodes(3, "amd64")},
//		{Name: "west", Region: "west", Nodes: fleet.Nodes(3, "arm64")},
//	}})
//	defer f.Close()
//	path, err := fleet.Command(ctx, "./cmd/quorum-scheduler")
//	scheduler, err := f.Run("quorum-scheduler", path, "--kubeconfig", f.Hub.Kubeconfig)
//	err = f.Hub.ApplyPath(ctx, "testdata/zookeeper.yaml")
//	f.Cluster("west").Stop()
//
// No process outlives the program that started the fleet, however that ends.
package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ca"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/network"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/process"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
)

const logsFolder = "logs"

// startTimeout is generous, since a start shares its cores with whatever else runs.
const startTimeout = 10 * time.Minute

// Fleet is a running hub and its clusters.
type Fleet struct {
	// Hub is Karmada's control plane, or nil with Options.NoKarmada.
	Hub *ControlPlane
	// Clusters are in the order of Options.Clusters.
	Clusters []*Cluster
	// Dir holds a folder for each cluster, and logs/.
	Dir string
	// CA signed the certificates of every server and user, and may sign more.
	CA *ca.Authority
	// Network cuts and heals links. It is nil without Options.CuttableLinks.
	Network *network.Network

	options  Options
	programs map[string]string
	started  time.Time
	etcd     *Process
	etcdURL  string

	// background bounds the fleet's own goroutines.
	background context.Context
	cancel     context.CancelFunc

	mu        sync.Mutex
	processes []*Process
	closers   []func()
}

// Process is a handle on a program that a fleet runs.
type Process = process.Process

// Program returns the path of a pinned program, such as "kubectl", "etcd" or
// "karmada-scheduler-estimator". It is built on first use and then cached.
func Program(ctx context.Context, name string) (string, error) {
	paths, err := program.Pinned(ctx, os.Stderr, name)
	return paths[name], err
}

// Command builds a main package of this repository, such as "./cmd/quorum-scheduler",
// once per process, and returns the program's path.
func Command(ctx context.Context, pkg string) (string, error) {
	return program.Current.Command(ctx, pkg)
}

// Prepare builds and downloads all that such a fleet, its scheduler and its estimators need, so that they start offline.
func Prepare(ctx context.Context, options Options) error {
	_, pinnedErr := program.Pinned(ctx, os.Stderr, append(options.Programs(), "helm", "kubectl")...)
	_, sourceErr := program.KarmadaSource(ctx)
	_, schedulerErr := options.Release.Command(ctx, schedulerPackage)
	_, estimatorErr := options.Release.Command(ctx, estimatorPackage)
	return errors.Join(pinnedErr, sourceErr, schedulerErr, estimatorErr)
}

// Start builds what is missing, starts the fleet, and returns once Karmada sees
// every cluster ready with its nodes. The fleet outlives ctx: end it with Close.
func Start(ctx context.Context, options Options) (*Fleet, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	if options.Progress == nil {
		options.Progress = os.Stderr
	}
	programs, err := program.Pinned(ctx, options.Progress, options.Programs()...)
	if err != nil {
		return nil, err
	}
	authority, err := ca.New("local-fleet")
	if err != nil {
		return nil, err
	}
	dir, err := prepareDir(options.Dir)
	if err != nil {
		return nil, err
	}
	f := &Fleet{Dir: dir, CA: authority, options: options, programs: programs, started: time.Now()}
	f.background, f.cancel = context.WithCancel(context.WithoutCancel(ctx))

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := f.start(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("start the fleet: %w", err), f.Close())
	}
	return f, nil
}

func prepareDir(dir string) (string, error) {
	var err error
	if dir == "" {
		dir, err = os.MkdirTemp("", "fleet-")
	} else {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return "", err
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return "", fmt.Errorf("%s is not empty: give the fleet a new folder", dir)
	}
	return dir, os.MkdirAll(filepath.Join(dir, logsFolder), 0o700)
}

func (f *Fleet) start(ctx context.Context) error {
	f.report("Starting the fleet in %s", f.Dir)
	if f.options.CuttableLinks {
		var err error
		if f.Network, err = network.New(ctx); err != nil {
			return err
		}
	}
	if err := f.startEtcd(ctx); err != nil {
		return err
	}
	f.Clusters = make([]*Cluster, len(f.options.Clusters))
	group, groupCtx := errgroup.WithContext(ctx)
	if !f.options.NoKarmada {
		group.Go(func() (err error) {
			f.Hub, err = f.startHub(groupCtx)
			return err
		})
	}
	for i, spec := range f.options.Clusters {
		group.Go(func() (err error) {
			f.Clusters[i], err = f.startCluster(groupCtx, spec)
			return err
		})
	}
	if err := group.Wait(); err != nil || f.options.NoKarmada {
		return err
	}

	group, groupCtx = errgroup.WithContext(ctx)
	for _, cluster := range f.Clusters {
		if !cluster.Spec.Unjoined {
			group.Go(func() error { return f.Join(groupCtx, cluster) })
		}
	}
	return group.Wait()
}

// startEtcd starts the one etcd that all API servers share, each under a prefix of its own.
func (f *Fleet) startEtcd(ctx context.Context) error {
	clientPort, clientErr := FreePort()
	peerPort, peerErr := FreePort()
	if err := errors.Join(clientErr, peerErr); err != nil {
		return err
	}
	host := loopbackHost
	if f.options.Infrastructure != nil {
		host = Host{IP: f.options.Infrastructure.EtcdAddress()}
	}
	f.etcdURL = "http://" + host.address(clientPort)
	peerURL := "http://" + loopback(peerPort)
	var err error
	f.etcd, err = f.Run("etcd", f.programs["etcd"],
		"--data-dir="+filepath.Join(f.Dir, "etcd.data"), "--unsafe-no-fsync", "--log-level=error",
		"--listen-client-urls="+f.etcdURL, "--advertise-client-urls="+f.etcdURL,
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL)
	if err != nil {
		return err
	}
	return f.etcd.Await(ctx, answers(f.etcdURL+"/health"))
}

// Release is Options.Release.
func (f *Fleet) Release() program.Release { return f.options.Release }

// Cluster returns the cluster of that name. It panics if there is none.
func (f *Fleet) Cluster(name string) *Cluster {
	i := slices.IndexFunc(f.Clusters, func(c *Cluster) bool { return c.Name == name })
	if i < 0 {
		panic(fmt.Sprintf("the fleet has no cluster %q", name))
	}
	return f.Clusters[i]
}

// Run starts a program that ends with the fleet. Its output goes to logs/<name>.log in Dir.
func (f *Fleet) Run(name, path string, args ...string) (*Process, error) {
	return f.run(process.Spec{Name: name, Path: path, Args: args})
}

func (f *Fleet) run(spec process.Spec) (*Process, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.background.Err() != nil {
		return nil, fmt.Errorf("start %s: the fleet is closed", spec.Name)
	}
	spec.LogPath = f.LogPath(spec.Name)
	p, err := process.Start(spec)
	if err != nil {
		return nil, err
	}
	f.processes = append(f.processes, p)
	return p, nil
}

// LogPath returns the path of logs/<name>.log in Dir.
func (f *Fleet) LogPath(name string) string { return filepath.Join(f.Dir, logsFolder, name+".log") }

// OnClose has Close call closer first. A closer must not call Run or Close.
func (f *Fleet) OnClose(closer func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closers = append(f.closers, closer)
}

// Close kills every process, and removes Dir if it is temporary.
func (f *Fleet) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cancel()
	for _, closer := range f.closers {
		closer()
	}
	for _, p := range slices.Backward(f.processes) {
		p.Kill()
	}
	if f.options.Dir != "" {
		return nil
	}
	return os.RemoveAll(f.Dir)
}

func (f *Fleet) report(format string, args ...any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, _ = fmt.Fprintf(f.options.Progress, "[%5.1fs] %s\n", time.Since(f.started).Seconds(), fmt.Sprintf(format, args...))
}
