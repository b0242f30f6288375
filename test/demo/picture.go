package main

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// The picture's measures, in pixels.
const (
	pictureWidth = 840
	plotLeft     = 96
	plotRight    = pictureWidth - 20
	plotTop      = 62
	chartHeight  = 56
	laneHeight   = 20
	sectionGap   = 12
	letterWidth  = 7
)

// The picture has a background of its own, since a page's theme need not be the system's.
const style = `text { font: 12px sans-serif; fill: #1f2328 } .title { font-size: 15px; font-weight: bold } .note { fill: #59636e }
.page { fill: #fff } .rule { stroke: #d1d9e0 } .kill { stroke: #cf222e; stroke-width: 1.5 } .alarm { fill: #cf222e; font-weight: bold }
.writes { fill: #218bff } .votes, .Stable { fill: #aceebb } .joins, .Changing { fill: #b6e3ff }
.dead, .Held { fill: #ffcecb } .Degraded { fill: #fae17d }
@media (prefers-color-scheme: dark) {
text { fill: #f0f6fc } .note { fill: #9198a1 } .page { fill: #0d1117 } .rule { stroke: #3d444d }
.kill { stroke: #ff7b72 } .alarm { fill: #ff7b72 } .writes { fill: #4493f8 } .votes, .Stable { fill: #196c2e }
.joins, .Changing { fill: #1158c7 } .dead, .Held { fill: #8e1519 } .Degraded { fill: #7d4e00 }
}`

// canvas draws a timeline from the top down.
type canvas struct {
	timeline
	body strings.Builder
	// from and to are the first and the last second, and y is how far down the drawing has come.
	from, to, y float64
}

// draw returns an SVG of the writes, the phases and each region's members over time.
func draw(t timeline) string {
	c := &canvas{timeline: t, from: t.seconds(t.samples[0].at), to: t.seconds(t.samples[len(t.samples)-1].at), y: plotTop}
	phases := t.spans(func(s sample) string { return string(s.placement.Phase) })
	title := fmt.Sprintf("etcd loses a region: writes pause for %.1f s, and it is whole again after %.0f s",
		t.pause.Seconds(), phases[len(phases)-1].from)
	c.text(16, 26, "title", "start", title)
	c.drawWrites()
	c.section("phase")
	c.lane(phases, func(s span) string { return s.state })
	for _, region := range regions {
		c.drawRegion(region)
	}
	c.drawAxis()
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d">
<title>%[3]s</title>
<style>
%[4]s
</style>
<rect class="page" width="100%%" height="100%%" rx="6"/>
%[5]s</svg>
`, pictureWidth, int(c.y), title, style, &c.body)
}

func (c *canvas) x(seconds float64) float64 {
	return plotLeft + (seconds-c.from)/(c.to-c.from)*(plotRight-plotLeft)
}

func (c *canvas) text(x, y float64, class, anchor, text string) {
	fmt.Fprintf(&c.body, "<text x=\"%.0f\" y=\"%.0f\" class=%q text-anchor=%q>%s</text>\n", x, y, class, anchor, html.EscapeString(text))
}

func (c *canvas) box(x, y, width, height float64, class string) {
	fmt.Fprintf(&c.body, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" class=%q/>\n", x, y, max(width, 1), height, class)
}

func (c *canvas) line(x1, y1, x2, y2 float64, class string) {
	fmt.Fprintf(&c.body, "<path d=\"M%.1f %.1fL%.1f %.1f\" class=%q/>\n", x1, y1, x2, y2, class)
}

func (c *canvas) drawWrites() {
	const width = 0.5
	first := math.Ceil(c.from/width) * width
	var counts []int
	for from := first; from+width <= c.to; from += width {
		counts = append(counts, c.writesIn(from, from+width))
	}
	most := float64(slices.Max(append(counts, 1)))
	for i, count := range counts {
		if from, height := first+float64(i)*width, float64(count)/most*chartHeight; count > 0 {
			c.box(c.x(from), c.y+chartHeight-height, c.x(from+width)-c.x(from)-1, height, "writes")
		}
	}
	c.text(plotLeft-6, c.y+9, "note", "end", fmt.Sprintf("%.0f/s", most/width))
	c.text(16, c.y+chartHeight/2+4, "", "start", "writes")
	c.text(plotLeft-6, c.y+chartHeight, "note", "end", "0")
	c.y += chartHeight
}

func (c *canvas) section(name string) {
	c.line(16, c.y+sectionGap/2, plotRight, c.y+sectionGap/2, "rule")
	c.y += sectionGap
	c.text(16, c.y+14, "", "start", name)
}

// lane leaves out a label that does not fit.
func (c *canvas) lane(spans []span, label func(span) string) {
	for _, s := range spans {
		x, width := c.x(s.from), c.x(s.to)-c.x(s.from)
		c.box(x, c.y+1, width, laneHeight-2, s.state)
		if text := label(s); float64(len(text)*letterWidth+6) < width {
			c.text(x+5, c.y+14, "", "start", text)
		}
	}
	c.y += laneHeight
}

func (c *canvas) drawRegion(region string) {
	c.section(region)
	members := c.membersIn(region)
	if len(members) == 0 || c.lifeOf(members[0])[0].from > 0 {
		c.text(plotLeft+5, c.y+14, "note", "start", "spare")
	}
	for _, member := range members {
		life := c.lifeOf(member)
		c.lane(life, func(s span) string {
			if s.state == voting {
				return member.Name
			}
			return s.state
		})
		if last := life[len(life)-1]; last.state == dead {
			c.text(c.x(last.to)+5, c.y-6, "note", "start", "removed")
		}
	}
	if len(members) == 0 {
		c.y += laneHeight
	}
}

func (c *canvas) drawAxis() {
	c.section("")
	c.line(c.x(0), plotTop-18, c.x(0), c.y-sectionGap/2, "kill")
	c.text(c.x(0)+6, plotTop-8, "alarm", "start", c.lost+" is killed, with the leader")
	step := 5 * math.Ceil(c.to/60)
	for seconds := 0.0; seconds <= c.to; seconds += step {
		c.line(c.x(seconds), c.y-sectionGap/2, c.x(seconds), c.y, "rule")
		c.text(c.x(seconds), c.y+13, "note", "middle", fmt.Sprintf("%.0f s", seconds))
	}
	c.y += 26
	x := float64(plotLeft)
	for _, key := range []struct{ state, meaning string }{
		{voting, "a member that votes"}, {joining, "one that starts and catches up"}, {dead, "one that is dead, and still listed"},
	} {
		c.box(x, c.y, 14, 14, key.state)
		c.text(x+20, c.y+11, "note", "start", key.meaning)
		x += float64(len(key.meaning)*letterWidth + 30)
	}
	c.y += 28
}
