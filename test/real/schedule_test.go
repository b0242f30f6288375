package real_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// shapes has the spread over three regions for each count that the nemesis scales to.
var shapes = map[int]string{3: "1/1/1", 5: "2/2/1", 7: "3/2/2"}

// longestFault outlasts both Karmada's patience and failover-after.
const longestFault = 2 * time.Minute

// round is one fault among the members, what the user asks for meanwhile, and what befalls the hub.
type round struct {
	fault, hubFault fault
	// region and neighbour are indexes of Regions.
	region, neighbour, pick int
	// hubAfter is how long the scheduler may work on the round before the hub's fault begins.
	lasts, hubAfter time.Duration
	replicas        int
	// agentTag is empty unless the agents are upgraded.
	agentTag string
}

func (r round) String() string {
	text := fmt.Sprintf("%s in %s for %s, %d replicas", r.fault.name, regions[r.region].Name, r.lasts, r.replicas)
	if r.agentTag != "" {
		text += ", agents upgraded"
	}
	return text + ", " + r.hubFault.name
}

// schedule depends on nothing but its arguments, and a longer one begins with the shorter. Every fault comes before any repeats.
func schedule(seed uint64, count int) []round {
	random := rand.New(rand.NewPCG(seed, 0))
	all, replicas := make([]round, count), 5
	var order []int
	for i := range all {
		if i%len(faults) == 0 {
			order = random.Perm(len(faults))
		}
		places := random.Perm(len(regions))
		r := round{fault: faults[order[i%len(faults)]], hubFault: hubSpared, region: places[0], neighbour: places[1], pick: random.IntN(6)}
		r.lasts = []time.Duration{15 * time.Second, 45 * time.Second, longestFault}[random.IntN(3)]
		if r.fault.failsOver {
			r.lasts = longestFault
		}
		if random.IntN(3) == 0 {
			r.hubFault, r.hubAfter = hubFaults[random.IntN(len(hubFaults))], time.Duration(random.Int64N(int64(r.lasts/2)))
		}
		switch random.IntN(5) {
		case 0:
			r.agentTag = fmt.Sprint("round-", i+1)
		case 1:
			if replicas == 5 {
				replicas = []int{3, 7}[random.IntN(2)]
			} else {
				replicas = 5
			}
		}
		r.replicas = replicas
		all[i] = r
	}
	return all
}

func TestASeedReplaysItsSchedule(t *testing.T) {
	written := func(rounds []round) (lines []string) {
		for _, r := range rounds {
			lines = append(lines, fmt.Sprint(r, r.neighbour, r.pick, r.hubAfter))
		}
		return lines
	}
	long := written(schedule(7, 40))
	if short := written(schedule(7, 20)); !slices.Equal(short, long[:20]) {
		t.Errorf("the shorter schedule is\n%q\nand the longer begins\n%q", short, long[:20])
	}
	if slices.Equal(long, written(schedule(8, 40))) {
		t.Error("two seeds have one schedule")
	}
	first := schedule(7, len(faults))
	for _, f := range faults {
		if !slices.ContainsFunc(first, func(r round) bool { return r.fault.name == f.name }) {
			t.Errorf("a fault repeats before %q has come", f.name)
		}
	}
}
