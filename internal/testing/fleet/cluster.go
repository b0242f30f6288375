package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"sync/atomic"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ca"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/process"
)

// Cluster is a cluster that runs workloads: an API server, the workload controllers, kube-scheduler, and kwok for its nodes.
type Cluster struct {
	*ControlPlane
	Spec ClusterSpec
	// KubeletPort is where the API server looks for the kubelets of kwok's nodes. Only a pod runner listens there.
	KubeletPort int

	nodeCount atomic.Int64

	// Guarded by ControlPlane.mu.
	heldNamespaces  sets.Set[string]
	delegatedImages sets.Set[string]
}

var clusterControllers = []string{
	"deployment", "replicaset", "statefulset", "daemonset", "job", "disruption",
	"namespace", "garbagecollector", "podgc", "resourcequota", "clusterrole-aggregation",
	"serviceaccount", "serviceaccount-token", "root-ca-cert-publisher",
	"persistentvolume-binder", "pvc-protection", "pv-protection",
}

func (f *Fleet) startCluster(ctx context.Context, spec ClusterSpec) (*Cluster, error) {
	plane, err := f.newControlPlane(spec.Name, apiServiceIP)
	if err != nil {
		return nil, err
	}
	plane.otherPrograms = spec.Kubernetes
	c := &Cluster{ControlPlane: plane, Spec: spec, heldNamespaces: sets.New[string](), delegatedImages: sets.New[string]()}

	if f.options.Infrastructure == nil {
		err = c.startWithKwok(ctx)
	} else {
		err = c.startWithKubelets(ctx)
	}
	if err != nil {
		return nil, err
	}
	f.report("Cluster %s is up", c.Name)
	return c, nil
}

func (c *Cluster) startWithKwok(ctx context.Context) error {
	var err error
	if c.KubeletPort, err = FreePort(); err != nil {
		return err
	}
	// No controller here would lift the not-ready taint, and pods need not wait for a new namespace's ServiceAccount.
	err = c.startAPIServer(ctx, noEndpoints, "--disable-admission-plugins=TaintNodesByCondition,ServiceAccount",
		"--kubelet-client-certificate="+c.serving.Cert, "--kubelet-client-key="+c.serving.Key)
	if err != nil {
		return err
	}
	err = errors.Join(c.startControllers(ctx, "--controllers="+strings.Join(clusterControllers, ",")), c.startKwok(ctx), c.startStorage(ctx))
	if err != nil {
		return err
	}
	if err := c.AddNodes(ctx, c.Spec.Nodes...); err != nil {
		return err
	}
	if err := c.awaitControllers(ctx); err != nil {
		return err
	}
	go c.superviseKwok(c.fleet.background)
	return nil
}

func (c *Cluster) startWithKubelets(ctx context.Context) error {
	request := ca.Request{Name: "kube-apiserver", Groups: []string{"system:masters"}}
	toKubelets, err := c.fleet.CA.IssueFiles(filepath.Join(c.Dir, "kubelet-client"), request)
	if err != nil {
		return err
	}
	// A second mode adds to the first.
	err = c.startAPIServer(ctx, "--authorization-mode=Node", "--kubelet-preferred-address-types=InternalIP",
		"--kubelet-client-certificate="+toKubelets.Cert, "--kubelet-client-key="+toKubelets.Key)
	if err != nil {
		return err
	}
	// The default folder, which it would create, is the machine's.
	if err := c.startControllers(ctx, "--flex-volume-plugin-dir="+filepath.Join(c.Dir, "volume-plugins")); err != nil {
		return err
	}
	if err := c.awaitControllers(ctx); err != nil {
		return err
	}
	return c.fleet.options.Infrastructure.StartNodes(ctx, c.fleet, c)
}

func (c *Cluster) startControllers(ctx context.Context, controllerManagerFlags ...string) error {
	return errors.Join(
		c.add(ctx, "kube-controller-manager", nil, c.controllerManagerFlags(controllerManagerFlags...)...),
		c.add(ctx, "kube-scheduler", nil, c.clientFlags("--secure-port=0")...),
	)
}

// awaitControllers waits for the first thing that kube-controller-manager makes.
func (c *Cluster) awaitControllers(ctx context.Context) error {
	return c.await(ctx, c.Component("kube-controller-manager"), c.serves("/api/v1/namespaces/default/serviceaccounts/default"))
}

// AddNodes creates nodes and waits until they are ready.
// A Node that a test creates through Client becomes ready too, with the status it was given.
func (c *Cluster) AddNodes(ctx context.Context, specs ...NodeSpec) error {
	for _, spec := range specs {
		spec.Name = cmp.Or(spec.Name, fmt.Sprintf("%s-node-%d", c.Name, c.nodeCount.Add(1)))
		node, err := spec.node()
		if err == nil {
			node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: c.host.IP}}
			node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(c.KubeletPort)
			err = c.Client.Create(ctx, node)
		}
		if err != nil {
			return fmt.Errorf("add node %s to %s: %w", spec.Name, c.Name, err)
		}
	}
	return c.Component("kwok").Await(ctx, func(ctx context.Context) error {
		var nodes corev1.NodeList
		if err := c.Client.List(ctx, &nodes); err != nil {
			return err
		}
		for _, node := range nodes.Items {
			if len(node.Status.Conditions) == 0 {
				return fmt.Errorf("node %s is not ready", node.Name)
			}
		}
		return nil
	})
}

func (s NodeSpec) node() (*corev1.Node, error) {
	cpu, cpuErr := resource.ParseQuantity(cmp.Or(s.CPU, "8"))
	memory, memoryErr := resource.ParseQuantity(cmp.Or(s.Memory, "32Gi"))
	if err := errors.Join(cpuErr, memoryErr); err != nil {
		return nil, fmt.Errorf("CPU %q, memory %q: %w", s.CPU, s.Memory, err)
	}
	arch := cmp.Or(s.Arch, "amd64")
	nodeLabels := map[string]string{corev1.LabelHostname: s.Name, corev1.LabelArchStable: arch, corev1.LabelOSStable: "linux"}
	maps.Copy(nodeLabels, s.Labels)
	room := corev1.ResourceList{
		corev1.ResourceCPU:              cpu,
		corev1.ResourceMemory:           memory,
		corev1.ResourceEphemeralStorage: resource.MustParse("100Gi"),
		corev1.ResourcePods:             resource.MustParse("110"),
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: s.Name, Labels: nodeLabels},
		Status: corev1.NodeStatus{
			Capacity:    room,
			Allocatable: room,
			NodeInfo:    corev1.NodeSystemInfo{Architecture: arch, OperatingSystem: "linux"},
		},
	}, nil
}

// Join registers a cluster with Karmada, in push mode, and waits until workloads can be scheduled to it.
func (f *Fleet) Join(ctx context.Context, c *Cluster) error {
	name := c.Name + "-karmadactl"
	err := process.Run(ctx, process.Spec{
		Name: name, Path: f.programs["karmadactl"], LogPath: f.LogPath(name), Env: []string{"HOME=" + c.Dir},
		Args: []string{
			"join", c.Name, "--kubeconfig=" + f.Hub.Kubeconfig, "--cluster-kubeconfig=" + c.Kubeconfig,
			"--cluster-provider=" + c.Spec.Provider, "--cluster-region=" + c.Spec.Region,
			"--cluster-zones=" + strings.Join(c.Spec.Zones, ","),
		},
	})
	if err != nil {
		return err
	}
	object := &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: c.Name}}
	patch := client.MergeFrom(object.DeepCopy())
	object.Labels = c.Spec.Labels
	if err := f.Hub.Client.Patch(ctx, object, patch); err != nil {
		return fmt.Errorf("label Cluster %s: %w", c.Name, err)
	}
	err = f.Hub.await(ctx, f.Hub.Component("karmada-controller-manager"), func(ctx context.Context) error {
		return f.Schedulable(ctx, c)
	})
	if err == nil {
		f.report("Cluster %s has joined", c.Name)
	}
	return err
}

// Schedulable returns nil once Karmada can schedule workloads to the cluster, and until then says what is missing.
func (f *Fleet) Schedulable(ctx context.Context, c *Cluster) error {
	var cluster clusterv1alpha1.Cluster
	if err := f.Hub.Client.Get(ctx, client.ObjectKey{Name: c.Name}, &cluster); err != nil {
		return err
	}
	status := cluster.Status
	switch {
	case !meta.IsStatusConditionTrue(status.Conditions, clusterv1alpha1.ClusterConditionReady):
		return fmt.Errorf("cluster %s is not ready: %v", c.Name, status.Conditions)
	case len(cluster.Spec.Taints) > 0:
		return fmt.Errorf("cluster %s is tainted: %v", c.Name, cluster.Spec.Taints)
	case len(status.APIEnablements) == 0 || status.NodeSummary == nil || int(status.NodeSummary.ReadyNum) < len(c.Spec.Nodes):
		return fmt.Errorf("cluster %s has not reported its APIs and nodes", c.Name)
	}
	return f.Hub.serves("/api/v1/namespaces/karmada-es-" + c.Name)(ctx)
}
