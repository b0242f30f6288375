package observe

import (
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

func checkLimits(subject *Subject) *framework.Refusal {
	s, resource, replicas := subject.Settings, subject.Spec.Resource, subject.Spec.Replicas
	quorum := s.Mode == v1alpha1.ModeQuorum
	longestName := validation.DNS1123LabelMaxLength - len("-9")
	if s.Kind == settings.KindStatefulSet {
		longestName = model.MaxStatefulSetName
	}
	overridesArchitecture := s.Kind.TakesOverrides() && s.SetsArchitecture()
	switch {
	case quorum && replicas > model.MaxMembers:
		return refusal(v1alpha1.ReasonLimitExceeded,
			"%s %s has %d replicas, and Quorum mode allows %d; lower the count, or set %s to Stateless",
			resource.Kind, resource.Name, replicas, model.MaxMembers, v1alpha1.SettingMode)
	case replicas > model.MaxStatelessReplicas || replicas < 0:
		return refusal(v1alpha1.ReasonLimitExceeded, "%s %s has %d replicas; use a count from 0 to %d",
			resource.Kind, resource.Name, replicas, model.MaxStatelessReplicas)
	case quorum && len(resource.Name) > longestName:
		return refusal(v1alpha1.ReasonInvalidIdentity,
			"the name of %s %s is too long for its members' names: it has %d characters, and may have %d; create it under a shorter name",
			resource.Kind, resource.Name, len(resource.Name), longestName)
	case overridesArchitecture && len(delivery.OverrideName(subject.Stored.Workload)) > validation.DNS1123SubdomainMaxLength:
		return refusal(v1alpha1.ReasonInvalidIdentity,
			"the name of %s %s is too long for that of its OverridePolicy; create it under a shorter name", resource.Kind, resource.Name)
	case !quorum && len(subject.Stored.Members) > 0:
		return refusal(v1alpha1.ReasonInvalidSetting,
			"the workload runs as one ensemble, and leaving Quorum mode would rename or multiply its members; "+
				"undo the change of %s or replicaSchedulingType, or create a new workload", v1alpha1.SettingMode)
	}
	return nil
}

func checkOrdinals(subject *Subject, template *workload.Template) *framework.Refusal {
	if !hasOrdinals(subject.Settings) || !template.ReservesOrdinals {
		return nil
	}
	return refusal(v1alpha1.ReasonInvalidIdentity, "StatefulSet %s has reserveOrdinals, so its pods would not have their members' names; "+
		"remove that, or set %s to Stateless", subject.Spec.Resource.Name, v1alpha1.SettingMode)
}

func checkPodManagement(subject *Subject, template *workload.Template) *framework.Refusal {
	if !hasOrdinals(subject.Settings) || template.Parallel || subject.Settings.Gate != v1alpha1.GateReported {
		return nil
	}
	return refusal(v1alpha1.ReasonInvalidSetting,
		"StatefulSet %s has podManagementPolicy OrderedReady, and under gate Reported a pod is not ready "+
			"until its peers exist; create it with podManagementPolicy Parallel", subject.Spec.Resource.Name)
}
