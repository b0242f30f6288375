package volume

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/durable"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

// prunedDir is a copy from the moment that its removal begins, so that half of one never passes for a whole one.
const prunedDir = durable.TempPrefix + "pruned"

// Copies lists what is set aside, and what a crash has left half written or half removed. Those of one kind come oldest first.
func (v Volume) Copies() ([]state.Copy, error) {
	entries, err := os.ReadDir(string(v))
	if err != nil {
		return nil, err
	}
	var copies []state.Copy
	for _, entry := range entries {
		name := entry.Name()
		found := state.Copy{Name: name, Kind: state.CopyEmpty}
		switch {
		case name == backupDir || name == restoringDir:
			found.Kind = state.CopyInUse
		case name == stagingDir || name == prunedDir:
			found.Kind = state.CopyUnfinished
		case !entry.IsDir() || !isAsideName(name):
			continue
		default:
			if data, err := os.ReadDir(filepath.Join(v.top(name), dataDir)); len(data) > 0 || err != nil && !os.IsNotExist(err) {
				found.Kind, found.Lineage = state.CopyData, lineageOf(v.top(name))
			}
		}
		found.Bytes = sizeOf(v.top(name))
		copies = append(copies, found)
	}
	return copies, nil
}

func lineageOf(folder string) state.Lineage {
	var identity state.Identity
	text, _ := os.ReadFile(filepath.Join(folder, identityFile))
	if json.Unmarshal(text, &identity) != nil || identity.EnsembleID == "" {
		return state.Lineage{Folder: folder}
	}
	application, _ := os.ReadFile(filepath.Join(folder, applicationFile))
	return state.Lineage{EnsembleID: identity.EnsembleID, ApplicationID: string(application), Recovery: identity.Recovery}
}

// sizeOf counts what it can read.
func sizeOf(folder string) (size int64) {
	_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// Prune deletes one of the Copies for good.
func (v Volume) Prune(name string) error {
	copies, err := v.Copies()
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(copies, func(c state.Copy) bool { return c.Name == name && c.Kind != state.CopyInUse }) {
		return fmt.Errorf("%q is not data that has been set aside", name)
	}
	if err := os.RemoveAll(v.top(prunedDir)); err != nil || name == prunedDir {
		return err
	}
	return errors.Join(durable.Rename(v.top(name), v.top(prunedDir)), os.RemoveAll(v.top(prunedDir)))
}

// isAsideName is false of a folder that a person has named.
func isAsideName(name string) bool {
	rest, hasPrefix := strings.CutPrefix(name, asidePrefix)
	stamp, _, _ := strings.Cut(rest, "-")
	_, err := time.Parse(asideTimeLayout, stamp)
	return hasPrefix && err == nil
}
