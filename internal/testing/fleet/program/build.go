package program

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/process"
)

// Root returns the checkout that holds the working directory.
func Root() (string, error) {
	start, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "tools", "fleet", "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", fmt.Errorf("no tools/fleet/go.mod at or above %s: run this inside a checkout of quorum-scheduler", start)
}

func folders() (root, cache string, err error) {
	root, rootErr := Root()
	cache, cacheErr := os.UserCacheDir()
	return root, filepath.Join(cache, "quorum-scheduler"), errors.Join(rootErr, cacheErr)
}

// KarmadaSource returns the folder of the pinned Karmada module, which holds its CRDs and manifests.
func KarmadaSource(ctx context.Context) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, "go", "mod", "download", "-json", karmada)
	cmd.Dir = filepath.Join(root, "tools", "fleet")
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go mod download %s: %w\n%s", karmada, err, out)
	}
	var module struct{ Dir string }
	err = json.Unmarshal(out, &module)
	return module.Dir, err
}

func goBuild(ctx context.Context, dir string, env, flags []string, pkg, output string) error {
	log := output + ".log"
	defer func() { _ = os.Remove(log) }() // an error carries its tail
	return process.Run(ctx, process.Spec{
		Name:    "go build " + pkg,
		Path:    "go",
		Args:    slices.Concat([]string{"build", "-buildvcs=false"}, flags, []string{"-o", output, pkg}),
		Env:     append(os.Environ(), env...),
		Dir:     dir,
		LogPath: log,
	})
}

// makeOnce has produce write a file or a folder at partial, and renames that to output, unless output exists.
// So whoever finds output finds all of it, even after a crash.
func makeOnce(ctx context.Context, output string, produce func(partial string) error) error {
	return locked(ctx, output, func() error {
		if _, err := os.Stat(output); err == nil {
			return nil
		}
		partial := output + ".partial"
		if err := os.RemoveAll(partial); err != nil {
			return err
		}
		if err := produce(partial); err != nil {
			return err
		}
		return os.Rename(partial, output)
	})
}

// locked does work while no other goroutine or process works on the same output.
func locked(ctx context.Context, output string, work func() error) error {
	if err := os.MkdirAll(filepath.Dir(output), 0o755); err != nil {
		return err
	}
	lock, err := os.Create(output + ".lock")
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	for {
		err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return work()
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return fmt.Errorf("lock %s: %w", lock.Name(), err)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait for another build of %s: %w", output, ctx.Err())
		case <-time.After(200 * time.Millisecond):
		}
	}
}
