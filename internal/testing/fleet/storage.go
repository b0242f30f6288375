package fleet

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// StorageClass is the default class of a cluster. Its claims bind and grow at once, on volumes that every node reaches.
const StorageClass = "standard"

const provisioner = "volumes.fleet.test"

func (c *Cluster) startStorage(ctx context.Context) error {
	if c.Spec.NoStorageClass {
		return nil
	}
	go wait.UntilWithContext(c.fleet.background, c.provisionClaims, time.Second)
	return c.Client.Create(ctx, &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{
			Name: StorageClass, Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"},
		},
		Provisioner: provisioner, AllowVolumeExpansion: ptr.To(true),
	})
}

// provisionClaims gives each claim a volume, which kube-controller-manager then binds.
// It returns at the first fault, since the next watch begins with every claim again.
func (c *Cluster) provisionClaims(ctx context.Context) {
	claims, err := c.Clientset.CoreV1().PersistentVolumeClaims("").Watch(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	defer claims.Stop()
	for event := range claims.ResultChan() {
		claim, ok := event.Object.(*corev1.PersistentVolumeClaim)
		if !ok || event.Type == watch.Deleted || ptr.Deref(claim.Spec.StorageClassName, "") != StorageClass {
			continue
		}
		if claim.Spec.VolumeName == "" {
			err = client.IgnoreAlreadyExists(c.Client.Create(ctx, volumeFor(claim)))
		} else {
			err = c.resize(ctx, claim)
		}
		if err != nil {
			return
		}
	}
}

// resize shows a claim that asks for more as grown, as a driver does that grows volumes in use.
func (c *Cluster) resize(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if claim.Status.Phase != corev1.ClaimBound || claim.Status.Capacity.Storage().Cmp(*claim.Spec.Resources.Requests.Storage()) >= 0 {
		return nil
	}
	claim.Status.Capacity = claim.Spec.Resources.Requests
	return c.Client.Status().Update(ctx, claim)
}

func volumeFor(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	name := "pvc-" + string(claim.UID)
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			ClaimRef:         &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			StorageClassName: StorageClass,
			Capacity:         claim.Spec.Resources.Requests,
			AccessModes:      claim.Spec.AccessModes,
			VolumeMode:       claim.Spec.VolumeMode,
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: provisioner, VolumeHandle: name},
			},
		},
	}
}
