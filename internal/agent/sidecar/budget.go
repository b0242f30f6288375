package sidecar

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

const (
	podNameLabel   = "statefulset.kubernetes.io/pod-name"
	managedByLabel = "app.kubernetes.io/managed-by"
	managedBy      = "quorum-agent"
)

// drainTaints mark a node that an autoscaler is emptying, which it may do without a cordon.
var drainTaints = []string{"ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted"}

// These have the few fields that matter, since the API's own types would double the agent's memory.
type (
	podObject struct {
		metav1.ObjectMeta `json:"metadata"`
		Spec              struct {
			NodeName string `json:"nodeName"`
		} `json:"spec"`
	}
	nodeObject struct {
		Spec struct {
			Unschedulable bool    `json:"unschedulable"`
			Taints        []taint `json:"taints"`
		} `json:"spec"`
	}
	taint struct {
		Key string `json:"key"`
	}
	budgetObject struct {
		metav1.TypeMeta   `json:",inline"`
		metav1.ObjectMeta `json:"metadata"`
		Spec              struct {
			MaxUnavailable int32                 `json:"maxUnavailable"`
			Selector       *metav1.LabelSelector `json:"selector"`
		} `json:"spec"`
	}
)

// budget is the workload's PodDisruptionBudget in one cluster. It allows no eviction, and selects
// pods by name. Each sidecar enters its own pod, and takes it out for a turn.
type budget struct {
	budgets, pods, nodes dynamic.ResourceInterface
	name, pod            string
	// self is the pod as it was last read, or nil.
	self *podObject
	// lastOwner is the last that the budget was seen to have.
	lastOwner types.UID
}

func newBudget(client dynamic.Interface, workload v1alpha1.Workload, pod string) *budget {
	budgets := schema.GroupVersionResource{Group: "policy", Version: "v1", Resource: "poddisruptionbudgets"}
	return &budget{
		budgets: client.Resource(budgets).Namespace(workload.Namespace),
		pods:    client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "pods"}).Namespace(workload.Namespace),
		nodes:   client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "nodes"}),
		name:    v1alpha1.ObjectName(workload.Name), pod: pod,
	}
}

func get[T podObject | nodeObject](ctx context.Context, from dynamic.ResourceInterface, name string) (*T, error) {
	object, err := from.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	var typed T
	return &typed, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed)
}

func (b *budget) readPod(ctx context.Context) (*podObject, error) {
	self, err := get[podObject](ctx, b.pods, b.pod)
	if err == nil {
		b.self = self
	}
	return self, err
}

// knowPod reads the pod once, for its node and its labels.
func (b *budget) knowPod(ctx context.Context) (err error) {
	if b.self == nil {
		_, err = b.readPod(ctx)
	}
	return err
}

func (b *budget) isNodeDrained(ctx context.Context) (bool, error) {
	if err := b.knowPod(ctx); err != nil {
		return false, err
	}
	node, err := get[nodeObject](ctx, b.nodes, b.self.Spec.NodeName)
	if err != nil {
		return false, err
	}
	drains := func(t taint) bool { return slices.Contains(drainTaints, t.Key) }
	return node.Spec.Unschedulable || slices.ContainsFunc(node.Spec.Taints, drains), nil
}

// cover puts the pod under the budget, or takes it out. It names the other budgets that select the pod.
func (b *budget) cover(ctx context.Context, covered bool) (others []string, err error) {
	if err := b.knowPod(ctx); err != nil {
		return nil, err
	}
	list, err := b.budgets.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var ours *unstructured.Unstructured
	for i := range list.Items {
		item := &list.Items[i]
		switch {
		case item.GetName() == b.name && item.GetLabels()[managedByLabel] != managedBy:
			return nil, fmt.Errorf("the PodDisruptionBudget %s is not the agent's, which needs that name: rename or delete it", b.name)
		case item.GetName() == b.name:
			ours = item
		default:
			if selector, err := metav1.LabelSelectorAsSelector(selectorOf(item)); err == nil && selector.Matches(labels.Set(b.self.Labels)) {
				others = append(others, item.GetName())
			}
		}
	}
	return others, b.write(ctx, ours, covered)
}

func selectorOf(budget *unstructured.Unstructured) *metav1.LabelSelector {
	var selector metav1.LabelSelector
	fields, found, _ := unstructured.NestedMap(budget.Object, "spec", "selector")
	if !found || runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &selector) != nil {
		return nil
	}
	return &selector
}

// write also undoes an edit that would let evictions through. old is nil if there is no budget.
func (b *budget) write(ctx context.Context, old *unstructured.Unstructured, covered bool) error {
	// A selector's list cannot be empty, and no pod has the budget's name.
	names := []string{b.name}
	if covered {
		names = append(names, b.pod)
	}
	wanted := budgetObject{TypeMeta: metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"}}
	wanted.Name, wanted.Labels = b.name, map[string]string{managedByLabel: managedBy}
	isOrphan := old != nil && len(old.GetOwnerReferences()) == 0
	if old != nil {
		if !isOrphan {
			b.lastOwner = old.GetOwnerReferences()[0].UID
		}
		wanted.ResourceVersion = old.GetResourceVersion()
		if selector := selectorOf(old); selector != nil && len(selector.MatchExpressions) == 1 {
			names = append(names, slices.DeleteFunc(selector.MatchExpressions[0].Values, func(name string) bool { return name == b.pod })...)
		}
	}
	slices.Sort(names)
	wanted.Spec.Selector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: podNameLabel, Operator: metav1.LabelSelectorOpIn, Values: slices.Compact(names)},
	}}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&wanted)
	isAsWanted := old != nil && reflect.DeepEqual(old.Object["spec"], fields["spec"])
	if err != nil || isAsWanted && !isOrphan {
		return err
	}
	object, owners := &unstructured.Unstructured{Object: fields}, b.owners(ctx, isOrphan)
	switch object.SetOwnerReferences(owners); {
	case old == nil:
		_, err = b.budgets.Create(ctx, object, metav1.CreateOptions{})
	case !isAsWanted || owners != nil:
		_, err = b.budgets.Update(ctx, object, metav1.UpdateOptions{})
	}
	return err
}

// owners reads the pod anew, since grow-volumes replaces the StatefulSet under it. A budget whose owner is gone would be
// deleted, and every pod here could be evicted. So in doubt it gets none, until the next look.
func (b *budget) owners(ctx context.Context, isOrphan bool) []metav1.OwnerReference {
	self, err := b.readPod(ctx)
	if err != nil {
		b.lastOwner = "" // so that the next look does not take this write for the StatefulSet's doing
		return nil
	}
	// A StatefulSet that is being deleted may let go of the budget before it does of the pod.
	owner := metav1.GetControllerOf(self)
	if owner == nil || isOrphan && owner.UID == b.lastOwner {
		return nil
	}
	return []metav1.OwnerReference{{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name, UID: owner.UID}}
}

// remove deletes the budget. An agent without the right to see one has never made one.
func (b *budget) remove(ctx context.Context) error {
	list, err := b.budgets.List(ctx, metav1.ListOptions{LabelSelector: managedByLabel + "=" + managedBy})
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return nil
	}
	if err == nil && slices.ContainsFunc(list.Items, func(item unstructured.Unstructured) bool { return item.GetName() == b.name }) {
		if err = b.budgets.Delete(ctx, b.name, metav1.DeleteOptions{}); apierrors.IsNotFound(err) {
			return nil
		}
	}
	return err
}
