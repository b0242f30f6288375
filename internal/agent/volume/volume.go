// Package volume keeps a member's persistent volume. Nothing here but Prune deletes data.
//
//	placement.json      the newest placement seen
//	current/            the member that lives here now
//	  stamp.json        whose it is
//	  application-id    the system's own name for the ensemble, once it has had a quorum
//	  former.json       for adopted data, the last placement that it knew of its old ensemble
//	  recover, replace  an operator's requests
//	  data/             the server's files; its configuration lies beside them
//	set-aside-<time>/   what current/ once was
//	set-aside-backup/   a copy of current/, while a recovery may yet be undone
//	.last-recovery      why the last recovery was given up
//	.run.json           the supervisor's word to the sidecar
//	.proven-settings    the last settings with which a server here took part in a quorum
package volume

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/durable"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

const (
	currentDir      = "current"
	dataDir         = "data"
	asidePrefix     = "set-aside-"
	asideTimeLayout = "20060102T150405.000Z"
	placementFile   = "placement.json"
	identityFile    = "stamp.json"
	applicationFile = "application-id"
	formerFile      = "former.json"
)

// Volume is the folder at which the volume is mounted.
type Volume string

// ConfigDir is where the server's configuration goes.
func (v Volume) ConfigDir() string { return filepath.Join(string(v), currentDir) }

// DataDir is where the server keeps its data.
func (v Volume) DataDir() string { return v.current(dataDir) }

// PlacementFile is where the newest placement is kept.
func (v Volume) PlacementFile() string { return filepath.Join(string(v), placementFile) }

// FormerPlacementFile is where adopted data keeps the last placement of its old ensemble.
func (v Volume) FormerPlacementFile() string { return v.current(formerFile) }

func (v Volume) current(name string) string { return filepath.Join(v.ConfigDir(), name) }

// Read looks at the volume.
func (v Volume) Read() (state.Contents, error) {
	var contents state.Contents
	// The data comes first: an identity is written before it, so data that is seen has its identity.
	data, err := os.ReadDir(v.DataDir())
	if err != nil && !os.IsNotExist(err) {
		return contents, err
	}
	contents.Used = len(data) > 0
	// So does the request: it is withdrawn only after the identity says that the recovery has begun.
	if err := errors.Join(v.readRecovery(&contents), v.readUpkeep(&contents)); err != nil {
		return contents, err
	}

	switch text, err := os.ReadFile(v.current(identityFile)); {
	case os.IsNotExist(err):
		contents.Unidentified, err = v.strays()
		if contents.Used {
			contents.Unidentified = append(contents.Unidentified, filepath.Join(currentDir, dataDir))
		}
		return contents, err
	case err != nil:
		return contents, err
	case json.Unmarshal(text, &contents.Identity) != nil || contents.Identity.EnsembleID == "" || contents.Identity.ID == 0:
		return state.Contents{Used: contents.Used, Unidentified: []string{filepath.Join(currentDir, identityFile) + " (damaged)"}}, nil
	}

	id, err := os.ReadFile(v.current(applicationFile))
	if err != nil && !os.IsNotExist(err) {
		return contents, err
	}
	contents.ApplicationID = string(id)
	return contents, nil
}

// strays lists what lies at the top of the volume and is neither ours nor the file system's.
func (v Volume) strays() ([]string, error) {
	entries, err := os.ReadDir(string(v))
	var names []string
	for _, entry := range entries {
		name := entry.Name()
		known := slices.Contains([]string{currentDir, placementFile, "lost+found"}, name)
		if !known && !strings.HasPrefix(name, asidePrefix) && !strings.HasPrefix(name, ".") {
			names = append(names, name)
		}
	}
	return names, err
}

// SetIdentity claims the volume for a member.
func (v Volume) SetIdentity(identity state.Identity) error {
	text, err := json.Marshal(identity)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(v.ConfigDir(), 0o700); err != nil {
		return err
	}
	return durable.WriteFile(v.current(identityFile), text, 0o600)
}

// SetApplicationID records which ensemble the data belongs to, in the system's own terms.
func (v Volume) SetApplicationID(id string) error {
	return durable.WriteFile(v.current(applicationFile), []byte(id), 0o600)
}

// SetAside renames all that belongs to the present member, and returns where it went.
func (v Volume) SetAside(now time.Time) (string, error) {
	// A backup that outlived its member must never be brought back in place of the next.
	if err := v.RetireBackup(now); err != nil {
		return "", err
	}
	path := v.asidePath(now, "")
	return path, durable.Rename(v.ConfigDir(), path)
}

func (v Volume) asidePath(now time.Time, suffix string) string {
	return filepath.Join(string(v), asidePrefix+now.UTC().Format(asideTimeLayout)+suffix)
}

// MoveIn makes a server's existing data folder, given relative to the volume, the current data.
// It can be repeated after a crash.
func (v Volume) MoveIn(from string) error {
	if !filepath.IsLocal(from) {
		return fmt.Errorf("%q is not a folder inside the volume %s", from, v)
	}
	if err := os.MkdirAll(v.ConfigDir(), 0o700); err != nil {
		return err
	}
	if filepath.Clean(from) != "." {
		return durable.Rename(filepath.Join(string(v), from), v.DataDir())
	}
	names, err := v.strays()
	if err = errors.Join(err, os.MkdirAll(v.DataDir(), 0o700)); err != nil {
		return err
	}
	for _, name := range names {
		to := filepath.Join(v.DataDir(), name)
		if _, err := os.Lstat(to); err == nil {
			return fmt.Errorf("%s exists already, and is not overwritten", to)
		}
		if err := durable.Rename(filepath.Join(string(v), name), to); err != nil {
			return err
		}
	}
	return nil
}
