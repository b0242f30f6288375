package reconciler

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

var (
	errConflict  = apierrors.NewConflict(schema.GroupResource{}, "", errors.New("it has changed"))
	errForbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("over quota"))
	errTimeout   = apierrors.NewTimeoutError("no answer", 0)
)

// workloadWork is the name of Karmada's Work for a workload.
const workloadWork = "workload"

// fakeStore is a hub in memory, with no cache unless a test sets one.
type fakeStore struct {
	fleet     *clusters.Fleet
	workloads map[string]*fakeWorkload
	version   int
	// writes describes every write that was tried.
	writes []string
	// intercept, if set, stands in front of each write.
	intercept func(description string, write func() error) error
}

// fakeWorkload is the objects of one workload. Any of them may be gone.
type fakeWorkload struct {
	binding  *Binding
	policy   *hub.Policy
	existing delivery.Existing
	deleted  bool
	// cachedOverride, if set, is read in place of the real one.
	cachedOverride *delivery.Override
	// conflictResolution is the workload's annotation.
	conflictResolution string
	// unreadable is the error for a read of the workload itself.
	unreadable error
}

func (s *fakeStore) EachBinding(_ context.Context, visit func(*Binding)) error {
	for _, w := range s.workloads {
		if w.binding != nil {
			visit(w.binding)
		}
	}
	return nil
}

func (s *fakeStore) Binding(_ context.Context, key types.NamespacedName) (*Binding, error) {
	return s.workloads[key.Name].binding, nil
}

func (s *fakeStore) Policy(_ context.Context, binding *Binding) (*hub.Policy, error) {
	return s.workloads[binding.Name].policy, nil
}

func (s *fakeStore) Fleet(context.Context) (*clusters.Fleet, error) { return s.fleet, nil }

func (s *fakeStore) Existing(ctx context.Context, binding *Binding, _ *hub.Policy) (delivery.Existing, error) {
	return s.Leftovers(ctx, keyOf(binding))
}

func (s *fakeStore) Leftovers(_ context.Context, key types.NamespacedName) (delivery.Existing, error) {
	existing := s.workloads[key.Name].existing
	existing.Generated, existing.Works = slices.Clone(existing.Generated), maps.Clone(existing.Works)
	if cached := s.workloads[key.Name].cachedOverride; cached != nil {
		existing.Override = cached
	}
	return existing, nil
}

func (*fakeStore) Hosting(context.Context, *Binding) ([]string, error) { return nil, nil }

func (s *fakeStore) WorkloadExists(_ context.Context, self v1alpha1.Workload) (bool, error) {
	w := s.workloads[self.Name]
	return !w.deleted, w.unreadable
}

func (s *fakeStore) Template(_ context.Context, _ settings.Kind, resource workv1alpha2.ObjectReference) (*workload.Template, error) {
	template := workload.FromRequirements(nil)
	template.Parallel, template.ConflictResolution = true, s.workloads[resource.Name].conflictResolution
	return template, s.workloads[resource.Name].unreadable
}

func (*fakeStore) Divisible(context.Context, workv1alpha2.ObjectReference) (bool, error) {
	return true, nil
}

func (*fakeStore) Sends(context.Context, client.Reference, string, bool) (bool, error) {
	return true, nil
}

func (s *fakeStore) nextVersion() string {
	s.version++
	return strconv.Itoa(s.version)
}

func (s *fakeStore) write(description string, write func() error) error {
	s.writes = append(s.writes, description)
	if s.intercept != nil {
		return s.intercept(description, write)
	}
	return write()
}

// edit stores a changed copy of a binding, as any writer would.
func (s *fakeStore) edit(name string, change func(*Binding)) {
	w := s.workloads[name]
	w.binding = w.binding.DeepCopy()
	change(w.binding)
	w.binding.ResourceVersion = s.nextVersion()
}

func (s *fakeStore) patch(description string, read *Binding, change func(*Binding)) (*Binding, error) {
	w := s.workloads[read.Name]
	err := s.write(description, func() error {
		if w.binding.ResourceVersion != read.ResourceVersion {
			return errConflict
		}
		s.edit(read.Name, change)
		return nil
	})
	return w.binding, err
}

func (s *fakeStore) PatchBinding(_ context.Context, read *Binding, patch BindingPatch) (*Binding, error) {
	return s.patch("binding", read, func(binding *Binding) {
		maps.Copy(binding.Annotations, patch.Annotations)
		if patch.Spec != nil {
			binding.Spec.Clusters = patch.Spec.Clusters
			binding.Generation++
		}
	})
}

func (s *fakeStore) PatchStatus(_ context.Context, read *Binding, status Status) (*Binding, error) {
	return s.patch("status", read, func(binding *Binding) {
		binding.Status.SchedulerObservedGeneration, binding.Status.SchedulerObservedAffinityName = status.ObservedGeneration, status.Term
		binding.Status.LastScheduledTime, binding.Status.Conditions = status.LastScheduledTime, status.Conditions
	})
}

func (s *fakeStore) Deliver(_ context.Context, write delivery.Write) error {
	verb := ""
	if write.Delete {
		verb = "delete "
	}
	if write.Seize != "" {
		verb = "seize "
	}
	if write.AskReceipt {
		verb = "ask "
	}
	if write.Override != nil {
		return s.write(verb+"override", func() error { return s.writeOverride(*write.Override, write.Delete) })
	}
	description := fmt.Sprint(verb, write.Work.Kind, " ", write.Work.Cluster)
	return s.write(description, func() error { return s.writeWork(*write.Work, write) })
}

func (s *fakeStore) RetryWork(_ context.Context, key types.NamespacedName) error {
	kind := "ConfigMap"
	if key.Name == workloadWork {
		kind = "workload"
	}
	return s.write(fmt.Sprint("retry ", kind, " ", strings.TrimPrefix(key.Namespace, "karmada-es-")), func() error { return nil })
}

func (s *fakeStore) writeOverride(override delivery.Override, remove bool) error {
	existing, version := &s.workloads[override.Workload.Name].existing, ""
	if existing.Override != nil {
		version = existing.Override.Version
	}
	if version != override.Version {
		return errConflict
	}
	existing.Override, override.Version = &override, s.nextVersion()
	if remove {
		existing.Override = nil
	}
	return nil
}

func (s *fakeStore) writeWork(work delivery.GeneratedWork, write delivery.Write) error {
	existing := &s.workloads[work.Workload.Name].existing
	var old delivery.GeneratedWork
	i := slices.IndexFunc(existing.Generated, func(stored delivery.GeneratedWork) bool { return stored.Key() == work.Key() })
	if i >= 0 {
		old = existing.Generated[i]
	}
	if old.Version != work.Version {
		return errConflict
	}
	if i >= 0 {
		existing.Generated = slices.Delete(existing.Generated, i, i+1)
	}
	if work.Receipt = old.Receipt; write.AskReceipt {
		work.Receipt = delivery.Receipt{Asked: work.Epoch}
	}
	if !write.Delete {
		work.Version, work.Applied, work.Report = s.nextVersion(), old.Applied, old.Report
		existing.Generated = append(existing.Generated, work)
	}
	return nil
}

func selecting(clusters ...string) *policyv1alpha1.PropagationSpec {
	affinity := &policyv1alpha1.ClusterAffinity{ClusterNames: clusters}
	return &policyv1alpha1.PropagationSpec{Placement: policyv1alpha1.Placement{ClusterAffinity: affinity}}
}
