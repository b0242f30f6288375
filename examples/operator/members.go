package main

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

const labelInstance = "example.quorum-scheduler.io/etcd"

// serverName names a member's server, pod and claim. The member's own name is unique only in its
// cluster, and its id only for a time: without since, a newcomer could find a predecessor's data.
func serverName(placement *v1alpha1.Placement, member v1alpha1.Member) string {
	return fmt.Sprintf("%s-%.6s-%d-%d", placement.Workload.Name, placement.EnsembleID, member.Since, member.ID)
}

// runMembers gives a pod to each of the first spec.size ordinals. The size, and never the placement, decides that a pod goes.
func (o *operator) runMembers(ctx context.Context, etcd *EtcdCluster, placement *v1alpha1.Placement, here string, live *ensemble) error {
	var pods corev1.PodList
	if err := o.List(ctx, &pods, client.InNamespace(etcd.Namespace), client.MatchingLabels{labelInstance: etcd.Name}); err != nil {
		return err
	}
	// wanted has a key for each ordinal. One without a member has the pod of a lost member, whose data is kept for now.
	wanted := map[string]*v1alpha1.Member{}
	for ordinal := range etcd.Spec.Size {
		wanted[fmt.Sprintf("%s-%d", etcd.Name, ordinal)] = nil
	}
	for _, member := range placement.MembersIn(here) {
		if _, counted := wanted[member.Name]; counted {
			wanted[member.Name] = &member
		}
	}

	var errs []error
	status := etcdStatus{Replicas: int32(len(pods.Items)), Peers: peers(placement, placement.Members)}
	for _, pod := range pods.Items {
		member, counted := wanted[pod.Spec.Hostname]
		delete(wanted, pod.Spec.Hostname)
		if !counted || member != nil && pod.Name != serverName(placement, *member) || o.waitsForLostClaim(ctx, &pod) {
			errs = append(errs, client.IgnoreNotFound(o.Delete(ctx, &pod)))
		} else if isReady(&pod) {
			status.ReadyReplicas++
		}
	}
	for _, member := range wanted {
		if member == nil {
			continue
		}
		// A joiner starts once etcd expects it.
		expected := member.State == v1alpha1.MemberJoining && live.server(*member) != nil
		if member.State == v1alpha1.MemberActive || expected {
			errs = append(errs, o.start(ctx, etcd, placement, *member, live))
		}
	}
	if !reflect.DeepEqual(etcd.Status, status) {
		etcd.Status = status
		errs = append(errs, o.Status().Update(ctx, etcd))
	}
	return errors.Join(errs...)
}

func isReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp.IsZero() && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func peers(placement *v1alpha1.Placement, members []v1alpha1.Member) []string {
	var list []string
	for _, member := range members {
		list = append(list, serverName(placement, member)+"="+peerURL(member))
	}
	return list
}

func (o *operator) start(
	ctx context.Context, etcd *EtcdCluster, placement *v1alpha1.Placement, member v1alpha1.Member, live *ensemble,
) error {
	if err := o.ensureClaim(ctx, etcd, placement, member, live); err != nil {
		return err
	}
	// Only a founder may start an ensemble, and only once. Whoever comes later must give etcd's own list.
	state, members := "new", placement.Members
	if placement.Bootstrapped || live.hasQuorum() {
		state = "existing"
	}
	if live.hasQuorum() {
		members = slices.DeleteFunc(slices.Clone(members), func(m v1alpha1.Member) bool { return live.server(m) == nil })
	}

	meta := serverMeta(etcd, placement, member)
	name := meta.Name
	meta.OwnerReferences = ownedBy(etcd)
	return o.Create(ctx, &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{
		// These two, with the headless Service, make the default address resolve.
		Hostname: member.Name, Subdomain: etcd.Name,
		// The variables of a Service named etcd would be taken for flags.
		EnableServiceLinks: new(false),
		Containers: []corev1.Container{{
			Name: "etcd", Image: etcd.Spec.Image, Resources: etcd.Spec.Resources,
			Command: []string{
				"/usr/local/bin/etcd", "--name=" + name, "--data-dir=/var/lib/etcd/data",
				"--listen-peer-urls=http://$(POD_IP):2380", "--initial-advertise-peer-urls=" + peerURL(member),
				"--listen-client-urls=http://$(POD_IP):2379", "--advertise-client-urls=http://" + member.Address + ":2379",
				"--initial-cluster=" + strings.Join(peers(placement, members), ","),
				"--initial-cluster-state=" + state, "--initial-cluster-token=" + placement.EnsembleID,
			},
			Env: []corev1.EnvVar{
				{Name: "POD_IP", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "status.podIP"}}},
			},
			ReadinessProbe: &corev1.Probe{
				ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/readyz", Port: intstr.FromInt32(2379)}},
				PeriodSeconds: 5, TimeoutSeconds: 3,
			},
			VolumeMounts: []corev1.VolumeMount{{Name: "data", MountPath: "/var/lib/etcd"}},
		}},
		Volumes: []corev1.Volume{
			{
				Name: "data", VolumeSource: corev1.VolumeSource{
					PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name},
				},
			},
		},
	}})
}
