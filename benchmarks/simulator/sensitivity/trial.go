package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// trial builds and runs simulators in a folder of its own.
type trial struct {
	folder  string
	seeds   uint64
	workers int
}

// intact is the simulator that has every guard.
func (t trial) intact() string { return filepath.Join(t.folder, "intact") }

// edited returns the guard's file without the guard.
func (g guard) edited(root string) (string, error) {
	text, err := os.ReadFile(filepath.Join(root, g.file))
	if err != nil {
		return "", err
	}
	if count := strings.Count(string(text), g.text); count != 1 {
		return "", fmt.Errorf("%s has %q %d times, and must have it once: correct guards.go", g.file, g.text, count)
	}
	return strings.Replace(string(text), g.text, g.replacement, 1), nil
}

func build(ctx context.Context, program string, flags ...string) error {
	args := slices.Concat([]string{"build", "-ldflags=-s -w", "-o", program}, flags, []string{"./benchmarks/simulator"})
	if output, err := exec.CommandContext(ctx, "go", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("building the simulator: %w\n%s", err, output)
	}
	return nil
}

func (t trial) buildWithout(ctx context.Context, g guard) (program string, err error) {
	text, err := g.edited(".")
	if err != nil {
		return "", err
	}
	program = filepath.Join(t.folder, "edited")
	source, overlay := program+".go", program+".json"
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": {g.file: source}})
	if err := errors.Join(err, os.WriteFile(source, []byte(text), 0o600), os.WriteFile(overlay, replacements, 0o600)); err != nil {
		return "", err
	}
	return program, build(ctx, program, "-overlay", overlay)
}

// without says what the simulator makes of a missing guard. A seed that fails with the guard too does not count.
func (t trial) without(ctx context.Context, g guard) (result string, err error) {
	program, err := t.buildWithout(ctx, g)
	if err != nil {
		return "", err
	}
	for first := uint64(1); first <= t.seeds; {
		seed, objection, err := t.play(ctx, program, g, first, t.seeds-first+1)
		if err != nil {
			return "", err
		}
		if objection == "" {
			break
		}
		if _, anyway, err := t.play(ctx, t.intact(), g, seed, 1); anyway == "" {
			return objection, err
		}
		first = seed + 1
	}
	return fmt.Sprintf("no objection within %d seeds", t.seeds), nil
}

var violation = regexp.MustCompile(`(?m)^seed (\d+) breaks the rule that [^:]*`)

// play returns the first violation, or no objection.
func (t trial) play(ctx context.Context, program string, g guard, first, seeds uint64) (seed uint64, objection string, err error) {
	output, err := exec.CommandContext(ctx, program, "--stop", fmt.Sprint("--agents=", g.needsAgents()), fmt.Sprint("--rivals=", g.rivals()),
		fmt.Sprint("--workers=", t.workers), fmt.Sprint("--first-seed=", first), fmt.Sprint("--seeds=", seeds)).Output()
	found := violation.FindStringSubmatch(string(output))
	if found == nil {
		return 0, "", err
	}
	seed, err = strconv.ParseUint(found[1], 10, 64)
	return seed, found[0], err
}
