package extend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
)

func withEtcd(ctx context.Context, member v1alpha1.Member, use func(context.Context, *clientv3.Client) error) error {
	etcd, err := clientv3.New(clientv3.Config{Endpoints: []string{member.Address + ":2379"}, Logger: zap.NewNop()})
	if err != nil {
		return err
	}
	defer func() { _ = etcd.Close() }()
	ctx, cancel := context.WithTimeout(ctx, v1alpha1.ReportInterval)
	defer cancel()
	return use(ctx, etcd)
}

// agreement compares the document with etcd's own list, and with what each cluster's operator has built and reported.
func agreement(ctx context.Context, p placed) error {
	var ids []int32
	var peers, voters []string
	for _, member := range p.Members {
		ids = append(ids, member.ID)
		peers = append(peers, fmt.Sprintf("kv-%.6s-%d-%d=http://%s:2380", p.EnsembleID, member.Since, member.ID, member.Address))
	}
	var applicationID string
	if err := withEtcd(ctx, p.Members[0], func(ctx context.Context, etcd *clientv3.Client) error {
		list, err := etcd.MemberList(ctx)
		if err != nil {
			return err
		}
		applicationID = fmt.Sprintf("%x", list.Header.ClusterId)
		for _, server := range list.Members {
			if !server.IsLearner {
				voters = append(voters, server.Name+"="+server.PeerURLs[0])
			}
		}
		return nil
	}); err != nil {
		return err
	}
	var faults []error
	same := func(what string, got, want any) {
		if fmt.Sprint(got) != fmt.Sprint(want) {
			faults = append(faults, fmt.Errorf("%s: %v, and not %v", what, got, want))
		}
	}
	same("etcd's voters", slices.Sorted(slices.Values(voters)), slices.Sorted(slices.Values(peers)))

	for _, cluster := range p.Clusters {
		local, report := etcdCluster(), object(v1alpha1.APIVersion, "MembershipReport", inDefault("kv-quorum"))
		for _, object := range []client.Object{local, report} {
			if err := world.Cluster(cluster.Name).Client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
				return err
			}
		}
		same("the size in "+cluster.Name, field(local, "spec", "size"), cluster.Replicas)
		same("the peers in "+cluster.Name, field(local, "status", "peers"), peers)
		same("the reported voters in "+cluster.Name, field(report, "status", "voters"), ids)
		same("the reported epoch in "+cluster.Name, field(report, "status", "epoch"), p.Epoch)
		same("the reported application in "+cluster.Name, field(report, "status", "applicationID"), applicationID)
	}
	whole := etcdCluster()
	faults = append(faults, world.Hub.Client.Get(ctx, inDefault("kv"), whole))
	same("the ready members on the hub", field(whole, "status", "readyReplicas"), len(ids))
	return errors.Join(faults...)
}

func field(object *unstructured.Unstructured, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	return value
}

func isBack(ctx context.Context, name string) error {
	var cluster clusterv1alpha1.Cluster
	err := world.Hub.Client.Get(ctx, client.ObjectKey{Name: name}, &cluster)
	ready := meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1alpha1.ClusterConditionReady)
	if err == nil && (!ready || len(cluster.Spec.Taints) > 0) {
		err = fmt.Errorf("cluster %s is not ready", name)
	}
	return err
}

func isGone(ctx context.Context, cluster *fleet.Cluster, object *unstructured.Unstructured) error {
	err := cluster.Client.Get(ctx, client.ObjectKeyFromObject(object), object)
	if apierrors.IsNotFound(err) {
		return nil
	}
	return errors.Join(err, fmt.Errorf("%s %s is in cluster %s", object.GetKind(), object.GetName(), cluster.Name))
}

func nothingIn(ctx context.Context, cluster *fleet.Cluster) error {
	return errors.Join(
		noPodIn(ctx, cluster),
		isGone(ctx, cluster, etcdCluster()),
		isGone(ctx, cluster, object("v1", "ConfigMap", inDefault("kv-quorum"))),
		isGone(ctx, cluster, object(v1alpha1.APIVersion, "MembershipReport", inDefault("kv-quorum"))),
	)
}

func noPodIn(ctx context.Context, cluster *fleet.Cluster) error {
	var pods corev1.PodList
	left := []error{cluster.Client.List(ctx, &pods, ofExample)}
	for _, pod := range pods.Items {
		left = append(left, fmt.Errorf("pod %s is in cluster %s", pod.Name, cluster.Name))
	}
	return errors.Join(left...)
}

func noWorkFor(ctx context.Context, workload string) error {
	var works workv1alpha1.WorkList
	left := []error{world.Hub.Client.List(ctx, &works, client.HasLabels{v1alpha1.Group + "/generated"})}
	for _, work := range works.Items {
		if strings.HasPrefix(work.Name, v1alpha1.ObjectName(workload)) {
			left = append(left, fmt.Errorf("the Work %s/%s is there", work.Namespace, work.Name))
		}
	}
	return errors.Join(left...)
}
