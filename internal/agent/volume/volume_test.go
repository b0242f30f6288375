package volume

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/durable"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func write(t *testing.T, v Volume, name string) {
	path := filepath.Join(string(v), name)
	must.Succeed(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must.Succeed(t, os.WriteFile(path, []byte(name), 0o600))
}

func expect(t *testing.T, v Volume, want state.Contents) {
	t.Helper()
	got, err := v.Read()
	must.Succeed(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSetAsideKeepsEverything(t *testing.T) {
	v, identity := Volume(t.TempDir()), state.Identity{EnsembleID: "e", ID: 1, Since: 2}
	write(t, v, "lost+found/x")
	expect(t, v, state.Contents{})

	must.Succeed(t, v.SetIdentity(identity))
	must.Succeed(t, v.SetApplicationID("app"))
	must.Succeed(t, v.RequestRecovery(state.RecoveryRequest{}))
	write(t, v, "current/data/db")
	expect(t, v, state.Contents{Identity: identity, ApplicationID: "app", Used: true, RecoveryRequested: true})

	now := time.Now()
	aside, err := v.SetAside(now)
	must.Succeed(t, err)
	expect(t, v, state.Contents{})
	must.Succeed(t, v.SetIdentity(identity))
	if _, err := v.SetAside(now); err == nil {
		t.Error("what was set aside was replaced")
	}
	_, err = os.Stat(filepath.Join(aside, "data", "db"))
	must.Succeed(t, err)
}

func TestDataWithoutASoundIdentity(t *testing.T) {
	v := Volume(t.TempDir())
	write(t, v, "member/wal/0.wal")
	expect(t, v, state.Contents{Unidentified: []string{"member"}})
	if v.MoveIn("../elsewhere") == nil {
		t.Error("a folder outside the volume was moved in")
	}
	must.Succeed(t, v.MoveIn("."))
	must.Succeed(t, v.MoveIn("."))
	expect(t, v, state.Contents{Used: true, Unidentified: []string{"current/data"}})
	write(t, v, "current/stamp.json")
	expect(t, v, state.Contents{Used: true, Unidentified: []string{"current/stamp.json (damaged)"}})
}

func TestABackupComesBackWhereverACrashStrikes(t *testing.T) {
	identity, now := state.Identity{EnsembleID: "e", ID: 1}, time.Now()
	decided := func(v Volume) { must.Succeed(t, os.Rename(v.top(backupDir), v.top(restoringDir))) }
	for name, restore := range map[string]func(Volume){
		"no crash":           func(v Volume) { must.Succeed(t, v.Restore(now)) },
		"once it is decided": decided,
		"with no current member": func(v Volume) {
			decided(v)
			must.Value(v.SetAside(now))
		},
	} {
		t.Run(name, func(t *testing.T) {
			v := Volume(t.TempDir())
			write(t, v, "current/data/old")
			write(t, v, durable.TempPrefix+"backup/left-by-a-crash")
			must.Succeed(t, errors.Join(v.SetIdentity(identity), v.RequestRecovery(state.RecoveryRequest{At: now}), v.BackUp(now)))
			must.Succeed(t, v.SetIdentity(state.Identity{EnsembleID: "e", ID: 1, Recovering: true}))
			write(t, v, "current/data/new")

			restore(v)
			must.Succeed(t, v.FinishRestore(now))
			expect(t, v, state.Contents{Identity: identity, Used: true})
			want := []string{v.current("data/old"), v.asidePath(now, "/data/new"), v.asidePath(now, "/data/old")}
			if diff := cmp.Diff(want, must.Value(filepath.Glob(v.top("*/data/*")))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestABackupGoesAsideWithItsMember(t *testing.T) {
	v := Volume(t.TempDir())
	write(t, v, "current/data/db")
	must.Succeed(t, v.BackUp(time.Now()))
	must.Value(v.SetAside(time.Now()))
	expect(t, v, state.Contents{})
}
