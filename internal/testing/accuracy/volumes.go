package accuracy

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	volumehelper "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
)

// driver is the CSI driver whose provisioner the runner plays.
const driver = "disks.example.com"

func (g *generator) storageClass(suffix, provisioner string) *storagev1.StorageClass {
	class := &storagev1.StorageClass{
		ObjectMeta:        metav1.ObjectMeta{Name: g.Namespace + "-" + suffix},
		Provisioner:       provisioner,
		VolumeBindingMode: ptr.To(storagev1.VolumeBindingWaitForFirstConsumer),
	}
	g.Objects = append(g.Objects, class)
	return class
}

func newClaim(name, class string) corev1.PersistentVolumeClaim {
	return corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: &class,
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:        corev1.VolumeResourceRequirements{Requests: resources("storage", "10Gi")},
		},
	}
}

func newVolume(name, driver string, claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName: *claim.Spec.StorageClassName,
			Capacity:         claim.Spec.Resources.Requests,
			AccessModes:      claim.Spec.AccessModes,
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: name},
			},
		},
	}
}

// tie makes a volume reachable only from the nodes that agree with a random one on a label.
func (g *generator) tie(volume *corev1.PersistentVolume, key string) {
	value, labelled := g.node().Labels[key]
	if !labelled {
		value = g.Nodes[0].Labels[key]
	}
	volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: requirement(key, corev1.NodeSelectorOpIn, value)}},
	}}
}

func (g *generator) provisionedClaim() {
	class := g.storageClass("provisioned", driver)
	class.AllowedTopologies = []corev1.TopologySelectorTerm{{MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{
		{Key: zone, Values: pick(g, []string{"zone-0"}, []string{"zone-0", "zone-1"})},
	}}}
	g.ClaimTemplates = append(g.ClaimTemplates, newClaim("data", class.Name))
	if g.chance(50) {
		return
	}
	for _, node := range g.Nodes {
		g.Objects = append(g.Objects, &storagev1.CSINode{
			ObjectMeta: metav1.ObjectMeta{Name: node.Name},
			Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{
				{Name: driver, NodeID: node.Name, Allocatable: &storagev1.VolumeNodeResources{Count: ptr.To(pick[int32](g, 1, 2))}},
			}},
		})
	}
}

func (g *generator) staticClaims() {
	class := g.storageClass("local", volumehelper.NotSupportedProvisioner)
	claim := newClaim("local", class.Name)
	g.ClaimTemplates = append(g.ClaimTemplates, claim)
	if g.chance(25) {
		g.ClaimTemplates = append(g.ClaimTemplates, newClaim("log", class.Name))
	}
	key := pick(g, host, host, zone)
	if key == zone {
		g.couplings++
	}
	for i := range 3 + g.IntN(8) {
		volume := newVolume(fmt.Sprintf("%s-%d", class.Name, i), "local.example.com", &claim)
		volume.Spec.Capacity = resources("storage", pick(g, "5Gi", "10Gi", "10Gi", "20Gi"))
		g.tie(volume, key)
		g.Objects = append(g.Objects, volume)
	}
}

func (g *generator) existingClaim() {
	claim := newClaim("shared", "")
	claim.Namespace = g.Namespace
	claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{
		pick(g, corev1.ReadWriteMany, corev1.ReadWriteMany, corev1.ReadWriteOncePod),
	}
	volume := newVolume(g.Namespace+"-shared", "files.example.com", &claim)
	claim.Spec.VolumeName = volume.Name
	if g.chance(25) {
		volume.Labels = map[string]string{zone: "zone-0__zone-2"}
	} else {
		g.tie(volume, pick(g, zone, zone, host))
	}
	g.Objects = append(g.Objects, volume, &claim)
	g.spec.Volumes = append(g.spec.Volumes, claimVolume(claim.Name, claim.Name))
}

func claimVolume(name, claim string) corev1.Volume {
	return corev1.Volume{
		Name: name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}},
	}
}
