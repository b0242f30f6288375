package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"
)

// The files that Publish writes, from the repository's root.
const (
	PagePath    = "docs/performance.md"
	ChartPath   = "docs/performance.svg"
	figuresPath = "benchmarks/harness/figures.json"
)

// Run is one suite's rows, and the conditions that they were measured under.
type Run struct {
	Conditions string `json:"conditions"`
	Rows       []Row  `json:"rows"`
}

// Conditions describes this machine at this moment.
func Conditions() string {
	processor := runtime.GOARCH
	// Only Linux has these two files.
	if info, err := os.ReadFile("/proc/cpuinfo"); err == nil {
		if _, rest, found := strings.Cut(string(info), "model name\t: "); found {
			processor, _, _ = strings.Cut(rest, "\n")
		}
	}
	parts := []string{
		time.Now().UTC().Format(time.DateOnly), fmt.Sprintf("%d cores of %s", runtime.NumCPU(), processor), runtime.GOOS, runtime.Version(),
	}
	if build, known := debug.ReadBuildInfo(); known {
		for _, module := range build.Deps {
			if module.Path == "github.com/karmada-io/karmada" {
				parts = append(parts, "Karmada "+module.Version)
			}
		}
	}
	if load, err := os.ReadFile("/proc/loadavg"); err == nil {
		minute, _, _ := strings.Cut(string(load), " ")
		parts = append(parts, "load average "+minute+" at the start")
	}
	return strings.Join(parts, ", ")
}

// Publish rewrites the page's table for one suite, and the chart. The others, listed in order, keep their last figures.
func Publish(root, suite string, run Run, order []string) error {
	figures := map[string]Run{}
	saved, err := os.ReadFile(filepath.Join(root, figuresPath))
	if err == nil {
		err = json.Unmarshal(saved, &figures)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("reading %s: %w", figuresPath, err)
	}
	figures[suite] = run
	if saved, err = json.MarshalIndent(figures, "", "  "); err != nil {
		return err
	}

	text, err := os.ReadFile(filepath.Join(root, PagePath))
	if err != nil {
		return err
	}
	page, err := withTable(string(text), suite, run)
	if err != nil {
		return err
	}
	var headlines []Row
	for _, name := range order {
		headlines = append(headlines, slices.DeleteFunc(slices.Clone(figures[name].Rows), func(r Row) bool { return r.Headline == "" })...)
	}
	for path, content := range map[string]string{figuresPath: string(saved) + "\n", PagePath: page, ChartPath: chart(headlines)} {
		err = errors.Join(err, os.WriteFile(filepath.Join(root, path), []byte(content), 0o644))
	}
	return err
}

func withTable(page, suite string, run Run) (string, error) {
	const end = "<!-- end -->"
	begin := "<!-- " + suite + " -->"
	before, rest, begins := strings.Cut(page, begin)
	old, after, ends := strings.Cut(rest, end)
	if !begins || !ends || strings.Contains(old, "<!--") {
		return "", fmt.Errorf("%s has no place for the table of %s; add the lines %s and %s", PagePath, suite, begin, end)
	}
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }
	table := line(headings) + "|---|--:|--:|--:|---|---|\n"
	for _, row := range run.Rows {
		table += line(row.cells())
	}
	return fmt.Sprintf("%s%s\n%s\n<sub>%s</sub>\n%s%s", before, begin, table, run.Conditions, end, after), nil
}
