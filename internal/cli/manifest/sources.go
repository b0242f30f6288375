package manifest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/cli-runtime/pkg/resource"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// source is the text of one file. kubectl's builder could open the files itself, but would expand their aliases unchecked.
type source struct {
	name string
	text []byte
}

// sources reads what one value of -f stands for.
func (r *Reader) sources(ctx context.Context, name string, recursive bool) ([]source, error) {
	switch {
	case name == "-" && r.stdinRead:
		return nil, errors.New("standard input can be read only once; put one of the inputs in a file")
	case name == "-":
		r.stdinRead = true
		read, err := r.read("standard input", r.Stdin)
		return []source{read}, err
	case strings.HasPrefix(name, "http://") || strings.HasPrefix(name, "https://"):
		read, err := r.download(ctx, name)
		return []source{read}, err
	}
	paths, err := filesOf(name, recursive)
	if err != nil {
		return nil, err
	}
	all := make([]source, len(paths))
	for i, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if all[i], err = r.read(path, bytes.NewReader(data)); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (r *Reader) read(name string, from io.Reader) (source, error) {
	text, err := io.ReadAll(transform.NewReader(from, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err != nil {
		return source{}, fmt.Errorf("reading %s: %w", name, err)
	}
	return source{name, text}, r.countAliases(name, text)
}

func (r *Reader) download(ctx context.Context, url string) (source, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return source{}, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return source{}, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return source{}, fmt.Errorf("reading %s: the server answered %s", url, response.Status)
	}
	return r.read(url, response.Body)
}

// filesOf lists a file, the manifests in a folder, or those of all that a pattern matches.
func filesOf(name string, recursive bool) (files []string, err error) {
	roots := []string{name}
	if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) {
		if roots, _ = filepath.Glob(name); len(roots) == 0 {
			return nil, fmt.Errorf("the path %q does not exist", name)
		}
	}
	for _, root := range roots {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && path != root && !recursive:
				return filepath.SkipDir
			case !entry.IsDir() && (path == root || slices.Contains(resource.FileExtensions, filepath.Ext(path))):
				files = append(files, path)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// kustomize builds a kustomization with kubectl's options.
func (r *Reader) kustomize(folder string) (source, error) {
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionLegacy
	resources, err := krusty.MakeKustomizer(options).Run(checkedDisk{filesys.MakeFsOnDisk(), r}, folder)
	if err != nil {
		return source{}, err
	}
	text, err := resources.AsYaml()
	return source{folder, text}, err
}

// checkedDisk counts the aliases in each file that kustomize reads.
type checkedDisk struct {
	filesys.FileSystem
	reader *Reader
}

func (d checkedDisk) ReadFile(path string) ([]byte, error) {
	data, err := d.FileSystem.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// A generator's file need not be YAML, so only the total can refuse one.
	if _, err := d.reader.read(path, bytes.NewReader(data)); d.reader.aliased > maxAliased {
		return nil, err
	}
	return data, nil
}
