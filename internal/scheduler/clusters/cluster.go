package clusters

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	"github.com/karmada-io/karmada/pkg/util"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// Cluster is a Cluster object, with what every decision needs of it worked out once.
type Cluster struct {
	Name     string
	Object   *clusterv1alpha1.Cluster
	Location framework.Location
	Ready    bool
	// ReadyChanged is when Ready last changed.
	ReadyChanged time.Time
	// LabelledArchitectures has the architecture in the Cluster's label, or is nil.
	LabelledArchitectures []string
	// Summary is nil if the cluster reports no resources.
	Summary *capacity.Summary
	Nodes   capacity.Nodes
	// Autoscaled says that the cluster adds nodes for Pending pods.
	Autoscaled bool
	// LacksOrdinals is why a StatefulSet's members could not be named in the cluster, or nil.
	LacksOrdinals *model.Cause

	// version is that of its shape.
	version uint64
	// servesCommon is indexed like commonKinds.
	servesCommon [len(commonKinds)]bool
}

// commonKinds are of apps/v1.
var commonKinds = [...]string{"Deployment", "StatefulSet"}

// firstWithOrdinals is the first Kubernetes that keeps a StatefulSet's spec.ordinals by default.
var firstWithOrdinals = version.MajorMinor(1, 27)

func newCluster(object *clusterv1alpha1.Cluster) *Cluster {
	c := &Cluster{
		Name: object.Name, Object: object, Location: LocationOf(object), version: lastVersion.Add(1),
		ReadyChanged: object.CreationTimestamp.Time, Summary: capacity.Summarize(object), Nodes: capacity.NodesOf(object),
		Autoscaled: strings.EqualFold(strings.TrimSpace(object.Annotations[v1alpha1.AnnotationAutoscaled]), "true"),
	}
	if ready := meta.FindStatusCondition(object.Status.Conditions, clusterv1alpha1.ClusterConditionReady); ready != nil {
		c.Ready, c.ReadyChanged = ready.Status == metav1.ConditionTrue, ready.LastTransitionTime.Time
	}
	if label := object.Labels[corev1.LabelArchStable]; label != "" {
		if architecture, err := settings.Architecture(label); err == nil {
			c.LabelledArchitectures = []string{architecture}
		}
	}
	for i, kind := range commonKinds {
		c.servesCommon[i] = object.APIEnablement(appsv1.SchemeGroupVersion.WithKind(kind)) == clusterv1alpha1.APIEnabled
	}
	running := object.Status.KubernetesVersion
	if parsed, err := version.ParseGeneric(running); err == nil && parsed.LessThan(firstWithOrdinals) {
		c.LacksOrdinals = &model.Cause{
			Kind: model.CauseOldKubernetes, Fix: "upgrade it",
			Text: fmt.Sprintf("cluster %s runs Kubernetes %s, and members' names need spec.ordinals, from 1.27", c.Name, running),
		}
	}
	return c
}

// LocationOf returns where a Cluster says that it is.
func LocationOf(object *clusterv1alpha1.Cluster) framework.Location {
	zones := slices.Compact(slices.Sorted(slices.Values(object.Spec.Zones)))
	if zone := object.Spec.Zone; len(zones) == 0 && zone != "" { // Older Clusters have only this field.
		zones = []string{zone}
	}
	return framework.Location{Provider: object.Spec.Provider, Region: object.Spec.Region, Zones: zones, Labels: object.Labels}
}

// ID is the cluster's name in its members' addresses.
func (c *Cluster) ID() string { return cmp.Or(c.Object.Labels[v1alpha1.LabelClusterID], c.Name) }

// IsKnownToServe is quick, and false for all but the commonest kinds.
func (c *Cluster) IsKnownToServe(apiVersion, kind string) bool {
	i := slices.Index(commonKinds[:], kind)
	return i >= 0 && apiVersion == "apps/v1" && c.servesCommon[i]
}

// IsWhere reports whether the cluster has the place and the labels that another version of it had, which may be nil.
// Any other change matters only under a policy that selects it.
func (c *Cluster) IsWhere(other *Cluster) bool {
	return other != nil && reflect.DeepEqual(c.Location, other.Location) &&
		c.Object.Annotations[v1alpha1.AnnotationRoundTrips] == other.Object.Annotations[v1alpha1.AnnotationRoundTrips]
}

// IsSelectedBy reports whether a policy names the cluster, in any term and whatever its health.
func (c *Cluster) IsSelectedBy(placement *policyv1alpha1.Placement) bool {
	if placement.ClusterAffinity != nil {
		return util.ClusterMatches(c.Object, *placement.ClusterAffinity)
	}
	matches := func(term policyv1alpha1.ClusterAffinityTerm) bool {
		return util.ClusterMatches(c.Object, term.ClusterAffinity)
	}
	return len(placement.ClusterAffinities) == 0 || slices.ContainsFunc(placement.ClusterAffinities, matches)
}

// sameShape reports whether two versions of a cluster agree in all that a remembered filter may read,
// in whether room limits them, and in their round trips.
func sameShape(a, b *Cluster) bool {
	sameAPI := func(a, b clusterv1alpha1.APIEnablement) bool {
		return a.GroupVersion == b.GroupVersion && slices.Equal(a.Resources, b.Resources)
	}
	return a.Ready == b.Ready && a.ReadyChanged.Equal(b.ReadyChanged) && a.Autoscaled == b.Autoscaled &&
		(a.LacksOrdinals == nil) == (b.LacksOrdinals == nil) &&
		a.Object.DeletionTimestamp.Equal(b.Object.DeletionTimestamp) &&
		maps.Equal(a.Object.Labels, b.Object.Labels) &&
		a.Object.Annotations[v1alpha1.AnnotationEstimator] == b.Object.Annotations[v1alpha1.AnnotationEstimator] &&
		a.Object.Annotations[v1alpha1.AnnotationRoundTrips] == b.Object.Annotations[v1alpha1.AnnotationRoundTrips] &&
		slices.EqualFunc(a.Object.Status.APIEnablements, b.Object.Status.APIEnablements, sameAPI) &&
		reflect.DeepEqual(&a.Object.Spec, &b.Object.Spec)
}
