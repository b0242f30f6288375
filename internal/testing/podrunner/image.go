package podrunner

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Image says what stands in for a container image on this machine.
type Image struct {
	// Files maps absolute paths in the image to local programs or folders. They are rewritten as mount
	// paths are, and a command without a slash is looked up among their base names. A container can
	// start no other program, except one in a mount. $PATH has their local folders and then the machine's.
	Files map[string]string
	// Folders are the paths in the image that its programs write to. Unless
	// something is mounted there, each start of a container gets them empty.
	Folders []string
	// Entrypoint, Cmd and Env are as in the image's Dockerfile.
	Entrypoint, Cmd []string
	Env             map[string]string
}

var tagOrDigest = regexp.MustCompile(`[:@][^/]*$`)

func repository(image string) string { return tagOrDigest.ReplaceAllString(image, "") }

// program finds the local program behind a command.
func (i Image) program(command string, paths pathMap) (string, error) {
	if local := paths.rewrite(command); local != command {
		return local, nil
	}
	for _, file := range slices.Sorted(maps.Keys(i.Files)) {
		if file == command || path.Base(file) == command {
			return i.Files[file], nil
		}
	}
	return "", fmt.Errorf("%q is in neither the image nor a mount: add it to the image's Files", command)
}

func (i Image) searchPath() string {
	var folders []string
	for _, local := range slices.Sorted(maps.Values(i.Files)) {
		folders = append(folders, filepath.Dir(local))
	}
	return strings.Join(append(slices.Compact(folders), os.Getenv("PATH")), ":")
}

// pathMap maps absolute paths in a container to local ones.
type pathMap map[string]string

// word matches a whole path, so that neither /database nor http://data is mistaken for /data.
var word = regexp.MustCompile(`[\w./-]+`)

// rewrite makes every path in text local, by the deepest entry that holds it.
func (m pathMap) rewrite(text string) string {
	return word.ReplaceAllStringFunc(text, func(found string) string {
		for end := len(found); end > 0; end = strings.LastIndexByte(found[:end], '/') {
			if local, ok := m[found[:end]]; ok {
				return local + found[end:]
			}
		}
		return found
	})
}
