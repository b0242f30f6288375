package delivery

import "slices"

// The first release gave its Works names of its own, under which Karmada does not make a deleted object again.
// Each such Work hands its object over to one of the standard name, in three writes:
//
//  1. The new Work is created.
//  2. The old Work is emptied, so that Karmada neither applies its contents again nor deletes the object with it.
//  3. The old Work is deleted, once the new one is applied and shows the report.

// handOver returns the next of the last two writes, for an old Work whose successor exists or is just being created.
func handOver(old, successor *GeneratedWork) []Write {
	switch {
	case old == nil || old.Terminating:
		return nil
	case !old.Emptied:
		emptied := *old
		emptied.Emptied = true
		return []Write{{Work: &emptied}}
	case successor.Applied && (successor.Report != nil || old.Report == nil):
		return []Write{{Work: old, Delete: true}}
	}
	return nil
}

// generated returns the Work that carries an object: the one of the standard name if it exists, or else the one of the old name.
// A report stays in the old Work until Karmada has copied it to the new one.
func (e *Existing) generated(kind WorkKind, cluster string) *GeneratedWork {
	current, old := e.named(kind, cluster, false), e.named(kind, cluster, true)
	switch {
	case current == nil && old != nil && !old.Emptied:
		return old
	case current != nil && current.Report == nil && old != nil && old.EnsembleID == current.EnsembleID:
		both := *current
		both.Report = old.Report
		return &both
	}
	return current
}

func (e *Existing) named(kind WorkKind, cluster string, oldName bool) *GeneratedWork {
	i := slices.IndexFunc(e.Generated, func(g GeneratedWork) bool { return g.Kind == kind && g.Cluster == cluster && g.OldName == oldName })
	if i < 0 {
		return nil
	}
	return &e.Generated[i]
}
