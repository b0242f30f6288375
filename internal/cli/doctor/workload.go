package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
)

// subject is a workload that the scheduler has placed.
type subject struct {
	*examination
	binding *workv1alpha2.ResourceBinding
	doc     *document.Document
	// name is for findings, and argument for a command line.
	name, argument string
	object         *unstructured.Unstructured
	objectErr      error
}

func (e *examination) examineWorkload(ctx context.Context, binding *workv1alpha2.ResourceBinding) []Finding {
	ref := binding.Spec.Resource
	s := &subject{
		examination: e, binding: binding, object: &unstructured.Unstructured{},
		name: ref.Kind + " " + ref.Name, argument: strings.ToLower(ref.Kind) + "/" + ref.Name,
	}
	if ref.Namespace != "" {
		s.name, s.argument = ref.Kind+" "+ref.Namespace+"/"+ref.Name, s.argument+" -n "+ref.Namespace
	}
	if !e.Hub.IsOurs(binding) {
		return of("placement", one(Failed, s.name, "its policy names another scheduler, so nothing else of it is checked",
			"create its policy again with schedulerName: "+e.Hub.SchedulerName))
	}
	var err error
	if s.doc, err = document.Decode(binding.Annotations[v1alpha1.AnnotationPlacement]); err != nil {
		return of("placement", one(Failed, s.name, "it has no placement document that can be read, so nothing else of it is checked",
			"see `kubectl quorum status "+s.argument+"`"))
	}
	findings := slices.Concat(of("placement", s.checkPlacement()), of("delivery", s.checkDelivery()))
	if s.doc.Mode != v1alpha1.ModeQuorum {
		return findings
	}
	s.object.SetAPIVersion(ref.APIVersion)
	s.object.SetKind(ref.Kind)
	s.objectErr = e.Hub.Client.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, s.object)
	return slices.Concat(findings,
		of("names", s.checkNames(ctx)), of("certificate", s.checkCertificate(ctx)), of("protection", s.checkProtection(ctx)))
}

func (s *subject) checkPlacement() (findings []Finding) {
	phase := fmt.Sprintf("it is %s (%s): %s", s.doc.Phase, s.doc.Reason, s.doc.Message)
	switch {
	case s.doc.Phase == v1alpha1.PhaseHeld:
		findings = one(Failed, s.name, phase, "see `kubectl quorum explain "+s.argument+"`")
	case observe.StepsPaused(s.binding):
		findings = one(Warning, s.name, "its steps are paused, so no lost member is replaced", "run `kubectl quorum resume "+s.argument+"`")
	case s.doc.Phase != v1alpha1.PhaseStable:
		findings = one(Warning, s.name, phase, "follow it with `kubectl quorum wait "+s.argument+"`")
	}
	for _, warning := range s.doc.Warnings {
		findings = append(findings, one(Warning, s.name, warning, "see `kubectl quorum explain "+s.argument+"`")...)
	}
	return orPassed(findings, s.name, "it is Stable, with no warning")
}

// refusalsOf has, by cluster, why Karmada could not apply a binding's object.
func refusalsOf(binding *workv1alpha2.ResourceBinding) map[string]string {
	refusals := map[string]string{}
	for _, item := range binding.Status.AggregatedStatus {
		if !item.Applied && item.AppliedMessage != "" {
			refusals[item.ClusterName] = item.AppliedMessage
		}
	}
	return refusals
}

func (s *subject) checkDelivery() (findings []Finding) {
	refusals := refusalsOf(s.binding)
	for _, cluster := range slices.Sorted(maps.Keys(refusals)) {
		fix := "mend that cause; until then no count and no template reaches the cluster"
		if refusal := refusals[cluster]; strings.Contains(refusal, "statefulset spec") || strings.Contains(refusal, "volumeClaimTemplates") {
			fix = "if `kubectl quorum grow-volumes` was cut short, or the hub was restored since, run it again with the same size"
		}
		findings = append(findings, one(Failed, s.name, "Karmada cannot apply it in cluster "+cluster+": "+refusals[cluster], fix)...)
	}
	for _, target := range s.binding.Spec.Clusters {
		isApplied := func(item workv1alpha2.AggregatedStatusItem) bool {
			return item.ClusterName == target.Name && item.Applied
		}
		if refusals[target.Name] == "" && !slices.ContainsFunc(s.binding.Status.AggregatedStatus, isApplied) {
			findings = append(findings, one(Unchecked, s.name, "Karmada has no word from cluster "+target.Name,
				"if that lasts, read the log of karmada-controller-manager, or of the cluster's karmada-agent")...)
		}
	}
	return orPassed(findings, s.name, "Karmada has applied it in each of its clusters")
}

func (s *subject) checkProtection(ctx context.Context) (findings []Finding) {
	if s.objectErr != nil {
		return unread(s.name, s.objectErr)
	}
	check := func(object client.Object, name, argument string) {
		if object.GetLabels()[workv1alpha2.DeletionProtectionLabelKey] != workv1alpha2.DeletionProtectionAlways {
			findings = append(findings, one(Warning, name, "one `kubectl delete` of it on the hub would stop every member",
				fmt.Sprintf("run `kubectl label --overwrite %s %s=%s`",
					argument, workv1alpha2.DeletionProtectionLabelKey, workv1alpha2.DeletionProtectionAlways))...)
		}
	}
	check(s.object, s.name, s.argument)
	// The API server itself refuses to delete the namespace default.
	if name := s.object.GetNamespace(); name != "" && name != corev1.NamespaceDefault {
		namespace := &corev1.Namespace{}
		if err := s.Hub.Client.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil {
			return append(findings, unread("Namespace "+name, err)...)
		}
		check(namespace, "Namespace "+name, "namespace/"+name)
	}
	return orPassed(findings, s.name, "the hub refuses to delete it or its namespace")
}
