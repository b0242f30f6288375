// Package volumes grows a StatefulSet's volumes, which no API server allows as an edit of its claim templates.
//
// The claims are grown where they are. For later members, an OverridePolicy puts the size in each cluster's template.
// The clusters refuse that too, so each one's StatefulSet is deleted without its pods, and Karmada creates it again.
// The hub's StatefulSet stays, and with it the ensemble's identity.
package volumes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/inpod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
)

const (
	pollInterval = 500 * time.Millisecond
	// renewalTimeout bounds the wait for one cluster, since no member is replaced meanwhile.
	renewalTimeout = 2 * time.Minute
	resumeTimeout  = 30 * time.Second
)

// Request says which volumes are to grow, and to what.
type Request struct {
	// Template names the claim template. It may be "" if there is only one.
	Template string
	Size     resource.Quantity
	// DryRun stops after the checks.
	DryRun bool
}

// Claim is one claim that the template has made.
type Claim struct {
	Cluster string `json:"cluster"`
	Name    string `json:"name"`
	// Before and Requested are what the claim asked for and now asks for. Capacity is what its volume has.
	Before    resource.Quantity `json:"before"`
	Requested resource.Quantity `json:"requested"`
	Capacity  resource.Quantity `json:"capacity"`
	// InUse is false for a retired member's claim, which the cluster's next member would mount.
	InUse bool `json:"inUse"`

	class string
	bound bool
}

// Grower grows volumes. Every part can be repeated, so a run that was cut short is finished by the next.
type Grower struct {
	Hub      *live.Hub
	Clusters *inpod.Clusters
	// Tell is given a line on each thing that is done or awaited.
	Tell func(string)
}

// growth is a request that fits its workload.
type growth struct {
	// set is the hub's.
	set      *appsv1.StatefulSet
	template string
	size     resource.Quantity
}

// Grow returns the claims as they are in the end, even with an error.
func (g *Grower) Grow(ctx context.Context, binding *workv1alpha2.ResourceBinding, request Request) ([]Claim, error) {
	wanted, err := g.read(ctx, binding, request)
	if err != nil {
		return nil, err
	}
	sites, unreached, err := g.inspect(ctx, binding, wanted)
	if err != nil {
		return nil, err
	}
	if request.DryRun {
		claims := claimsOf(sites)
		for i := range claims {
			if claims[i].Before.Cmp(wanted.size) < 0 {
				claims[i].Requested = wanted.size
			}
		}
		if unreached != nil {
			return claims, unreached
		}
		return claims, g.obstacle(ctx, binding, wanted, sites)
	}
	// A full disk may be just what holds a step up, so the claims grow whatever is under way.
	for _, s := range sites {
		if err := s.growClaims(ctx); err != nil {
			return claimsOf(sites), err
		}
	}
	if err = unreached; err == nil {
		err = g.changeTemplates(ctx, binding, wanted, sites)
	}
	if err != nil {
		return claimsOf(sites), fmt.Errorf("the claims that are listed ask for %s, but later members may not get that size "+
			"until you run this again: %w", &wanted.size, err)
	}
	for _, s := range sites {
		if err := g.await(ctx, s.lacksCapacity); err != nil {
			return claimsOf(sites), err
		}
	}
	return claimsOf(sites), nil
}

func (g *Grower) read(ctx context.Context, binding *workv1alpha2.ResourceBinding, request Request) (growth, error) {
	ref := binding.Spec.Resource
	if ref.APIVersion != appsv1.SchemeGroupVersion.String() || ref.Kind != "StatefulSet" {
		return growth{}, live.Refusal(fmt.Sprintf("%s is a %s of %s, and this command knows only Kubernetes' StatefulSet: "+
			"grow its claims as its own controller's manual says", ref.Name, ref.Kind, ref.APIVersion))
	}
	if !g.Hub.IsOurs(binding) {
		return growth{}, live.Refusal(fmt.Sprintf("%s is not placed by %s, so its steps cannot be paused meanwhile: switch it first",
			ref.Name, g.Hub.SchedulerName))
	}
	set := &appsv1.StatefulSet{}
	if err := g.Hub.Client.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, set); err != nil {
		return growth{}, fmt.Errorf("reading the StatefulSet %s: %w", ref.Name, err)
	}
	return newGrowth(set, request)
}

// inspect reads and checks the clusters, and changes nothing. Unreached tells of the clusters that could not be read.
func (g *Grower) inspect(
	ctx context.Context, binding *workv1alpha2.ResourceBinding, wanted growth,
) (sites []*site, unreached, refusal error) {
	for _, target := range binding.Spec.Clusters {
		s, err := readSite(ctx, g.Clusters, target.Name, wanted)
		if err != nil {
			unreached = errors.Join(unreached, err)
			continue
		}
		if err := errors.Join(wanted.refuseShrinking(s.set, "cluster "+s.cluster), s.check(ctx)); err != nil {
			return nil, nil, fmt.Errorf("nothing was changed: %w", err)
		}
		sites = append(sites, s)
	}
	if len(sites) == 0 {
		return nil, nil, unreached
	}
	return sites, unreached, nil
}

// changeTemplates pauses the steps, since a cluster takes no new count between the override and its new StatefulSet.
func (g *Grower) changeTemplates(ctx context.Context, binding *workv1alpha2.ResourceBinding, wanted growth, sites []*site) (err error) {
	wasPaused := observe.StepsPaused(binding)
	if binding, err = g.Hub.SetStepsPaused(ctx, binding, true); err != nil {
		return err
	}
	defer func() {
		if wasPaused {
			g.Tell("The steps were paused before, and stay so until `kubectl quorum resume`.")
			return
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), resumeTimeout)
		defer cancel()
		if _, failure := g.Hub.SetStepsPaused(ctx, binding, false); failure != nil {
			err = errors.Join(err, fmt.Errorf("the steps are still paused, so run `kubectl quorum resume`: %w", failure))
		}
	}()
	if err := g.obstacle(ctx, binding, wanted, sites); err != nil {
		return err
	}
	if err := wanted.writeTo(ctx, g.Hub.Client); err != nil {
		return err
	}
	// One cluster's trouble must not leave the others refusing their Works.
	for _, s := range sites {
		err = errors.Join(err, g.renew(ctx, s))
	}
	return err
}

func (g *Grower) renew(ctx context.Context, s *site) error {
	ctx, cancel := context.WithTimeout(ctx, renewalTimeout)
	defer cancel()
	return g.await(ctx, func(ctx context.Context) (string, error) {
		work, err := s.wanted.readWork(ctx, g.Hub.Client, s.cluster)
		if err != nil {
			return "", err
		}
		return s.renew(ctx, work)
	})
}

// obstacle says why the clusters' StatefulSets must not be created again now, or returns nil.
func (g *Grower) obstacle(ctx context.Context, binding *workv1alpha2.ResourceBinding, wanted growth, sites []*site) error {
	if cause := changeUnderway(binding); cause != "" {
		return live.Refusal(cause + ": let that end, as `kubectl quorum wait` shows")
	}
	for _, target := range binding.Spec.Clusters {
		if !slices.ContainsFunc(sites, func(s *site) bool { return s.cluster == target.Name }) {
			return live.Refusal("cluster " + target.Name + " has not been read: wait until it has the StatefulSet")
		}
	}
	for _, s := range sites {
		work, err := wanted.readWork(ctx, g.Hub.Client, s.cluster)
		if err != nil {
			return err
		}
		if cause := wanted.unsafeToRenew(s.set, work); cause != "" {
			return live.Refusal(fmt.Sprintf("in cluster %s, %s", s.cluster, cause))
		}
	}
	return nil
}

// await looks until nothing lacks.
func (g *Grower) await(ctx context.Context, look func(context.Context) (lacks string, err error)) error {
	for told := ""; ; {
		lacks, err := look(ctx)
		switch {
		case ctx.Err() != nil && told != "":
			return live.Refusal("stopped waiting: " + told)
		case err != nil || lacks == "":
			return err
		case lacks != told:
			told = lacks
			g.Tell(lacks)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pollInterval):
		}
	}
}

func claimsOf(sites []*site) []Claim {
	claims := []Claim{}
	for _, s := range sites {
		claims = append(claims, s.claims...)
	}
	return claims
}
