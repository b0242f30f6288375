package program

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// Release is a version of this project: a commit's full hash, or Current.
type Release string

const (
	// Current is the checkout as it stands.
	Current Release = ""
	// First is the oldest release from which an upgrade must work.
	First Release = "cd87e2f4b53b61d571a25229e291ba262921704f"
)

// Source returns the folder with the release's files. A commit's are taken from git on first use, and then cached.
func (r Release) Source(ctx context.Context) (string, error) {
	root, cache, err := folders()
	if err != nil || r == Current {
		return root, err
	}
	source := filepath.Join(cache, "release-"+string(r), "source")
	return source, makeOnce(ctx, source, func(partial string) error { return r.export(ctx, root, partial) })
}

func (r Release) export(ctx context.Context, repository, folder string) error {
	archive := folder + ".tar"
	defer func() { _ = os.Remove(archive) }()
	output, err := exec.CommandContext(ctx, "git", "-C", repository, "archive", "--output="+archive, string(r)).CombinedOutput()
	if err != nil {
		return fmt.Errorf("git cannot read commit %.7s in %s: use a full clone, or run `git fetch --unshallow` in a shallow one: %w\n%s",
			r, repository, err, output)
	}
	if err := os.Mkdir(folder, 0o755); err != nil {
		return err
	}
	if output, err := exec.CommandContext(ctx, "tar", "-xf", archive, "-C", folder).CombinedOutput(); err != nil {
		return fmt.Errorf("unpack commit %.7s: %w\n%s", r, err, output)
	}
	return nil
}

var builtCommands sync.Map // of paths

// Command builds a main package of the release, such as "./cmd/quorum-scheduler", and returns the program's path.
// A commit's program is built once and cached, and one of Current is built once per process.
func (r Release) Command(ctx context.Context, pkg string) (string, error) {
	source, err := r.Source(ctx)
	if err != nil {
		return "", err
	}
	_, cache, err := folders()
	if err != nil {
		return "", err
	}
	// A stable path lets `go build` skip the link when nothing has changed.
	key := sha256.Sum256(fmt.Appendln(nil, source, pkg))
	output := filepath.Join(cache, fmt.Sprintf("command-%x", key[:8]), filepath.Base(pkg))
	if r != Current {
		env := []string{"CGO_ENABLED=0", "GOWORK=off"}
		return output, makeOnce(ctx, output, func(partial string) error { return goBuild(ctx, source, env, nil, pkg, partial) })
	}
	return output, locked(ctx, output, func() error {
		if _, built := builtCommands.Load(output); built {
			return nil
		}
		// On one file system `go build` renames its result into place, so nobody runs half a program.
		env := []string{"GOTMPDIR=" + filepath.Dir(output)}
		if err := goBuild(ctx, source, env, nil, pkg, output); err != nil {
			return err
		}
		builtCommands.Store(output, true)
		return nil
	})
}
