package offline

import (
	"cmp"
	"errors"
	"fmt"

	configv1alpha1 "github.com/karmada-io/karmada/pkg/apis/config/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/resourceinterpreter/customized/declarative"
	"github.com/karmada-io/karmada/pkg/resourceinterpreter/default/native"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/manifest"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

// defaultWorkload writes into a manifest the API server's defaults that bear on placement.
func defaultWorkload(typed runtime.Object, object *unstructured.Unstructured) error {
	var count *int32
	var problem error
	field := "replicas"
	switch typed := typed.(type) {
	case *appsv1.StatefulSet:
		count, problem = typed.Spec.Replicas, errors.Join(
			oneOf("podManagementPolicy", typed.Spec.PodManagementPolicy, appsv1.ParallelPodManagement, appsv1.OrderedReadyPodManagement),
			oneOf("updateStrategy.type", typed.Spec.UpdateStrategy.Type, appsv1.RollingUpdateStatefulSetStrategyType,
				appsv1.OnDeleteStatefulSetStrategyType))
	case *appsv1.Deployment:
		count = typed.Spec.Replicas
	case *appsv1.ReplicaSet:
		count = typed.Spec.Replicas
	case *batchv1.Job:
		count, field = typed.Spec.Parallelism, "parallelism"
	case *corev1.Pod:
		field = ""
	default:
		return nil
	}
	if problems := validation.IsDNS1123Subdomain(object.GetName()); len(problems) > 0 {
		problem = fmt.Errorf("its name is not valid: %s", problems[0])
	} else if problems := validation.IsDNS1123Label(object.GetNamespace()); len(problems) > 0 {
		problem = fmt.Errorf("its namespace %q is not valid: %s", object.GetNamespace(), problems[0])
	} else if object.Object["spec"] == nil {
		problem = errors.New("it has no spec; check that the file is whole")
	} else if ptr.Deref(count, 0) < 0 {
		problem = fmt.Errorf("spec.%s is %d; use 0 or more", field, *count)
	}
	if problem != nil || field == "" {
		return problem
	}
	return unstructured.SetNestedField(object.Object, int64(*cmp.Or(count, new(int32(1)))), "spec", field)
}

func replicasField(object manifest.Object) (count int64, present bool) {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "replicas")
	count, _ = value.(int64)
	return count, value != nil
}

// defaultReplicas does what applying a manifest without spec.replicas does: the count that is on the hub stays.
func defaultReplicas(object manifest.Object, count int64) {
	if _, present := replicasField(object); !present {
		setReplicas(object, count)
	}
}

func setReplicas(object manifest.Object, count int64) {
	if spec, is := object.Object["spec"].(map[string]any); is {
		spec["replicas"] = count
	}
}

// interpreter reads replicas with Karmada's own hooks, in Karmada's order.
type interpreter struct {
	customized *declarative.ConfigurableInterpreter
	native     *native.DefaultInterpreter
}

func newInterpreter(customizations []configv1alpha1.ResourceInterpreterCustomization) interpreter {
	i := interpreter{customized: declarative.NewConfigurableInterpreter(nil), native: native.NewDefaultInterpreter()}
	pointers := make([]*configv1alpha1.ResourceInterpreterCustomization, len(customizations))
	for n := range customizations {
		pointers[n] = &customizations[n]
	}
	i.customized.LoadConfig(pointers)
	return i
}

// readReplicas fills in a binding's count and requirements, and reports whether any hook knows the kind.
func (i interpreter) readReplicas(object *unstructured.Unstructured, spec *workv1alpha2.ResourceBindingSpec) (known bool, err error) {
	if spec.Replicas, spec.ReplicaRequirements, known, err = i.customized.GetReplicas(object); known || err != nil {
		return known, err
	}
	// Karmada's hooks for other projects' kinds are slow to load, and have none for its native kinds.
	if i.native.HookEnabled(object.GroupVersionKind(), configv1alpha1.InterpreterOperationInterpretReplica) {
		spec.Replicas, spec.ReplicaRequirements, err = i.native.GetReplicas(object)
		return true, err
	}
	spec.Replicas, spec.ReplicaRequirements, known, err = workload.BuiltInInterpreter().GetReplicas(object)
	return known, err
}
