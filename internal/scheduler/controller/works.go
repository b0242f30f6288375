package controller

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"strings"
	"time"
	"unique"

	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	"github.com/karmada-io/karmada/pkg/util"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
)

// workDigest is what the cache keeps of a Work. The manifests that it leaves out are most of a hub's bytes, and all of its Secrets.
type workDigest struct {
	namespace, name, version string
	// binding is the one that the Work was made for.
	binding types.NamespacedName

	// generated is nil unless the Work is ours. The rest is about one of Karmada's.
	generated            *generatedDigest
	created              int64
	terminating, failing bool
	// shaped is nil if the fields above say everything, as they do of most Works.
	shaped *delivery.Work
}

type generatedDigest struct {
	delivery.GeneratedWork
	// texts keeps one copy alive of what is the same in each of an ensemble's clusters.
	texts [3]unique.Handle[string]
}

// digestWork is the cache's transform, and may be given its own result.
func (p *pools) digestWork(object any) (any, error) {
	work, is := object.(*workv1alpha1.Work)
	if !is {
		return object, nil
	}
	d := &workDigest{namespace: p.text(work.Namespace), name: work.Name, version: work.ResourceVersion, binding: bindingOf(work)}
	d.binding.Namespace = p.text(d.binding.Namespace)
	if generated := delivery.ReadGeneratedWork(work); generated != nil {
		generated.Cluster = p.text(generated.Cluster)
		d.generated = &generatedDigest{GeneratedWork: *generated}
		for i, text := range []*string{&d.generated.Placement, &d.generated.Peers, &d.generated.Recovery} {
			d.generated.texts[i] = unique.Make(*text)
			*text = d.generated.texts[i].Value()
		}
		return d, nil
	}
	view := delivery.ReadWork(workloadOf(d.binding), withoutPlainManifest(work))
	d.created, d.terminating, d.failing = view.Created.Unix(), view.Terminating, view.Failing
	if view.Created = time.Unix(d.created, 0); view != d.view() {
		d.shaped = new(view)
	}
	return d, nil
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

// GetObjectMeta lets an informer key the digest, and tell a change from a resync.
func (d *workDigest) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: d.namespace, Name: d.name, ResourceVersion: d.version}
}

func (d *workDigest) view() delivery.Work {
	if d.shaped != nil {
		return *d.shaped
	}
	return delivery.Work{Name: d.name, Created: time.Unix(d.created, 0), Terminating: d.terminating, Failing: d.failing}
}

// onlyHeartbeat reports whether two versions of a Work of ours differ in nothing else.
func onlyHeartbeat(before, after *workDigest) bool {
	if before.generated == nil || after.generated == nil || before.generated.Report == nil || after.generated.Report == nil {
		return false
	}
	timeless := func(work delivery.GeneratedWork) delivery.GeneratedWork {
		work.Version, work.Report = "", new(*work.Report)
		work.Report.HeartbeatTime = metav1.Time{}
		return work
	}
	return reflect.DeepEqual(timeless(before.generated.GeneratedWork), timeless(after.generated.GeneratedWork))
}

// workCache has every Work's digest. The manager's client cannot read those, and asks the API server for a Work.
type workCache struct{ toolscache.SharedIndexInformer }

func newWorkCache(ctx context.Context, informers cache.Cache) (workCache, error) {
	informer, err := informers.GetInformer(ctx, &workv1alpha1.Work{})
	if err != nil {
		return workCache{}, err
	}
	shared, is := informer.(toolscache.SharedIndexInformer)
	if !is {
		return workCache{}, fmt.Errorf("the informer of Works is a %T, which has no store", informer)
	}
	return workCache{shared}, shared.AddIndexers(toolscache.Indexers{
		indexBinding: func(object any) ([]string, error) {
			binding := object.(*workDigest).binding
			return onlyIf(binding.Name != "", binding.String()), nil
		},
		// Only the names that a Work of ours could have are ever looked up.
		indexName: func(object any) ([]string, error) {
			name := object.(*workDigest).name
			return onlyIf(strings.Contains(name, v1alpha1.ObjectName("")), name), nil
		},
	})
}

func (w workCache) by(index, value string) ([]*workDigest, error) {
	objects, err := w.GetIndexer().ByIndex(index, value)
	digests := make([]*workDigest, len(objects))
	for i, object := range objects {
		digests[i] = object.(*workDigest)
	}
	return digests, err
}

// watch passes on every change. before is nil for a new Work, and after for a deleted one.
func (w workCache) watch(changed func(before, after *workDigest)) error {
	_, err := w.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { changed(nil, object.(*workDigest)) },
		UpdateFunc: func(before, after any) { changed(before.(*workDigest), after.(*workDigest)) },
		DeleteFunc: func(object any) {
			if missed, is := object.(toolscache.DeletedFinalStateUnknown); is {
				object = missed.Obj
			}
			if digest, is := object.(*workDigest); is {
				changed(digest, nil)
			}
		},
	})
	return err
}
