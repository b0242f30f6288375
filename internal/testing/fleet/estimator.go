package fleet

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ca"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/process"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
)

const estimatorPackage = "./cmd/quorum-estimator"

// Estimator is a running estimator of one cluster.
type Estimator struct {
	*Process
	// Address is the gRPC host:port. It requires a certificate from the fleet's CA.
	Address string
	// ProbeURL and MetricsURL are where /readyz and /metrics are served, without those paths.
	ProbeURL, MetricsURL string

	cluster *Cluster
	port    int
	// localFlags give the ports and the certificates.
	localFlags []string
}

// Estimators are the estimators of all clusters.
type Estimators struct {
	ByCluster map[string]*Estimator
	// ClientFlags let a scheduler, ours or Karmada's, talk to them.
	ClientFlags []string

	flags []string
}

// estimatorService is how Karmada's scheduler finds an estimator.
const estimatorService = `
apiVersion: v1
kind: Service
metadata: {name: karmada-scheduler-estimator-%s, namespace: karmada-system}
spec: {type: ExternalName, externalName: localhost, ports: [{port: 10352, targetPort: %d}]}
`

// StartEstimators runs one quorum-estimator for each cluster, with its chart's arguments and
// rights and then the given flags, and returns once all are ready. If there is a hub, each
// Cluster gets the annotation with its address, and a Service under Karmada's naming.
func (f *Fleet) StartEstimators(ctx context.Context, flags ...string) (*Estimators, error) {
	files, err := f.CA.IssueFiles(filepath.Join(f.Dir, "estimator.client"), ca.Request{Name: "scheduler"})
	if err != nil {
		return nil, err
	}
	estimators := &Estimators{ByCluster: map[string]*Estimator{}, flags: flags, ClientFlags: []string{
		"--scheduler-estimator-ca-file=" + files.CA,
		"--scheduler-estimator-cert-file=" + files.Cert,
		"--scheduler-estimator-key-file=" + files.Key,
	}}
	for _, c := range f.Clusters {
		e, err := c.newEstimator()
		if err != nil {
			return nil, err
		}
		estimators.ByCluster[c.Name] = e
		if f.Hub != nil {
			if err := f.announceEstimator(ctx, c.Name, e.port); err != nil {
				return nil, err
			}
		}
	}
	return estimators, estimators.Install(ctx, f.Release())
}

// Install applies the rights of a release's chart, and runs that release's estimators in place of those that run.
func (all *Estimators) Install(ctx context.Context, release program.Release) error {
	for _, e := range all.ByCluster {
		if err := e.install(ctx, release, all.flags); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for _, e := range all.ByCluster {
		if err := e.Await(ctx, answers(e.ProbeURL+"/readyz")); err != nil {
			return err
		}
	}
	return nil
}

// StartKarmadaEstimator runs Karmada's own estimator for a cluster, and announces it nowhere.
// That program has no flag for its address: it listens on every interface, behind mutual TLS.
func (c *Cluster) StartKarmadaEstimator(ctx context.Context, flags ...string) (*Estimator, error) {
	const name = "karmada-scheduler-estimator"
	path, err := Program(ctx, name)
	if err != nil {
		return nil, err
	}
	e, err := c.newEstimator()
	if err != nil {
		return nil, err
	}
	args := slices.Concat(e.localFlags, []string{"--cluster-name=" + c.Name, "--kubeconfig=" + c.Kubeconfig}, flags)
	if e.Process, err = c.run(process.Spec{Name: c.Name + "-" + name, Path: path, Args: args}); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	return e, e.Await(ctx, listens(loopback(e.port)))
}

func (e *Estimator) install(ctx context.Context, release program.Release, flags []string) error {
	const name = "quorum-estimator"
	path, err := release.Command(ctx, estimatorPackage)
	if err != nil {
		return err
	}
	// Naming a Secret spares Helm the making of keys that would go unused.
	chart := chart{release: release, name: name, values: []string{"clusters[0]=" + e.cluster.Name, "tls.secretName=unused"}}
	kubeconfig, err := e.cluster.grant(ctx, chart, name)
	if err != nil {
		return err
	}
	local := slices.Concat(e.localFlags, []string{"--bind-address=127.0.0.1", "--kubeconfig=" + kubeconfig})
	args, err := e.cluster.chartArguments(ctx, chart, local...)
	if err != nil {
		return err
	}
	if err := stopIfStarted(e.Process); err != nil {
		return err
	}
	e.Process, err = e.cluster.run(process.Spec{Name: e.cluster.Name + "-" + name, Path: path, Args: append(args, flags...)})
	return err
}

// newEstimator reserves ports, and starts nothing.
func (c *Cluster) newEstimator() (*Estimator, error) {
	var ports [3]int
	for i := range ports {
		var err error
		if ports[i], err = FreePort(); err != nil {
			return nil, err
		}
	}
	grpc, probes, metrics := ports[0], loopback(ports[1]), loopback(ports[2])
	c.listensAt(grpc)
	return &Estimator{
		Address: loopback(grpc), ProbeURL: "http://" + probes, MetricsURL: "http://" + metrics,
		cluster: c, port: grpc,
		localFlags: []string{
			"--server-port=" + strconv.Itoa(grpc), "--health-probe-bind-address=" + probes, "--metrics-bind-address=" + metrics,
			"--grpc-auth-cert-file=" + c.serving.Cert, "--grpc-auth-key-file=" + c.serving.Key, "--grpc-client-ca-file=" + c.serving.CA,
		},
	}, nil
}

func (f *Fleet) announceEstimator(ctx context.Context, cluster string, port int) error {
	object := &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: cluster}}
	patch := client.MergeFrom(object.DeepCopy())
	object.Annotations = map[string]string{"quorum-scheduler.io/estimator": loopback(port)}
	if err := f.Hub.Client.Patch(ctx, object, patch); err != nil {
		return fmt.Errorf("annotate Cluster %s: %w", cluster, err)
	}
	return f.Hub.Apply(ctx, fmt.Appendf(nil, estimatorService, cluster, port))
}
