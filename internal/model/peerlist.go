package model

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// IsOwnKey reports whether every ensemble's ConfigMap has the key, so that no PeerList may.
func IsOwnKey(key string) bool {
	return key == v1alpha1.KeyPlacement || key == v1alpha1.KeyCluster || key == v1alpha1.KeyPeers
}

// PeerList says how one key of the ConfigMap lists the members, in an application's own syntax.
// It is stored in the placement document, so a field may be added but never renamed.
type PeerList struct {
	Key string `json:"key"`
	// Template is for one member.
	Template  string `json:"template"`
	Separator string `json:"separator"`
}

// Render returns the key's value.
func (l PeerList) Render(members []Identity) string {
	entries := make([]string, len(members))
	for i, member := range members {
		entries[i] = member.Fill(l.Template)
	}
	return strings.Join(entries, l.Separator)
}

// MostBytes is the longest that the value can be for so many members, wherever they are placed.
func (l PeerList) MostBytes(members int) int {
	label := strings.Repeat("x", validation.DNS1123LabelMaxLength)
	const longestOrdinal = "-2147483647"
	longest := Identity{
		ID: OrdinalBlocks * MaxPerCluster, Name: label[len(longestOrdinal):] + longestOrdinal,
		Cluster: label, Service: label, Namespace: label, Workload: label, Address: strings.Repeat("x", validation.DNS1123SubdomainMaxLength),
	}
	return members * (len(longest.Fill(l.Template)) + len(l.Separator))
}
