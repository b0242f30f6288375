// Package mirror is the scheduler's copy of the hub. Of the kinds that are many it keeps only what is read, and that packed.
// Nothing that comes out of it may be changed.
package mirror

import (
	"context"
	"fmt"
	"reflect"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
)

// Cache is a manager's cache. Get serves bindings, overrides and Clusters from the tables, and other kinds from informers.
// A List or an informer of a kind that has a table would keep a second copy of it, whole.
type Cache struct {
	cache.Cache
	Bindings  Bindings
	Works     *Table[*Work, types.NamespacedName]
	Overrides *Table[*Override, Ungrouped]
	Clusters  *Table[*Cluster, Ungrouped]

	reflectors []*toolscache.Reflector
}

// Ungrouped is the group of rows that have none.
type Ungrouped struct{}

// NewUnconnected returns a cache whose tables are empty, and which only the caller fills.
func NewUnconnected(schedulerName string) *Cache {
	shared := &pools{}
	digestBinding := func(object client.Object) (*Binding, error) {
		return shared.digestBinding(hub.AsBinding(object), schedulerName)
	}
	return &Cache{
		Bindings: Bindings{
			Namespaced:    newTable(func(b *workv1alpha2.ResourceBinding) (*Binding, error) { return digestBinding(b) }),
			ClusterScoped: newTable(func(b *workv1alpha2.ClusterResourceBinding) (*Binding, error) { return digestBinding(b) }),
		},
		Works: newTable(shared.digestWork), Overrides: newTable(shared.digestOverride), Clusters: newTable(digestCluster),
	}
}

// New returns the manager's way to a Cache.
func New(schedulerName string) cache.NewCacheFunc {
	return func(config *rest.Config, options cache.Options) (_ cache.Cache, err error) {
		c := NewUnconnected(schedulerName)
		if c.Cache, err = cache.New(config, options); err != nil {
			return nil, err
		}
		for blank, table := range map[runtime.Object]toolscache.ReflectorStore{
			&workv1alpha2.ResourceBinding{}: c.Bindings.Namespaced, &workv1alpha2.ClusterResourceBinding{}: c.Bindings.ClusterScoped,
			&workv1alpha1.Work{}: c.Works, &policyv1alpha1.OverridePolicy{}: c.Overrides, &clusterv1alpha1.Cluster{}: c.Clusters,
		} {
			reflector, err := newReflector(config, options, blank, table)
			if err != nil {
				return nil, fmt.Errorf("watching Karmada's API; check that --kubeconfig points at Karmada's API server: %w", err)
			}
			c.reflectors = append(c.reflectors, reflector)
		}
		return c, nil
	}
}

// Start keeps the cache in step until ctx ends.
func (c *Cache) Start(ctx context.Context) error {
	for _, reflector := range c.reflectors {
		go reflector.RunWithContext(ctx)
	}
	return c.Cache.Start(ctx)
}

// WaitForCacheSync returns false if ctx ends first.
func (c *Cache) WaitForCacheSync(ctx context.Context) bool {
	for _, synced := range []chan struct{}{
		c.Bindings.Namespaced.synced, c.Bindings.ClusterScoped.synced, c.Works.synced, c.Overrides.synced, c.Clusters.synced,
	} {
		select {
		case <-synced:
		case <-ctx.Done():
			return false
		}
	}
	return c.Cache.WaitForCacheSync(ctx)
}

// Get implements client.Reader.
func (c *Cache) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	switch into := object.(type) {
	case *workv1alpha2.ResourceBinding, *workv1alpha2.ClusterResourceBinding:
		if binding := c.Bindings.Get(key); binding != nil {
			return binding.Unpack(hub.AsBinding(object))
		}
	case *policyv1alpha1.OverridePolicy:
		if override := c.Overrides.Get(key); override != nil {
			return override.unpack(into)
		}
	case *clusterv1alpha1.Cluster:
		if cluster := c.Clusters.Get(key); cluster != nil {
			*into = *cluster.Object
			return nil
		}
	default:
		return c.Cache.Get(ctx, key, object, options...)
	}
	return apierrors.NewNotFound(schema.GroupResource{Resource: reflect.TypeOf(object).Elem().Name()}, key.Name)
}

// Cluster is kept whole, since a plugin may read any of it.
type Cluster struct{ Object *clusterv1alpha1.Cluster }

func digestCluster(cluster *clusterv1alpha1.Cluster) (*Cluster, error) {
	cluster.ManagedFields = nil
	return &Cluster{cluster}, nil
}

// Key implements Row.
func (c *Cluster) Key() types.NamespacedName { return types.NamespacedName{Name: c.Object.Name} }

// Group implements Row.
func (*Cluster) Group() (none Ungrouped) { return none }
