package delivery

import (
	"encoding/json"
	"maps"
	"strings"

	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util"
	"github.com/karmada-io/karmada/pkg/util/names"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// WorkKey names our Work as Karmada would. Karmada looks for no other Work when an object is deleted in a cluster.
func WorkKey(workload v1alpha1.Workload, kind WorkKind, cluster string) types.NamespacedName {
	return types.NamespacedName{
		Namespace: names.GenerateExecutionSpaceName(cluster),
		Name:      names.GenerateWorkName(string(kind), v1alpha1.ObjectName(workload.Name), Namespace(workload)),
	}
}

// oldWorkKey names our Work as the first release did.
func oldWorkKey(workload v1alpha1.Workload, kind WorkKind, cluster string) types.NamespacedName {
	return WorkKey(workload, "Quorum"+kind, cluster)
}

// ReadGeneratedWork returns nil for a Work that is not ours.
func ReadGeneratedWork(work *workv1alpha1.Work) *GeneratedWork {
	origin, ours := ReadOrigin(work)
	cluster, err := names.GetClusterName(work.Namespace)
	if !ours || err != nil {
		return nil
	}
	generated := &GeneratedWork{
		Origin: origin, Version: work.ResourceVersion, Kind: WorkKind(work.Labels[LabelGenerated]), Cluster: cluster,
		Created: work.CreationTimestamp.Time, Terminating: !work.DeletionTimestamp.IsZero(),
	}
	generated.OldName = work.Name == oldWorkKey(origin.Workload, generated.Kind, cluster).Name
	generated.Emptied = generated.OldName && len(work.Spec.Workload.Manifests) == 0
	if applied := meta.FindStatusCondition(work.Status.Conditions, workv1alpha1.WorkApplied); applied != nil {
		generated.Applied = applied.Status == metav1.ConditionTrue
		if !generated.Applied {
			// Karmada gives every failure the same reason, so only the message tells this one apart.
			generated.Failure, generated.NameTaken = applied.Message, strings.Contains(applied.Message, "already exist")
		}
	}
	generated.Receipt = readReceipt(work)
	var configMap corev1.ConfigMap
	manifests := work.Spec.Workload.Manifests
	if generated.Kind == PeersWork && len(manifests) == 1 && json.Unmarshal(manifests[0].Raw, &configMap) == nil {
		generated.Placement, generated.Peers = configMap.Data[v1alpha1.KeyPlacement], configMap.Data[v1alpha1.KeyPeers]
		maps.DeleteFunc(configMap.Data, func(key, _ string) bool { return model.IsOwnKey(key) })
		if len(configMap.Data) > 0 {
			generated.PeerLists = configMap.Data
		}
	}
	var report v1alpha1.MembershipStatus
	statuses := work.Status.ManifestStatuses
	if generated.Kind == ReportWork && len(statuses) == 1 && statuses[0].Status != nil &&
		json.Unmarshal(statuses[0].Status.Raw, &report) == nil {
		generated.Report = &report
	}
	return generated
}

// Key names the Work.
func (g *GeneratedWork) Key() types.NamespacedName {
	if g.OldName {
		return oldWorkKey(g.Workload, g.Kind, g.Cluster)
	}
	return WorkKey(g.Workload, g.Kind, g.Cluster)
}

// WriteTo makes a Work, new or as read, carry the ConfigMap or the report.
func (g *GeneratedWork) WriteTo(work *workv1alpha1.Work) {
	key := g.Key()
	work.Namespace, work.Name = key.Namespace, key.Name
	g.writeTo(&work.ObjectMeta, string(g.Kind))
	if g.Emptied {
		controllerutil.RemoveFinalizer(work, util.ExecutionControllerFinalizer)
		work.Spec.Workload.Manifests = nil
		return
	}
	work.Finalizers = util.MergeFinalizers(work.Finalizers, []string{util.ExecutionControllerFinalizer})
	work.Spec.Workload.Manifests = []workv1alpha1.Manifest{{RawExtension: runtime.RawExtension{Raw: []byte(g.manifest())}}}
}

func (g *GeneratedWork) manifest() string {
	key := g.Key()
	// Karmada finds the Work again through this metadata, to carry the status back.
	object := metav1.ObjectMeta{
		Namespace: Namespace(g.Workload), Name: v1alpha1.ObjectName(g.Workload.Name),
		Labels:      map[string]string{util.ManagedByKarmadaLabel: util.ManagedByKarmadaLabelValue, LabelGenerated: string(g.Kind)},
		Annotations: map[string]string{workv1alpha2.WorkNamespaceAnnotation: key.Namespace, workv1alpha2.WorkNameAnnotation: key.Name},
	}
	if g.Kind == ReportWork {
		return mustJSON(v1alpha1.MembershipReport{
			TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.APIVersion, Kind: string(g.Kind)}, ObjectMeta: object,
		})
	}
	data := map[string]string{v1alpha1.KeyPlacement: g.Placement, v1alpha1.KeyCluster: g.Cluster, v1alpha1.KeyPeers: g.Peers}
	maps.Copy(data, g.PeerLists)
	return mustJSON(corev1.ConfigMap{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: string(g.Kind)}, ObjectMeta: object, Data: data})
}
