// Command sensitivity takes out one guard of the product at a time, and reports the first seed at which the simulator objects.
// It runs from the top of the repository, and changes no file there.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
)

func main() {
	var t trial
	flag.Uint64Var(&t.seeds, "seeds", 10_000, "how many histories to play without each guard")
	flag.IntVar(&t.workers, "workers", 1, "how many histories to play at once; with more, the seed that is found may not be the first")
	names := flag.String("guards", "", "a regular expression for the names of the guards to take out")
	flag.Parse()
	if err := run(t, *names); err != nil {
		fmt.Fprintln(os.Stderr, "sensitivity:", err)
		os.Exit(1)
	}
}

func run(t trial, names string) error {
	chosen, err := regexp.Compile(names)
	if err != nil {
		return fmt.Errorf("--guards: %w", err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if t.folder, err = os.MkdirTemp("", "sensitivity"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(t.folder) }()
	if err := build(ctx, t.intact()); err != nil {
		return err
	}
	for _, g := range guards {
		if !chosen.MatchString(g.name) {
			continue
		}
		result, err := t.without(ctx, g)
		if err != nil {
			return fmt.Errorf("%s: %w", g.name, err)
		}
		fmt.Printf("%-30s %s\n", g.name, result)
	}
	return nil
}
