package solver

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"

	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// share is the cluster's weight under rule 4, or under rule 8 by room.
func (c *cluster) share(kind ruleKind) int64 {
	if kind == ruleWeights {
		return max(c.Weight, 1)
	}
	return int64(max(c.Capacity, 1))
}

// fraction is a price. The k-th replica of a cluster adds (2k-1)/weight to Σ replicas²/weight.
type fraction struct {
	// denominator is zero in a price that is only approximate.
	numerator, denominator uint64
	value                  float64
}

func priceOf(replica int32, weight int64) fraction {
	return fraction{uint64(2*replica - 1), uint64(weight), float64(2*replica-1) / float64(weight)}
}

func (f fraction) compare(g fraction) int {
	fHigh, fLow := bits.Mul64(f.numerator, g.denominator)
	gHigh, gLow := bits.Mul64(g.numerator, f.denominator)
	return cmp.Or(cmp.Compare(fHigh, gHigh), cmp.Compare(fLow, gLow))
}

// roundingError is far more than the relative error of the floating-point sums here. Closer calls are made in integers.
const roundingError = 1e-11

// squaredOverWeight charges each leaf replicas²/weight.
type squaredOverWeight struct {
	*state
	// weights is indexed by node.
	weights            []int64
	lightest, heaviest int64
	prices             []fraction
}

func (s *state) narrowToShares(kind ruleKind) {
	c := &squaredOverWeight{state: s, weights: make([]int64, len(s.parent)), lightest: math.MaxInt64}
	for i := range s.clusters {
		weight := s.clusters[i].share(kind)
		c.weights[int(s.firstLeaf())+i] = weight
		c.lightest, c.heaviest = min(c.lightest, weight), max(c.heaviest, weight)
	}
	if c.lightest == c.heaviest {
		s.narrowToEven(s.leafLayer())
		return
	}
	(&market[fraction]{s, s.leafLayer(), c}).sell(0, s.replicas)
}

// bought is how many replicas a weight buys at a price, before rounding down.
func bought(price float64, weight int64) float64 {
	if replicas := (price*float64(weight) + 1) / 2; replicas < 2*model.MaxStatelessReplicas {
		return replicas
	}
	return 2 * model.MaxStatelessReplicas
}

func (c *squaredOverWeight) demand(from, to int32, price fraction) (least, most int64) {
	weights := c.weights[from:to]
	if price.denominator == 0 {
		for i, b := range c.bounds[from:to] {
			most += int64(b.clamp(int32(bought(price.value, weights[i]))))
		}
		return most, most
	}
	for i, b := range c.bounds[from:to] {
		replicas := bought(price.value, weights[i])
		below, upTo := int32(replicas*(1-roundingError)), int32(replicas*(1+roundingError))
		if below < upTo {
			switch priceOf(upTo, weights[i]).compare(price) {
			case -1:
				below = upTo
			case 1:
				upTo = below
			}
		}
		least += int64(b.clamp(below))
		most += int64(b.clamp(upTo))
	}
	return least, most
}

func (c *squaredOverWeight) clearingPrice(v, total int32, most func(fraction) int64) fraction {
	if most(fraction{}) >= int64(total) {
		return fraction{}
	}
	// Bisect in floating point until each leaf has few replicas whose price lies in between.
	low, high := 0.5/float64(c.heaviest), 2*float64(total)/float64(c.lightest)
	for high > low*(1+2/float64(total)) {
		if middle := math.Sqrt(low * high); most(fraction{value: middle}) >= int64(total) {
			high = middle
		} else {
			low = middle
		}
	}
	prices := c.prices[:0]
	from, to := c.leavesUnder(v)
	for leaf := from; leaf < to; leaf++ {
		b, weight := c.bounds[leaf], c.weights[leaf]
		last := min(b.hi, total, int32(bought(high, weight)*(1+roundingError)))
		for k := max(b.lo, int32(bought(low, weight)*(1-roundingError))) + 1; k <= last; k++ {
			prices = append(prices, priceOf(k, weight))
		}
	}
	c.prices = prices

	// Select among those exactly.
	var clearing fraction
	for len(prices) > 0 {
		pivot, side := prices[len(prices)/2], 1
		if most(pivot) >= int64(total) {
			clearing, side = pivot, -1
		}
		rest := prices[:0]
		for _, price := range prices {
			if price.compare(pivot) == side {
				rest = append(rest, price)
			}
		}
		prices = rest
	}
	return clearing
}

// compareShares compares Σ replicas²/weight of two placements exactly.
func (p *problem) compareShares(a, b placement, kind ruleKind) int {
	x, y := p.leaves(a), p.leaves(b)
	difference := func(i int) int64 { return int64(x[i]-y[i]) * int64(x[i]+y[i]) }
	var sum, size float64
	for i := range x {
		if x[i] != y[i] {
			term := float64(difference(i)) / float64(p.clusters[i].share(kind))
			sum += term
			size += math.Abs(term)
		}
	}
	if size == 0 || math.Abs(sum) > size*roundingError {
		return cmp.Compare(sum, 0)
	}

	byWeight := map[int64]int64{}
	for i := range x {
		if x[i] != y[i] {
			byWeight[p.clusters[i].share(kind)] += difference(i)
		}
	}
	var exact big.Rat
	for weight, difference := range byWeight {
		if difference != 0 {
			exact.Add(&exact, big.NewRat(difference, weight))
		}
	}
	return exact.Sign()
}
