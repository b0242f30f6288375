package clusters

import (
	"strings"
	"testing"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

func TestDistancesFollowTheAnnotations(t *testing.T) {
	east := func(roundTrips string) *clusterv1alpha1.Cluster {
		return &clusterv1alpha1.Cluster{
			ObjectMeta: metav1.ObjectMeta{Name: "one", Annotations: map[string]string{v1alpha1.AnnotationRoundTrips: roundTrips}},
			Spec:       clusterv1alpha1.ClusterSpec{Region: "east"},
		}
	}
	fleet := NewFleet(east("west=70ms"))
	for _, c := range []struct {
		value, fault string
		wakes        bool
		want         time.Duration
	}{
		{value: "west=70ms", want: 70 * time.Millisecond},
		{value: "west=9ms", wakes: true, want: 9 * time.Millisecond},
		{value: "north=12, west=8ms", wakes: true, want: 8 * time.Millisecond, fault: `of Cluster one is not valid: "north=12"`},
	} {
		var wakes bool
		fleet, wakes = fleet.With(east(c.value))
		got := fleet.Distances()
		faults := strings.Join(got.Faults, "")
		if wakes != c.wakes || got.RoundTrips["west"]["east"] != c.want ||
			!strings.Contains(faults, c.fault) || (faults == "") != (c.fault == "") {
			t.Errorf("%s: got %+v, and wakes is %t", c.value, got, wakes)
		}
	}
	if got := fleet.Without("one").Distances(); len(got.RoundTrips) > 0 {
		t.Errorf("a deleted Cluster still gives %v", got.RoundTrips)
	}
}
