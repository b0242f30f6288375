// Package observe reads what a decision starts from: the binding, its document, its settings and its workload.
package observe

import (
	"fmt"
	"slices"
	"time"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"k8s.io/utils/ptr"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// Objects are those that the caller has already read from the hub.
type Objects struct {
	Binding *workv1alpha2.ResourceBinding
	// Annotations are the policy's.
	Annotations map[string]string
	Existing    *delivery.Existing
	Fleet       *clusters.Fleet
}

// Subject is what is known of every binding, however wrong its document or its settings. It is enough to hold the binding.
type Subject struct {
	Objects
	Key  string
	Spec *workv1alpha2.ResourceBindingSpec
	Now  time.Time
	// Dispatched is spec.clusters.
	Dispatched model.Counts
	// Previous is the document in the binding, or nil.
	Previous *document.Document
	// Stored is Previous, or else its recovery copy, or else a new document.
	// It is nil for a resource that runs nothing, and if the document is damaged.
	Stored *document.Document
	// Settings is nil if the document or the annotations could not be read.
	Settings *settings.Settings
	// Replicas is what the binding says of the workload's pods. It is zero whenever Stored is nil.
	Replicas Replicas

	// Kept is how a workload that already runs departs from the nature of its kind.
	Kept Kept

	// invalid is why the document or the settings cannot be acted on, or nil.
	invalid *framework.Refusal
}

// Key names a binding in the scheduler's memory.
func Key(binding *workv1alpha2.ResourceBinding) string { return binding.Namespace + "/" + binding.Name }

// Read decodes the document and the settings. It asks nothing of the hub, and leaves it to Observe to refuse what is wrong.
func Read(objects Objects, now time.Time) *Subject {
	spec := &objects.Binding.Spec
	s := &Subject{Objects: objects, Key: Key(objects.Binding), Spec: spec, Now: now, Dispatched: dispatchedOf(spec)}
	previous, stored, damage := s.readDocument()
	if damage != nil {
		s.invalid = damage
		return s
	}
	kind := settings.KindOf(spec, previous != nil || stored.Epoch > 0)
	if kind != settings.KindOther {
		s.Previous, s.Stored, s.Replicas = previous, stored, replicasOf(objects.Binding, s.Dispatched)
	}
	s.readSettings(kind)
	return s
}

// readDocument finds the stored document, restores a deleted one, or starts one.
func (s *Subject) readDocument() (previous, stored *document.Document, damage *framework.Refusal) {
	resource := s.Spec.Resource
	self := v1alpha1.Workload{
		APIVersion: resource.APIVersion, Kind: resource.Kind, Namespace: resource.Namespace, Name: resource.Name, UID: string(resource.UID),
	}
	if text, present := s.Binding.Annotations[v1alpha1.AnnotationPlacement]; present {
		previous, err := decode(text, self)
		if err != nil {
			return nil, nil, refusal(v1alpha1.ReasonDamagedDocument,
				"the annotation %s is damaged: %v; delete the annotation, and it is restored from the recovery copy",
				v1alpha1.AnnotationPlacement, err)
		}
		stored = new(*previous)
		stored.Workload = self
		// On a restored hub, a replaced scheduler may have left an object of a later revision, which would stop all delivery.
		if s.Spec.Suspension != nil {
			_, delivered := s.Existing.Recover(self.UID)
			stored.Memory.Revision = max(stored.Memory.Revision, delivered)
		}
		return previous, stored, nil
	}

	recovery, revision := s.Existing.Recover(self.UID)
	if recovery == "" {
		// The generation tells a later adoption of the same workload from this one.
		id := settings.Hash([]string{s.Key, self.UID, fmt.Sprint(s.Binding.Generation)})
		stored = &document.Document{Placement: v1alpha1.Placement{APIVersion: v1alpha1.APIVersion, EnsembleID: id}}
	} else {
		var err error
		if stored, err = decode(recovery, self); err != nil {
			return nil, nil, refusal(v1alpha1.ReasonDamagedDocument,
				"the recovery copy is damaged: %v; delete the annotation %s too, and the running pods are adopted",
				err, delivery.AnnotationRecovery)
		}
		stored.Memory.Restore(s.Now)
	}
	stored.Workload, stored.Memory.Revision = self, revision
	return nil, stored, nil
}

// decode refuses a document that was copied from another workload's binding.
func decode(text string, self v1alpha1.Workload) (*document.Document, error) {
	doc, err := document.Decode(text)
	if err != nil {
		return nil, err
	}
	if named := doc.Workload; named.Kind != self.Kind || named.Namespace != self.Namespace || named.Name != self.Name {
		return nil, fmt.Errorf("the placement document is that of %s %s/%s", named.Kind, named.Namespace, named.Name)
	}
	return doc, nil
}

// IsSuspended reports whether dispatch to a cluster is suspended.
func (s *Subject) IsSuspended(cluster string) bool {
	suspension := s.Spec.Suspension
	if suspension == nil {
		return false
	}
	named := suspension.DispatchingOnClusters
	return ptr.Deref(suspension.Dispatching, false) || named != nil && slices.Contains(named.ClusterNames, cluster)
}

func refusal(reason v1alpha1.Reason, format string, values ...any) *framework.Refusal {
	return &framework.Refusal{Reason: reason, Message: fmt.Sprintf(format, values...)}
}

// AsStoredEnsemble returns a copy whose settings come from the stored document. Without a policy, Read may have
// found no settings, or those of another mode.
func (s *Subject) AsStoredEnsemble() *Subject {
	stored := *s
	stored.Settings = &settings.Settings{Mode: v1alpha1.ModeQuorum, Gate: s.Stored.Gate}
	return &stored
}
