package decide

import "github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"

// JudgeCopies says which of a volume's copies, given oldest first, must stay. Votes is whether the member's present data serves.
//
// Each lineage has its own newest copy. After two restores in a row, only the older copy has the writes since the backups.
func JudgeCopies(copies []state.Copy, votes bool) []state.PrunableCopy {
	newest, newestOf := -1, map[state.Lineage]int{}
	for i, found := range copies {
		if found.Kind == state.CopyData {
			newest, newestOf[found.Lineage] = i, i
		}
	}
	judged := make([]state.PrunableCopy, len(copies))
	for i, found := range copies {
		judged[i].Copy = found
		switch {
		case found.Kind == state.CopyInUse:
			judged[i].Kept = "a recovery or a restore is using it"
		case i == newest:
			judged[i].Kept = "it is the newest copy on its volume"
		case found.Kind == state.CopyData && i == newestOf[found.Lineage]:
			judged[i].Kept = "it may hold writes that the later copies lack, as after a restore or a recovery"
		case found.Kind == state.CopyData && !votes:
			judged[i].Kept = "its member is in no quorum, so this data may be needed"
		}
	}
	return judged
}
