package decide

import (
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

func TestJudgeCopies(t *testing.T) {
	copies := []state.Copy{
		{Kind: state.CopyUnfinished}, {Kind: state.CopyData}, {Kind: state.CopyData}, {Kind: state.CopyEmpty}, {Kind: state.CopyInUse},
	}
	// The newest copy is the newest with data.
	for votes, want := range map[bool][]bool{true: {false, false, true, false, true}, false: {false, true, true, false, true}} {
		for i, judged := range JudgeCopies(copies, votes) {
			if kept := judged.Kept != ""; kept != want[i] {
				t.Errorf("with votes %t, copy %d is %+v", votes, i, judged)
			}
		}
	}
}
