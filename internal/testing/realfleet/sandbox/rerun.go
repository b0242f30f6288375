package sandbox

import (
	"context"
	"fmt"
	"os"
)

// Main is a TestMain for tests that need a sandbox. Outside, it calls prepare, which may download, and then runs the
// test's program again in a sandbox. There it calls run, which is the Run of a testing.M.
func Main(prepare func(context.Context) error, run func() int) {
	if Inside() {
		os.Exit(run())
	}
	if err := rerun(context.Background(), prepare); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func rerun(ctx context.Context, prepare func(context.Context) error) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := prepare(ctx); err != nil {
		return err
	}
	return Run(ctx, os.Stdout, append([]string{self}, os.Args[1:]...)...)
}
