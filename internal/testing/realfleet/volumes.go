package realfleet

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
)

// volumesPerNode allows for old claims, which are never deleted.
const volumesPerNode = 8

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
const volumeManifest = `
apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s-%[2]s}
spec:
  storageClassName: ` + fleet.StorageClass + `
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /var/lib/%[2]s}
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%[1]s]}]
`

// addVolumes makes a node's volumes in the folder that becomes its /var/lib.
func addVolumes(ctx context.Context, cluster *fleet.Cluster, node, state string) error {
	for number := range volumesPerNode {
		volume := fmt.Sprint("volume-", number)
		if err := os.MkdirAll(filepath.Join(state, volume), 0o755); err != nil {
			return err
		}
		if err := cluster.Apply(ctx, fmt.Appendf(nil, volumeManifest, node, volume)); err != nil {
			return err
		}
	}
	return nil
}
