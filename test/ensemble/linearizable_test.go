package ensemble_test

import (
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestEtcdHistoryCheckFindsAStaleRead(t *testing.T) {
	call := func(second int64, write bool, value string) ensemble.Call {
		return ensemble.Call{Key: "k", Write: write, Value: value, Start: time.Unix(second, 0), End: time.Unix(second, 1)}
	}
	must.Succeed(t, ensemble.CheckLinearizable([]ensemble.Call{call(1, true, "a"), call(2, true, "b"), call(3, false, "b")}))
	if ensemble.CheckLinearizable([]ensemble.Call{call(1, true, "a"), call(2, true, "b"), call(3, false, "a")}) == nil {
		t.Error("a stale read passed")
	}
}
