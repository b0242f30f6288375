package formats

import (
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// keepsMetadata compares what is ours, and not what the API server or Karmada added.
func keepsMetadata(t *testing.T, stored, written metav1.ObjectMeta) {
	t.Helper()
	ours := metav1.ObjectMeta{
		Namespace: stored.Namespace, Name: stored.Name, Finalizers: stored.Finalizers,
		Annotations: stored.Annotations, Labels: stored.Labels,
	}
	delete(ours.Labels, "work.karmada.io/permanent-id")
	maps.DeleteFunc(ours.Annotations, func(name, _ string) bool { return strings.HasPrefix(name, "resourcetemplate.karmada.io/") })
	keepsAll(t, ours, written)
}

func TestOverrides(t *testing.T) {
	each(t, "override*.yaml", func(t *testing.T, path string) {
		stored, written := readObject[policyv1alpha1.OverridePolicy](t, path), &policyv1alpha1.OverridePolicy{}
		override := delivery.ReadOverride(stored)
		if override == nil {
			t.Fatal("it is taken for someone else's")
		}
		override.WriteTo(written)
		keepsMetadata(t, stored.ObjectMeta, written.ObjectMeta)
		keepsAll(t, stored.Spec, written.Spec)
	})
}

// Any other ordinal or partition would restart pods under new names, or all at once.
func TestRecoveryCopyGivesTheSameOverride(t *testing.T) {
	each(t, "override.yaml", func(t *testing.T, path string) {
		stored := readObject[policyv1alpha1.OverridePolicy](t, path)
		override := delivery.ReadOverride(stored)
		recovery, _ := (&delivery.Existing{Override: override}).Recover(override.Workload.UID)
		doc := decodeWhole(t, recovery)
		delivered := readObject[corev1.ConfigMap](t, filepath.Dir(path), "configmap.yaml")
		if doc.Peers() != delivered.Data[v1alpha1.KeyPeers] {
			t.Errorf("the recovered peers are\n%s", doc.Peers())
		}
		written := &policyv1alpha1.OverridePolicy{}
		for _, write := range delivery.Plan(doc, &delivery.Existing{}) {
			if write.Override != nil {
				write.Override.WriteTo(written)
			}
		}
		keepsAll(t, stored.Spec, written.Spec)
	})
}

func TestWorks(t *testing.T) {
	each(t, "work-*.yaml", func(t *testing.T, path string) {
		stored, written := readObject[workv1alpha1.Work](t, path), &workv1alpha1.Work{}
		generated := delivery.ReadGeneratedWork(stored)
		if generated == nil || !generated.Applied {
			t.Fatalf("it is read as %+v", generated)
		}
		generated.WriteTo(written)
		keepsMetadata(t, stored.ObjectMeta, written.ObjectMeta)
		var sent, sentAgain corev1.ConfigMap // A report has nothing but metadata on its way down.
		must.Succeed(t, errors.Join(json.Unmarshal(stored.Spec.Workload.Manifests[0].Raw, &sent),
			json.Unmarshal(written.Spec.Workload.Manifests[0].Raw, &sentAgain)))
		keepsMetadata(t, sent.ObjectMeta, sentAgain.ObjectMeta)
		sent.ObjectMeta = metav1.ObjectMeta{}
		keepsAll(t, sent, sentAgain)
		if generated.Kind == delivery.ReportWork {
			keepsAll(t, stored.Status.ManifestStatuses[0].Status, generated.Report)
		}
	})
}

func TestConfigMaps(t *testing.T) {
	each(t, "configmap.yaml", func(t *testing.T, path string) {
		stored := readObject[corev1.ConfigMap](t, path)
		placement := parseWhole(t, stored.Data[v1alpha1.KeyPlacement])
		if stored.Name != v1alpha1.ObjectName(placement.Workload.Name) || len(placement.MembersIn(stored.Data[v1alpha1.KeyCluster])) == 0 {
			t.Errorf("it is not found as the ConfigMap of %s in a hosting cluster", placement.Workload.Name)
		}
		if placement.Peers() != stored.Data[v1alpha1.KeyPeers] {
			t.Errorf("the peers are now\n%s", placement.Peers())
		}
	})
}

func TestReports(t *testing.T) {
	each(t, "report.yaml", func(t *testing.T, path string) {
		keepsAll(t, readObject[map[string]any](t, path), readObject[v1alpha1.MembershipReport](t, path))
	})
}
