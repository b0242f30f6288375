package delivery

import (
	"maps"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// Write is one change to one object of ours. Exactly one of Override and Work is set.
type Write struct {
	Override *Override
	Work     *GeneratedWork
	Delete   bool
	// AskReceipt leaves a Work's contents as they are, and has Karmada show when it has applied them.
	AskReceipt bool
	// Seize changes only the annotation AnnotationSeized, to this value.
	Seize string
}

// Plan returns the writes that bring our objects in line with a stored document.
// They must be made in order, each on the version of the object that was read,
// and stop at the first failure: no member may learn what the recovery copy lacks.
func Plan(doc *document.Document, existing *Existing) []Write {
	for _, origin := range existing.Origins() {
		if origin.belongsTo(doc) && origin.Revision > doc.Memory.Revision {
			return nil // The document came from a stale cache, or another leader has gone on.
		}
	}
	rules := rulesFor(doc)
	if rules != nil && existing.OverrideTaken {
		return nil
	}
	origin := originOf(doc)
	if len(hostsOf(doc)) > 0 || rules != nil && doc.Memory.Override.Ordinals {
		origin.Recovery = doc.Recovery()
	}

	var writes []Write
	wanted := &Override{Origin: origin, Rules: rules, Protected: doc.Memory.Override.Ordinals}
	switch old := existing.Override; {
	case old == nil && rules == nil:
	case old == nil:
		writes = []Write{{Override: wanted}}
	case rules == nil && old.belongsTo(doc):
		writes = []Write{{Override: old, Delete: true}}
	case rules == nil:
		writes = retire(old, doc.Mode != v1alpha1.ModeStateless)
	// One that is being deleted can take no finalizer, so it goes before anything is written.
	case !old.belongsTo(doc) && old.Terminating:
		return []Write{{Override: old, Delete: true}}
	case old.Record || !old.belongsTo(doc) || !maps.Equal(old.Rules, rules) || old.Recovery != origin.Recovery ||
		wanted.Protected && !old.Protected && !old.Terminating:
		wanted.Version = old.Version
		writes = []Write{{Override: wanted}}
	}
	// The Works carry the recovery copy only where no protected override does.
	if wanted.Protected {
		origin.Recovery = ""
	}
	return slices.Concat(writes, deleteUnwantedWorks(doc, existing), writeWorks(doc, existing, origin))
}

// Seize returns the writes to make before a document is made from a recovery copy. They fail if the copy has changed since
// it was read. And they make those of a replaced scheduler fail, which may yet deliver the lost document.
func Seize(existing *Existing, bindingVersion string) (writes []Write) {
	if o := existing.Override; o != nil && o.Recovery != "" {
		return []Write{{Override: o, Seize: bindingVersion}}
	}
	for i := range existing.Generated {
		if work := &existing.Generated[i]; work.Recovery != "" {
			writes = append(writes, Write{Work: work, Seize: bindingVersion})
		}
	}
	return writes
}

func deleteUnwantedWorks(doc *document.Document, existing *Existing) []Write {
	var writes []Write
	for i := range existing.Generated {
		old := &existing.Generated[i]
		hosts := slices.ContainsFunc(hostsOf(doc), func(host steps.Host) bool { return host.Name == old.Cluster })
		wanted := hosts && old.belongsTo(doc) && slices.Contains(workKinds(doc), old.Kind)
		if !wanted && !old.Terminating {
			writes = append(writes, Write{Work: old, Delete: true})
		}
	}
	return writes
}

func writeWorks(doc *document.Document, existing *Existing, origin Origin) []Write {
	hosts := hostsOf(doc)
	if len(hosts) == 0 {
		return nil
	}
	var writes []Write
	placement, peers, lists := doc.Published(), doc.Peers(), PeerLists(doc)
	for _, host := range hosts {
		if existing.takenIn(host.Name) != "" || existing.isGone(host.Name) {
			continue
		}
		for _, kind := range workKinds(doc) {
			wanted := &GeneratedWork{Origin: origin, Kind: kind, Cluster: host.Name, Placement: placement, Peers: peers, PeerLists: lists}
			if kind == ReportWork {
				wanted.Placement, wanted.Peers, wanted.PeerLists, wanted.Recovery = "", "", nil, ""
			}
			writes = append(writes, writeWork(doc, existing, wanted)...)
		}
	}
	return writes
}

func writeWork(doc *document.Document, existing *Existing, wanted *GeneratedWork) []Write {
	current, old := existing.generated(wanted.Kind, wanted.Cluster), existing.named(wanted.Kind, wanted.Cluster, true)
	if old != nil && !old.belongsTo(doc) {
		old = nil // It is being deleted, as unwanted.
	}
	switch {
	case current != nil && (!current.belongsTo(doc) || current.Terminating):
		return nil
	case current == nil || current.OldName:
		return append([]Write{{Work: wanted}}, handOver(old, wanted)...)
	}
	var writes []Write
	if current.Placement != wanted.Placement || current.Peers != wanted.Peers || current.Recovery != wanted.Recovery ||
		!maps.Equal(current.PeerLists, wanted.PeerLists) {
		wanted.Version = current.Version
		writes = append(writes, Write{Work: wanted})
	} else if current.Kind == PeersWork && needsReceipts(doc) && current.Receipt.Asked != current.Epoch {
		writes = append(writes, Write{Work: current, AskReceipt: true})
	}
	return append(writes, handOver(old, existing.named(wanted.Kind, wanted.Cluster, false))...)
}

// CleanUp returns the writes that remove what a deleted workload left, but for an
// ensemble's record. The override stays in force while a Work could still be rebuilt without it.
func CleanUp(existing *Existing) []Write {
	for _, work := range existing.Works {
		if !work.Terminating {
			return nil
		}
	}
	var writes []Write
	for i := range existing.Generated {
		if !existing.Generated[i].Terminating {
			writes = append(writes, Write{Work: &existing.Generated[i], Delete: true})
		}
	}
	if existing.Override != nil {
		writes = append(writes, retire(existing.Override, true)...)
	}
	return writes
}
