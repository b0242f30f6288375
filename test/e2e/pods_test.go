package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"
)

// pods is a namespace's pods in all clusters, by "cluster/name".
type pods map[string]*corev1.Pod

func isReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func (p pods) count(test func(key string, pod *corev1.Pod) bool) int {
	count := 0
	for key, pod := range p {
		if test(key, pod) {
			count++
		}
	}
	return count
}

func (p pods) ready() int {
	return p.count(func(_ string, pod *corev1.Pod) bool { return isReady(pod) })
}

func (p pods) in(cluster string) pods {
	some := maps.Clone(p)
	maps.DeleteFunc(some, func(key string, _ *corev1.Pod) bool { return !strings.HasPrefix(key, cluster+"/") })
	return some
}

func (p pods) names() string { return strings.Join(slices.Sorted(maps.Keys(p)), " ") }

// podWatch sees every change to a namespace's pods, and checks rules at each.
type podWatch struct {
	mutex   sync.Mutex
	current pods
	// first has each pod as it was when its name first appeared.
	first      pods
	rules      map[int]func(pods) error
	added      int
	violations []error
}

func watchPods(t *testing.T, namespace string) *podWatch {
	w := &podWatch{current: pods{}, first: pods{}, rules: map[int]func(pods) error{}}
	for _, cluster := range world.Clusters {
		set := func(object any) {
			pod := object.(*corev1.Pod)
			w.update(cluster.Name+"/"+pod.Name, pod)
		}
		_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
			ListerWatcher: cache.NewListWatchFromClient(cluster.Clientset.CoreV1().RESTClient(), "pods", namespace, fields.Everything()),
			ObjectType:    &corev1.Pod{},
			Handler: cache.ResourceEventHandlerFuncs{
				AddFunc:    set,
				UpdateFunc: func(_, object any) { set(object) },
				DeleteFunc: func(object any) {
					if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
						w.update(cluster.Name+"/"+name.Name, nil)
					}
				},
			},
		})
		go informer.RunWithContext(t.Context())
	}
	t.Cleanup(func() {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		for _, violation := range w.violations[:min(len(w.violations), 3)] {
			t.Error(violation)
		}
	})
	return w
}

func (w *podWatch) update(key string, pod *corev1.Pod) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.current[key] = pod; pod == nil {
		delete(w.current, key)
	} else if w.first[key] == nil {
		w.first[key] = pod
	}
	for _, rule := range w.rules {
		if err := rule(w.current); err != nil {
			w.violations = append(w.violations, fmt.Errorf("after a change to %s: %w", key, err))
		}
	}
}

func (w *podWatch) now() pods {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return maps.Clone(w.current)
}

func (w *podWatch) ever() pods {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return maps.Clone(w.first)
}

// require fails the test if the rule breaks at any change before the returned function is called.
func (s *scene) require(rule func(pods) error) (stop func()) {
	w := s.pods
	w.mutex.Lock()
	defer w.mutex.Unlock()
	id := w.added
	w.rules[id], w.added = rule, id+1
	stop = func() {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		delete(w.rules, id)
	}
	s.Cleanup(stop)
	return stop
}

func (s *scene) requireCounts(leastReady, mostPods int) (stop func()) {
	return s.require(func(p pods) error {
		if p.ready() < leastReady || len(p) > mostPods {
			return fmt.Errorf("%d of %d pods are ready (%s), want at least %d of at most %d",
				p.ready(), len(p), p.names(), leastReady, mostPods)
		}
		return nil
	})
}

// requireUntouched allows no pod to come, go or restart.
func (s *scene) requireUntouched() (stop func()) {
	before := s.pods.now()
	return s.require(func(p pods) error {
		if !maps.EqualFunc(before, p, func(a, b *corev1.Pod) bool { return a.UID == b.UID && b.DeletionTimestamp == nil }) {
			return fmt.Errorf("the pods were %s, and one has come, gone or restarted: %s", before.names(), p.names())
		}
		return nil
	})
}
