package controller

import (
	"slices"
	"testing"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func TestSchedulePriorityComesBeforeUrgency(t *testing.T) {
	q := priorityqueue.New[reconcile.Request](t.Name())
	defer q.ShutDown()
	arrivals := []struct {
		name     string
		priority int32
		how      urgency
	}{{"low prompt", -1, prompt}, {"routine", 0, routine}, {"prompt", 0, prompt}, {"high routine", 1, routine}}
	for _, arrival := range arrivals {
		enqueue(q, &workv1alpha2.ResourceBinding{
			ObjectMeta: metav1.ObjectMeta{Name: arrival.name},
			Spec:       workv1alpha2.ResourceBindingSpec{SchedulePriority: &workv1alpha2.SchedulePriority{Priority: arrival.priority}},
		}, arrival.how)
	}
	// Len takes in what was added, which Get alone may not have seen yet.
	var order []string
	for range q.Len() {
		request, _ := q.Get()
		order = append(order, request.Name)
	}
	if want := []string{"high routine", "prompt", "routine", "low prompt"}; !slices.Equal(order, want) {
		t.Errorf("got %q, want %q", order, want)
	}
}
