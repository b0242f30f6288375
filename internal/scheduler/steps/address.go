package steps

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// Naming turns ordinals into names and addresses.
type Naming struct {
	Workload, Namespace, Service string
	// Address is the template of a member's host name.
	Address string
	// LocalOrdinals makes every cluster count from zero, for kinds without spec.ordinals.
	LocalOrdinals bool
	// FirstOrdinal is the manifest's own spec.ordinals.start, at which the first block begins.
	FirstOrdinal int32
	// Claims are the names of the volume claim templates.
	Claims []string
}

func (n Naming) address(member *v1alpha1.Member, h *host) string {
	return model.Identity{
		ID: member.ID, Name: member.Name, Cluster: h.clusterID, Service: n.Service, Namespace: n.Namespace, Workload: n.Workload,
	}.Fill(n.Address)
}

func checkAddress(member v1alpha1.Member, others []v1alpha1.Member) *framework.Refusal {
	tooLong := func(label string) bool { return len(label) > validation.DNS1123LabelMaxLength }
	if len(validation.IsDNS1123Subdomain(member.Address)) > 0 || slices.ContainsFunc(strings.Split(member.Address, "."), tooLong) {
		return refuse(v1alpha1.ReasonInvalidIdentity, fmt.Sprintf(
			"%s gives member %s the address %q, which is not a valid host name; "+
				"use lower-case letters, digits, '-' and '.', with at most 63 characters between dots",
			v1alpha1.SettingAddress, member.Name, member.Address))
	}
	for _, other := range others {
		if other.Address == member.Address {
			return refuse(v1alpha1.ReasonInvalidIdentity, fmt.Sprintf(
				"%s gives %s in cluster %s and %s in cluster %s the same address %q; use {id}, or {name} and {cluster}, in it",
				v1alpha1.SettingAddress, other.Name, other.Cluster, member.Name, member.Cluster, member.Address))
		}
	}
	return nil
}

func isClusterName(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 }

func (s *situation) addressesOutdated() bool {
	return slices.ContainsFunc(s.members, func(m v1alpha1.Member) bool {
		return m.Address != s.rules.Naming.address(&m, s.host(m.Cluster))
	})
}

// checkAddresses tries a changed template on the members, so that a bad one is found before a failover needs it.
// The members keep the addresses that they have.
func (s *situation) checkAddresses() (warning string, refusal *framework.Refusal) {
	if !s.addressesOutdated() {
		return "", nil
	}
	renamed := make([]v1alpha1.Member, 0, len(s.members))
	for _, member := range s.members {
		member.Address = s.rules.Naming.address(&member, s.host(member.Cluster))
		if refusal := checkAddress(member, renamed); refusal != nil {
			return "", refusal
		}
		renamed = append(renamed, member)
	}
	if !s.ran {
		return "", nil
	}
	return v1alpha1.SettingAddress + " has changed: running members keep their addresses, and only new members follow it", nil
}
