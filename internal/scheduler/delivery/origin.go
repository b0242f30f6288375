package delivery

import (
	"encoding/json"
	"strconv"
	"strings"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util/names"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// The metadata of our objects.
const (
	// LabelGenerated marks an object as ours. Its value is what the object carries.
	LabelGenerated = v1alpha1.Group + "/generated"
	// Finalizer keeps the override, and with it the pods' names, while the workload lives.
	Finalizer = v1alpha1.Group + "/identity"
	// AnnotationRecovery holds the recovery copy of the placement document.
	AnnotationRecovery = v1alpha1.Group + "/recovery"
	// AnnotationSeized has the version of the binding to which that copy was last restored.
	AnnotationSeized = v1alpha1.Group + "/seized"

	annotationWorkload = v1alpha1.Group + "/workload"
	annotationEnsemble = v1alpha1.Group + "/ensemble-id"
	annotationEpoch    = v1alpha1.Group + "/epoch"
	annotationRevision = v1alpha1.Group + "/revision"
)

// Namespace is where a workload's ConfigMap and MembershipReport go in a cluster.
func Namespace(workload v1alpha1.Workload) string {
	if workload.Namespace == "" {
		return metav1.NamespaceSystem
	}
	return workload.Namespace
}

// OverrideName is the name of a workload's generated OverridePolicy.
func OverrideName(workload v1alpha1.Workload) string {
	return v1alpha1.ObjectName(workload.Name + "-" + strings.ToLower(workload.Kind))
}

// OverrideKey names a workload's generated OverridePolicy.
func OverrideKey(workload v1alpha1.Workload) types.NamespacedName {
	return types.NamespacedName{Namespace: workload.Namespace, Name: OverrideName(workload)}
}

// BindingKey names the binding of the workload that the object was made for.
func (o Origin) BindingKey() types.NamespacedName {
	return types.NamespacedName{Namespace: o.Workload.Namespace, Name: names.GenerateBindingName(o.Workload.Kind, o.Workload.Name)}
}

// ReadOrigin returns false for an object that is not ours.
func ReadOrigin(object metav1.Object) (Origin, bool) {
	annotations := object.GetAnnotations()
	// Karmada writes a user's object of the same name into our Work, and leaves our metadata beside its own.
	if annotations[workv1alpha2.ResourceBindingNameAnnotationKey] != "" {
		return Origin{}, false
	}
	origin := Origin{EnsembleID: annotations[annotationEnsemble], Recovery: annotations[AnnotationRecovery]}
	if object.GetLabels()[LabelGenerated] == "" || json.Unmarshal([]byte(annotations[annotationWorkload]), &origin.Workload) != nil {
		return Origin{}, false
	}
	// A number that cannot be read counts as zero, and the object is rewritten.
	origin.Epoch, _ = strconv.ParseInt(annotations[annotationEpoch], 10, 64)
	origin.Revision, _ = strconv.ParseInt(annotations[annotationRevision], 10, 64)
	return origin, true
}

func (o Origin) writeTo(object *metav1.ObjectMeta, carries string) {
	metav1.SetMetaDataLabel(object, LabelGenerated, carries)
	metav1.SetMetaDataAnnotation(object, annotationWorkload, mustJSON(o.Workload))
	metav1.SetMetaDataAnnotation(object, annotationEnsemble, o.EnsembleID)
	metav1.SetMetaDataAnnotation(object, annotationEpoch, strconv.FormatInt(o.Epoch, 10))
	metav1.SetMetaDataAnnotation(object, annotationRevision, strconv.FormatInt(o.Revision, 10))
	delete(object.Annotations, AnnotationRecovery)
	if o.Recovery != "" {
		object.Annotations[AnnotationRecovery] = o.Recovery
	}
}

// mustJSON encodes API types, which always can be.
func mustJSON[T any](value T) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// canonical rewrites JSON with sorted keys and exact integers, as it comes back from the API server.
func canonical(data []byte) string {
	var value any
	if utiljson.Unmarshal(data, &value) != nil {
		return ""
	}
	return mustJSON(value)
}
