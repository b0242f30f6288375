package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/explain"
)

// page collects lines of text.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) {
	p.WriteString(strings.TrimRight(Printable(fmt.Sprintf(format, args...)), " ") + "\n")
}

func (p *page) tree(indent string, branches []*branch) {
	for i, b := range branches {
		fork, trunk := "├─ ", "│  "
		if i == len(branches)-1 {
			fork, trunk = "└─ ", "   "
		}
		p.line("%s%s%s", indent, fork, b.text())
		p.tree(indent+trunk, b.children)
	}
}

// aligned pads every column to its widest cell.
func aligned(rows [][]string) []string {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	lines := make([]string, len(rows))
	for n, row := range rows {
		for i, cell := range row {
			lines[n] += fmt.Sprintf("%-*s  ", widths[i], cell)
		}
	}
	return lines
}

func (p *page) table(title string, rows [][]string) {
	p.line("%s:", title)
	for _, row := range aligned(rows) {
		p.line("  %s", row)
	}
}

func (p *page) peerLists(r *Report) {
	if len(r.PeerLists) == 0 {
		return
	}
	title := "In the ConfigMap " + v1alpha1.ObjectName(r.Workload.Name)
	if len(r.Steps) > 0 {
		title += ", before the steps"
	}
	p.line("%s:", title)
	for _, key := range slices.Sorted(maps.Keys(r.PeerLists)) {
		p.line("  %s:", key)
		for line := range strings.SplitSeq(r.PeerLists[key], "\n") {
			p.line("    %s", line)
		}
	}
}

func (p *page) steps(steps []v1alpha1.Step, ofCopies bool) {
	if len(steps) == 0 {
		return
	}
	rows := make([][]string, len(steps))
	for i, step := range steps {
		what := "a member"
		if ofCopies {
			what = "a copy"
		} else if step.Count > 0 {
			what = Count(step.Count, "replica")
		}
		var action string
		switch step.Action {
		case v1alpha1.ActionAdd:
			action = fmt.Sprintf("Add %s to %s", what, step.Cluster)
		case v1alpha1.ActionRemove:
			action = fmt.Sprintf("Remove %s from %s", what, step.Cluster)
		default:
			action = fmt.Sprintf("%s the pods in %s", step.Action, step.Cluster)
		}
		rows[i] = []string{fmt.Sprintf("%*d. %s", len(fmt.Sprint(len(steps))), i+1, action)}
		if mark := exposure(step); mark != "" {
			rows[i] = append(rows[i], mark)
		}
	}
	p.table("Steps", rows)
}

// exposure returns "" for a step that is safe.
func exposure(step v1alpha1.Step) string {
	if len(step.Exposed) == 0 && step.ForcedBy == "" {
		return ""
	}
	mark := "! exposed"
	if len(step.Exposed) > 0 {
		mark += " to the loss of a " + either(step.Exposed)
	}
	if step.ForcedBy != "" {
		mark += "; " + model.DescribeForce(step.ForcedBy) + " puts it before its replacement"
	}
	return mark
}

func (p *page) verdicts(verdicts []explain.Verdict) {
	if len(verdicts) == 0 {
		return
	}
	rows := [][]string{{"CLUSTER", "NOW", "TARGET", "ROOM", "ROOM FROM", "WHY"}}
	for _, v := range verdicts {
		rows = append(rows, []string{v.Cluster, fmt.Sprint(v.Running), fmt.Sprint(v.Target), room(&v), source(&v), v.Why})
		if v.Fix != "" {
			rows = append(rows, []string{"", "", "", "", "", "to change that: " + v.Fix})
		}
	}
	p.table("Clusters", rows)
}

func room(v *explain.Verdict) string {
	switch {
	case v.Room == nil:
		return "-"
	case v.RoomOrMore:
		return fmt.Sprint(*v.Room, "+")
	default:
		return fmt.Sprint(*v.Room)
	}
}

func source(v *explain.Verdict) string {
	if v.Basis == "" {
		return cmp.Or(v.Source, "-")
	}
	return fmt.Sprintf("%s (%s)", v.Source, v.Basis)
}
