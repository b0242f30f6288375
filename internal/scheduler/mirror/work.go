package mirror

import (
	"bytes"
	"reflect"
	"strings"
	"time"
	"unique"

	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pack"
)

// Work is a digest. The manifests that it leaves out are most of a hub's bytes, and all of its Secrets.
type Work struct {
	namespace string
	siblings  unique.Handle[siblings]
	// generated is nil unless the Work is ours. The rest is about one of Karmada's.
	generated *generated
	created   int64
	// view lacks the name and the time, and is then the same for most Works.
	view unique.Handle[delivery.Work]
}

// siblings is what a binding's Works have in common, whatever their cluster.
type siblings struct {
	name    string
	binding types.NamespacedName
}

// generated is a Work of ours, less what is the same in each of an ensemble's clusters.
type generated struct {
	own    delivery.GeneratedWork
	shared unique.Handle[contents]
}

type contents struct {
	// origin lacks the recovery copy. texts has that, the placement and the peers.
	origin delivery.Origin
	texts  pack.Texts
}

func (p *pools) digestWork(work *workv1alpha1.Work) (*Work, error) {
	binding := bindingOf(work)
	binding.Namespace = p.text(binding.Namespace)
	w := &Work{namespace: p.text(work.Namespace), siblings: unique.Make(siblings{work.Name, binding})}
	if own := delivery.ReadGeneratedWork(work); own != nil {
		shared := contents{own.Origin, p.generated.Pack(own.Recovery, own.Placement, own.Peers)}
		shared.origin.Recovery = ""
		own.Origin, own.Placement, own.Peers = delivery.Origin{}, "", ""
		own.Cluster, own.Kind = p.text(own.Cluster), delivery.WorkKind(p.text(string(own.Kind)))
		w.generated = &generated{*own, unique.Make(shared)}
		return w, nil
	}
	view := delivery.ReadWork(workloadOf(binding), withoutPlainManifest(work))
	w.created, view.Name, view.Created = view.Created.Unix(), "", time.Time{}
	w.view = unique.Make(view)
	return w, nil
}

// bindingOf names the binding that a Work was made for, by us or by Karmada.
func bindingOf(work *workv1alpha1.Work) types.NamespacedName {
	if origin, ours := delivery.ReadOrigin(work); ours {
		return origin.BindingKey()
	}
	if name := work.Annotations[workv1alpha2.ResourceBindingNameAnnotationKey]; name != "" {
		return types.NamespacedName{Namespace: work.Annotations[workv1alpha2.ResourceBindingNamespaceAnnotationKey], Name: name}
	}
	return types.NamespacedName{Name: work.Annotations[workv1alpha2.ClusterResourceBindingAnnotationKey]}
}

// workloadOf undoes Karmada's naming of a binding, as far as the name of our override needs.
func workloadOf(binding types.NamespacedName) v1alpha1.Workload {
	last := strings.LastIndexByte(binding.Name, '-')
	return v1alpha1.Workload{Name: binding.Name[:max(0, last)], Kind: binding.Name[last+1:]}
}

// withoutPlainManifest spares the parsing of a manifest that neither needs our override nor may show it.
func withoutPlainManifest(work *workv1alpha1.Work) *workv1alpha1.Work {
	manifests := work.Spec.Workload.Manifests
	has := func(text string) bool { return len(manifests) == 1 && bytes.Contains(manifests[0].Raw, []byte(text)) }
	if has(`"kind":"StatefulSet"`) || work.Annotations[util.AppliedOverrides] != "" && has(`"apiVersion":"apps/v1"`) {
		return work
	}
	plain := *work
	plain.Spec.Workload.Manifests = nil
	return &plain
}

// Key implements Row.
func (w *Work) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: w.namespace, Name: w.siblings.Value().name}
}

// Group implements Row. It is the binding that the Work was made for, if any.
func (w *Work) Group() types.NamespacedName { return w.siblings.Value().binding }

// IsOurs reports whether the scheduler made the Work.
func (w *Work) IsOurs() bool { return w.generated != nil }

// WithoutTexts is Generated less the recovery copy, the placement and the peers, and so unpacks nothing.
func (w *Work) WithoutTexts() delivery.GeneratedWork {
	work := w.generated.own
	work.Origin = w.generated.shared.Value().origin
	return work
}

// Generated is for a Work of ours.
func (w *Work) Generated() delivery.GeneratedWork {
	work, texts := w.WithoutTexts(), w.generated.shared.Value().texts.Unpack()
	work.Recovery, work.Placement, work.Peers = texts[0], texts[1], texts[2]
	return work
}

// View is for a Work of Karmada's.
func (w *Work) View() delivery.Work {
	view := w.view.Value()
	view.Name, view.Created = w.siblings.Value().name, time.Unix(w.created, 0)
	return view
}

// OnlyHeartbeat reports whether two versions of a Work of ours differ in nothing else.
func OnlyHeartbeat(before, after *Work) bool {
	if !before.IsOurs() || !after.IsOurs() || before.generated.own.Report == nil || after.generated.own.Report == nil {
		return false
	}
	timeless := func(work delivery.GeneratedWork) delivery.GeneratedWork {
		work.Version, work.Report = "", new(*work.Report)
		work.Report.HeartbeatTime = metav1.Time{}
		return work
	}
	return before.generated.shared == after.generated.shared &&
		reflect.DeepEqual(timeless(before.generated.own), timeless(after.generated.own))
}
