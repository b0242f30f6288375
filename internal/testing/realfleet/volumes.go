package realfleet

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
)

const (
	// volumesPerCluster allows for old claims, which are never deleted.
	volumesPerCluster = 80
	// poolBytes is what all the volumes of a cluster can hold together, in memory.
	poolBytes = 4 << 30
)

const storageClassManifest = `
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: ` + fleet.StorageClass + `
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
`

// The kubelet applies a pod's fsGroup to a local volume, as to a cloud's disk, and would not to a hostPath.
// Like such a disk, it can follow its pod to any node of the cluster.
const volumeManifest = `
apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s}
spec:
  storageClassName: ` + fleet.StorageClass + `
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /var/lib/volumes/%[1]s}
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions: [{key: kubernetes.io/hostname, operator: Exists}]
`

// pool returns the folder that each of the cluster's nodes has as /var/lib/volumes.
func pool(cluster *fleet.Cluster) string { return filepath.Join(stateDir, "volumes", cluster.Name) }

func addVolumes(ctx context.Context, cluster *fleet.Cluster) error {
	if err := os.MkdirAll(pool(cluster), 0o755); err != nil {
		return err
	}
	if err := mountPool(ctx, cluster, fmt.Sprint("size=", poolBytes)); err != nil {
		return err
	}
	for number := range volumesPerCluster {
		volume := fmt.Sprint("volume-", number)
		if err := os.Mkdir(filepath.Join(pool(cluster), volume), 0o755); err != nil {
			return err
		}
		if err := cluster.Apply(ctx, fmt.Appendf(nil, volumeManifest, volume)); err != nil {
			return err
		}
	}
	return cluster.Apply(ctx, []byte(storageClassManifest))
}

func mountPool(ctx context.Context, cluster *fleet.Cluster, options string) error {
	mount := exec.CommandContext(ctx, "mount", "-n", "-t", "tmpfs", "-o", options, "tmpfs", pool(cluster))
	if output, err := mount.CombinedOutput(); err != nil {
		return fmt.Errorf("mount the volumes of %s with %s: %w: %s", cluster.Name, options, err, output)
	}
	return nil
}

// FillDisks leaves no free space on any volume of a cluster. It fails if a file grows at that very moment.
func (f *Fleet) FillDisks(ctx context.Context, cluster *fleet.Cluster) error {
	var usage syscall.Statfs_t
	if err := syscall.Statfs(pool(cluster), &usage); err != nil {
		return err
	}
	// A size of zero would mean no limit.
	return mountPool(ctx, cluster, fmt.Sprint("remount,nr_blocks=", max(1, usage.Blocks-usage.Bfree)))
}

// FreeDisks undoes FillDisks.
func (f *Fleet) FreeDisks(ctx context.Context, cluster *fleet.Cluster) error {
	return mountPool(ctx, cluster, fmt.Sprint("remount,size=", poolBytes))
}

// WipeClaim deletes everything on a claim's volume.
func (f *Fleet) WipeClaim(ctx context.Context, cluster *fleet.Cluster, key client.ObjectKey) error {
	var claim corev1.PersistentVolumeClaim
	if err := cluster.Client.Get(ctx, key, &claim); err != nil {
		return err
	}
	// This refuses an empty name, and one that leads out of the pool.
	volume, err := os.OpenInRoot(pool(cluster), claim.Spec.VolumeName)
	if err != nil {
		return fmt.Errorf("open the volume of the claim %s: %w", key, err)
	}
	defer func() { _ = volume.Close() }()
	names, err := volume.Readdirnames(0)
	for _, name := range names {
		if err := os.RemoveAll(filepath.Join(volume.Name(), name)); err != nil {
			return err
		}
	}
	return err
}
