package images

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	pullRequest = regexp.MustCompile(`^/v2/(.+)/(manifests|blobs)/([^/]+)$`)
	digest      = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)
)

// ServeHTTP is the part of a registry that a pull needs. An image is known by the last word of its repository, under any tag.
func (s Store) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	match := pullRequest.FindStringSubmatch(r.URL.Path)
	if match == nil {
		http.NotFound(w, r)
		return
	}
	layout, kind, reference := s.layout(path.Base(match[1])), match[2], match[3]
	if kind == "manifests" {
		w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
		if !digest.MatchString(reference) {
			var err error
			if reference, err = onlyManifest(layout); err != nil {
				http.Error(w, err.Error(), http.StatusNotFound)
				return
			}
		}
	}
	w.Header().Set("Docker-Content-Digest", reference)
	http.ServeFile(w, r, filepath.Join(layout, "blobs", "sha256", strings.TrimPrefix(reference, "sha256:")))
}

func onlyManifest(layout string) (string, error) {
	text, err := os.ReadFile(filepath.Join(layout, "index.json"))
	if err != nil {
		return "", err
	}
	var index struct{ Manifests []struct{ Digest string } }
	if err := json.Unmarshal(text, &index); err != nil {
		return "", err
	}
	if len(index.Manifests) != 1 {
		return "", fmt.Errorf("%s has %d manifests, not one", layout, len(index.Manifests))
	}
	return index.Manifests[0].Digest, nil
}
