package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/fleettest"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// patience only bounds a failing test.
const patience = 2 * time.Minute

func TestFleet(t *testing.T) {
	f := fleettest.Start(t, fleet.Options{Clusters: []fleet.ClusterSpec{
		{
			Name: "east", Provider: "aws", Region: "us-east", Zones: []string{"a", "b"},
			Labels: map[string]string{"tier": "gold"}, Nodes: fleet.Nodes(2, "amd64"),
		},
		{Name: "west", Nodes: []fleet.NodeSpec{{Arch: "amd64"}, {Name: "small", Arch: "arm64", CPU: "2"}}},
	}})
	east, west := f.Cluster("east"), f.Cluster("west")

	t.Run("Karmada knows each cluster as described", func(t *testing.T) {
		describe := func(name string) string {
			var c clusterv1alpha1.Cluster
			must.Succeed(t, f.Hub.Client.Get(t.Context(), client.ObjectKey{Name: name}, &c))
			return fmt.Sprintf("%s/%s/%v/%s cpu=%s %s", c.Spec.Provider, c.Spec.Region, c.Spec.Zones, c.Labels["tier"],
				c.Status.ResourceSummary.Allocatable.Cpu(), c.Status.KubernetesVersion[:3])
		}
		for name, want := range map[string]string{"east": "aws/us-east/[a b]/gold cpu=16 v1.", "west": "//[]/ cpu=10 v1."} {
			if got := describe(name); got != want {
				t.Errorf("%s is %q, want %q", name, got, want)
			}
		}
	})

	t.Run("the default scheduler propagates a Deployment", func(t *testing.T) {
		must.Succeed(t, f.Hub.ApplyPath(t.Context(), filepath.Join("testdata", "workloads")))
		must.Eventually(t, patience, readyReplicas(f.Hub, 4))
		must.Eventually(t, patience, readyReplicas(east.ControlPlane, 2))
		must.Eventually(t, patience, readyReplicas(west.ControlPlane, 2))
	})

	t.Run("a held pod starts on release, on its architecture and with its claim", func(t *testing.T) {
		must.Succeed(t, west.HoldPods("slow"))
		for _, namespace := range []string{"slow", "quick"} {
			must.Succeed(t, west.CreateNamespace(t.Context(), namespace))
			must.Succeed(t, west.Apply(t.Context(), fmt.Appendf(nil, statefulSet, namespace)))
		}
		must.Succeed(t, west.Apply(t.Context(), fmt.Appendf(nil, markedPods, fleet.HoldLabel, fleet.NeverReadyTag)))
		must.Eventually(t, patience, podIs(west, "quick", "db-0", "Running on small, ready"))
		waiting := map[string]string{"db-0": "Pending on small", "labelled": "Pending on small", "tagged": "Pending on small"}
		for name, state := range waiting {
			must.Eventually(t, patience, podIs(west, "slow", name, state))
		}
		time.Sleep(time.Second) // ample for kwok to start a pod wrongly
		must.Succeed(t, podIs(west, "slow", "db-0", "Pending on small")(t.Context()))

		must.Succeed(t, west.ReleasePods("slow"))
		must.Eventually(t, patience, podIs(west, "slow", "db-0", "Running on small, ready"))
		must.Succeed(t, podIs(west, "slow", "labelled", "Pending on small")(t.Context()))
		must.Succeed(t, podIs(west, "slow", "tagged", "Pending on small")(t.Context()))

		must.Succeed(t, west.SetPodReady(t.Context(), "slow", "db-0", false))
		must.Succeed(t, podIs(west, "slow", "db-0", "Running on small")(t.Context()))

		// The fleet notices a kwok that does nothing, and restarts it.
		west.Component("kwok").Kill()
		_, err := west.Kubectl(t.Context(), "delete", "pod", "tagged", "--namespace=slow", "--timeout=2m")
		must.Succeed(t, err)
	})

	t.Run("an account has only the rights that RBAC gives it", func(t *testing.T) {
		must.Succeed(t, east.Apply(t.Context(), []byte(podReader)))
		account, err := east.KubeconfigForServiceAccount(t.Context(), "default", "reader")
		must.Succeed(t, err)
		user, err := east.KubeconfigForUser("someone", "readers")
		must.Succeed(t, err)
		for _, kubeconfig := range []string{account, user} {
			config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
			must.Succeed(t, err)
			reader, err := client.New(config, client.Options{})
			must.Succeed(t, err)
			must.Eventually(t, patience, func(ctx context.Context) error {
				return reader.List(ctx, &corev1.PodList{}, client.InNamespace("default"))
			})
			if err := reader.List(t.Context(), &corev1.SecretList{}); !apierrors.IsForbidden(err) {
				t.Errorf("listing Secrets gave %v, want Forbidden", err)
			}
		}
	})

	t.Run("a stopped cluster turns unready, and comes back with its data", func(t *testing.T) {
		west.Stop()
		if err := readyReplicas(west.ControlPlane, 2)(t.Context()); err == nil {
			t.Fatal("the stopped cluster still answers")
		}
		must.Eventually(t, patience, clusterReady(f, "west", false))
		must.Succeed(t, clusterReady(f, "east", true)(t.Context()))
		must.Succeed(t, west.Start(t.Context()))
		must.Succeed(t, readyReplicas(west.ControlPlane, 2)(t.Context()))
		must.Eventually(t, patience, clusterReady(f, "west", true))
	})

	t.Run("a restarted hub goes on propagating", func(t *testing.T) {
		f.Hub.Stop()
		if err := readyReplicas(f.Hub, 4)(t.Context()); err == nil {
			t.Fatal("the stopped hub still answers")
		}
		must.Succeed(t, f.Hub.Start(t.Context()))
		_, err := f.Hub.Kubectl(t.Context(), "scale", "deployment/web", "--replicas=6")
		must.Succeed(t, err)
		must.Eventually(t, patience, readyReplicas(f.Hub, 6))
	})
}

const statefulSet = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: %s}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      nodeSelector: {kubernetes.io/arch: arm64}
      containers: [{name: db, image: "db:1", volumeMounts: [{name: data, mountPath: /data}]}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`

const markedPods = `
apiVersion: v1
kind: Pod
metadata: {name: labelled, namespace: slow, labels: {%s: ""}}
spec: {nodeName: small, containers: [{name: db, image: "db:1"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: tagged, namespace: slow}
spec: {nodeName: small, containers: [{name: proxy, image: "proxy:1"}, {name: db, image: "db:%s"}]}
`

const podReader = `
apiVersion: v1
kind: ServiceAccount
metadata: {name: reader}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: reader, namespace: default}, {kind: Group, name: readers}]
`

func readyReplicas(cluster *fleet.ControlPlane, want int32) func(context.Context) error {
	return func(ctx context.Context) error {
		var web appsv1.Deployment
		if err := cluster.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: "web"}, &web); err != nil {
			return err
		}
		if web.Status.ReadyReplicas != want {
			return fmt.Errorf("%s has %d ready replicas, want %d", cluster.Name, web.Status.ReadyReplicas, want)
		}
		return nil
	}
}

func podIs(cluster *fleet.Cluster, namespace, name, want string) func(context.Context) error {
	return func(ctx context.Context) error {
		var pod corev1.Pod
		if err := cluster.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &pod); err != nil {
			return err
		}
		got := fmt.Sprintf("%s on %s", pod.Status.Phase, pod.Spec.NodeName)
		if slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		}) {
			got += ", ready"
		}
		if got != want {
			return fmt.Errorf("pod %s/%s is %q, want %q", namespace, name, got, want)
		}
		return nil
	}
}

func clusterReady(f *fleet.Fleet, name string, want bool) func(context.Context) error {
	return func(ctx context.Context) error {
		var cluster clusterv1alpha1.Cluster
		if err := f.Hub.Client.Get(ctx, client.ObjectKey{Name: name}, &cluster); err != nil {
			return err
		}
		if meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1alpha1.ClusterConditionReady) != want {
			return fmt.Errorf("cluster %s has conditions %v, want ready=%t", name, cluster.Status.Conditions, want)
		}
		return nil
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for want, options := range map[string]fleet.Options{
		`"East"`:          {Clusters: []fleet.ClusterSpec{{Name: "East"}}},
		`"a" is taken`:    {Clusters: []fleet.ClusterSpec{{Name: "a"}, {Name: "a"}}},
		`"logs" is taken`: {Clusters: []fleet.ClusterSpec{{Name: "logs"}}},
		"is not empty":    {Dir: "testdata"},
	} {
		f, err := fleet.Start(t.Context(), options)
		if err == nil {
			must.Succeed(t, f.Close())
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %s", err, want)
		}
	}
}

func TestFailedStartShowsTheLog(t *testing.T) {
	f, err := fleet.Start(t.Context(), fleet.Options{Progress: t.Output(), WebhookFlags: []string{"--no-such-flag"}})
	if err == nil {
		must.Succeed(t, f.Close())
	}
	if want := "unknown flag: --no-such-flag"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}
