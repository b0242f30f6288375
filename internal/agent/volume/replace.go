package volume

import (
	"errors"
	"os"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/durable"
)

// stagingDir is a volume within the volume, on which a new current/ is put together.
const stagingDir = durable.TempPrefix + "staging"

// Replace sets the present member aside, and puts in its place the one that build writes to an empty volume. No server may run.
// After a failure or a crash the old member is untouched, unless the new one was whole: FinishRestore then puts that in place.
func (v Volume) Replace(now time.Time, build func(staged Volume) error) error {
	staged := Volume(v.top(stagingDir))
	// What an earlier attempt sets aside needs a name of its own.
	if err := errors.Join(v.FinishRestore(now.Add(-time.Millisecond)), os.RemoveAll(string(staged))); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(string(staged)) }()
	if err := os.MkdirAll(staged.ConfigDir(), 0o700); err != nil {
		return err
	}
	if err := build(staged); err != nil {
		return err
	}
	if err := durable.FlushFolder(staged.ConfigDir()); err != nil {
		return err
	}
	if err := durable.Rename(staged.ConfigDir(), v.top(restoringDir)); err != nil {
		return err
	}
	return v.FinishRestore(now)
}
