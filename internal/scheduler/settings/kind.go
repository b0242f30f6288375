package settings

import (
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// Kind sorts resources by what the scheduler can do with them.
type Kind int

// The kinds. Their numbers are part of the stored Digest, so a new one goes last.
const (
	// KindOther runs nothing, as far as is known: a Service, a ConfigMap.
	KindOther Kind = iota
	// KindStatefulSet is Kubernetes' or OpenKruise's.
	KindStatefulSet
	// KindDeployment is a Deployment or a ReplicaSet.
	KindDeployment
	KindJob
	KindPod
	// KindCustom is any other resource whose replicas Karmada can read.
	KindCustom
	// KindUncounted runs something, and has no replicas that Karmada can read: a CronJob, a DaemonSet.
	KindUncounted
)

// KindOf sorts a binding's resource. Karmada cannot tell a paused custom
// workload from a resource without replicas, so placed says that it had some.
func KindOf(spec *workv1alpha2.ResourceBindingSpec, placed bool) Kind {
	groupKind := groupKindOf(spec.Resource)
	group, kind, nature := groupKind.Group, groupKind.Kind, NatureOf(spec.Resource)
	switch {
	case nature == NatureEnsemble && (group == "apps" || placed || spec.IsWorkload()):
		return KindStatefulSet
	case group == "apps" && (kind == "Deployment" || kind == "ReplicaSet"):
		return KindDeployment
	case group == "batch" && kind == "Job":
		return KindJob
	case group == "" && kind == "Pod":
		return KindPod
	case (nature.RunsOnce() || nature == NaturePerCluster) && spec.Replicas == 0 && spec.ReplicaRequirements == nil:
		return KindUncounted
	case placed || spec.IsWorkload():
		return KindCustom
	default:
		return KindOther
	}
}

func (k Kind) defaultMode() v1alpha1.Mode {
	if k == KindStatefulSet || k == KindCustom {
		return v1alpha1.ModeQuorum
	}
	return v1alpha1.ModeStateless
}

// TakesOverrides reports whether the kind's pod template can be changed once it exists, at a known path.
func (k Kind) TakesOverrides() bool { return k == KindStatefulSet || k == KindDeployment }

// HasReplicas reports whether there is a count to place.
func (k Kind) HasReplicas() bool { return k != KindOther && k != KindUncounted }
