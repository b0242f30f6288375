// Package seeded makes the Clusters, policies and workloads that both schedulers are given.
package seeded

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// created is long enough ago for every timer to have run out.
var created = metav1.NewTime(time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC))

// builtInAPIs is what a Kubernetes cluster serves before anything is installed.
var builtInAPIs = map[string]string{
	"v1": "Binding ComponentStatus ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolumeClaim PersistentVolume " +
		"Pod PodTemplate ReplicationController ResourceQuota Secret ServiceAccount Service",
	"admissionregistration.k8s.io/v1": "MutatingWebhookConfiguration ValidatingAdmissionPolicy " +
		"ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration",
	"apiextensions.k8s.io/v1":         "CustomResourceDefinition",
	"apiregistration.k8s.io/v1":       "APIService",
	"apps/v1":                         "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet",
	"authentication.k8s.io/v1":        "SelfSubjectReview TokenReview",
	"authorization.k8s.io/v1":         "LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview",
	"autoscaling/v1":                  "HorizontalPodAutoscaler",
	"autoscaling/v2":                  "HorizontalPodAutoscaler",
	"batch/v1":                        "CronJob Job",
	"certificates.k8s.io/v1":          "CertificateSigningRequest",
	"coordination.k8s.io/v1":          "Lease",
	"discovery.k8s.io/v1":             "EndpointSlice",
	"events.k8s.io/v1":                "Event",
	"flowcontrol.apiserver.k8s.io/v1": "FlowSchema PriorityLevelConfiguration",
	"networking.k8s.io/v1":            "IngressClass Ingress IPAddress NetworkPolicy ServiceCIDR",
	"node.k8s.io/v1":                  "RuntimeClass",
	"policy/v1":                       "PodDisruptionBudget",
	"rbac.authorization.k8s.io/v1":    "ClusterRoleBinding ClusterRole RoleBinding Role",
	"resource.k8s.io/v1":              "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice",
	"scheduling.k8s.io/v1":            "PriorityClass",
	"storage.k8s.io/v1":               "CSIDriver CSINode CSIStorageCapacity StorageClass VolumeAttachment VolumeAttributesClass",
}

// addOnAPIs are each installed in half of the clusters.
var addOnAPIs = map[string]string{
	"cert-manager.io/v1":           "CertificateRequest Certificate ClusterIssuer Issuer",
	"gateway.networking.k8s.io/v1": "GatewayClass Gateway GRPCRoute HTTPRoute",
	"metrics.k8s.io/v1beta1":       "NodeMetrics PodMetrics",
	"monitoring.coreos.com/v1":     "Alertmanager PodMonitor Probe Prometheus PrometheusRule ServiceMonitor ThanosRuler",
	"snapshot.storage.k8s.io/v1":   "VolumeSnapshotClass VolumeSnapshotContent VolumeSnapshot",
}

var builtIn, addOns = enablements(builtInAPIs), enablements(addOnAPIs)

func enablements(kindsByAPI map[string]string) []clusterv1alpha1.APIEnablement {
	var apis []clusterv1alpha1.APIEnablement
	for _, groupVersion := range slices.Sorted(maps.Keys(kindsByAPI)) {
		api := clusterv1alpha1.APIEnablement{GroupVersion: groupVersion}
		for kind := range strings.FieldsSeq(kindsByAPI[groupVersion]) {
			plural, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(groupVersion, kind))
			api.Resources = append(api.Resources, clusterv1alpha1.APIResource{Name: plural.Resource, Kind: kind})
		}
		apis = append(apis, api)
	}
	return apis
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func uid(random *rand.Rand) types.UID {
	return types.UID(fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x",
		random.Uint32(), random.IntN(1<<16), random.IntN(1<<12), random.IntN(1<<12), random.Int64N(1<<48)))
}

// Clusters returns ready Clusters of 10 to 200 nodes, each in one of three zones of
// one of the regions. One in twenty is tainted. They have no resource models, which would slow Karmada down.
func Clusters(random *rand.Rand, count, regions int) []*clusterv1alpha1.Cluster {
	clusters := make([]*clusterv1alpha1.Cluster, count)
	for i := range clusters {
		region := i
		if i >= regions {
			region = random.IntN(regions)
		}
		clusters[i] = cluster(random, fmt.Sprintf("member-%04d", i), region)
	}
	return clusters
}

func cluster(random *rand.Rand, name string, regionNumber int) *clusterv1alpha1.Cluster {
	region, nodes := fmt.Sprint("region-", regionNumber), 10+random.Int32N(191)
	secret := func(name string) *clusterv1alpha1.LocalSecretReference {
		return &clusterv1alpha1.LocalSecretReference{Namespace: "karmada-cluster", Name: name}
	}
	holds := func(condition, reason, message string) metav1.Condition {
		return metav1.Condition{
			Type: condition, Status: metav1.ConditionTrue, Reason: reason, Message: message, LastTransitionTime: created,
		}
	}
	c := &clusterv1alpha1.Cluster{
		TypeMeta: metav1.TypeMeta{APIVersion: clusterv1alpha1.GroupVersion.String(), Kind: clusterv1alpha1.ResourceKindCluster},
		ObjectMeta: metav1.ObjectMeta{
			Name: name, UID: uid(random), Generation: 1, CreationTimestamp: created, Finalizers: []string{"karmada.io/cluster-controller"},
			Labels: map[string]string{
				corev1.LabelArchStable: pick(random, "amd64", "amd64", "arm64"),
				labelEnvironment:       pick(random, production, production, production, "staging"),
				"example.com/owner":    fmt.Sprint("team-", random.IntN(20)),
			},
		},
		Spec: clusterv1alpha1.ClusterSpec{
			ID: string(uid(random)), SyncMode: clusterv1alpha1.Push, APIEndpoint: "https://" + name + ".example.com:6443",
			SecretRef: secret(name), ImpersonatorSecretRef: secret(name + "-impersonator"),
			Provider: fmt.Sprint("provider-", regionNumber%3), Region: region, Zones: []string{region + pick(random, "a", "b", "c")},
		},
		Status: clusterv1alpha1.ClusterStatus{
			KubernetesVersion: pick(random, "v1.33.5", "v1.34.2", "v1.35.3"),
			APIEnablements:    slices.Clone(builtIn),
			Conditions: []metav1.Condition{
				holds(clusterv1alpha1.ClusterConditionCompleteAPIEnablements, "Complete",
					"collected complete APIEnablements from the cluster"),
				holds(clusterv1alpha1.ClusterConditionReady, "ClusterReady", "cluster is healthy and ready to accept workloads"),
			},
			NodeSummary: &clusterv1alpha1.NodeSummary{TotalNum: nodes, ReadyNum: nodes},
			ResourceSummary: &clusterv1alpha1.ResourceSummary{
				Allocatable: shareOf(nodes, 1), Allocated: shareOf(nodes, 0.2+0.6*random.Float64()),
			},
		},
	}
	for _, api := range addOns {
		if random.IntN(2) == 0 {
			c.Status.APIEnablements = append(c.Status.APIEnablements, api)
		}
	}
	slices.SortFunc(c.Status.APIEnablements, func(a, b clusterv1alpha1.APIEnablement) int {
		return strings.Compare(a.GroupVersion, b.GroupVersion)
	})
	if random.IntN(20) == 0 {
		c.Spec.Taints = []corev1.Taint{{Key: "example.com/maintenance", Effect: corev1.TaintEffectNoSchedule}}
	}
	// Clusters from an API server share no memory.
	return c.DeepCopy()
}

// shareOf is a part of what some nodes of 32 cores have.
func shareOf(nodes int32, part float64) corev1.ResourceList {
	of := func(each float64) int64 { return int64(each * float64(nodes) * part) }
	return corev1.ResourceList{
		corev1.ResourceCPU:              *resource.NewMilliQuantity(of(32_000), resource.DecimalSI),
		corev1.ResourceMemory:           *resource.NewQuantity(of(128<<10)<<20, resource.BinarySI),
		corev1.ResourceEphemeralStorage: *resource.NewQuantity(of(200<<10)<<20, resource.BinarySI),
		corev1.ResourcePods:             *resource.NewQuantity(of(110), resource.DecimalSI),
	}
}

// Heartbeat returns a Cluster after a status update, in which only its use of resources has changed.
func Heartbeat(random *rand.Rand, c *clusterv1alpha1.Cluster) *clusterv1alpha1.Cluster {
	c = c.DeepCopy()
	allocated := c.Status.ResourceSummary.Allocated
	allocated[corev1.ResourceCPU] = *resource.NewMilliQuantity(allocated.Cpu().MilliValue()-500+random.Int64N(1000), resource.DecimalSI)
	return c
}

// Failed returns a Cluster that Karmada has just marked as not ready.
func Failed(c *clusterv1alpha1.Cluster) *clusterv1alpha1.Cluster {
	c = c.DeepCopy()
	meta.SetStatusCondition(&c.Status.Conditions, metav1.Condition{
		Type: clusterv1alpha1.ClusterConditionReady, Status: metav1.ConditionFalse,
		Reason: "ClusterNotReachable", Message: "cluster is not reachable",
	})
	c.Spec.Taints = append(c.Spec.Taints, corev1.Taint{Key: clusterv1alpha1.TaintClusterNotReady, Effect: corev1.TaintEffectNoSchedule})
	c.Generation++
	return c
}

// Returned returns a Cluster as it is just after an outage, given the one from before.
func Returned(c *clusterv1alpha1.Cluster) *clusterv1alpha1.Cluster {
	c = c.DeepCopy()
	meta.FindStatusCondition(c.Status.Conditions, clusterv1alpha1.ClusterConditionReady).LastTransitionTime = metav1.Now()
	c.Generation += 2
	return c
}

// LeaveRoom makes a Cluster fit just so many more replicas of any Workload.
func LeaveRoom(c *clusterv1alpha1.Cluster, replicas int32) {
	summary := c.Status.ResourceSummary
	summary.Allocated = corev1.ResourceList{
		corev1.ResourceCPU: *resource.NewMilliQuantity(summary.Allocatable.Cpu().MilliValue()-int64(replicas)*requests.Cpu().MilliValue(),
			resource.DecimalSI),
	}
}
