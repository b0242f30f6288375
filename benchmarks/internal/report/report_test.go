package report

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCells(t *testing.T) {
	for want, row := range map[string]Row{
		"0.123 ms|1.23 ms|10×|5× better|met":                   Row{Unit: Milliseconds, Ours: 0.12345, Karmada: 1.2345}.Better(5),
		"1000 ms|4990 ms|4.99×|5× better|MISSED":               Row{Unit: Milliseconds, Ours: 1000, Karmada: 4990}.Better(5),
		"30 per second|40 per second|0.75×|1.2× better|MISSED": Row{Unit: PerSecond, Ours: 30, Karmada: 40}.Better(1.2),
		"99.9%|32%||at least 100%|MISSED":                      Row{Unit: Percent, Ours: 99.99, Karmada: 32}.AtLeast(100),
		"500 MB|250 MB|0.5×|under 500 MB|MISSED":               Row{Unit: Megabytes, Ours: 500, Karmada: 250}.Under(500),
		"0|7||at most 0|met":                                   Row{Unit: Cases, Karmada: 7}.AtMost(0),
		"1|0|||":                                               {Unit: Cases, Ours: 1},
	} {
		if got := strings.Join(row.cells()[1:], "|"); got != want {
			t.Errorf("%+v reads %s, want %s", row, got, want)
		}
	}
}

func rootWith(t *testing.T, page string) string {
	root := t.TempDir()
	for _, path := range []string{PagePath, figuresPath} {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(root, path)), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(root, PagePath), []byte(page), 0o644); err != nil {
		t.Fatal(err)
	}
	return root
}

func read(t *testing.T, root, path string) string {
	content, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func runOf(name string) Run {
	return Run{
		Conditions: "at " + name, Rows: []Row{
			Row{Case: name, Unit: Milliseconds, Ours: 2, Karmada: 4, Headline: "<" + name + ">"}.Better(5),
		},
	}
}

func TestPublishRewritesOnlyItsSuite(t *testing.T) {
	root := rootWith(t, "first\n<!-- a -->\n<!-- end -->\nbetween\n<!-- b -->\nstale\n<!-- end -->\nlast\n")
	for _, step := range [][2]string{{"a", "old"}, {"b", "kept"}, {"a", "new"}} {
		if err := Publish(root, step[0], runOf(step[1]), []string{"a", "b"}); err != nil {
			t.Fatal(err)
		}
	}
	table := func(name string) string {
		return "| Case | Ours | Karmada | Advantage | Target | Result |\n|---|--:|--:|--:|---|---|\n| " + name +
			" | 2 ms | 4 ms | 2× | 5× better | MISSED |\n\n<sub>at " + name + "</sub>\n<!-- end -->\n"
	}
	got, want := read(t, root, PagePath), "first\n<!-- a -->\n"+table("new")+"between\n<!-- b -->\n"+table("kept")+"last\n"
	if got != want {
		t.Errorf("the page is\n%s\nwant\n%s", got, want)
	}

	var svg struct {
		Panels []struct {
			Titles []string `xml:"text>tspan"`
			Bars   []struct {
				Width float64 `xml:"width,attr"`
			} `xml:"rect"`
		} `xml:"g"`
	}
	if err := xml.Unmarshal([]byte(read(t, root, ChartPath)), &svg); err != nil {
		t.Fatal(err)
	}
	p := svg.Panels
	if len(p) != 2 || p[0].Titles[0] != "<new>" || p[1].Titles[0] != "<kept>" || 2*p[0].Bars[0].Width != p[0].Bars[1].Width {
		t.Errorf("the chart has %+v, want the panels <new> and <kept>, with our bar half of Karmada's", p)
	}
}

func TestPublishLeavesAPageWithoutMarkersAlone(t *testing.T) {
	for _, page := range []string{"text\n", "<!-- a -->\ntext\n", "<!-- a -->\ntext\n<!-- b -->\n<!-- end -->\n"} {
		root := rootWith(t, page)
		err := Publish(root, "a", runOf("new"), []string{"a"})
		if err == nil || !strings.Contains(err.Error(), "<!-- a -->") || read(t, root, PagePath) != page {
			t.Errorf("%q gives the error %v, want one that names the marker, and no change", page, err)
		}
	}
}
