// Package images builds a real fleet's container images with buildah, and serves them to its nodes.
// Ours come from the Dockerfile. The others are stand-ins, made of pinned programs and of this machine's.
package images

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/process"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/realfleet/sandbox"
)

// Store is a folder of images.
type Store struct {
	Dir string
	// LogPath is the file that takes buildah's output.
	LogPath string
}

// Build builds every image. It works offline, after Prepare.
func (s Store) Build(ctx context.Context) error {
	if !sandbox.Inside() {
		return errors.New("images are built only inside a sandbox, where buildah's mounts and caches vanish")
	}
	if err := os.MkdirAll(s.layout(""), 0o700); err != nil {
		return err
	}
	// buildah would otherwise create /etc/cni/net.d.
	if err := os.WriteFile(s.settingsPath(), fmt.Appendf(nil, "[network]\nnetwork_config_dir = %q\n", s.Dir), 0o600); err != nil {
		return err
	}
	all, err := standIns(ctx)
	if err != nil {
		return err
	}
	for _, image := range all {
		if err := s.assemble(ctx, image); err != nil {
			return err
		}
		if err := s.publish(ctx, image.name); err != nil {
			return err
		}
	}
	if err := s.buildOurs(ctx); err != nil {
		return err
	}
	// The folder is in memory, and only the published layouts are read from now on.
	return s.buildah(ctx, "rmi", "--all", "--force")
}

func (s Store) layout(name string) string { return filepath.Join(s.Dir, "layouts", name) }

func (s Store) settingsPath() string { return filepath.Join(s.Dir, "containers.conf") }

// assemble builds an image from scratch.
func (s Store) assemble(ctx context.Context, image standIn) error {
	folder, err := os.MkdirTemp(s.Dir, image.name)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if err := image.fill(ctx, filepath.Join(folder, "root")); err != nil {
		return fmt.Errorf("gather the files of the image %s: %w", image.name, err)
	}
	dockerfile := strings.Join(append([]string{"FROM scratch", "COPY root/ /"}, image.instructions...), "\n")
	if err := os.WriteFile(filepath.Join(folder, "Dockerfile"), []byte(dockerfile), 0o600); err != nil {
		return err
	}
	return s.build(ctx, "--tag", image.name, folder)
}

func (s Store) build(ctx context.Context, args ...string) error {
	return s.buildah(ctx, append([]string{"build", "--pull-never", "--isolation=chroot"}, args...)...)
}

func (s Store) publish(ctx context.Context, name string) error {
	return s.buildah(ctx, "push", "--disable-compression", "localhost/"+name, "oci:"+s.layout(name))
}

func (s Store) buildah(ctx context.Context, args ...string) error {
	storage := []string{"--root", filepath.Join(s.Dir, "storage"), "--runroot", filepath.Join(s.Dir, "run"), "--storage-driver=overlay"}
	return process.Run(ctx, process.Spec{
		Name: "buildah " + strings.Join(args, " "), Path: "buildah", Args: slices.Concat(storage, args), LogPath: s.LogPath,
		Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.Dir, "CONTAINERS_CONF=" + s.settingsPath()},
	})
}
