package fleet

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// kwokPatience is how long kwok may leave a pod alone. It needs milliseconds.
const kwokPatience = 8 * time.Second

// superviseKwok restarts a kwok that neglects a pod. On a busy machine it
// now and then misses the pods that arrive as it starts, and never looks at them again.
func (c *Cluster) superviseKwok(ctx context.Context) {
	var earlier sets.Set[types.UID]
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(kwokPatience):
		}
		waiting := c.podsAwaitingKwok(ctx)
		if waiting.Intersection(earlier).Len() > 0 {
			// If this fails, the next rounds try again.
			_ = c.reconfigureKwok(func() {})
			waiting = nil
		}
		earlier = waiting
	}
}

// podsAwaitingKwok mirrors the selectors of kwok.yaml. A cluster that is down has none.
func (c *Cluster) podsAwaitingKwok(ctx context.Context) sets.Set[types.UID] {
	pods, err := c.Clientset.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName!=", ResourceVersion: "0"})
	if err != nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delegated := func(container corev1.Container) bool {
		return slices.ContainsFunc(c.delegatedImages.UnsortedList(), func(image string) bool {
			return strings.HasPrefix(container.Image, image)
		})
	}
	neverReady := func(container corev1.Container) bool { return strings.HasSuffix(container.Image, ":"+NeverReadyTag) }
	waiting := sets.New[types.UID]()
	for _, pod := range pods.Items {
		held := metav1.HasLabel(pod.ObjectMeta, HoldLabel) || c.heldNamespaces.HasAny("", pod.Namespace) ||
			slices.ContainsFunc(pod.Spec.Containers, neverReady)
		awaits := pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodPending && !held
		if !slices.ContainsFunc(pod.Spec.Containers, delegated) && awaits {
			waiting.Insert(pod.UID)
		}
	}
	return waiting
}
