package realfleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
)

// ServeClusterSet makes the pods of exported headless Services resolve under clusterset.local, in every region, until ctx ends.
// CoreDNS's own multicluster option answers. This process stands in for the broker of a Multi-Cluster Services implementation,
// at the hub's site: it neither reads nor writes a cluster that is cut off from there.
func (f *Fleet) ServeClusterSet(ctx context.Context, report func(error)) error {
	source, err := program.KarmadaSource(ctx)
	if err != nil {
		return err
	}
	for _, cluster := range f.Regions {
		if err := cluster.ApplyPath(ctx, filepath.Join(source, "charts", "karmada", "_crds", "bases", "multicluster")); err != nil {
			return err
		}
		if err := deployDNS(ctx, cluster, clusterSetDNS); err != nil {
			return err
		}
	}
	b := broker{fleet: f, delivered: map[delivery]string{}}
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := b.copyExports(ctx); err != nil && ctx.Err() == nil {
			report(err)
		}
	}, 2*time.Second)
	return nil
}

type broker struct {
	fleet *Fleet
	// delivered has the manifests that were last applied.
	delivered map[delivery]string
}

type delivery struct {
	service  client.ObjectKey
	from, to string
}

func (b broker) reachable() (clusters []*fleet.Cluster) {
	for _, cluster := range b.fleet.Regions {
		if b.fleet.Links.Connected(HubSite, site(cluster.Name)) {
			clusters = append(clusters, cluster)
		}
	}
	return clusters
}

func (b broker) copyExports(ctx context.Context) (problems error) {
	for _, from := range b.reachable() {
		exports := metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: multiclusterAPI, Kind: "ServiceExportList"}}
		problems = errors.Join(problems, from.Client.List(ctx, &exports))
		for _, export := range exports.Items {
			problems = errors.Join(problems, b.copyExport(ctx, from, client.ObjectKeyFromObject(&export)))
		}
	}
	return problems
}

func (b broker) copyExport(ctx context.Context, from *fleet.Cluster, key client.ObjectKey) error {
	var service corev1.Service
	if err := from.Client.Get(ctx, key, &service); err != nil || service.Spec.ClusterIP != corev1.ClusterIPNone {
		return client.IgnoreNotFound(err)
	}
	manifests, err := importOf(ctx, from, key)
	if err != nil {
		return err
	}
	for _, to := range b.reachable() {
		this := delivery{service: key, from: from.Name, to: to.Name}
		if b.delivered[this] == manifests {
			continue
		}
		if err := to.Apply(ctx, []byte(manifests)); err != nil {
			return err
		}
		b.delivered[this] = manifests
	}
	return nil
}

const (
	multiclusterAPI = "multicluster.x-k8s.io/v1alpha1"
	importManifests = `
apiVersion: ` + multiclusterAPI + `
kind: ServiceImport
metadata: {name: %[1]s, namespace: %[2]s}
spec: {type: Headless, ports: []}
---
%[3]s
`
)

// importOf returns a Service's ServiceImport, and one EndpointSlice with all its endpoints in a cluster.
func importOf(ctx context.Context, from *fleet.Cluster, service client.ObjectKey) (string, error) {
	var own discoveryv1.EndpointSliceList
	err := from.Client.List(ctx, &own, client.InNamespace(service.Namespace), client.MatchingLabels{
		discoveryv1.LabelServiceName: service.Name, discoveryv1.LabelManagedBy: "endpointslice-controller.k8s.io",
	})
	if err != nil {
		return "", err
	}
	imported := discoveryv1.EndpointSlice{
		TypeMeta: metav1.TypeMeta{APIVersion: discoveryv1.SchemeGroupVersion.String(), Kind: "EndpointSlice"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: service.Namespace, Name: "imported-" + service.Name + "-" + from.Name,
			Labels: map[string]string{
				"multicluster.kubernetes.io/service-name": service.Name, "multicluster.kubernetes.io/source-cluster": from.Name,
			},
		},
		AddressType: discoveryv1.AddressTypeIPv4,
	}
	for _, slice := range own.Items {
		imported.Endpoints, imported.Ports = append(imported.Endpoints, slice.Endpoints...), slice.Ports
	}
	text, err := json.Marshal(imported)
	return fmt.Sprintf(importManifests, service.Name, service.Namespace, text), err
}
