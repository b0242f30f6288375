package images

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// standIn is an image made of this machine's files.
type standIn struct {
	name string
	// files maps a path in the image to a file or a folder here. The shared libraries that they need come along.
	files map[string]string
	// texts maps a path in the image to its contents.
	texts map[string]string
	// folders are empty, and every user may write to them.
	folders []string
	// instructions end the image's Dockerfile.
	instructions []string
}

func (image standIn) fill(ctx context.Context, root string) error {
	for path, source := range image.files {
		if err := copyWithLibraries(ctx, root, path, source); err != nil {
			return err
		}
	}
	for path, text := range image.texts {
		if err := write(filepath.Join(root, path), []byte(text)); err != nil {
			return err
		}
	}
	for _, path := range image.folders {
		folder := filepath.Join(root, path)
		if err := errors.Join(os.MkdirAll(folder, 0o755), os.Chmod(folder, 0o777)); err != nil {
			return err
		}
	}
	return nil
}

var libraryPath = regexp.MustCompile(`(/\S+) \(0x`)

// copyWithLibraries follows links, since Debian's Java keeps its settings in /etc.
func copyWithLibraries(ctx context.Context, root, path, source string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if info.IsDir() {
		entries, err := os.ReadDir(source)
		for _, entry := range entries {
			entryErr := copyWithLibraries(ctx, root, filepath.Join(path, entry.Name()), filepath.Join(source, entry.Name()))
			// Debian's Java also has links to packages that need not be installed.
			if !errors.Is(entryErr, fs.ErrNotExist) {
				err = errors.Join(err, entryErr)
			}
		}
		return err
	}
	if err := copyFile(filepath.Join(root, path), source); err != nil {
		return err
	}
	if info.Mode()&0o111 == 0 && !strings.HasSuffix(source, ".so") {
		return nil
	}
	listing, _ := exec.CommandContext(ctx, "ldd", source).Output() // it fails for a script or a static program, which need none
	for _, match := range libraryPath.FindAllStringSubmatch(string(listing), -1) {
		if err := copyFile(filepath.Join(root, match[1]), match[1]); err != nil {
			return err
		}
	}
	return nil
}

func copyFile(path, source string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	contents, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	return write(path, contents)
}

func write(path string, contents []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, contents, 0o755)
}
