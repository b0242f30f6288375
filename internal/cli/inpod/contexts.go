package inpod

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
)

// identifyTimeout is short, since a command about an outage has contexts that do not answer.
const identifyTimeout = 5 * time.Second

// Karmada makes the UID of kube-system a Cluster's id. One that was registered by hand may have any other.
var uidPattern = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// CheckContexts refuses a context that is seen to lead to another cluster than the one that it is given for.
// What the user may not read, or cannot reach, proves nothing. It returns the names that the hub has no Cluster for.
func (c *Clusters) CheckContexts(ctx context.Context, hub client.Reader) (unknown []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, identifyTimeout)
	defer cancel()
	var checks errgroup.Group
	for _, name := range slices.Sorted(maps.Keys(c.Contexts)) {
		var cluster clusterv1alpha1.Cluster
		if err := hub.Get(ctx, client.ObjectKey{Name: name}, &cluster); apierrors.IsNotFound(err) {
			unknown = append(unknown, name)
		} else if err == nil && uidPattern.MatchString(cluster.Spec.ID) {
			checks.Go(func() error { return c.checkID(ctx, name, cluster.Spec.ID) })
		}
	}
	return unknown, checks.Wait()
}

func (c *Clusters) checkID(ctx context.Context, cluster, id string) error {
	core, err := c.Core(cluster)
	if err != nil {
		return err
	}
	if system, err := core.Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{}); err == nil && string(system.UID) != id {
		return live.Refusal(fmt.Sprintf("the --member-context for %s leads to another cluster, whose id is %s and not %s: name the right one",
			cluster, system.UID, id))
	}
	return nil
}
