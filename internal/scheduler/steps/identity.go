package steps

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// addHost gives a cluster the first unspent block, or else the one spent longest ago.
func (e *ensemble) addHost(name, clusterID string, naming Naming) *framework.Refusal {
	inUse := func(block int32) bool {
		return slices.ContainsFunc(e.hosts, func(h *host) bool {
			// Adopted ordinals need not start at a block's first, and then reach into the next.
			distance := h.ordinalStart - naming.FirstOrdinal - block*model.MaxPerCluster
			return h.block == block || !naming.LocalOrdinals && -model.MaxPerCluster < distance && distance < model.MaxPerCluster
		})
	}
	for _, block := range append(unspentBlocks(e.spent), e.spent...) {
		if inUse(block) {
			continue
		}
		h := &host{name: name, clusterID: clusterID, block: block}
		if !naming.LocalOrdinals {
			h.ordinalStart = naming.FirstOrdinal + block*model.MaxPerCluster
		}
		if slices.Contains(e.spent, block) {
			h.used = model.MaxPerCluster
		}
		e.insertHost(h)
		return nil
	}
	return refuse(v1alpha1.ReasonLimitExceeded, fmt.Sprintf(
		"all %d ordinal blocks are in use, so cluster %s gets none; bring back or delete the clusters whose Works are still terminating",
		model.OrdinalBlocks, name))
}

func unspentBlocks(spent []int32) (unspent []int32) {
	for block := range int32(model.OrdinalBlocks) {
		if !slices.Contains(spent, block) {
			unspent = append(unspent, block)
		}
	}
	return unspent
}

func (e *ensemble) insertHost(h *host) {
	e.hosts = append(e.hosts, h)
	slices.SortFunc(e.hosts, func(a, b *host) int { return cmp.Compare(a.name, b.name) })
	if h.block < model.OrdinalBlocks {
		e.spent = append(slices.DeleteFunc(e.spent, func(block int32) bool { return block == h.block }), h.block)
	}
}

// addMember gives the host's next ordinal a member, at the current epoch, and returns its id.
func (e *ensemble) addMember(h *host, state v1alpha1.MemberState, naming Naming) (int32, *framework.Refusal) {
	index := e.nextPosition(h)
	id := h.block*model.MaxPerCluster + index + 1
	if !naming.LocalOrdinals {
		id = h.ordinalStart + index + 1
	}
	// Only adopted ordinals, or those after a FirstOrdinal, can collide or lie beyond the ids.
	if id > v1alpha1.MaxMemberID || e.member(id) != nil {
		id = 1
		for e.member(id) != nil {
			id++
		}
	}
	member := v1alpha1.Member{
		ID: id, Name: fmt.Sprintf("%s-%d", naming.Workload, h.ordinalStart+index),
		Cluster: h.name, State: state, Since: e.epoch,
	}
	member.Address = naming.address(&member, h)
	if refusal := checkAddress(member, e.members); refusal != nil {
		return 0, refusal
	}
	if index < h.used {
		e.reused = append(e.reused, id)
	}
	e.members = append(e.members, member)
	slices.SortFunc(e.members, func(a, b v1alpha1.Member) int { return int(a.ID - b.ID) })
	return id, nil
}

func (e *ensemble) addActiveMembers(h *host, count int32, naming Naming) *framework.Refusal {
	for range count {
		if _, refusal := e.addMember(h, v1alpha1.MemberActive, naming); refusal != nil {
			return refusal
		}
	}
	return nil
}
