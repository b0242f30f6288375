package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// rule has its resources and verbs separated by spaces.
type rule struct{ group, resources, verbs string }

// clusterRules and leaseRule are those of the scheduler's chart. A test compares them.
var (
	clusterRules = []rule{
		{"cluster.karmada.io", "clusters", "get list watch"},
		{"policy.karmada.io", "propagationpolicies clusterpropagationpolicies", "get list watch"},
		{"policy.karmada.io", "federatedresourcequotas", "list"},
		{"policy.karmada.io", "overridepolicies", "get list watch create update delete"},
		{"config.karmada.io", "resourceinterpretercustomizations resourceinterpreterwebhookconfigurations", "get list watch"},
		{"work.karmada.io", "resourcebindings clusterresourcebindings", "get list watch patch"},
		{"work.karmada.io", "resourcebindings/status clusterresourcebindings/status", "patch"},
		{"work.karmada.io", "works", "get list watch create update delete"},
		{"work.karmada.io", "works/status", "update"},
		{"apps", "statefulsets deployments replicasets", "get"},
		{"apps.kruise.io", "statefulsets", "get"},
		{"batch", "jobs", "get"},
		{"apiextensions.k8s.io", "customresourcedefinitions", "get"},
		{"", "pods persistentvolumeclaims configmaps services", "get"},
		{"", "events", "create patch"},
	}
	leaseRule = rule{"coordination.k8s.io", "leases", "create get update"}
)

func (r rule) requests(namespace, name string) (requests []authorizationv1.ResourceAttributes) {
	for resource := range strings.FieldsSeq(r.resources) {
		resource, subresource, _ := strings.Cut(resource, "/")
		for verb := range strings.FieldsSeq(r.verbs) {
			requests = append(requests, authorizationv1.ResourceAttributes{
				Verb: verb, Group: r.group, Resource: resource, Subresource: subresource, Namespace: namespace, Name: name,
			})
		}
	}
	return requests
}

func describeRequest(request authorizationv1.ResourceAttributes) string {
	resource := schema.GroupResource{Group: request.Group, Resource: request.Resource}
	return strings.TrimSuffix(fmt.Sprintf("%s %s/%s", request.Verb, resource, request.Subresource), "/")
}

func (e *examination) checkRights(ctx context.Context) (findings []Finding) {
	key := client.ObjectKey{Namespace: e.HubNamespace, Name: e.Hub.SchedulerName}
	object := "ServiceAccount " + key.String()
	const install = "install this release's chart on the hub with installMode=rbac"
	if err := e.Hub.Client.Get(ctx, key, &corev1.ServiceAccount{}); apierrors.IsNotFound(err) {
		return one(Unchecked, object, "it does not exist, so it is unknown as whom the scheduler acts",
			install+", unless the scheduler uses Karmada's own kubeconfig")
	} else if err != nil {
		return unread(object, err)
	}
	requests := leaseRule.requests(key.Namespace, key.Name)
	for _, rule := range clusterRules {
		requests = append(requests, rule.requests("", "")...)
	}
	custom, customErr := e.customRequests()
	for _, group := range []struct {
		requests []authorizationv1.ResourceAttributes
		fix      string
	}{
		{requests, install},
		{custom, "grant that in a ClusterRole with the label quorum-scheduler.io/aggregate-to-scheduler=true"},
	} {
		denied, err := e.denied(ctx, key, group.requests)
		if err != nil {
			return append(findings, unread(object, err)...)
		}
		if len(denied) > 0 {
			findings = append(findings, one(Failed, object, "it may not "+listed(denied), group.fix)...)
		}
	}
	if customErr != nil {
		findings = append(findings, unread(object, fmt.Errorf("the custom kinds that it must read are unknown: %w", customErr))...)
	}
	return orPassed(findings, object, fmt.Sprintf("it has all %d rights that the scheduler needs", len(requests)+len(custom)))
}

// customRequests has one for each kind of custom resource that the scheduler places.
func (e *examination) customRequests() (requests []authorizationv1.ResourceAttributes, err error) {
	for _, binding := range e.bindings {
		if settings.KindOf(&binding.Spec, false) != settings.KindCustom {
			continue
		}
		kind := schema.FromAPIVersionAndKind(binding.Spec.Resource.APIVersion, binding.Spec.Resource.Kind)
		mapping, err := e.Hub.Client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
		if err != nil {
			return requests, err
		}
		request := authorizationv1.ResourceAttributes{Verb: "get", Group: kind.Group, Resource: mapping.Resource.Resource}
		if !slices.Contains(requests, request) {
			requests = append(requests, request)
		}
	}
	return requests, e.bindingsErr
}

func (e *examination) denied(
	ctx context.Context, account client.ObjectKey, requests []authorizationv1.ResourceAttributes,
) (denied []string, err error) {
	for _, request := range requests {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               fmt.Sprintf("system:serviceaccount:%s:%s", account.Namespace, account.Name),
			Groups:             []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + account.Namespace},
			ResourceAttributes: &request,
		}}
		if err := e.Hub.Client.Create(ctx, review); err != nil {
			return nil, fmt.Errorf("asking the hub for its rights: %w", err)
		}
		if !review.Status.Allowed {
			denied = append(denied, describeRequest(request))
		}
	}
	return denied, nil
}
