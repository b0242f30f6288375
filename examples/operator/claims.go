package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// ensureClaim returns nil once the member has a claim that its server may start on.
func (o *operator) ensureClaim(
	ctx context.Context, etcd *EtcdCluster, placement *v1alpha1.Placement, member v1alpha1.Member, live *ensemble,
) error {
	// The claim has no owner, so that it outlives the resource.
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: serverMeta(etcd, placement, member)}
	err := o.Get(ctx, client.ObjectKeyFromObject(claim), claim)
	if err == nil && !claim.DeletionTimestamp.IsZero() {
		return fmt.Errorf("member %d waits until its claim %s is deleted", member.ID, claim.Name)
	}
	if !apierrors.IsNotFound(err) {
		return err
	}
	if placement.Bootstrapped || live.hasQuorum() {
		if err := live.expectEmpty(ctx, member); err != nil {
			return fmt.Errorf("there is no claim %s: %w", claim.Name, err)
		}
	}
	claim.Spec = corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: etcd.Spec.Storage}},
	}
	return o.Create(ctx, claim)
}

// waitsForLostClaim reports whether a pod lost its claim before it got a node, and so would wait for ever.
func (o *operator) waitsForLostClaim(ctx context.Context, pod *corev1.Pod) bool {
	if pod.Spec.NodeName != "" {
		return false
	}
	return apierrors.IsNotFound(o.Get(ctx, client.ObjectKeyFromObject(pod), &corev1.PersistentVolumeClaim{}))
}

// serverMeta is that of a member's pod and of its claim.
func serverMeta(etcd *EtcdCluster, placement *v1alpha1.Placement, member v1alpha1.Member) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: etcd.Namespace, Name: serverName(placement, member), Labels: map[string]string{labelInstance: etcd.Name},
	}
}
