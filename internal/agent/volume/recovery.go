package volume

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/durable"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

const (
	recoverFile = "recover"
	outcomeFile = ".last-recovery"
	backupDir   = asidePrefix + "backup"
	// restoringDir is the backup or a restored member, from the moment that it must replace current/.
	restoringDir = asidePrefix + "restoring"
)

func (v Volume) top(name string) string { return filepath.Join(string(v), name) }

func exists(path string) (bool, error) {
	_, err := os.Lstat(path)
	if os.IsNotExist(err) {
		return false, nil
	}
	return err == nil, err
}

func (v Volume) readRecovery(contents *state.Contents) error {
	text, err := os.ReadFile(v.current(recoverFile))
	if err != nil && !os.IsNotExist(err) {
		return err
	}
	contents.RecoveryRequested = err == nil
	if json.Unmarshal(text, &contents.Request) != nil {
		contents.Request = state.RecoveryRequest{}
	}
	contents.HasBackup, err = exists(v.top(backupDir))
	return err
}

// RequestRecovery asks the supervisor to make this member the only one, or to stop doing so.
func (v Volume) RequestRecovery(request state.RecoveryRequest) error {
	text, err := json.Marshal(request)
	if err != nil {
		return err
	}
	return durable.WriteFile(v.current(recoverFile), text, 0o600)
}

// ClearRecoveryRequest withdraws that request, if there is one.
func (v Volume) ClearRecoveryRequest() error {
	if err := os.Remove(v.current(recoverFile)); !os.IsNotExist(err) {
		return err
	}
	return nil
}

// SetRecoveryOutcome leaves word, for the person who waits, of why a recovery was given up.
func (v Volume) SetRecoveryOutcome(why string) error {
	return durable.WriteFile(v.top(outcomeFile), []byte(why), 0o600)
}

// RecoveryOutcome is that word, or empty.
func (v Volume) RecoveryOutcome() string {
	text, _ := os.ReadFile(v.top(outcomeFile))
	return string(text)
}

// BackUp copies the present member, whose server must be stopped. A recovery rewrites the data beyond repair.
func (v Volume) BackUp(now time.Time) error {
	partial := v.top(durable.TempPrefix + "backup")
	if err := errors.Join(v.RetireBackup(now), os.RemoveAll(partial)); err != nil {
		return err
	}
	err := durable.CopyFolder(v.ConfigDir(), partial)
	if err == nil {
		// Brought back, the request would begin the same recovery again.
		err = os.RemoveAll(filepath.Join(partial, recoverFile))
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(partial))
	}
	return durable.Rename(partial, v.top(backupDir))
}

// RetireBackup keeps the backup, if there is one, as data that is set aside for good.
func (v Volume) RetireBackup(now time.Time) error {
	if found, err := exists(v.top(backupDir)); !found {
		return err
	}
	return durable.Rename(v.top(backupDir), v.asidePath(now, "-before-recovery"))
}

// Restore sets the present member aside, and puts the backup in its place.
func (v Volume) Restore(now time.Time) error {
	if err := durable.Rename(v.top(backupDir), v.top(restoringDir)); err != nil {
		return err
	}
	return v.FinishRestore(now)
}

// FinishRestore completes a Restore or a Replace that a crash cut short, if there is one.
func (v Volume) FinishRestore(now time.Time) error {
	if found, err := exists(v.top(restoringDir)); !found {
		return err
	}
	if _, err := v.SetAside(now); err != nil && !os.IsNotExist(err) {
		return err
	}
	return durable.Rename(v.top(restoringDir), v.ConfigDir())
}
