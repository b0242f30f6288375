package zookeeper

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/internal/backup"
)

// openSnapshot stays readable if autopurge deletes it.
type openSnapshot struct {
	*os.File
	dataFile
	size int64
}

func (s openSnapshot) files() []backup.File {
	return []backup.File{{Name: s.name, Size: s.size, Reader: io.NewSectionReader(s, 0, s.size)}}
}

// openSoundSnapshot chooses as ZooKeeper does when it starts: the newest may be half written.
func (d *zooKeeper) openSoundSnapshot() (openSnapshot, error) {
	snapshots, faults := d.files("snapshot.")
	for _, snapshot := range slices.Backward(snapshots) {
		if filepath.Ext(snapshot.name) == ".snappy" {
			return openSnapshot{}, fmt.Errorf("%s cannot be checked: set snapshot.compression.method to gz, or leave it out", snapshot.name)
		}
		file, err := os.Open(d.dataPath(snapshot.name))
		if err != nil {
			return openSnapshot{}, err
		}
		info, err := file.Stat()
		if err == nil {
			err = checkSeal(io.NewSectionReader(file, 0, info.Size()), filepath.Ext(snapshot.name) == ".gz")
		}
		if err == nil {
			return openSnapshot{File: file, dataFile: snapshot, size: info.Size()}, nil
		}
		faults = errors.Join(faults, fmt.Errorf("%s: %w", snapshot.name, err), file.Close())
	}
	return openSnapshot{}, fmt.Errorf("ZooKeeper has no sound snapshot: %w", cmp.Or(faults, os.ErrNotExist))
}

// checkSeal checks the end of a snapshot: the Adler-32 of all before it, in eight bytes, and then the string "/".
func checkSeal(snapshot io.Reader, gzipped bool) (err error) {
	const sealSize, window = 13, 64 << 10
	if gzipped {
		if snapshot, err = gzip.NewReader(snapshot); err != nil {
			return err
		}
	}
	reader, sum := bufio.NewReaderSize(snapshot, window), adler32.New()
	for {
		ahead, err := reader.Peek(window)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		body := max(0, len(ahead)-sealSize)
		_, _ = sum.Write(ahead[:body])
		if err == nil {
			_, _ = reader.Discard(body) // they were peeked
			continue
		}
		if seal := append(binary.BigEndian.AppendUint64(nil, uint64(sum.Sum32())), 0, 0, 0, 1, '/'); !bytes.Equal(ahead[body:], seal) {
			return errors.New("it is unfinished or damaged")
		}
		return nil
	}
}
