package realfleet

import (
	"bytes"
	"context"
	_ "embed" // for the manifests
	"fmt"
	"os"
	"text/template"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/poll"
)

// dnsServiceIP is in fleet.ServiceRange.
const dnsServiceIP = "10.96.0.10"

// dnsVariant says which names a cluster's CoreDNS serves.
type dnsVariant string

const (
	clusterDNS    dnsVariant = "cluster"
	clusterSetDNS dnsVariant = "clusterset"
)

var (
	//go:embed coredns.yaml
	dnsManifests string
	dnsTemplate  = template.Must(template.New("coredns").Parse(dnsManifests))
)

// deployDNS starts or replaces a cluster's CoreDNS, and waits until the new pod is the only one.
func deployDNS(ctx context.Context, cluster *fleet.Cluster, variant dnsVariant) error {
	var manifests bytes.Buffer
	err := dnsTemplate.Execute(&manifests, struct {
		Variant    dnsVariant
		ClusterSet bool
		ServiceIP  string
	}{variant, variant == clusterSetDNS, dnsServiceIP})
	if err != nil {
		return err
	}
	if err := cluster.Apply(ctx, manifests.Bytes()); err != nil {
		return err
	}
	return poll.Until(ctx, patience, func(ctx context.Context) error {
		pod, err := dnsPod(ctx, cluster)
		if err == nil && pod.Labels["variant"] != string(variant) {
			return fmt.Errorf("%s still has its old CoreDNS", cluster.Name)
		}
		return err
	})
}

func dnsPod(ctx context.Context, cluster *fleet.Cluster) (corev1.Pod, error) {
	var pods corev1.PodList
	if err := cluster.Client.List(ctx, &pods, client.InNamespace("kube-system"), client.MatchingLabels{"app": "coredns"}); err != nil {
		return corev1.Pod{}, err
	}
	if len(pods.Items) != 1 {
		return corev1.Pod{}, fmt.Errorf("%s has %d pods of CoreDNS", cluster.Name, len(pods.Items))
	}
	pod := pods.Items[0]
	if containers := pod.Status.ContainerStatuses; len(containers) == 0 || !containers[0].Ready {
		return pod, fmt.Errorf("CoreDNS is not ready in %s: %v", cluster.Name, containers)
	}
	return pod, nil
}

// ResolveThrough has this process ask the present CoreDNS pod of a cluster for every name. Go notices within five seconds.
func (f *Fleet) ResolveThrough(ctx context.Context, cluster *fleet.Cluster) error {
	pod, err := dnsPod(ctx, cluster)
	if err != nil {
		return err
	}
	// A Fleet exists only in a sandbox, which has its own.
	return os.WriteFile("/etc/resolv.conf", []byte("nameserver "+pod.Status.PodIP+"\n"), 0o644)
}
