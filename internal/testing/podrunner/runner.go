package podrunner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
)

// Options say which pods to run, and where.
type Options struct {
	// Images is keyed by image name without tag or digest. A pod is run if one of its containers has such an image.
	Images map[string]Image
	// Address gives the loopback address of the pod with this name. Subnet.Address is one such function.
	Address func(pod string) string
}

// Runner runs pods on every cluster of a fleet, until the fleet closes.
type Runner struct {
	machines map[string]*Machines
}

// Start takes over from kwok the pods that have one of the images. Call it before any exists.
func Start(ctx context.Context, f *fleet.Fleet, options Options) (*Runner, error) {
	if options.Address == nil {
		return nil, errors.New("the pod runner needs Options.Address")
	}
	images := slices.Collect(maps.Keys(options.Images))
	for _, image := range images {
		if image != repository(image) {
			return nil, fmt.Errorf("image %q: name it without a tag, as %q", image, repository(image))
		}
	}

	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var workers sync.WaitGroup
	f.OnClose(func() {
		cancel()
		workers.Wait()
	})
	r := &Runner{machines: map[string]*Machines{}}
	for _, cluster := range f.Clusters {
		if err := cluster.DelegatePods(images...); err != nil {
			return nil, err
		}
		objects, err := watchObjects(ctx, life, cluster)
		if err != nil {
			return nil, fmt.Errorf("watch %s: %w", cluster.Name, err)
		}
		m := newMachines(f, cluster, objects, options)
		if err := m.serveExec(life); err != nil {
			return nil, fmt.Errorf("serve exec in %s: %w", cluster.Name, err)
		}
		r.machines[cluster.Name] = m
		workers.Go(func() { m.run(life) })
	}
	return r, nil
}

// HoldPods keeps the pods for which held is true from starting, in every cluster, as a slow image pull would.
// Pods that have started run on. Each call replaces the last, and nil holds none.
func (r *Runner) HoldPods(held func(pod string) bool) {
	for _, m := range r.machines {
		m.locked(func() { m.held = held })
	}
}

// Machines returns the machines of the cluster with that name. It panics if there is none.
func (r *Runner) Machines(name string) *Machines {
	m, ok := r.machines[name]
	if !ok {
		panic(fmt.Sprintf("the fleet has no cluster %q", name))
	}
	return m
}
