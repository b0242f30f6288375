// Package mirror keeps a snapshot in step with a cluster, and knows when it is not.
//
// It feeds the snapshot straight from reflectors. Informers would keep a second,
// untrimmed copy of every pod.
package mirror

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/snapshot"
)

// Mirror is the set of watches behind one snapshot.
type Mirror struct {
	staleAfter time.Duration
	feeds      []*feed
}

// Start watches the cluster until ctx ends.
func Start(ctx context.Context, client kubernetes.Interface, into *snapshot.Snapshot, staleAfter time.Duration) *Mirror {
	core, storage := client.CoreV1(), client.StorageV1()
	m := &Mirror{staleAfter: staleAfter, feeds: []*feed{
		newFeed("nodes", &corev1.Node{}, core.Nodes(), ""),
		newFeed("pods", &corev1.Pod{}, core.Pods(""), "status.phase!=Succeeded,status.phase!=Failed"),
		newFeed("namespaces", &corev1.Namespace{}, core.Namespaces(), ""),
		newFeed("resourcequotas", &corev1.ResourceQuota{}, core.ResourceQuotas(""), ""),
		newFeed("limitranges", &corev1.LimitRange{}, core.LimitRanges(""), ""),
		newFeed("persistentvolumeclaims", &corev1.PersistentVolumeClaim{}, core.PersistentVolumeClaims(""), ""),
		newFeed("persistentvolumes", &corev1.PersistentVolume{}, core.PersistentVolumes(), ""),
		newFeed("storageclasses", &storagev1.StorageClass{}, storage.StorageClasses(), ""),
		newFeed("csidrivers", &storagev1.CSIDriver{}, storage.CSIDrivers(), ""),
		newFeed("csinodes", &storagev1.CSINode{}, storage.CSINodes(), ""),
		newFeed("runtimeclasses", &nodev1.RuntimeClass{}, client.NodeV1().RuntimeClasses(), ""),
		newFeed("priorityclasses", &schedulingv1.PriorityClass{}, client.SchedulingV1().PriorityClasses(), ""),
	}}
	for _, f := range m.feeds {
		f.snapshot = into
		source := cache.ToListWatcherWithWatchListSemantics(f.source, client)
		go cache.NewReflectorWithOptions(source, f.kind, f, cache.ReflectorOptions{Name: f.resource}).RunWithContext(ctx)
	}
	return m
}

// Err says why the snapshot cannot be trusted, or is nil. A connection that has
// gone silent counts too, since client-go pings it and closes it.
func (m *Mirror) Err() error {
	for _, f := range m.feeds {
		f.mu.Lock()
		synced, lost, cause := f.synced, f.lost, f.cause
		f.mu.Unlock()
		var problem string
		switch {
		case !synced:
			problem = fmt.Sprintf("the cluster's %s have not been read yet", f.resource)
		case !lost.IsZero() && time.Since(lost) > m.staleAfter:
			problem = fmt.Sprintf("the view of the cluster's %s is stale since %s", f.resource, lost.UTC().Format(time.RFC3339))
		default:
			continue
		}
		if cause != nil {
			return fmt.Errorf("%s: %w", problem, cause)
		}
		return errors.New(problem)
	}
	return nil
}

type object interface {
	runtime.Object
	snapshot.Object
}

// feed is one kind's watch. It is the reflector's store.
type feed struct {
	resource string
	kind     object
	source   *cache.ListWatch
	snapshot *snapshot.Snapshot

	mu     sync.Mutex
	synced bool
	lost   time.Time // when changes stopped arriving; zero while they do
	cause  error
}

type typedClient[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

func newFeed[List runtime.Object](resource string, kind object, client typedClient[List], fields string) *feed {
	f := &feed{resource: resource, kind: kind}
	f.source = &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			list, err := listInPages(ctx, client, fields)
			f.interrupted(err)
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = fields
			w, err := client.Watch(ctx, options)
			if err != nil {
				f.interrupted(err)
				return nil, err
			}
			// A watch that starts with the whole state is current only at Replace.
			// And when a connection times out, client-go hands back a closed watch, not an error.
			if !ptr.Deref(options.SendInitialEvents, false) && reflect.TypeOf(w) != closedWatch {
				f.flowing()
			}
			return &watcher{w, f}, nil
		},
	}
	return f
}

var closedWatch = reflect.TypeOf(watch.NewEmptyWatch())

// watcher tells its feed when the reflector is done with it, for whatever reason.
type watcher struct {
	watch.Interface
	feed *feed
}

func (w *watcher) Stop() {
	w.feed.interrupted(nil)
	w.Interface.Stop()
}

func (f *feed) flowing() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.synced, f.lost, f.cause = true, time.Time{}, nil
}

func (f *feed) interrupted(cause error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.lost.IsZero() {
		f.lost = time.Now()
	}
	if cause != nil {
		f.cause = cause
	}
}

func (f *feed) Add(item any) error { return f.Update(item) }

func (f *feed) Update(item any) error {
	f.snapshot.Set(item.(snapshot.Object))
	return nil
}

func (f *feed) Delete(item any) error {
	f.snapshot.Delete(item.(snapshot.Object))
	return nil
}

func (f *feed) Replace(items []any, _ string) error {
	objects := make([]snapshot.Object, len(items))
	for i, item := range items {
		if listed, ok := item.(*listItem); ok {
			item = listed.object
		}
		objects[i] = item.(snapshot.Object)
	}
	f.snapshot.Replace(f.kind, objects)
	f.flowing()
	return nil
}

func (f *feed) Resync() error { return nil }

// Transformer trims objects as they stream in, so that a first read never holds them all whole.
func (f *feed) Transformer() cache.TransformFunc {
	return func(item any) (any, error) { return snapshot.Trim(item.(snapshot.Object)), nil }
}
