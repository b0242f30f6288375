package main

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pluginset"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/recorded"
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(gcPercent)
	os.Exit(m.Run())
}

var plugins = sync.OnceValues(func() (*pluginset.Set, error) { return pluginset.New([]string{"*"}, nil) })

func honest(t testing.TB) setup {
	t.Helper()
	built, err := plugins()
	if err != nil {
		t.Fatal(err)
	}
	return setup{plugins: built}
}

func runCommand(setup setup, args string) (code int, output string) {
	var out bytes.Buffer
	code = run(strings.Fields(args), setup, &out, &out)
	return code, out.String()
}

func TestThousandHistories(t *testing.T) {
	code, output := runCommand(honest(t), "--first-seed 1 --seeds 1000")
	if code != 0 || !strings.HasPrefix(output, "1000 histories, 0 violations;") {
		t.Errorf("exit code %d:\n%s", code, output)
	}
	recorded.Check(t, regexp.MustCompile(`digest \w+`).FindString(output))
}

func TestHistoriesWithAgents(t *testing.T) {
	code, output := runCommand(honest(t), "--agents --first-seed 1 --seeds 200")
	if code != 0 || !strings.HasPrefix(output, "200 histories, 0 violations;") {
		t.Errorf("exit code %d:\n%s", code, output)
	}
}

func TestHistoriesWithRivals(t *testing.T) {
	code, output := runCommand(honest(t), "--rivals 2 --first-seed 1 --seeds 50")
	if code != 0 || !strings.HasPrefix(output, "50 histories, 0 violations;") {
		t.Errorf("exit code %d:\n%s", code, output)
	}
}

func TestSeedPlaysTheSameWayTwice(t *testing.T) {
	setup := honest(t)
	setup.tracing = true
	for seed := range uint64(40) {
		setup.withAgents = seed%2 == 1
		setup.rivals = int(seed / 36)
		if diff := cmp.Diff(simulate(seed, setup).trace, simulate(seed, setup).trace); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
	}
}

// A simulator in which nothing much happened would pass too.
func TestHistoriesHaveEveryKindOfEvent(t *testing.T) {
	expectEvents(t, honest(t),
		"^.{11}Stateless workload", "gate:Reported", "has an estimator",
		"is down for", "is cut off from the hub for", "ready=false", "arrives in any order",
		"our cache of .* lags", "Karmada's cache of .* lags",
		"meet conflicts", "stops with [1-9] writes left", "a replaced scheduler goes on", "no new pod starts", "fails for", "has no room for",
		"someone deletes pod", "is created again", "CannotReturn", "clocks that are off by -1m", "the clocks of . are set",
		"the policy selects", "has 0 replicas", `image \{\d+ true\}`, "the user approves",
		`\(Joining\)`, `\(Leaving\)`, "updating [a-f]", "NoMajority", "StepStalled", "RebalancePending", "leaves the ensemble",
		"does not reach [a-f] for", "has the only links", "is dead for", "MembersCutOff", "tell of each member: true",
		"is dead for 2400s", "the hub is restored", "HubBehind", "the user lifts the suspension",
	)
}

func TestHistoriesWithAgentsHaveEveryKindOfEvent(t *testing.T) {
	setup := honest(t)
	setup.withAgents = true
	expectEvents(t, setup,
		"like etcd", "like ZooKeeper", "to found", "to join", "to resume", "has run before and lost its data", "put back to a snapshot",
		"the user adopts", "the adopted members go on", "the user recovers", "recovered: the other members may join",
		"leaves the ensemble", "MembersCutOff",
	)
}

func expectEvents(t *testing.T, setup setup, patterns ...string) {
	t.Helper()
	missing := map[string]*regexp.Regexp{}
	for _, pattern := range patterns {
		missing[pattern] = regexp.MustCompile(pattern)
	}
	setup.tracing = true
	for seed := uint64(1); seed <= 1000 && len(missing) > 0; seed++ {
		for _, line := range simulate(seed, setup).trace {
			for pattern, expression := range missing {
				if expression.MatchString(line) {
					delete(missing, pattern)
				}
			}
		}
	}
	for pattern := range missing {
		t.Errorf("no history has %q", pattern)
	}
}

func TestViolationPrintsItsSeedAndExitsWithOne(t *testing.T) {
	setup := honest(t)
	setup.intercept = skipTheZeroStep
	seed, _ := firstViolation(t, setup, ruleIdentity)
	code, output := runCommand(setup, fmt.Sprintf("--first-seed %d --seeds 1", seed))
	lines := strings.Split(strings.TrimSpace(output), "\n")
	if code != 1 || !strings.HasPrefix(lines[0], fmt.Sprintf("seed %d breaks the rule that %s", seed, ruleIdentity)) ||
		!strings.Contains(output, "is created in") || len(lines) > shownEvents+4 ||
		!strings.HasPrefix(lines[len(lines)-2], "1 histories, 1 violations;") {
		t.Errorf("exit code %d:\n%s", code, output)
	}
}

func TestEveryExcuseIsInTheManual(t *testing.T) {
	page, err := os.ReadFile("../../docs/simulator.md")
	if err != nil {
		t.Fatal(err)
	}
	for why, name := range excuseNames {
		if name == "" || !bytes.Contains(page, []byte("| `"+name+"` |")) {
			t.Errorf("docs/simulator.md has no row for excuse %d, %q", why, name)
		}
	}
}

func TestBadArguments(t *testing.T) {
	for _, args := range []string{"--seeds 0", "--seeds -1", "--workers 0", "--rivals -1", "--first-seed x", "--seeds 1 extra", "--unknown"} {
		if code, output := runCommand(honest(t), args); code != 2 || output == "" {
			t.Errorf("%s: exit code %d, output %q", args, code, output)
		}
	}
}

func BenchmarkHistory(b *testing.B) {
	setup := honest(b)
	for seed := uint64(1); b.Loop(); seed++ {
		simulate(seed, setup)
	}
}
