package fit

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	volumehelper "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/snapshot"
)

// admitClaims lists the claims that each pod gets for itself, with the default class filled in.
func (c *counter) admitClaims() {
	for i := range c.ClaimTemplates {
		claim := c.ClaimTemplates[i].DeepCopy()
		c.claims = append(c.claims, claim)
		// A StatefulSet replaces the template's volume of the same name.
		c.pod.Spec.Volumes = slices.DeleteFunc(c.pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == claim.Name })
	}
	for _, volume := range c.pod.Spec.Volumes {
		if volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil {
			template := volume.Ephemeral.VolumeClaimTemplate
			c.claims = append(c.claims, &corev1.PersistentVolumeClaim{
				ObjectMeta: metav1.ObjectMeta{Name: volume.Name, Annotations: template.Annotations},
				Spec:       template.Spec,
			})
		}
	}
	for _, claim := range c.claims {
		if !volumehelper.PersistentVolumeClaimHasClass(claim) {
			claim.Spec.StorageClassName = c.defaultStorageClass()
		}
	}
}

// defaultStorageClass returns the newest class marked as the default, or nil.
func (c *counter) defaultStorageClass() *string {
	var newest *storagev1.StorageClass
	for _, class := range snapshot.All[*storagev1.StorageClass](c.s, "") {
		marked := class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" ||
			class.Annotations["storageclass.beta.kubernetes.io/is-default-class"] == "true"
		if marked && (newest == nil || class.CreationTimestamp.After(newest.CreationTimestamp.Time)) {
			newest = class
		}
	}
	if newest == nil {
		return nil
	}
	return &newest.Name
}

func (c *counter) checkVolumes() {
	seen := map[string]bool{}
	for _, volume := range c.pod.Spec.Volumes {
		if source := volume.PersistentVolumeClaim; source != nil && !seen[source.ClaimName] {
			seen[source.ClaimName] = true
			c.checkSharedClaim(source.ClaimName)
		}
		if volume.GCEPersistentDisk != nil || volume.AWSElasticBlockStore != nil || volume.AzureDisk != nil ||
			volume.ISCSI != nil || volume.RBD != nil {
			c.notModelled("conflicts over the disk of volume %s", volume.Name)
		}
	}

	var classes []string
	static := map[string][]*corev1.PersistentVolumeClaim{}
	for _, claim := range c.claims {
		name := volumehelper.GetPersistentVolumeClaimClass(claim)
		switch class := c.storageClass(name); {
		case provisions(class):
			c.checkProvisioning(class)
			c.attach(class.Provisioner).each++
		case !volumehelper.PersistentVolumeClaimHasClass(claim) &&
			snapshot.Omitted[*storagev1.StorageClass](c.s) && snapshot.Omitted[*corev1.PersistentVolume](c.s):
			c.notModelled("storage for claim %s, since no StorageClasses were given", claim.Name)
		default:
			if static[name] == nil {
				classes = append(classes, name)
			}
			static[name] = append(static[name], claim)
		}
	}
	for _, class := range classes {
		c.checkStaticVolumes(class, static[class])
	}
	c.checkAttachLimits()
	c.noteRetainedClaims()
}

func (c *counter) storageClass(name string) *storagev1.StorageClass {
	return snapshot.Get[*storagev1.StorageClass](c.s, "", name)
}

func provisions(class *storagev1.StorageClass) bool {
	return class != nil && class.Provisioner != "" && class.Provisioner != volumehelper.NotSupportedProvisioner
}

func waitsForPod(class *storagev1.StorageClass) bool {
	return class != nil && ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer
}

// checkProvisioning keeps the nodes for which a class can make a volume.
func (c *counter) checkProvisioning(class *storagev1.StorageClass) {
	c.checkBindingMode(class)
	if !waitsForPod(class) && len(c.s.Column(corev1.LabelTopologyZone).Values) > 1 {
		c.notModelled("the zone in which StorageClass %s puts a volume, since it binds before the pod is placed", class.Name)
	}
	driver := snapshot.Get[*storagev1.CSIDriver](c.s, "", class.Provisioner)
	if driver != nil && ptr.Deref(driver.Spec.StorageCapacity, false) {
		c.notModelled("the free space behind StorageClass %s", class.Name)
	}
	if len(class.AllowedTopologies) == 0 {
		return
	}
	allowed := &corev1.NodeSelector{}
	for _, topology := range class.AllowedTopologies {
		var term corev1.NodeSelectorTerm
		for _, e := range topology.MatchLabelExpressions {
			term.MatchExpressions = append(term.MatchExpressions,
				corev1.NodeSelectorRequirement{Key: e.Key, Operator: corev1.NodeSelectorOpIn, Values: e.Values})
		}
		allowed.NodeSelectorTerms = append(allowed.NodeSelectorTerms, term)
	}
	c.keepNodes("outside the allowed topologies of StorageClass "+class.Name, c.reach(allowed))
}

func (c *counter) checkBindingMode(class *storagev1.StorageClass) {
	if waitsForPod(class) && c.pod.Spec.NodeName != "" {
		c.reject("StorageClass %s waits for kube-scheduler, which nodeName bypasses", class.Name)
	}
}

// checkSharedClaim handles a claim that all the pods name.
func (c *counter) checkSharedClaim(name string) {
	claim := snapshot.Get[*corev1.PersistentVolumeClaim](c.s, c.Namespace, name)
	if claim == nil {
		c.result.MissingClaims = append(c.result.MissingClaims, name)
		return
	}
	if claim.DeletionTimestamp != nil || claim.Status.Phase == corev1.ClaimLost {
		c.reject("claim %s is being deleted or has lost its volume", name)
		return
	}
	modes := claim.Spec.AccessModes
	oneNode := !slices.Contains(modes, corev1.ReadWriteMany) && !slices.Contains(modes, corev1.ReadOnlyMany)
	if slices.Contains(modes, corev1.ReadWriteOncePod) {
		c.atMost(1, "claim "+name+" serves one pod at a time")
		for user := range c.s.ClaimUsers(c.Namespace, name) {
			if user.Node != nil {
				c.reject("claim %s serves one pod at a time, and is in use", name)
			}
		}
	}
	if claim.Spec.VolumeName == "" {
		c.checkUnboundClaim(claim, oneNode)
		return
	}

	volume := snapshot.Get[*corev1.PersistentVolume](c.s, "", claim.Spec.VolumeName)
	switch {
	case snapshot.Omitted[*corev1.PersistentVolume](c.s):
		c.notModelled("the volume of claim %s, since no PersistentVolumes were given", name)
	case volume == nil:
		c.reject("the volume of claim %s does not exist", name)
	default:
		c.keepNodes("cannot reach the volume of claim "+name, c.volumeReach(volume))
		if csi := volume.Spec.CSI; csi != nil {
			a := c.attach(csi.Driver)
			a.shared = append(a.shared, volume.Name)
			if slices.Equal(modes, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}) && c.Limit != 1 {
				c.notModelled("that claim %s can be attached to one node only; kube-scheduler does not check it", name)
			}
		}
	}
}

func (c *counter) checkUnboundClaim(claim *corev1.PersistentVolumeClaim, oneNode bool) {
	class := c.storageClass(volumehelper.GetPersistentVolumeClaimClass(claim))
	switch {
	case class == nil && snapshot.Omitted[*storagev1.StorageClass](c.s):
		c.notModelled("storage for claim %s, since no StorageClasses were given", claim.Name)
		return
	case !waitsForPod(class):
		c.reject("claim %s is not bound to a volume", claim.Name)
		return
	case provisions(class):
		c.checkProvisioning(class)
		a := c.attach(class.Provisioner)
		a.shared = append(a.shared, claim.Namespace+"/"+claim.Name)
	default:
		c.checkBindingMode(class)
		var reached []int32
		for _, pool := range c.pools(class.Name, []*corev1.PersistentVolumeClaim{claim}) {
			reached = append(reached, pool.nodes...)
		}
		c.keepNodes("no free volume for claim "+claim.Name, reached)
		oneNode = true
	}
	if chosen := claim.Annotations[volumehelper.AnnSelectedNode]; chosen != "" {
		c.keep("claim "+claim.Name+" is being provisioned on "+chosen, func(i int) bool { return c.nodes[i].Object.Name == chosen })
	}
	if oneNode {
		// The volume is made where the first pod lands, and may reach no further.
		each := make([]int32, len(c.nodes))
		for i := range each {
			each[i] = int32(i)
		}
		c.together = append(c.together, each)
	}
}

// noteRetainedClaims names the claims that a StatefulSet left behind when it shrank.
// Whether a new pod takes one up depends on its ordinal, which is not known here.
func (c *counter) noteRetainedClaims() {
	if len(c.ClaimTemplates) == 0 || c.Owner.Name == "" {
		return
	}
	prefix := c.ClaimTemplates[0].Name + "-" + c.Owner.Name + "-"
	for _, claim := range snapshot.All[*corev1.PersistentVolumeClaim](c.s, c.Namespace) {
		ordinal, found := strings.CutPrefix(claim.Name, prefix)
		_, err := strconv.Atoi(ordinal)
		if found && err == nil && claim.Spec.VolumeName != "" && c.s.Pod(c.Namespace, c.Owner.Name+"-"+ordinal) == nil {
			c.notModelled("claim %s, which would tie a new pod %s-%s to its old volume", claim.Name, c.Owner.Name, ordinal)
		}
	}
}

// selects reports whether a claim's selector, if it has one, accepts a volume.
func selects(claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume) bool {
	if claim.Spec.Selector == nil {
		return true
	}
	selector, err := metav1.LabelSelectorAsSelector(claim.Spec.Selector)
	return err == nil && selector.Matches(labels.Set(volume.Labels))
}
