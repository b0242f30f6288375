package mirror

import (
	"context"
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/snapshot"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

const podCount = 2*pageSize + 1

// pagedCluster serves pods in pages. It lets the first expiries continuations fail, as after etcd's compaction.
func pagedCluster(t *testing.T, expiries int32) *fake.Clientset {
	client := fake.NewClientset()
	var continued atomic.Int32
	client.PrependReactor("list", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
		options := action.(clienttesting.ListActionImpl).ListOptions
		if options.Limit != pageSize || options.ResourceVersion != "" || options.FieldSelector == "" {
			t.Errorf("an API server may answer %+v with every pod at once", options)
		}
		if options.Continue != "" && continued.Add(1) <= expiries {
			return true, nil, apierrors.NewResourceExpired("the continue token is too old")
		}
		first, _ := strconv.Atoi(options.Continue)
		page := &corev1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: "42"}}
		for i := first; i < min(first+pageSize, podCount); i++ {
			page.Items = append(page.Items, corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: strconv.Itoa(i)}})
		}
		if next := first + pageSize; next < podCount {
			page.Continue = strconv.Itoa(next)
		}
		return true, page, nil
	})
	return client
}

func TestAListKeepsNoWholePod(t *testing.T) {
	list := must.Value(listInPages(t.Context(), pagedCluster(t, 0).CoreV1().Pods(""), "a=b")).(*metainternalversion.List)
	if len(list.Items) != podCount {
		t.Fatalf("got %d pods", len(list.Items))
	}
	for _, item := range list.Items {
		if _, trimmed := item.(*listItem).object.(*snapshot.Pod); !trimmed {
			t.Fatalf("the list holds a %T", item.(*listItem).object)
		}
	}
}

func TestEveryPageIsReadBeforeTheWatch(t *testing.T) {
	for _, expiries := range []int32{0, 2} {
		t.Run(fmt.Sprint(expiries, " expired"), func(t *testing.T) {
			client, view := pagedCluster(t, expiries), snapshot.New()
			watchedFrom := make(chan string, 1)
			client.PrependWatchReactor("pods", func(action clienttesting.Action) (bool, watch.Interface, error) {
				watchedFrom <- action.(clienttesting.WatchAction).GetWatchRestrictions().ResourceVersion
				return true, watch.NewFake(), nil
			})
			m := Start(t.Context(), client, view, time.Hour)
			must.Eventually(t, time.Minute, func(context.Context) error { return m.Err() })
			view.Read(func() {
				for i := range podCount {
					if view.Pod("default", strconv.Itoa(i)) == nil {
						t.Fatalf("it is ready without pod %d", i)
					}
				}
			})
			if version := <-watchedFrom; version != "42" {
				t.Errorf("the watch starts at %q, not at the list's version", version)
			}
		})
	}
}
