package observe

import (
	"context"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

// readTemplate reads the workload itself, since the binding's summary of it lacks sidecars and anti-affinity.
func readTemplate(ctx context.Context, subject *Subject, hub Hub) (*workload.Template, error) {
	if subject.Settings.Kind == settings.KindCustom {
		return workload.FromRequirements(subject.Spec.ReplicaRequirements), nil
	}
	return hub.Template(ctx, subject.Settings.Kind, subject.Spec.Resource)
}

// Architecture is what the settings and the pods' own selector allow together.
type Architecture struct {
	// Allowed is nil when any will do.
	Allowed []string
	// Unconfined says that the pods cannot be told to keep to Allowed inside a cluster.
	Unconfined bool
}

func architectureOf(s *settings.Settings, template *workload.Template) (Architecture, *framework.Refusal) {
	own, restricted := template.Architectures()
	allowed := s.Arch
	if restricted {
		allowed = slices.DeleteFunc(slices.Clone(own), func(name string) bool { return len(s.Arch) > 0 && !slices.Contains(s.Arch, name) })
	}
	if restricted && len(allowed) == 0 {
		return Architecture{}, refusal(v1alpha1.ReasonInvalidSetting,
			"the pods' own kubernetes.io/arch selector allows no architecture that nodes can have and %s allows; "+
				"correct one of them, using names such as amd64 and arm64 in the selector", v1alpha1.SettingArch)
	}
	unchangeable := !s.Kind.TakesOverrides() && s.Kind != settings.KindCustom
	return Architecture{Allowed: allowed, Unconfined: unchangeable && len(s.Arch) > 0 && !slices.Equal(own, allowed)}, nil
}

// hasOrdinals reports whether members get their names from a StatefulSet's spec.ordinals.
func hasOrdinals(s *settings.Settings) bool {
	return s.Kind == settings.KindStatefulSet && s.Mode == v1alpha1.ModeQuorum
}

func overrideOf(s *settings.Settings, template *workload.Template) document.Override {
	var override document.Override
	if hasOrdinals(s) {
		override = document.Override{Ordinals: true, Rolling: !template.OnDelete, Partition: template.Partition}
	}
	if s.SetsArchitecture() && s.Kind.TakesOverrides() {
		affinity := template.NodeAffinity(s.Arch, s.PreferArch)
		override.AffinityPath, override.Affinity = delivery.AffinityPatch(template.Pod.Spec.Affinity, affinity)
	}
	return override
}

// TemplateDigest identifies the pod template together with what the settings add to it. It is "" for one that cannot be pinned.
func (o *Observation) TemplateDigest() string {
	if o.Template.PodDigest == "" || o.Override.Affinity == "" {
		return o.Template.PodDigest
	}
	return settings.Hash([]string{o.Template.PodDigest, o.Override.Affinity})
}
