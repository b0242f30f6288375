package delivery

import (
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
)

// A StatefulSet's claims outlive it, and so must the knowledge of which of them hold the latest data. When an ensemble
// is deleted, its override loses its finalizer and all but its ordinals, and stays as a record with the recovery copy in it.

// labelRecord is the value of LabelGenerated on a record.
const labelRecord = "Record"

func (o *Override) namesMembers() bool { return o.Workload.Kind == "StatefulSet" && o.Recovery != "" }

// retire returns the writes that end an override whose workload is gone.
//
// A record keeps the ordinals, unless the name now belongs to a workload without members. Karmada's cache may show the
// deleted ensemble's override, and then the record, while the next ensemble's pods start: without ordinals, as pod 0.
func retire(old *Override, keepOrdinals bool) []Write {
	switch {
	case old.Terminating || !old.namesMembers():
		return []Write{{Override: old, Delete: true}}
	case old.Record && (keepOrdinals || len(old.Rules) == 0):
		return nil
	}
	record := *old
	record.Record, record.Protected, record.Rules = true, false, map[string]Rule{}
	for cluster, rule := range old.Rules {
		if keepOrdinals && rule.Ordinals {
			record.Rules[cluster] = Rule{Override: document.Override{Ordinals: true}, OrdinalStart: rule.OrdinalStart}
		}
	}
	return []Write{{Override: &record}}
}

// Predecessor returns what a deleted ensemble of the document's name has left, whether or not it is a record yet, or nil.
func (e *Existing) Predecessor(doc *document.Document) *Override {
	if old := e.Override; old != nil && old.namesMembers() && !old.belongsTo(doc) {
		return old
	}
	return nil
}
