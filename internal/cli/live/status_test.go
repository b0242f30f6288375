package live

import (
	"fmt"
	"strings"
	"testing"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

var clusterNames = []string{"a", "b", "c"}

// threeClusters are each in their own region, and ready unless named.
func threeClusters(down string) (clusters []*clusterv1alpha1.Cluster) {
	for _, name := range clusterNames {
		ready := metav1.Condition{Type: clusterv1alpha1.ClusterConditionReady, Status: metav1.ConditionTrue}
		if name == down {
			ready.Status = metav1.ConditionFalse
		}
		clusters = append(clusters, &clusterv1alpha1.Cluster{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: clusterv1alpha1.ClusterSpec{Region: name},
			Status: clusterv1alpha1.ClusterStatus{Conditions: []metav1.Condition{ready}},
		})
	}
	return clusters
}

// bindingOf has the counts in clusters a, b and c, all of them last seen ready.
func bindingOf(kind, scheduler string, replicas int32, counts ...int32) *workv1alpha2.ResourceBinding {
	binding := &workv1alpha2.ResourceBinding{
		ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{policyv1alpha1.ClusterPropagationPolicyAnnotation: "p"}},
		Spec: workv1alpha2.ResourceBindingSpec{
			Resource:      workv1alpha2.ObjectReference{APIVersion: "apps/v1", Kind: kind, Namespace: "default", Name: "zk"},
			SchedulerName: scheduler, Replicas: replicas, Placement: &policyv1alpha1.Placement{},
		},
	}
	for i, count := range counts {
		binding.Spec.Clusters = append(binding.Spec.Clusters, workv1alpha2.TargetCluster{Name: clusterNames[i], Replicas: count})
		binding.Status.AggregatedStatus = append(binding.Status.AggregatedStatus, workv1alpha2.AggregatedStatusItem{
			ClusterName: clusterNames[i], Status: &runtime.RawExtension{
				Raw: fmt.Appendf(nil, `{"replicas":%d,"readyReplicas":%[1]d}`, count),
			},
		})
	}
	return binding
}

// ensemble is three members that the scheduler last counted as ready, though it knew the named cluster to be down.
func ensemble(down string) *workv1alpha2.ResourceBinding {
	binding := bindingOf("StatefulSet", v1alpha1.SchedulerName, 3, 1, 1, 1)
	doc := document.Document{Placement: v1alpha1.Placement{
		APIVersion: v1alpha1.APIVersion, Workload: workloadOf(binding), Epoch: 1, Phase: v1alpha1.PhaseStable, Bootstrapped: true,
		Mode: v1alpha1.ModeQuorum, Gate: v1alpha1.GateReported, Replicas: 3, Quorum: 2, MinAvailable: 2,
	}}
	for i, name := range clusterNames {
		doc.Clusters = append(doc.Clusters, v1alpha1.Cluster{Name: name, Region: name, Replicas: 1, Ready: 1, Down: name == down})
		doc.Memory.Hosts = append(doc.Memory.Hosts, steps.Host{Name: name, Block: int32(i)})
		doc.Members = append(doc.Members, v1alpha1.Member{
			ID: int32(10*i + 1), Name: "zk-0", Cluster: name, Address: name, State: v1alpha1.MemberActive, Since: 1,
		})
	}
	binding.Annotations[v1alpha1.AnnotationPlacement] = doc.Encode()
	return binding
}

// restored is a hub that knows three of five members, and last heard that all five were ready.
func restored(t *testing.T) *workv1alpha2.ResourceBinding {
	binding := ensemble("")
	doc, err := document.Decode(binding.Annotations[v1alpha1.AnnotationPlacement])
	if err != nil {
		t.Fatal(err)
	}
	// A split is the reason that is shown.
	doc.Phase, doc.Reason = v1alpha1.PhaseHeld, v1alpha1.ReasonSplitEnsemble
	doc.Behind, doc.Voters = true, &v1alpha1.Voters{Count: 5, Ready: 5}
	binding.Annotations[v1alpha1.AnnotationPlacement] = doc.Encode()
	return binding
}

func TestStatus(t *testing.T) {
	unclaimed, scaled := ensemble(""), ensemble("")
	delete(unclaimed.Annotations, policyv1alpha1.ClusterPropagationPolicyAnnotation)
	scaled.Spec.Replicas = 5
	for name, c := range map[string]struct {
		binding    *workv1alpha2.ResourceBinding
		down, says string
	}{
		"all ready":                         {ensemble(""), "", "Can take 1 more failure"},
		"an outage that the document lacks": {ensemble(""), "a", "Can take no more failures"},
		"members that their peers reach":    {ensemble("a"), "a", "Can take 1 more failure"},
		"but not those of another cluster":  {ensemble("a"), "b", "Can take no more failures"},
		"a restored hub":                    {restored(t), "", "Can take 2 more failures now: 5 ready"},
		"a restored hub, and an outage":     {restored(t), "a", "Can take 1 more failure now: 4 ready"},
		"no policy":                         {unclaimed, "", "no policy claims"},
		"a scale that the document lacks":   {scaled, "", "now asks for 5"},
		"no document": {bindingOf("StatefulSet", v1alpha1.SchedulerName, 3),
			"", "check that quorum-scheduler runs"},
		"another's safe ensemble": {bindingOf("StatefulSet", "", 5, 2, 2, 1), "",
			"Survives the loss of any one region, zone or cluster"},
		"another's lopsided ensemble": {bindingOf("StatefulSet", "", 5, 3, 1, 1), "a",
			"Too few replicas are ready: 2 ready, 3 needed"},
		"another's Deployment needs only one": {bindingOf("Deployment", "", 5, 4, 1), "a",
			"Can take no more failures now: 1 ready, 1 needed"},
		"another's copies of an ensemble": {bindingOf("StatefulSet", "", 3, 3, 3), "", "2 separate ensembles"},
	} {
		t.Run(name, func(t *testing.T) {
			clusters := threeClusters(c.down)
			painter := view.NewPainter(clusters)
			painter.Live = true
			h := &Hub{SchedulerName: v1alpha1.SchedulerName}
			drawing := painter.Draw(&h.Status([]*workv1alpha2.ResourceBinding{c.binding}, clusters)[0])
			if !strings.Contains(drawing, c.says) {
				t.Errorf("want %q in\n%s", c.says, drawing)
			}
		})
	}
}

func TestStatusShowsEachMembersHealth(t *testing.T) {
	for name, c := range map[string]struct {
		ready      int32
		unready    []v1alpha1.UnreadyMember
		says, omit string
	}{
		"all ready": {ready: 3, says: "Active  Ready", omit: "Too few"},
		"only the leader's links": {
			ready: 2, unready: []v1alpha1.UnreadyMember{{ID: 11, Condition: v1alpha1.MemberCutOff}},
			says: "id 11  b  Active  CutOff", omit: "Can take 1",
		},
		"a total outage": {
			unready: []v1alpha1.UnreadyMember{{ID: 1, Condition: v1alpha1.MemberUnreachable, Trouble: "its disk is full"}},
			says:    "Unreachable: its disk is full", omit: "Survives",
		},
	} {
		t.Run(name, func(t *testing.T) {
			binding, clusters := ensemble(""), threeClusters("")
			doc, err := document.Decode(binding.Annotations[v1alpha1.AnnotationPlacement])
			if err != nil {
				t.Fatal(err)
			}
			doc.Voters, doc.Unready = &v1alpha1.Voters{Count: 3, Ready: c.ready}, c.unready
			binding.Annotations[v1alpha1.AnnotationPlacement] = doc.Encode()
			painter := view.NewPainter(clusters)
			painter.Live = true
			h := &Hub{SchedulerName: v1alpha1.SchedulerName}
			drawing := painter.Draw(&h.Status([]*workv1alpha2.ResourceBinding{binding}, clusters)[0])
			if !strings.Contains(drawing, c.says) || strings.Contains(drawing, c.omit) {
				t.Errorf("want %q and not %q in\n%s", c.says, c.omit, drawing)
			}
		})
	}
}
