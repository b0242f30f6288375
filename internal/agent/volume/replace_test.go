package volume

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func holding(text string) func(Volume) error {
	return func(v Volume) error {
		return errors.Join(os.MkdirAll(v.DataDir(), 0o700), os.WriteFile(filepath.Join(v.DataDir(), "db"), []byte(text), 0o600))
	}
}

// held lists the present data, and then what is set aside, oldest first.
func held(v Volume) (texts []string) {
	for _, path := range must.Value(filepath.Glob(filepath.Join(string(v), "[a-z]*", dataDir, "db"))) {
		texts = append(texts, string(must.Value(os.ReadFile(path))))
	}
	return texts
}

func TestReplaceLosesNothing(t *testing.T) {
	now := time.Now()
	staged := func(v Volume) error { return holding("new")(Volume(v.top(stagingDir))) }
	committed := func(v Volume) error {
		return errors.Join(staged(v), os.Rename(Volume(v.top(stagingDir)).ConfigDir(), v.top(restoringDir)))
	}
	for name, c := range map[string]struct {
		happens func(Volume) error
		want    []string
	}{
		"success":                    {func(v Volume) error { return v.Replace(now, holding("new")) }, []string{"new", "old"}},
		"a crash in mid-copy":        {staged, []string{"old"}},
		"a crash before the renames": {committed, []string{"new", "old"}},
		"a crash between them": {func(v Volume) error {
			err := committed(v)
			_, asideErr := v.SetAside(now)
			return errors.Join(err, asideErr)
		}, []string{"new", "old"}},
		"a repeat after a crash": {
			func(v Volume) error { return errors.Join(committed(v), v.Replace(now, holding("newer"))) }, []string{"newer", "old", "new"},
		},
		"a failure": {func(v Volume) error {
			if v.Replace(now, func(v Volume) error { return errors.Join(holding("new")(v), errors.New("disk full")) }) == nil {
				return errors.New("it went unnoticed")
			}
			return nil
		}, []string{"old"}},
	} {
		v := Volume(t.TempDir())
		// The supervisor begins with FinishRestore.
		err := errors.Join(holding("old")(v), c.happens(v), v.FinishRestore(now.Add(time.Second)))
		if got := held(v); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v and %v, want %v", name, got, err, c.want)
		}
	}
}

func TestPruneDeletesOnlyWhatWasSetAside(t *testing.T) {
	v, now := Volume(t.TempDir()), time.Unix(0, 0)
	must.Succeed(t, errors.Join(holding("old")(v), v.Replace(now, func(Volume) error { return nil }),
		v.Replace(now.Add(time.Second), holding("new")), v.BackUp(now), os.Mkdir(v.top("set-aside-by-me"), 0o700),
		holding("half")(Volume(v.top(stagingDir)))))
	const oldest = "set-aside-19700101T000000.000Z"
	want := "[{.quorum-agent-staging Unfinished 4} {" + oldest + " Data 3} " +
		"{set-aside-19700101T000001.000Z Empty 0} {set-aside-backup InUse 3}]"
	var listed []string
	for _, found := range must.Value(v.Copies()) {
		listed = append(listed, fmt.Sprintf("{%s %s %d}", found.Name, found.Kind, found.Bytes))
	}
	if got := fmt.Sprint(listed); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, name := range []string{"", ".", currentDir, backupDir, "set-aside-by-me", oldest + "/../current"} {
		if v.Prune(name) == nil {
			t.Errorf("%q was deleted", name)
		}
	}
	must.Succeed(t, errors.Join(v.Prune(oldest), v.Prune(stagingDir)))
	if got, copies := held(v), must.Value(v.Copies()); !slices.Equal(got, []string{"new", "new"}) || len(copies) != 2 {
		t.Errorf("%v is left, in %v", got, copies)
	}
}

func TestACopyGivesWayOnlyToALaterOneOfTheSameData(t *testing.T) {
	type build = func(Volume) error
	member := func(ensembleID, applicationID string, recoveries int32) build {
		return func(v Volume) error {
			identity := state.Identity{EnsembleID: ensembleID, ID: 1, Recovery: state.Recovery{Count: recoveries}}
			return errors.Join(holding("x")(v), v.SetIdentity(identity), v.SetApplicationID(applicationID))
		}
	}
	served, empty := member("first", "a", 0), func(v Volume) error { return os.MkdirAll(v.DataDir(), 0o700) }
	for name, c := range map[string]struct {
		older, later build
		stays        bool
	}{
		"the same data":              {served, served, false},
		"an empty folder":            {served, empty, true},
		"a joiner that never served": {served, member("first", "", 0), true},
		"a restored or recovered":    {served, member("first", "a", 1), true},
		"another founding":           {served, member("first", "b", 0), true},
		"another workload's":         {served, member("second", "a", 0), true},
		"two of unknown origin":      {holding("x"), holding("y"), true},
	} {
		v := Volume(t.TempDir())
		for i, next := range []build{c.older, c.later, served} {
			must.Succeed(t, v.Replace(time.Unix(int64(i), 0), next))
		}
		if judged := decide.JudgeCopies(must.Value(v.Copies()), true); len(judged) != 2 || (judged[0].Kept != "") != c.stays {
			t.Errorf("%s: got %+v", name, judged)
		}
	}
}
