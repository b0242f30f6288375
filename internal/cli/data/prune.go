package data

import (
	"context"
	"fmt"
	"slices"
	"strings"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/inpod"
)

// Item is something that prune has found.
type Item struct {
	Kind     ItemKind `json:"kind"`
	Workload string   `json:"workload"`
	Cluster  string   `json:"cluster,omitempty"`
	Member   string   `json:"member,omitempty"`
	Name     string   `json:"name"`
	// Bytes is a folder's contents, or a claim's capacity.
	Bytes   int64   `json:"bytes,omitempty"`
	Outcome Outcome `json:"outcome"`
	// Reason is why the item stays unless forced, or why its removal failed. With InUse it stays even if forced.
	Reason string `json:"reason,omitempty"`
	InUse  bool   `json:"inUse,omitempty"`

	// uid and version make sure that what is deleted is what was judged.
	uid     types.UID
	version string
}

// ItemKind says what an Item is.
type ItemKind string

// The kinds of items.
const (
	KindSetAside ItemKind = "SetAside"
	KindClaim    ItemKind = "Claim"
	KindRecord   ItemKind = "Record"
)

// Outcome is what has become of an Item.
type Outcome string

// The outcomes.
const (
	OutcomeKept      Outcome = "Kept"
	OutcomeRemovable Outcome = "Removable"
	OutcomeRemoved   Outcome = "Removed"
	OutcomeFailed    Outcome = "Failed"
)

func (i Item) mayGo(force bool) bool { return !i.InUse && (force || i.Reason == "") }

// PruneOptions are the flags of prune.
type PruneOptions struct {
	// Workload is a StatefulSet's name, or empty for all in the namespace.
	Workload string
	// Only is empty for all kinds.
	Only []ItemKind
	// Act is false for a listing.
	Act, Force bool
}

// Prune lists what is left over, and may remove it.
func (f *Fleet) Prune(ctx context.Context, options PruneOptions) ([]Item, error) {
	wants := func(kind ItemKind) bool { return len(options.Only) == 0 || slices.Contains(options.Only, kind) }
	ensembles, records, e, err := f.findOwners(ctx, options.Workload)
	if err != nil {
		return nil, err
	}
	if len(ensembles)+len(records) > 0 && (wants(KindClaim) || wants(KindRecord)) {
		if err := f.takeStock(ctx, &e); err != nil {
			return nil, err
		}
	}
	items := []Item{}
	for _, ensemble := range ensembles {
		o := owner{placement: ensemble.Placement, set: e.set(ensemble.name())}
		if _, hasAgent := inpod.SidecarOf(o.set.Spec.Template.Spec); hasAgent && ensemble.Placement.Replicas > 0 {
			o.doubt = doubtOfRetired(askAll[state.Inspection](ctx, ensemble, ensemble.Placement.Members, "inspect"))
			if wants(KindSetAside) {
				items = append(items, ensemble.listSetAside(ctx)...)
			}
		}
		items = append(items, e.judgeClaims(o)...)
	}
	for _, r := range records {
		claims := e.judgeClaims(owner{placement: r.last})
		item := Item{Kind: KindRecord, Workload: r.last.Workload.Name, Name: r.Name, uid: r.UID, version: r.ResourceVersion}
		if item.Reason, item.InUse = e.judgeRecord(claims, options.Force); len(claims) > 0 && !wants(KindClaim) {
			item.Reason, item.InUse = "it must outlast its claims", true
		}
		items = append(append(items, claims...), item)
	}
	items = slices.DeleteFunc(items, func(item Item) bool { return !wants(item.Kind) })
	return items, f.settle(ctx, items, options)
}

func (e estate) set(name string) *appsv1.StatefulSet {
	if i := slices.IndexFunc(e.sets, func(set appsv1.StatefulSet) bool { return set.Name == name }); i >= 0 {
		return &e.sets[i]
	}
	return nil
}

// doubtOfRetired is empty if a member shows that the ensemble has all that its retired members had.
func doubtOfRetired(replies []reply[state.Inspection]) string {
	doubt := "no member could tell that it is in a quorum, so this data may be needed"
	for _, r := range replies {
		if r.answer.Identity.Recovery.Count > 0 {
			return "the ensemble has been recovered or restored, and may lack writes that this holds"
		} else if r.answer.Votes {
			doubt = ""
		}
	}
	return doubt
}

func (e *Ensemble) listSetAside(ctx context.Context) (items []Item) {
	for _, r := range askAll[[]state.PrunableCopy](ctx, e, e.Placement.Members, "prune") {
		if r.err != nil {
			e.Tell(fmt.Sprintf("Warning: the volume of %s is left out: %v", r.member.Name, r.err))
		}
		for _, found := range r.answer {
			items = append(items, Item{
				Kind: KindSetAside, Workload: e.name(), Cluster: r.member.Cluster, Member: r.member.Name, Name: found.Name,
				Bytes: found.Bytes, Reason: found.Kept, InUse: found.Kind == state.CopyInUse,
			})
		}
	}
	return items
}

// settle gives each item its outcome. A record comes after its claims.
func (f *Fleet) settle(ctx context.Context, items []Item, options PruneOptions) error {
	var failed []string
	for i := range items {
		switch item := &items[i]; {
		case !item.mayGo(options.Force):
			item.Outcome = OutcomeKept
		case item.Kind == KindRecord && slices.Contains(failed, item.Workload):
			item.Outcome, item.Reason = OutcomeKept, "it must outlast its claims"
		case !options.Act:
			item.Outcome = OutcomeRemovable
		default:
			item.Outcome = OutcomeRemoved
			if err := f.remove(ctx, *item, options.Force); err != nil {
				item.Outcome, item.Reason, failed = OutcomeFailed, err.Error(), append(failed, item.Workload)
			}
		}
	}
	if len(failed) > 0 {
		return refuse("not everything of %s could be removed", strings.Join(slices.Compact(failed), ", "))
	}
	return nil
}

func (f *Fleet) remove(ctx context.Context, item Item, force bool) error {
	namespace := f.Hub.Namespace
	switch item.Kind {
	case KindSetAside:
		pod := inpod.Pod{Cluster: item.Cluster, Namespace: namespace, Name: item.Member}
		_, err := inpod.Ask[[]state.PrunableCopy](ctx, f.Clusters, pod, nil, withFlag([]string{"prune", item.Name}, "--force", force)...)
		return err
	case KindClaim:
		core, err := f.Clusters.Core(item.Cluster)
		if err != nil {
			return err
		}
		return f.removeClaim(ctx, core, item)
	}
	// A workload that is created again takes its record over, which changes the version.
	record := &policyv1alpha1.OverridePolicy{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: item.Name}}
	return client.IgnoreNotFound(f.Hub.Client.Delete(ctx, record, client.Preconditions{UID: &item.uid, ResourceVersion: &item.version}))
}

// removeClaim looks again, since a failover may have given the claim to a new member while the others were asked.
// Deleted under a pod, a claim would last until that pod's next restart, and then take the member's data with it.
func (f *Fleet) removeClaim(ctx context.Context, core corev1client.CoreV1Interface, item Item) error {
	namespace := f.Hub.Namespace
	pods, err := core.Pods(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return f.Clusters.Explain(item.Cluster, "list pods in the namespace "+namespace, err)
	}
	if pod := podThatMounts(pods.Items, item.Name); pod != "" {
		return refuse("the pod %s has mounted it meanwhile", pod)
	}
	options := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(item.uid))}
	return f.Clusters.Explain(item.Cluster, "delete persistentvolumeclaims in the namespace "+namespace,
		client.IgnoreNotFound(core.PersistentVolumeClaims(namespace).Delete(ctx, item.Name, options)))
}
