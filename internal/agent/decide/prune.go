package decide

import "github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"

// JudgeCopies says which of a volume's copies, given oldest first, must stay. Votes is whether the member's present data serves.
func JudgeCopies(copies []state.Copy, votes bool) []state.PrunableCopy {
	newest := -1
	for i, found := range copies {
		if found.Kind == state.CopyData {
			newest = i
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
		case found.Kind == state.CopyData && !votes:
			judged[i].Kept = "its member is in no quorum, so this data may be needed"
		}
	}
	return judged
}
