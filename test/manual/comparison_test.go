package manual

import (
	"io/fs"
	"strings"
	"testing"
)

// proofs has, for each row of the README's comparison, the tests of its cells: Karmada's first, each as folder/test.
var proofs = map[string][]string{
	"Five replicas over three regions": {"benchmarks/internal/suite/TestSafety", "test/e2e/TestFiveReplicasSurviveARegion"},
	"Write latency":                    {"benchmarks/internal/suite/TestWriteTime", "test/ensemble/TestEtcdLeaderComesHome"},
	"A StatefulSet's pod names":        {"test/e2e/TestKarmadaNamesAPodZeroInEveryCluster", "test/e2e/TestNamesSurviveAKillAfterEveryWrite"},
	"A move": {
		"test/e2e/TestKarmadaRemovesOldReplicasAtAnEdit", "test/e2e/TestKarmadaEvictsGracefully", "test/e2e/TestMoveFourOfSevenAcrossKills",
	},
	"A typo in the selector": {"test/e2e/TestKarmadaDeletesTheWorkloadAtATypo", "test/e2e/TestHeldBindingRecovers"},
	"A cluster that returns": {
		"benchmarks/internal/suite/TestOutage", "test/e2e/TestKarmadaGivesBackOnlyWhenAsked",
		"test/e2e/TestDeploymentFailsOverAndReturnsTwice", "test/e2e/TestWorkloadRebalancer",
	},
	"arm64 and x86": {"test/e2e/TestKarmadaSendsPodsToTheWrongArchitecture", "test/e2e/TestArchitecture"},
	"One pod per node": {
		"test/e2e/TestKarmadaCountsNoNodes", "internal/cli/TestRoomForEachKindOfPod", "test/e2e/TestOnePodPerNode",
	},
	"The database's own member list": {"test/ensemble/TestEtcd"},
}

func TestEveryRowOfTheComparisonHasItsTests(t *testing.T) {
	_, table, _ := strings.Cut(read(t, "README.md"), "| | Karmada's scheduler | quorum-scheduler |\n|---|---|---|\n")
	table, _, _ = strings.Cut(table, "\n\n")
	for row := range strings.Lines(table + "\n") {
		title, _, _ := strings.Cut(strings.TrimPrefix(row, "| "), " |")
		if len(proofs[title]) == 0 {
			t.Errorf("no test is named for the row %q", title)
		}
		for _, proof := range proofs[title] {
			folder, name, _ := strings.Cut(proof, "/Test")
			files, _ := fs.Glob(checkout, folder+"/*_test.go")
			var sources strings.Builder
			for _, file := range files {
				sources.WriteString(read(t, file))
			}
			if !strings.Contains(sources.String(), "func Test"+name+"(") {
				t.Errorf("the row %q relies on %s, which is gone", title, proof)
			}
		}
	}
}
