package steps_test

import (
	"testing"
	"time"
)

func TestOnlyAReadyClusterThatLostAMemberIsSuspect(t *testing.T) {
	kill := func(r *rig) { r.clusters["a"].failing[0] = true }
	cut := func(r *rig) { r.clusters["a"].Ready, r.clusters["a"].ReadyChanged = false, r.now }
	nothing := func(*rig) {}
	for name, c := range map[string]struct {
		before, after func(*rig)
		suspect       bool
	}{
		"its nodes die":                 {kill, nothing, true},
		"nearly three step timeouts on": {kill, func(r *rig) { r.now = r.now.Add(3*stepTimeout - time.Second) }, true},
		"three step timeouts on":        {kill, func(r *rig) { r.now = r.now.Add(3 * stepTimeout) }, false},
		"it is then called not ready":   {kill, cut, false},
		"it was not ready":              {cut, func(r *rig) { r.clusters["a"].Ready = true }, false},
		"it is drained":                 {nothing, nothing, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
			c.before(r)
			r.run()
			r.pass(time.Minute)
			r.aim(counts{"b": 1, "c": 1, "d": 1})
			r.run()
			c.after(r)
			r.run()
			if until := r.position().SuspectUntil("a"); until.IsZero() == c.suspect {
				t.Errorf("it is suspect until %v", until)
			}
			if until, barred := r.position().BarredUntil("a"); barred {
				t.Errorf("a repair may not use it until %v", until)
			}
		})
	}
}

// Five as 2/2/1 cannot shrink without a moment of exposure, except by way of a fourth cluster.
func TestNoDetourLeadsToDeadNodes(t *testing.T) {
	for nodesDie, want := range map[bool]string{false: "+a -b -c -a", true: "-b -c"} {
		r := detailed(t, counts{"a": 1, "b": 2, "c": 2})
		r.clusters["a"].failing[0] = nodesDie
		r.run()
		r.pass(time.Minute)
		r.aim(counts{"b": 2, "c": 2, "d": 1})
		r.run()
		r.room = counts{"a": 1}
		r.aim(counts{"b": 1, "c": 1, "d": 1})
		r.expectSteps(want)
	}
}
