// Package backup is the format of a backup: a gzipped tar file, with a manifest and then the system's own files.
// gzip's checksum and length come last, so a file that is damaged or cut short anywhere cannot pass for whole.
package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

const (
	manifestName = "backup.json"
	maxManifest  = 1 << 20
	// format rises only if an earlier release would misread the file.
	format = 1
	// chunk keeps gzip's small writes from each becoming a frame of the exec stream.
	chunk = 256 << 10
)

// Manifest says what a backup holds. Users keep these files, so no name in its JSON may change.
type Manifest struct {
	Format int `json:"format"`
	// System and Version are the server's.
	System     string            `json:"system"`
	Version    string            `json:"version,omitempty"`
	Workload   v1alpha1.Workload `json:"workload"`
	EnsembleID string            `json:"ensembleID"`
	Member     string            `json:"member"`
	// Time is when the backup began. It holds every write that was acknowledged before.
	Time time.Time `json:"time"`
	// Through is the same point in the system's own terms, such as "revision 42".
	Through string   `json:"through"`
	Files   []string `json:"files"`
}

// File is one of the system's own.
type File struct {
	Name string
	Size int64
	io.Reader
}

// Write streams a backup. After an error, what it has written is no valid one.
func Write(out io.Writer, manifest Manifest, files []File) error {
	manifest.Format, manifest.Files = format, nil
	for _, file := range files {
		manifest.Files = append(manifest.Files, file.Name)
	}
	text, err := json.MarshalIndent(manifest, "", "  ")
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(out, chunk)
	compressed, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed) // the level is valid
	archive := tar.NewWriter(compressed)
	for _, file := range append([]File{{manifestName, int64(len(text)), bytes.NewReader(text)}}, files...) {
		if err := archive.WriteHeader(&tar.Header{Name: file.Name, Size: file.Size, Mode: 0o600, ModTime: manifest.Time}); err != nil {
			return err
		}
		if _, err := io.Copy(archive, file); err != nil {
			return fmt.Errorf("copying %s: %w", file.Name, err)
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return errors.Join(compressed.Close(), buffered.Flush())
}

// Reader reads a backup as a stream.
type Reader struct {
	// Manifest is not known to be sound until Unpack has succeeded.
	Manifest Manifest
	stream   io.Reader
	archive  *tar.Reader
}

// plainName keeps a file inside the folder that it is unpacked into.
var plainName = regexp.MustCompile(`^\w[\w.-]*$`)

var errNoBackup = errors.New("it is not a file that `kubectl quorum backup` wrote, or has been unpacked or converted since")

// NewReader reads as far as the manifest.
func NewReader(in io.Reader) (*Reader, error) {
	compressed, err := gzip.NewReader(bufio.NewReaderSize(in, chunk))
	switch {
	case errors.Is(err, io.EOF):
		return nil, errors.New("it is empty")
	case errors.Is(err, gzip.ErrHeader):
		return nil, errNoBackup
	case err != nil:
		return nil, damaged(err)
	}
	r := &Reader{stream: explained{compressed}}
	r.archive = tar.NewReader(r.stream)
	header, err := r.archive.Next()
	if err != nil || header.Name != manifestName || json.NewDecoder(io.LimitReader(r.archive, maxManifest)).Decode(&r.Manifest) != nil {
		return nil, r.unlessDamaged(errNoBackup)
	}
	switch {
	case r.Manifest.Format > format:
		return nil, r.unlessDamaged(errors.New("it has the format of a later release: upgrade kubectl-quorum and the agent"))
	case len(r.Manifest.Files) == 0 || slices.ContainsFunc(r.Manifest.Files, func(name string) bool { return !plainName.MatchString(name) }):
		return nil, r.unlessDamaged(errNoBackup)
	}
	return r, nil
}

// Unpack hands over each file, and then checks the whole. Nothing that it handed over may be used unless it returns nil.
func (r *Reader) Unpack(take func(File) error) error {
	for _, name := range r.Manifest.Files {
		header, err := r.archive.Next()
		if err != nil || header.Name != name {
			return r.unlessDamaged(fmt.Errorf("it lacks %s, which its manifest lists", name))
		}
		if err := take(File{Name: name, Size: header.Size, Reader: r.archive}); err != nil {
			return err
		}
	}
	return r.unlessDamaged(nil)
}

// unlessDamaged reads to the end, since damage can show as any other fault before the checksum is reached.
func (r *Reader) unlessDamaged(fault error) error {
	if _, err := io.Copy(io.Discard, r.stream); err != nil {
		return err
	}
	return fault
}

// Check reads a whole backup, and keeps only its manifest.
func Check(in io.Reader) (Manifest, error) {
	r, err := NewReader(in)
	if err != nil {
		return Manifest{}, err
	}
	return r.Manifest, r.Unpack(func(File) error { return nil })
}

// explained puts gzip's errors in the user's terms.
type explained struct{ io.Reader }

func (e explained) Read(p []byte) (int, error) {
	n, err := e.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return n, err
}

func damaged(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("it is cut short or damaged")
	}
	return fmt.Errorf("it is damaged (%w)", err)
}
