package data

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/inpod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func setNamed(name string) appsv1.StatefulSet {
	return appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.Unix(100, 0)}, Spec: appsv1.StatefulSetSpec{
		Selector:             &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}},
		VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}}},
	}}
}

func claimOf(name, app string) corev1.PersistentVolumeClaim {
	return corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": app}, CreationTimestamp: metav1.Unix(200, 0)},
	}
}

func podMounting(claim string) corev1.Pod {
	source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
	return corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "db-1"}, Spec: corev1.PodSpec{Volumes: []corev1.Volume{{VolumeSource: source}}}}
}

func TestJudgeClaims(t *testing.T) {
	// Each case starts from the member db-0 and the retired db-1.
	type scene struct {
		estate
		owner
		east stock
	}
	type change = func(*scene)
	deleted := func(s *scene) { s.owner.set = nil }
	claim := func(name, app string) change {
		return func(s *scene) { s.east.claims = append(s.east.claims, claimOf(name, app)) }
	}
	mounted := func(s *scene) {
		s.east.pods = []corev1.Pod{podMounting("data-db-1")}
	}
	inCluster := func(name string) change { return func(s *scene) { s.east.sets = append(s.east.sets, setNamed(name)) } }
	recorded := func(s *scene) { s.deleted = []string{"my-db"} }
	const last = "data-db-0 kept, "
	for name, c := range map[string]struct {
		changes []change
		want    string
	}{
		"a retired member":       {nil, "data-db-1 goes"},
		"mounted":                {[]change{mounted}, "data-db-1 in use"},
		"a vacant pod's":         {[]change{func(s *scene) { s.placement.Clusters[0].Replicas = 2 }}, ""},
		"without a majority":     {[]change{func(s *scene) { s.placement.Phase = v1alpha1.PhaseHeld }}, "data-db-1 kept"},
		"scaled to zero":         {[]change{func(s *scene) { s.placement.Replicas = 0 }}, "data-db-1 kept"},
		"after a recovery":       {[]change{func(s *scene) { s.doubt = "recovered" }}, "data-db-1 kept"},
		"of an earlier workload": {[]change{func(s *scene) { s.owner.set.CreationTimestamp = metav1.Unix(300, 0) }}, "data-db-1 kept"},
		"strangers": {
			[]change{claim("data-db-2", "other"), claim("data-db-1-0", "db"), claim("logs-db-3", "db"), claim("data-db-04", "db")},
			"data-db-1 goes",
		},

		"deleted":                    {[]change{deleted}, last + "data-db-1 kept"},
		"and its last claim too":     {[]change{deleted, func(s *scene) { s.east.claims = s.east.claims[1:] }}, "data-db-1 kept"},
		"before it served":           {[]change{deleted, func(s *scene) { s.placement.Bootstrapped = false }}, last + "data-db-1 kept"},
		"but not yet in a cluster":   {[]change{deleted, inCluster("db")}, "data-db-0 in use, data-db-1 in use"},
		"a neighbour's name":         {[]change{deleted, claim("data-my-db-0", "db"), inCluster("my-db")}, last + "data-db-1 kept"},
		"a deleted neighbour's":      {[]change{deleted, claim("data-my-db-0", "db"), recorded}, last + "data-db-1 kept"},
		"a name that fits either":    {[]change{deleted, claim("data-my-db-5", "x")}, last + "data-db-1 kept, data-my-db-5 in use"},
		"unless a label tells whose": {[]change{deleted, claim("data-my-db-5", "db")}, last + "data-db-1 kept, data-my-db-5 kept"},
	} {
		set := setNamed("db")
		s := scene{owner: owner{set: &set, placement: &v1alpha1.Placement{
			Workload: v1alpha1.Workload{Name: "db"}, Phase: v1alpha1.PhaseStable, Bootstrapped: true, Replicas: 1,
			Clusters: []v1alpha1.Cluster{{Name: "east", Replicas: 1}},
			Members:  []v1alpha1.Member{{Name: "db-0", Cluster: "east", State: v1alpha1.MemberActive}},
		}}}
		for _, change := range append([]change{claim("data-db-0", "db"), claim("data-db-1", "db")}, c.changes...) {
			change(&s)
		}
		s.stocks = map[string]stock{"east": s.east}
		var got []string
		for _, item := range s.judgeClaims(s.owner) {
			fate := "in use"
			if item.mayGo(false) {
				fate = "goes"
			} else if item.mayGo(true) {
				fate = "kept"
			}
			got = append(got, item.Name+" "+fate)
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestARecordOutlastsItsClaims(t *testing.T) {
	newest, inUse := []Item{{}, {Reason: "newest"}}, []Item{{Reason: "mounted", InUse: true}}
	for name, c := range map[string]struct {
		estate       estate
		claims       []Item
		force, stays bool
	}{
		"no claims":         {},
		"all go":            {claims: []Item{{}}},
		"one stays":         {claims: newest, stays: true},
		"that is forced":    {claims: newest, force: true},
		"one is in use":     {claims: inUse, force: true, stays: true},
		"a cluster is down": {estate: estate{unseen: []string{"west"}}, force: true, stays: true},
	} {
		if reason, stays := c.estate.judgeRecord(c.claims, c.force); stays != c.stays {
			t.Errorf("%s: got %t, because %q", name, stays, reason)
		}
	}
}

func TestAClaimThatIsMountedMeanwhileStays(t *testing.T) {
	core := fake.NewClientset(new(podMounting("data-db-1")), new(claimOf("data-db-1", "db")), new(claimOf("data-db-2", "db"))).CoreV1()
	f := &Fleet{Hub: &live.Hub{}, Clusters: &inpod.Clusters{}}
	expect(t, "mounted", "", f.removeClaim(t.Context(), core, Item{Name: "data-db-1"}), "db-1 has mounted it")
	must.Succeed(t, f.removeClaim(t.Context(), core, Item{Name: "data-db-2"}))
	left := must.Value(core.PersistentVolumeClaims("").List(t.Context(), metav1.ListOptions{})).Items
	if len(left) != 1 || left[0].Name != "data-db-1" {
		t.Errorf("%v is left", left)
	}
}

func TestDoubtOfRetired(t *testing.T) {
	for want, members := range map[string][]edit{"": {silent, votes}, "no member": {silent, stalled}, "recovered": {votes, recovered}} {
		if got := doubtOfRetired(inspectionsOf(members)); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestStandInRunsNoServerAndServesNoClient(t *testing.T) {
	file := must.Value(os.Open("../../../deploy/examples/etcd/statefulset.yaml"))
	defer func() { _ = file.Close() }()
	var set appsv1.StatefulSet
	must.Succeed(t, yaml.NewYAMLOrJSONDecoder(file, 4096).Decode(&set))
	pod, found := standInFor(&set, "etcd-10")
	if !found {
		t.Fatal("the example's sidecar was not found")
	}
	spec := pod.Spec
	if fmt.Sprint(pod.Labels) != "map["+labelStandIn+":etcd]" || len(spec.Containers)+len(spec.InitContainers) != 1 ||
		!slices.Equal(spec.Containers[0].Command, []string{"/quorum-agent", "idle"}) || spec.Containers[0].LivenessProbe != nil {
		t.Errorf("got %+v", pod)
	}
	// Another user could not read the member's files, nor the member the restored ones.
	if *spec.SecurityContext.RunAsUser != *set.Spec.Template.Spec.SecurityContext.RunAsUser || spec.Containers[0].SecurityContext == nil {
		t.Error("the security context is not the member's")
	}
	if claim := spec.Volumes[len(spec.Volumes)-1].PersistentVolumeClaim; claim == nil || claim.ClaimName != "data-etcd-10" {
		t.Errorf("the volumes are %+v", spec.Volumes)
	}
}
