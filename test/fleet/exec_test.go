package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/inpod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/fleettest"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/podrunner"
)

// idleAgent needs no placement to run, can echo its input, and leaves every other command to the real agent.
const idleAgent = `#!/bin/sh
case $1 in
run) exec sleep 3600 ;;
echo) exec cat ;;
*) exec "$REAL_AGENT" "$@" ;;
esac
`

const execPods = `
{apiVersion: v1, kind: Pod, metadata: {name: db-0}, spec: {containers: [{name: any-name, image: agent, args: [run]}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: db-1}, spec: {nodeSelector: {has: none}, containers: [{name: a, image: agent, args: [run]}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: web, image: web}]}}
`

const proxyRights = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: proxy}
rules: [{apiGroups: [cluster.karmada.io], resources: [clusters/proxy], verbs: [get, create]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: proxy}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: proxy}
subjects: [{kind: User, name: reader}, {kind: User, name: proxied}]
`

const readerRights = `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: User, name: reader}]
`

func TestExec(t *testing.T) {
	ctx := t.Context()
	script := filepath.Join(t.TempDir(), "quorum-agent")
	must.Succeed(t, os.WriteFile(script, []byte(idleAgent), 0o700))
	image := podrunner.Image{
		Files: map[string]string{"/quorum-agent": script}, Entrypoint: []string{"/quorum-agent"},
		Env: map[string]string{"REAL_AGENT": must.Value(fleet.Command(ctx, "./cmd/quorum-agent"))},
	}
	f := fleettest.Start(t, fleet.Options{
		NoDefaultScheduler: true, Clusters: []fleet.ClusterSpec{{Name: "east", Region: "east", Nodes: fleet.Nodes(1, "amd64")}},
	})
	options := podrunner.Options{Address: must.Value(podrunner.NewSubnet()).Address, Images: map[string]podrunner.Image{"agent": image}}
	must.Value(podrunner.Start(ctx, f, options))
	east := f.Cluster("east")
	pulled := &clusterv1alpha1.Cluster{Spec: clusterv1alpha1.ClusterSpec{SyncMode: clusterv1alpha1.Pull}}
	pulled.Name = "pulled"
	must.Succeed(t, errors.Join(east.Apply(ctx, []byte(execPods)), east.Apply(ctx, []byte(readerRights)),
		f.Hub.Apply(ctx, []byte(proxyRights)), f.Hub.Client.Create(ctx, pulled)))

	pod := func(cluster, name string) inpod.Pod {
		return inpod.Pod{Cluster: cluster, Namespace: "default", Name: name}
	}
	as := func(user string, groups ...string) *inpod.Clusters {
		return &inpod.Clusters{Hub: must.Value(clientcmd.BuildConfigFromFlags("", must.Value(f.Hub.KubeconfigForUser(user, groups...))))}
	}
	admin := &inpod.Clusters{Hub: f.Hub.Config}
	direct := as("nobody")
	direct.Contexts = map[string]*rest.Config{"east": east.Config}

	for name, clusters := range map[string]*inpod.Clusters{"through the proxy": admin, "through a context": direct} {
		t.Run("streams pass whole "+name, func(t *testing.T) {
			must.Eventually(t, patience/4, func(ctx context.Context) error {
				return clusters.Run(ctx, pod("east", "db-0"), nil, new(bytes.Buffer), "--version")
			})
			sent, received := make([]byte, 20<<20), new(bytes.Buffer)
			_, _ = rand.Read(sent)
			must.Succeed(t, clusters.Run(ctx, pod("east", "db-0"), bytes.NewReader(sent), received, "echo"))
			if !bytes.Equal(sent, received.Bytes()) {
				t.Errorf("sent %d bytes, and received %d others", len(sent), received.Len())
			}
		})
	}

	for _, c := range []struct {
		clusters      *inpod.Clusters
		pod           inpod.Pod
		command, want string
	}{
		{as("nobody"), pod("east", "db-0"), "echo", "get and create clusters/proxy"},
		{as("proxied"), pod("east", "db-0"), "echo", "the right to get pods"},
		{as("reader"), pod("east", "db-0"), "echo", "the right to create pods/exec"},
		{as("reader", "unbound"), pod("east", "db-0"), "echo", "for each of your groups"},
		{admin, pod("pulled", "db-0"), "echo", "Karmada has no proxy to cluster pulled"},
		{admin, pod("east", "db-1"), "echo", "is not running (the pod is Pending)"},
		{admin, pod("east", "db-2"), "echo", "there is no pod db-2"},
		{admin, pod("east", "web"), "echo", "needs the agent"},
		{admin, pod("east", "db-0"), "from-the-future", "is too old for this"},
		{admin, pod("east", "db-0"), "adopt", "db-0 in cluster east: set --system"},
	} {
		t.Run("refusal: "+c.want, func(t *testing.T) {
			// Rights take a moment to reach the cluster.
			must.Eventually(t, patience/6, func(ctx context.Context) error {
				err := c.clusters.Run(ctx, c.pod, nil, new(bytes.Buffer), c.command)
				if refusal, _ := errors.AsType[live.Refusal](err); !strings.Contains(string(refusal), c.want) {
					return errors.Join(errors.New("this is not the refusal"), err)
				}
				return nil
			})
		})
	}
}
