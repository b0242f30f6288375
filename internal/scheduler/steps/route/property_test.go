package route_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps/route"
)

func sum(counts []byte) (total int32) {
	for _, count := range counts {
		total += int32(count)
	}
	return total
}

func exposedAt(move route.Move, counts []byte) []v1alpha1.Level {
	var sites []topology.Site
	for i, count := range counts {
		if count > 0 {
			sites = append(sites, topology.Site{Name: move.Stops[i].Name, Location: move.Stops[i].Location, Replicas: int32(count)})
		}
	}
	survived := topology.Survives(move.Keep, sites, max(sum(counts)/2+1, move.MinAvailable))
	return slices.DeleteFunc(slices.Clone(move.Keep), func(level v1alpha1.Level) bool { return slices.Contains(survived, level) })
}

// ends returns the counts at first, once the lost members have left, and at last.
func ends(move route.Move) (first, start, target []byte) {
	for _, s := range move.Stops {
		first, target = append(first, byte(s.From)), append(target, byte(s.To))
		start = append(start, byte(s.From-max(0, min(s.Down, s.From-s.To))))
	}
	return first, start, target
}

func withinBounds(move route.Move, counts []byte, n, m int32) bool {
	used := 0
	for i, count := range counts {
		if int32(count) < move.Stops[i].Min || int32(count) > move.Stops[i].Max {
			return false
		}
		used += int(min(count, 1))
	}
	return used <= 25 && min(n, m) <= sum(counts) && sum(counts) <= max(n, m)+1
}

// replay checks every step, and counts the exposed ones after the lost members have left.
func replay(t *testing.T, move route.Move, steps []v1alpha1.Step) (exposed int) {
	t.Helper()
	counts, start, target := ends(move)
	drops := int(sum(counts) - sum(start))
	for n, step := range steps {
		i := slices.IndexFunc(move.Stops, func(s route.Stop) bool { return s.Name == step.Cluster })
		if step.Action == v1alpha1.ActionAdd {
			counts[i]++
		} else {
			counts[i]--
		}
		if n == drops-1 && !slices.Equal(counts, start) || n >= drops && !withinBounds(move, counts, sum(start), sum(target)) {
			t.Fatalf("step %d of %s is out of bounds", n, text(steps))
		}
		if want := exposedAt(move, counts); !slices.Equal(step.Exposed, want) {
			t.Fatalf("step %d of %s exposes %v, want %v", n, text(steps), step.Exposed, want)
		}
		if n >= drops && len(step.Exposed) > 0 {
			exposed++
		}
	}
	if !slices.Equal(counts, target) {
		t.Fatalf("%s ends at %v, want %v", text(steps), counts, target)
	}
	return exposed
}

// bruteForce returns the length of the shortest safe order, or else the length and the fewest exposed steps of a direct one.
func bruteForce(move route.Move) (steps, exposed int) {
	_, start, target := ends(move)
	neighbours := func(counts string) (next []string) {
		for i := range counts {
			for _, count := range []byte{counts[i] + 1, counts[i] - 1} {
				changed := []byte(counts)
				if changed[i] = count; withinBounds(move, changed, sum(start), sum(target)) {
					next = append(next, string(changed))
				}
			}
		}
		return next
	}
	depth := map[string]int{string(start): 0}
	for queue := []string{string(start)}; len(queue) > 0; queue = queue[1:] {
		if queue[0] == string(target) {
			return depth[queue[0]], 0
		}
		for _, next := range neighbours(queue[0]) {
			if _, seen := depth[next]; !seen {
				if depth[next] = depth[queue[0]] + 1; len(exposedAt(move, []byte(next))) == 0 {
					queue = append(queue, next)
				}
			}
		}
	}

	distance := func(counts string) (d int) {
		for i := range counts {
			d += int(max(counts[i], target[i]) - min(counts[i], target[i]))
		}
		return d
	}
	fewest := map[string]int{string(start): 0}
	for range distance(string(start)) {
		reached := map[string]int{}
		for counts, before := range fewest {
			for _, next := range neighbours(counts) {
				if distance(next) > distance(counts) {
					continue
				}
				after := before + min(1, len(exposedAt(move, []byte(next))))
				if known, seen := reached[next]; !seen || after < known {
					reached[next] = after
				}
			}
		}
		fewest = reached
	}
	return distance(string(start)), fewest[string(target)]
}

func randomMove(seed uint64) route.Move {
	random := rand.New(rand.NewPCG(seed, 1))
	var move route.Move
	regions := 3 + random.IntN(2)
	for i := range 4 + random.IntN(4) {
		s := stop(fmt.Sprint("c", i), fmt.Sprint("r", i%regions), 0, 0)
		s.Location.Zones = [][]string{nil, {"1"}, {"2"}, {"1", "2"}, {"3"}}[random.IntN(5)]
		if random.IntN(30) == 0 {
			s.Location.Region = ""
		}
		move.Stops = append(move.Stops, s)
	}
	// Members go round the clusters with gaps, so that both ends often survive.
	scatter := func(members int, count func(*route.Stop) *int32) {
		for i := random.IntN(7); members > 0; members, i = members-1, i+[]int{1, 1, 1, 2, 4}[random.IntN(5)] {
			*count(&move.Stops[i%len(move.Stops)])++
		}
	}
	n := 3 + random.IntN(5)
	scatter(n, func(s *route.Stop) *int32 { return &s.From })
	scatter(n+[]int{0, 0, 0, 2, -2, 1}[random.IntN(6)], func(s *route.Stop) *int32 { return &s.To })
	// Moves inside a region are the ones that call for detours.
	if len(move.Stops) > regions && random.IntN(2) == 0 {
		for i := range move.Stops {
			move.Stops[i].From, move.Stops[i].To = 0, 0
		}
		for member := range n {
			region := member % regions
			move.Stops[region].From++
			if region+regions < len(move.Stops) && random.IntN(2) == 0 {
				region += regions
			}
			move.Stops[region].To++
		}
	}
	for i := range move.Stops {
		s := &move.Stops[i]
		s.Max = max(s.From, s.To) + random.Int32N(3)
		if random.IntN(5) == 0 {
			s.Min = min(s.From, s.To)
		}
		if random.IntN(15) == 0 {
			s.Down = random.Int32N(s.From + 1)
		}
	}
	if random.IntN(5) == 0 {
		move.MinAvailable = int32(n/2 + 2)
	}
	move.Keep = []v1alpha1.Level{v1alpha1.LevelRegion, v1alpha1.LevelZone, v1alpha1.LevelCluster}
	if random.IntN(10) > 0 {
		first, _, target := ends(move)
		lost := slices.Concat(exposedAt(move, first), exposedAt(move, target))
		move.Keep = slices.DeleteFunc(move.Keep, func(level v1alpha1.Level) bool { return slices.Contains(lost, level) })
	}
	return move
}

func TestEqualsBruteForce(t *testing.T) {
	var withDetour, withExposure int
	for seed := range uint64(1500) {
		move := randomMove(seed)
		steps := route.Steps(move)
		exposed := replay(t, move, steps)
		first, start, _ := ends(move)
		wantSteps, wantExposed := bruteForce(move)
		if len(steps) != int(sum(first)-sum(start))+wantSteps || exposed != wantExposed || text(route.Steps(move)) != text(steps) {
			input, _ := json.Marshal(move)
			t.Fatalf("seed %d: got %s, want %d steps with %d exposed: %s", seed, text(steps), wantSteps, wantExposed, input)
		}
		direct := 0
		for _, s := range move.Stops {
			direct += int(max(s.From, s.To) - min(s.From, s.To))
		}
		withDetour += min(1, len(steps)-direct)
		withExposure += min(1, exposed)
	}
	if withDetour < 50 || withExposure < 50 {
		t.Errorf("only %d moves took a detour and %d were exposed", withDetour, withExposure)
	}
}
