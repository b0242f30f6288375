// Package report turns the suites' rows into a table, the page of figures and its chart.
package report

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"text/tabwriter"
)

// Unit is what a row counts.
type Unit string

// The units. Less is better in all but Percent and PerSecond.
const (
	Milliseconds Unit = "ms"
	Megabytes    Unit = "MB"
	Percent      Unit = "%"
	PerSecond    Unit = "per second"
	Times        Unit = "times"
	Cases        Unit = "cases"
	Writes       Unit = "writes"
	Calls        Unit = "calls"
	Cores        Unit = "cores"
)

func (u Unit) moreIsBetter() bool { return u == Percent || u == PerSecond }

// Row is one measurement of both sides.
type Row struct {
	Suite   string  `json:"suite"`
	Case    string  `json:"case"`
	Unit    Unit    `json:"unit"`
	Ours    float64 `json:"ours"`
	Karmada float64 `json:"karmada"`
	// Target is empty, and Met nil, in a row that only informs.
	Target string `json:"target,omitempty"`
	Met    *bool  `json:"met,omitempty"`
	// Headline is the row's title in the chart, if it is drawn there.
	Headline string `json:"headline,omitempty"`
}

// advantage is how many times better our figure is.
func (r Row) advantage() float64 {
	if r.Unit.moreIsBetter() {
		return r.Ours / r.Karmada
	}
	return r.Karmada / r.Ours
}

func (r Row) judged(met bool, format string, args ...any) Row {
	r.Target, r.Met = fmt.Sprintf(format, args...), &met
	return r
}

// Better sets the target that our figure is some times better than Karmada's.
func (r Row) Better(times float64) Row { return r.judged(r.advantage() >= times, "%g× better", times) }

// AtLeast sets the target that our figure reaches a bound.
func (r Row) AtLeast(bound float64) Row {
	return r.judged(r.Ours >= bound, "at least %s", r.Unit.format(bound))
}

// AtMost sets the target that our figure does not pass a bound.
func (r Row) AtMost(bound float64) Row {
	return r.judged(r.Ours <= bound, "at most %s", r.Unit.format(bound))
}

// Under sets the target that our figure stays below a bound.
func (r Row) Under(bound float64) Row {
	return r.judged(r.Ours < bound, "under %s", r.Unit.format(bound))
}

// number keeps three significant digits, and all of a larger number's.
func number(value float64) string {
	if value != 0 {
		scale := math.Pow10(max(0, 2-int(math.Floor(math.Log10(math.Abs(value))))))
		value = math.Round(value*scale) / scale
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}

func (u Unit) format(value float64) string {
	switch u {
	case Percent:
		// Rounding up could turn a miss into 100%.
		return number(math.Floor(value*10+1e-9)/10) + "%"
	case Times:
		return number(value) + "×"
	case Cases, Writes, Calls:
		return number(value)
	}
	return number(value) + " " + string(u)
}

var headings = []string{"Case", "Ours", "Karmada", "Advantage", "Target", "Result"}

func (r Row) cells() []string {
	var advantage, result string
	if (r.Unit == Milliseconds || r.Unit == Megabytes || r.Unit == PerSecond) && r.Ours != 0 && r.Karmada != 0 {
		advantage = Times.format(r.advantage())
	}
	if r.Met != nil {
		result = map[bool]string{true: "met", false: "MISSED"}[*r.Met]
	}
	return []string{r.Case, r.Unit.format(r.Ours), r.Unit.format(r.Karmada), advantage, r.Target, result}
}

// Table writes rows for a terminal.
func Table(out io.Writer, rows []Row) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	line := func(text string, cells []string) {
		for _, cell := range cells {
			text += "\t" + cell
		}
		// Flush reports a failed write.
		_, _ = fmt.Fprintln(table, text)
	}
	line("Suite", headings)
	for _, row := range rows {
		line(row.Suite, row.cells())
	}
	return table.Flush()
}
