package ensemble_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// byHand is one cluster with no hub. The test writes the placements, including those that no scheduler would.
type byHand struct {
	*harness
	cluster *fleet.Cluster
	// sound is the last placement that the agents should go by.
	sound atomic.Pointer[v1alpha1.Placement]
}

// newByHand publishes three founders, and starts two of them. Changes are pairs of old and new text in the manifests.
func newByHand(t *testing.T, system ensemble.System, changes ...string) *byHand {
	options := fleet.Options{NoKarmada: true, Clusters: []fleet.ClusterSpec{{Name: "only", Nodes: fleet.Nodes(5, "amd64")}}}
	h := &byHand{harness: newHarness(t, system, options)}
	h.cluster = h.Fleet.Cluster("only")
	must.Succeed(t, h.cluster.ApplyPath(t.Context(), "../../deploy/crds/membershipreports.yaml"))
	must.Succeed(t, h.cluster.Apply(t.Context(),
		fmt.Appendf(nil, `{"apiVersion":%q,"kind":"MembershipReport","metadata":{"name":%q}}`, v1alpha1.APIVersion, h.quorumObject().Name)))

	h.publish(t, func(p *v1alpha1.Placement) {
		*p = v1alpha1.Placement{
			APIVersion: v1alpha1.APIVersion, EnsembleID: "first", Epoch: 1, Gate: v1alpha1.GateReported,
			Workload: v1alpha1.Workload{Kind: "StatefulSet", Namespace: ensemble.Namespace, Name: system.Workload},
			Clusters: []v1alpha1.Cluster{{Name: h.cluster.Name}},
			Members:  []v1alpha1.Member{h.member(1, 1), h.member(2, 1), h.member(3, 1)},
		}
	})
	manifests, err := h.Manifests("config.yaml", "rbac.yaml", "statefulset.yaml")
	must.Succeed(t, err)
	changes = append(changes, "replicas: 5", "replicas: 2", "  QUORUM_AGENT_SYSTEM:",
		"  QUORUM_AGENT_FOUNDING_GRACE: 1s\n  QUORUM_AGENT_SYSTEM:")
	objects := strings.Split(strings.NewReplacer(changes...).Replace(string(manifests)), "\n---\n")
	objects = slices.DeleteFunc(objects, staysOnTheHub)
	must.Succeed(t, h.cluster.Apply(t.Context(), []byte(strings.Join(objects, "\n---\n"))))
	return h
}

func staysOnTheHub(manifest string) bool {
	return strings.Contains(manifest, "apiVersion: policy.karmada.io/")
}

func (h *byHand) startWriting(t *testing.T) {
	h.writer = h.Write(t.Context(), func(context.Context) (*v1alpha1.Placement, error) { return h.sound.Load(), nil })
	t.Cleanup(h.writer.Stop)
}

func (h *byHand) member(id int32, since int64) v1alpha1.Member {
	name := fmt.Sprint(h.Workload, "-", id-1)
	return v1alpha1.Member{
		ID: id, Name: name, Cluster: h.cluster.Name, Address: h.Subnet.Address(name), State: v1alpha1.MemberActive, Since: since,
	}
}

func (h *byHand) members() []v1alpha1.Member { return h.sound.Load().Members }

// edited is the sound placement at the next epoch, with a change.
func (h *byHand) edited(edit func(*v1alpha1.Placement)) *v1alpha1.Placement {
	var placement v1alpha1.Placement
	if sound := h.sound.Load(); sound != nil {
		placement = *sound
		placement.Members = slices.Clone(sound.Members)
	}
	placement.Epoch++
	edit(&placement)
	return &placement
}

func (h *byHand) publish(t *testing.T, edit func(*v1alpha1.Placement)) {
	h.sound.Store(h.edited(edit))
	h.deliver(t, encode(t, h.sound.Load()))
}

func encode(t *testing.T, value any) string {
	text, err := json.Marshal(value)
	must.Succeed(t, err)
	return string(text)
}

func (h *byHand) deliver(t *testing.T, document string) {
	must.Succeed(t, h.cluster.Apply(t.Context(), []byte(encode(t, corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Name: h.quorumObject().Name},
		Data:       map[string]string{v1alpha1.KeyPlacement: document, v1alpha1.KeyCluster: h.cluster.Name},
	}))))
}

func (h *byHand) patch(t *testing.T, object client.Object, patch string) {
	object.SetNamespace(ensemble.Namespace)
	object.SetName(h.Workload)
	must.Succeed(t, h.cluster.Client.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (h *byHand) runPods(t *testing.T, count int) {
	h.patch(t, &appsv1.StatefulSet{}, fmt.Sprintf(`{"spec":{"replicas":%d}}`, count))
}

func (h *byHand) awaitReport(t *testing.T, holds func(v1alpha1.MembershipStatus) bool) {
	t.Helper()
	must.Eventually(t, patience, func(ctx context.Context) error {
		object, report := &unstructured.Unstructured{}, &v1alpha1.MembershipReport{}
		object.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind("MembershipReport"))
		if err := h.cluster.Client.Get(ctx, h.quorumObject(), object); err != nil {
			return err
		}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, report); err != nil || holds(report.Status) {
			return err
		}
		return fmt.Errorf("the report is %+v", report.Status)
	})
}

func (h *byHand) awaitRefusal(t *testing.T, text string) {
	t.Helper()
	h.awaitReport(t, func(report v1alpha1.MembershipStatus) bool { return strings.Contains(report.LastRefusal, text) })
}

// awaitWhole waits until the servers and the report agree with the sound placement.
func (h *byHand) awaitWhole(t *testing.T) {
	t.Helper()
	h.awaitWholeReport(t)
	h.leader(t, h.members())
	h.awaitWrites(t)
}

func (h *byHand) awaitWholeReport(t *testing.T) {
	t.Helper()
	var ids []int32
	for _, member := range h.members() {
		ids = append(ids, member.ID)
	}
	h.awaitReport(t, func(report v1alpha1.MembershipStatus) bool {
		current := report.EnsembleID == h.sound.Load().EnsembleID && report.Epoch == h.sound.Load().Epoch
		return current && report.QuorumRead && slices.Equal(report.Voters, ids) &&
			slices.Equal(report.Reachable, ids) && report.LastRefusal == ""
	})
}
