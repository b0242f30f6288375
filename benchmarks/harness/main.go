// Command harness measures quorum-scheduler beside Karmada's own code, on the same inputs.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/measure"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/report"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/suite"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
)

func main() {
	// Neither side pays for writing logs.
	klog.SetLogger(logr.Discard())
	log.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := newCommand().ExecuteContext(ctx)
	if stop(); err != nil {
		os.Exit(1)
	}
}

type flags struct {
	output, profile       string
	seed                  uint64
	short, cpuTime, write bool
}

func newCommand() *cobra.Command {
	var f flags
	help := "Measures quorum-scheduler beside Karmada's own code. A missed target is marked, and is no error.\n\nSuites:"
	for _, s := range suite.All {
		help += fmt.Sprintf("\n  %-17s %s", s.Name, s.Measures)
	}
	command := &cobra.Command{
		Use: "harness SUITE...", Long: help + fmt.Sprintf("\n  %-17s every one of them", "all"), SilenceUsage: true,
		RunE: func(command *cobra.Command, names []string) error {
			suites, err := choose(names)
			if err = errors.Join(err, f.check()); err != nil {
				return err
			}
			return f.profiled(func() error { return f.run(command.Context(), suites, command.OutOrStdout(), command.ErrOrStderr()) })
		},
	}
	set := command.Flags()
	set.StringVarP(&f.output, "output", "o", "table", "table or json")
	set.Uint64Var(&f.seed, "seed", 1, "Seed of the fleets, clusters and pods")
	set.BoolVar(&f.short, "short", false, "Use small sizes, for a quick look")
	set.BoolVar(&f.cpuTime, "cpu-time", false, "Time the in-process suites by processor time, which a busy machine disturbs less")
	set.BoolVar(&f.write, "write", false, "Rewrite these suites' tables in "+report.PagePath+", and "+report.ChartPath)
	set.StringVar(&f.profile, "cpu-profile", "", "Write a profile of this process to a `file`")
	return command
}

func suiteNames() (names []string) {
	for _, s := range suite.All {
		names = append(names, s.Name)
	}
	return names
}

func choose(names []string) ([]suite.Suite, error) {
	known := append(suiteNames(), "all")
	if len(names) == 0 {
		return nil, fmt.Errorf("name a suite: %s", strings.Join(known, ", "))
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no suite %q; the suites are %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(suite.All), func(s suite.Suite) bool {
		return !slices.Contains(names, s.Name) && !slices.Contains(names, "all")
	}), nil
}

func (f flags) check() error {
	switch {
	case f.output != "table" && f.output != "json":
		return fmt.Errorf("--output is %q, and must be table or json", f.output)
	case f.write && (f.short || f.seed != 1):
		return errors.New("--write publishes figures, which are measured at full size with seed 1; leave out --short and --seed")
	}
	return nil
}

func (f flags) profiled(run func() error) error {
	if f.profile == "" {
		return run()
	}
	file, err := os.Create(f.profile)
	if err != nil {
		return err
	}
	if err = pprof.StartCPUProfile(file); err == nil {
		err = run()
		pprof.StopCPUProfile()
	}
	return errors.Join(err, file.Close())
}

// run goes on after a suite that fails, so that a long run is not lost.
func (f flags) run(ctx context.Context, suites []suite.Suite, out, progress io.Writer) (err error) {
	options := suite.Options{Sizes: suite.Full, Seed: f.seed, Clock: measure.Wall, Progress: progress}
	if f.short {
		options.Sizes = suite.Short
	}
	if f.cpuTime {
		options.Clock = measure.CPU
	}
	rows := []report.Row{}
	for i, s := range suites {
		if ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		_, _ = fmt.Fprintf(progress, "[%d/%d at %.0fs] %s: %s\n", i+1, len(suites), measure.Wall().Seconds(), s.Name, s.Measures)
		run := report.Run{Conditions: report.Conditions()}
		if f.cpuTime && s.Clocked {
			run.Conditions += "; timed by processor time"
		}
		var failure error
		if run.Rows, failure = s.Run(ctx, options); failure == nil && f.write {
			failure = publish(s.Name, run)
		}
		rows, err = append(rows, run.Rows...), errors.Join(err, failure)
	}
	if f.output == "table" {
		return errors.Join(err, report.Table(out, rows))
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return errors.Join(err, encoder.Encode(rows))
}

func publish(name string, run report.Run) error {
	root, err := program.Root()
	if err != nil {
		return err
	}
	return report.Publish(root, name, run, suiteNames())
}
