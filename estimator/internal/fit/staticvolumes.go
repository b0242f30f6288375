package fit

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	volumehelper "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/packing"
	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/snapshot"
)

// zoneLabels tie a volume to nodes, in the way that came before node affinity.
// Each maps to the label that a node may have in its place.
var zoneLabels = map[string]string{
	corev1.LabelTopologyZone:            corev1.LabelTopologyZone,
	corev1.LabelTopologyRegion:          corev1.LabelTopologyRegion,
	corev1.LabelFailureDomainBetaZone:   corev1.LabelTopologyZone,
	corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
}

// pool is a number of free volumes that the same nodes can reach.
type pool struct {
	nodes   []int32
	volumes int64
}

// checkStaticVolumes counts for claims that nothing provisions, such as local disks.
// Each pod uses up one free volume for each claim.
func (c *counter) checkStaticVolumes(className string, claims []*corev1.PersistentVolumeClaim) {
	class, pools := c.storageClass(className), c.pools(className, claims)
	c.checkBindingMode(class)
	reason := "no free volume for claim " + claims[0].Name
	if class == nil && className != "" {
		reason += ", and StorageClass " + className + " does not exist"
	} else if class == nil {
		reason += ", and no StorageClass is the default"
	}

	rule := packing.Rule{Domain: slices.Repeat([]int32{-1}, len(c.nodes))}
	for _, p := range pools {
		overlaps := slices.ContainsFunc(p.nodes, func(node int32) bool { return rule.Domain[node] >= 0 })
		if overlaps {
			c.notModelled("volumes for claim %s whose nodes partly overlap; the count is a lower bound", claims[0].Name)
		}
		if !waitsForPod(class) && len(p.nodes) < len(c.nodes) {
			c.notModelled("which volume claim %s gets, since it binds before the pod is placed", claims[0].Name)
		}
		if pods := p.volumes / int64(len(claims)); pods > 0 && !overlaps {
			for _, node := range p.nodes {
				rule.Domain[node] = int32(len(rule.Value))
			}
			rule.Value = append(rule.Value, pods)
		}
	}
	c.keep(reason, func(node int) bool { return rule.Domain[node] >= 0 })
	c.limits = append(c.limits, rule)
}

// pools groups the free volumes that would suit every one of the claims.
func (c *counter) pools(class string, claims []*corev1.PersistentVolumeClaim) []*pool {
	var pools []*pool
	byTopology, byFirstNode := map[string]*pool{}, map[int32][]*pool{}
	for _, volume := range snapshot.All[*corev1.PersistentVolume](c.s, "") {
		if !isFree(volume, class) ||
			slices.ContainsFunc(claims, func(claim *corev1.PersistentVolumeClaim) bool { return !suits(volume, claim) }) {
			continue
		}
		key := topologyOf(volume)
		if byTopology[key] == nil {
			nodes := c.volumeReach(volume)
			if len(nodes) == 0 {
				continue
			}
			// Two volumes can describe the same nodes in different words.
			peers := byFirstNode[nodes[0]]
			if i := slices.IndexFunc(peers, func(p *pool) bool { return slices.Equal(p.nodes, nodes) }); i >= 0 {
				byTopology[key] = peers[i]
			} else {
				byTopology[key] = &pool{nodes: nodes}
				pools, byFirstNode[nodes[0]] = append(pools, byTopology[key]), append(peers, byTopology[key])
			}
		}
		byTopology[key].volumes++
	}
	return pools
}

func isFree(volume *corev1.PersistentVolume, class string) bool {
	return volume.Status.Phase == corev1.VolumeAvailable && volume.Spec.ClaimRef == nil && volume.DeletionTimestamp == nil &&
		volumehelper.GetPersistentVolumeClass(volume) == class
}

func suits(volume *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) bool {
	return volume.Spec.Capacity.Storage().Cmp(*claim.Spec.Resources.Requests.Storage()) >= 0 &&
		!volumehelper.CheckVolumeModeMismatches(&claim.Spec, &volume.Spec) &&
		volumehelper.CheckAccessModes(claim, volume) &&
		ptr.Deref(claim.Spec.VolumeAttributesClassName, "") == ptr.Deref(volume.Spec.VolumeAttributesClassName, "") &&
		selects(claim, volume)
}

func topologyOf(volume *corev1.PersistentVolume) string {
	return strings.Join([]string{
		volume.Spec.NodeAffinity.String(),
		volume.Labels[corev1.LabelTopologyZone], volume.Labels[corev1.LabelFailureDomainBetaZone],
		volume.Labels[corev1.LabelTopologyRegion], volume.Labels[corev1.LabelFailureDomainBetaRegion],
	}, "\n")
}

// volumeReach returns the nodes that can use a volume, in order.
func (c *counter) volumeReach(volume *corev1.PersistentVolume) []int32 {
	var required *corev1.NodeSelector
	if volume.Spec.NodeAffinity != nil {
		required = volume.Spec.NodeAffinity.Required
	}
	nodes := c.reach(required)
	for key, successor := range zoneLabels {
		if value, labelled := volume.Labels[key]; labelled {
			zones := strings.Split(value, "__")
			nodes = slices.DeleteFunc(nodes, func(i int32) bool { return !inZones(c.nodes[i].Object.Labels, key, successor, zones) })
		}
	}
	return nodes
}

func inZones(node map[string]string, key, successor string, zones []string) bool {
	for _, k := range []string{key, successor} {
		if zone, labelled := node[k]; labelled {
			return slices.Contains(zones, zone)
		}
	}
	// A node with no zone or region at all is taken to be in a cluster that has only one.
	for k := range zoneLabels {
		if _, labelled := node[k]; labelled {
			return false
		}
	}
	return true
}

// reach returns the nodes that a volume's selector matches, in order; nil matches all.
// It tries only the nodes that have a value which the selector names, since
// there may be as many local volumes as nodes.
func (c *counter) reach(selector *corev1.NodeSelector) []int32 {
	all := func() []int32 {
		nodes := make([]int32, len(c.nodes))
		for i := range nodes {
			nodes[i] = int32(i)
		}
		return nodes
	}
	if selector == nil {
		return all()
	}
	var candidates []int32
	for _, term := range selector.NodeSelectorTerms {
		i := slices.IndexFunc(term.MatchExpressions, func(e corev1.NodeSelectorRequirement) bool {
			return e.Operator == corev1.NodeSelectorOpIn
		})
		if i < 0 {
			candidates = all()
			break
		}
		column := c.s.Column(term.MatchExpressions[i].Key)
		for _, value := range term.MatchExpressions[i].Values {
			candidates = append(candidates, column.Nodes[value]...)
		}
	}
	slices.Sort(candidates)
	matcher := nodeaffinity.NewLazyErrorNodeSelector(selector)
	return slices.DeleteFunc(slices.Compact(candidates), func(i int32) bool {
		matches, _ := matcher.Match(c.nodes[i].Object) // A term that does not parse matches nothing.
		return !matches
	})
}

func (c *counter) keepNodes(reason string, nodes []int32) {
	matches := make([]bool, len(c.nodes))
	for _, node := range nodes {
		matches[node] = true
	}
	c.keepMatching(reason, matches)
}
