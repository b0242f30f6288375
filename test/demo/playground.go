package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
)

// memberTimeout is how long a member gets to answer before the next is tried.
const memberTimeout = 2 * time.Second

// playground carries out the user's orders.
type playground struct{ *ensemble.Ensemble }

func (p playground) obey(ctx context.Context, words []string) (string, error) {
	is := func(order string, arguments int) bool { return len(words) == 1+arguments && words[0] == order }
	switch {
	case (is("kill", 1) || is("revive", 1)) && !slices.Contains(regions, words[1]):
		return "", fmt.Errorf("there is no region %q, only %s", words[1], strings.Join(regions, ", "))
	case is("kill", 1):
		p.Kill(words[1])
		return words[1] + " is down: its API server and all its pods. Its volumes stay.", nil
	case is("revive", 1):
		return p.revive(ctx, words[1])
	case is("put", 2):
		return p.call(ctx, func(ctx context.Context, etcd ensemble.Client) (string, error) {
			return "OK", etcd.Put(ctx, words[1], words[2])
		})
	case is("get", 1):
		return p.call(ctx, func(ctx context.Context, etcd ensemble.Client) (string, error) { return etcd.Get(ctx, words[1]) })
	}
	return "", errors.New("usage: demo kill REGION | revive REGION | put KEY VALUE | get KEY")
}

func (p playground) revive(ctx context.Context, region string) (string, error) {
	cluster := p.Fleet.Cluster(region)
	if cluster.Component("kube-apiserver").Running() {
		return region + " is up already.", nil
	}
	if err := cluster.Start(ctx); err != nil {
		return "", err
	}
	p.Runner.Machines(region).PowerOn()
	// Karmada's watches of the cluster have backed off, and it would apply nothing there for up to two minutes.
	return region + " is up again. Karmada sees that in a few seconds.", p.Fleet.Hub.Component("karmada-controller-manager").Restart()
}

// call tries one member after another, as etcd's own clients do.
func (p playground) call(ctx context.Context, do func(context.Context, ensemble.Client) (string, error)) (string, error) {
	placement, err := p.Placement(ctx)
	if err != nil {
		return "", err
	}
	for _, member := range placement.Members {
		if member.State != v1alpha1.MemberActive || !p.Fleet.Cluster(member.Cluster).Component("kube-apiserver").Running() {
			continue
		}
		etcd, err := p.Connect(member.Address)
		if err != nil {
			return "", err
		}
		attempt, cancel := context.WithTimeout(ctx, memberTimeout)
		out, err := do(attempt, etcd)
		cancel()
		if etcd.Close(); err == nil {
			return out, nil
		}
	}
	return "", errors.New("no member answers with a majority behind it: see `kubectl quorum status`, and revive a region")
}
