package report

import (
	"fmt"
	"html"
	"strings"
)

const (
	columns, panelWidth, panelHeight = 2, 440, 88
	margin, longestBar               = 20, 235
)

// chart draws a pair of bars for each row, on a scale of its own that starts at zero.
func chart(rows []Row) string {
	var svg strings.Builder
	add := func(format string, args ...any) { svg.WriteString(fmt.Sprintf(format, args...) + "\n") }
	width, height := 2*margin+columns*panelWidth, margin+(len(rows)+columns-1)/columns*panelHeight
	add(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="sans-serif" font-size="13" fill="#1f2328">`, width, height)
	add(`<title>quorum-scheduler beside Karmada</title>`)
	add(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	for i, row := range rows {
		better := "less"
		if row.Unit.moreIsBetter() {
			better = "more"
		}
		add(`<g transform="translate(%d %d)">`, margin+i%columns*panelWidth, margin+i/columns*panelHeight)
		add(`<text y="12"><tspan font-weight="bold">%s</tspan><tspan dx="8" font-size="11" fill="#59636e">%s is better</tspan></text>`,
			html.EscapeString(row.Headline), better)
		for j, bar := range []struct {
			name, colour string
			value        float64
		}{{"Ours", "#0969da", row.Ours}, {"Karmada", "#8c959f", row.Karmada}} {
			y, length := 22+22*j, 1.0
			if bar.value > 0 {
				length = max(length, longestBar*bar.value/max(row.Ours, row.Karmada))
			}
			add(`<text y="%d">%s</text>`, y+13, bar.name)
			add(`<rect x="66" y="%d" width="%.1f" height="17" fill="%s"/>`, y, length, bar.colour)
			add(`<text x="%.1f" y="%d">%s</text>`, 72+length, y+13, html.EscapeString(row.Unit.format(bar.value)))
		}
		add(`</g>`)
	}
	add(`</svg>`)
	return svg.String()
}
