package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/fleettest"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/podrunner"
)

// The subtests share one pod and run in order.
func TestPodRunner(t *testing.T) {
	ctx := t.Context()
	etcd, etcdErr := fleet.Program(ctx, "etcd")
	kubectl, kubectlErr := fleet.Program(ctx, "kubectl")
	subnet, subnetErr := podrunner.NewSubnet()
	must.Succeed(t, errors.Join(etcdErr, kubectlErr, subnetErr))
	f := fleettest.Start(t, fleet.Options{
		NoKarmada: true,
		Clusters:  []fleet.ClusterSpec{{Name: "east", Nodes: []fleet.NodeSpec{{Name: "node"}}}},
	})
	runner, err := podrunner.Start(ctx, f, podrunner.Options{Address: subnet.Address, Images: map[string]podrunner.Image{
		"registry.test:5000/etcd": {Files: map[string]string{"/usr/local/bin/etcd": etcd}},
		"tools": {
			Files: map[string]string{"/bin/sh": "/bin/sh", "/bin/kubectl": kubectl}, Entrypoint: []string{"sh", "-c"},
		},
	}})
	must.Succeed(t, err)

	east, machines := f.Cluster("east"), runner.Machines("east")
	pods := east.Clientset.CoreV1().Pods("default")
	store, err := clientv3.New(clientv3.Config{Endpoints: []string{string(subnet) + ".5:2379"}, Logger: zap.NewNop()})
	must.Succeed(t, err)
	t.Cleanup(func() { _ = store.Close() })

	const initLine = "init db-4 /data hello\n"
	ready, unready := podIs(east, "default", "db-4", "Running on node, ready"), podIs(east, "default", "db-4", "Running on node")
	greet := func(t *testing.T, greeting string) {
		must.Succeed(t, east.Apply(ctx, fmt.Appendf(nil, "{apiVersion: v1, kind: ConfigMap, metadata: {name: db}, data: {greeting: %s}}",
			greeting)))
	}
	history := func(want string) func(context.Context) error {
		return func(context.Context) error {
			got, err := os.ReadFile(filepath.Join(machines.ClaimDir("default", "data-db-4"), "history"))
			if string(got) != want {
				return errors.Join(fmt.Errorf("history is %q, want %q", got, want), err)
			}
			return nil
		}
	}
	holdsKeys := func(want int64) func(context.Context) error {
		return func(ctx context.Context) error {
			ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
			defer cancel()
			got, err := store.Get(ctx, "key")
			if err == nil && got.Count != want {
				err = fmt.Errorf("etcd holds %d keys, want %d", got.Count, want)
			}
			return err
		}
	}
	podHas := func(name, want string, describe func(*corev1.Pod) string) func(context.Context) error {
		return func(ctx context.Context) error {
			pod, err := pods.Get(ctx, name, metav1.GetOptions{})
			if err == nil && !strings.Contains(describe(pod), want) {
				err = fmt.Errorf("pod %s has %s, want %s", name, describe(pod), want)
			}
			return err
		}
	}
	status := func(pod *corev1.Pod) string { return pod.Status.String() }

	t.Run("a pod waits for its ConfigMap, and then serves on its own address", func(t *testing.T) {
		must.Succeed(t, east.ApplyPath(ctx, filepath.Join("testdata", "etcd.yaml")))
		must.Eventually(t, patience, podHas("db-4", `volume config: configmap "db" not found`, status))
		greet(t, "hello")
		must.Eventually(t, patience, ready)
		must.Succeed(t, podHas("db-4", "PodIP:"+string(subnet)+".5,", status)(ctx))
		must.Succeed(t, history(initLine)(ctx))
		_, err := store.Put(ctx, "key", "value")
		must.Succeed(t, err)
	})

	t.Run("it has its own account's rights and its image's programs", func(t *testing.T) {
		_, err := machines.Exec(ctx, "default", "db-4", "sidecar", "kubectl", "get", "pod", "db-4")
		must.Succeed(t, err)
		out, err := machines.Exec(ctx, "default", "db-4", "sidecar", "kubectl", "get", "secrets")
		if err == nil || !strings.Contains(out, "Forbidden") {
			t.Errorf("listing Secrets gave %q and %v, want Forbidden", out, err)
		}
		if _, err := machines.Exec(ctx, "default", "db-4", "etcd", "sh", "-c", "true"); err == nil {
			t.Error("a shell ran in an image without one")
		}
	})

	t.Run("a mounted ConfigMap follows its object, and readiness the probe", func(t *testing.T) {
		greet(t, "goodbye")
		must.Eventually(t, patience, unready)
		greet(t, "hello")
		must.Eventually(t, patience, ready)
	})

	t.Run("a killed container restarts alone", func(t *testing.T) {
		server, err := machines.Container("default", "db-4", "etcd")
		must.Succeed(t, err)
		server.Kill()
		must.Eventually(t, patience, podHas("db-4", "ExitCode:137", status))
		must.Eventually(t, patience, ready)
		must.Succeed(t, podHas("db-4", "RestartCount:1", status)(ctx))
		must.Succeed(t, history(initLine)(ctx))
	})

	t.Run("after a power cut it starts again with no API server", func(t *testing.T) {
		server, err := machines.Container("default", "db-4", "etcd")
		must.Succeed(t, err)
		machines.PowerOff()
		if server.Running() {
			t.Error("etcd runs without power")
		}
		must.Eventually(t, patience, unready)
		east.Stop()
		machines.PowerOn()
		must.Eventually(t, patience, holdsKeys(1))
		must.Succeed(t, history(initLine+initLine)(ctx))
		must.Succeed(t, east.Start(ctx))
		must.Eventually(t, patience, ready)
	})

	t.Run("a deleted pod stops gracefully, and its claim outlives it", func(t *testing.T) {
		_, err := machines.Exec(ctx, "default", "db-4", "sidecar", "sh", "-c", "touch /scratch/old")
		must.Succeed(t, err)
		must.Succeed(t, pods.Delete(ctx, "db-4", metav1.DeleteOptions{}))
		must.Eventually(t, patience, history(initLine+initLine+"sidecar stopped\n"+initLine))
		must.Eventually(t, patience, ready)
		must.Eventually(t, patience, holdsKeys(1))
		_, err = machines.Exec(ctx, "default", "db-4", "sidecar", "sh", "-c", "test ! -e /scratch/old")
		must.Succeed(t, err)
	})

	t.Run("a wiped claim is empty", func(t *testing.T) {
		must.Succeed(t, machines.WipeClaim("default", "data-db-4"))
		must.Eventually(t, patience, holdsKeys(0))
		must.Succeed(t, history(initLine)(ctx))
	})

	t.Run("pods that end say how, and other images are left to kwok", func(t *testing.T) {
		const pod = "{apiVersion: v1, kind: Pod, metadata: {name: %s}, " +
			"spec: {restartPolicy: Never, containers: [{name: c, image: %s, args: [%s]}]}}"
		must.Succeed(t, east.Apply(ctx, fmt.Appendf(nil, pod, "good", "tools", "exit 0")))
		must.Succeed(t, east.Apply(ctx, fmt.Appendf(nil, pod, "bad", "tools", "exit 3")))
		must.Succeed(t, east.Apply(ctx, fmt.Appendf(nil, pod, "other", "other", "exit 3")))
		must.Eventually(t, patience, podIs(east, "default", "good", "Succeeded on node"))
		must.Eventually(t, patience, podIs(east, "default", "bad", "Failed on node"))
		must.Eventually(t, patience, podIs(east, "default", "other", "Running on node, ready"))
	})

	t.Run("its processes end with the fleet", func(t *testing.T) {
		server, err := machines.Container("default", "db-4", "etcd")
		must.Succeed(t, err)
		must.Succeed(t, f.Close())
		if server.Running() {
			t.Error("etcd outlived the fleet")
		}
	})
}
