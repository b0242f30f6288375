package estimator

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"reflect"
	"strings"
	"testing"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/fleettest"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestWithKarmada(t *testing.T) {
	f := fleettest.Start(t, fleet.Options{NoDefaultScheduler: true, Clusters: []fleet.ClusterSpec{
		{Name: "arm", Nodes: fleet.Nodes(1, "arm64")},
		{Name: "x86", Nodes: fleet.Nodes(3, "amd64")},
	}})
	estimators, err := f.StartEstimators(t.Context(), "--stale-after=5s")
	must.Succeed(t, err)
	arm := estimators.ByCluster["arm"]
	var list clusterv1alpha1.ClusterList
	must.Succeed(t, f.Hub.Client.List(t.Context(), &list))
	clusters := []*clusterv1alpha1.Cluster{&list.Items[0], &list.Items[1]}
	ours := newClient(t, f, estimators.ClientFlags...)
	expect := func(t *testing.T, c client.Estimator, cluster *clusterv1alpha1.Cluster, q client.Query, want client.Answer) {
		t.Helper()
		must.Eventually(t, patience, func(ctx context.Context) error {
			got := c.Estimate(ctx, []*clusterv1alpha1.Cluster{cluster}, q)[cluster.Name]
			got.Refusals = nil
			if !reflect.DeepEqual(got, want) {
				return fmt.Errorf("got %+v, want %+v", got, want)
			}
			return nil
		})
	}
	answer := func(architecture string, fits int32) client.Answer {
		return client.Answer{
			Source: client.SourceQuorum, Fits: fits, Architectures: []string{architecture},
			FitsByArchitecture: map[string]int32{architecture: fits},
		}
	}

	t.Run("Karmada's scheduler uses our estimator", func(t *testing.T) {
		path, err := fleet.Program(t.Context(), "karmada-scheduler")
		must.Succeed(t, err)
		_, err = f.Run("karmada-scheduler", path, append([]string{
			"--kubeconfig=" + f.Hub.Kubeconfig, "--leader-elect=false", "--metrics-bind-address=0", "--health-probe-bind-address=0",
			"--enable-scheduler-estimator", "--scheduler-estimator-timeout=1m",
		}, estimators.ClientFlags...)...)
		must.Succeed(t, err)
		// Without an estimator it ignores the selector, and sends most replicas to the larger cluster.
		must.Succeed(t, f.Hub.ApplyPath(t.Context(), "testdata/arm-only.yaml"))
		must.Eventually(t, patience, func(ctx context.Context) error {
			var binding workv1alpha2.ResourceBinding
			if err := f.Hub.Client.Get(ctx, types.NamespacedName{Namespace: "default", Name: "web-deployment"}, &binding); err != nil {
				return err
			}
			placed := map[string]int32{}
			for _, target := range binding.Spec.Clusters {
				placed[target.Name] = target.Replicas
			}
			if !maps.Equal(placed, map[string]int32{"arm": 4}) {
				return fmt.Errorf("placed %v: %v", placed, binding.Status.Conditions)
			}
			return nil
		})
		must.Eventually(t, patience,
			serves(arm.MetricsURL+"/metrics", `quorum_estimator_requests_total{code="OK",method="MaxAvailableReplicas"}`))

		var web appsv1.Deployment
		must.Succeed(t, f.Hub.Client.Get(t.Context(), types.NamespacedName{Namespace: "default", Name: "web"}, &web))
		want := answer("arm64", 4)
		want.Scheduled = 4
		owner := client.Owner{Kind: "Deployment", Name: "web"}
		expect(t, ours, clusters[0], client.Query{Namespace: "default", Template: &web.Spec.Template, Owner: owner}, want)
	})

	member := pod(t, `
metadata: {labels: {app: zk}}
spec:
  containers: [{name: zk, resources: {requests: {cpu: "1"}}}]
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: zk}}}]`)

	t.Run("our client finds an estimator by its Service", func(t *testing.T) {
		discovering := newClient(t, f, append([]string{"--enable-scheduler-estimator"}, estimators.ClientFlags...)...)
		expect(t, discovering, &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "x86"}}, member, answer("amd64", 3))
	})

	t.Run("our client uses Karmada's estimator", func(t *testing.T) {
		karmada, err := f.Cluster("x86").StartKarmadaEstimator(t.Context())
		must.Succeed(t, err)
		defer karmada.Kill()
		x86 := clusters[1].DeepCopy()
		x86.Annotations[v1alpha1.AnnotationEstimator] = karmada.Address
		expect(t, ours, x86, member, client.Answer{Source: client.SourceKarmada, Fits: 24, NotModelled: []string{"pod anti-affinity"}})
		pinned := pod(t,
			`{spec: {nodeName: x86-node-2, tolerations: [{operator: Exists}], containers: [{resources: {limits: {cpu: "3"}}}]}}`)
		expect(t, ours, x86, pinned, client.Answer{Source: client.SourceKarmada, Fits: 2})
	})

	t.Run("a network is missing until the cluster has it", func(t *testing.T) {
		attached := pod(t, `{metadata: {annotations: {k8s.v1.cni.cncf.io/networks: storage}}, spec: {containers: [{}]}}`)
		attached.Limit = 5
		want := answer("amd64", 5)
		want.Missing = []client.Reference{
			{APIVersion: "k8s.cni.cncf.io/v1", Kind: "NetworkAttachmentDefinition", Namespace: "default", Name: "storage"},
		}
		expect(t, ours, clusters[1], attached, want)
		must.Eventually(t, patience, func(ctx context.Context) error { return f.Cluster("x86").ApplyPath(ctx, "testdata/network.yaml") })
		expect(t, ours, clusters[1], attached, answer("amd64", 5))
	})

	t.Run("an estimator that has lost its cluster says so", func(t *testing.T) {
		f.Cluster("arm").Stop()
		must.Eventually(t, patience, serves(arm.ProbeURL+"/readyz", "is stale"))
		must.Eventually(t, patience, serves(arm.ProbeURL+"/livez", "ok"))
		got := ours.Estimate(t.Context(), clusters, member)["arm"]
		if got.Err == nil || !reflect.DeepEqual(got.Architectures, []string{"arm64"}) {
			t.Errorf("got %+v, want an error and the last architectures", got)
		}
		must.Succeed(t, arm.Stop())
	})

	t.Run("a killed estimator is used again once it is back", func(t *testing.T) {
		x86 := estimators.ByCluster["x86"]
		x86.Kill()
		if got := ours.Estimate(t.Context(), clusters, member)["x86"]; got.Err == nil {
			t.Errorf("a dead estimator answered %+v", got)
		}
		must.Succeed(t, x86.Restart())
		expect(t, ours, clusters[1], member, answer("amd64", 3))
	})
}

func pod(t *testing.T, template string) client.Query {
	q := client.Query{Namespace: "default", Template: &corev1.PodTemplateSpec{}}
	must.Succeed(t, yaml.UnmarshalStrict([]byte(template), q.Template))
	return q
}

func serves(url, text string) func(context.Context) error {
	return func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
		if err != nil {
			return err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		if body, _ := io.ReadAll(response.Body); !strings.Contains(string(body), text) {
			return fmt.Errorf("%s lacks %q:\n%s", url, text, body)
		}
		return nil
	}
}
