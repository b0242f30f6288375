package decide

import (
	"testing"
	"time"
)

func TestANewPodIsReadyOnceItsPeersHaveFoundIt(t *testing.T) {
	for name, test := range map[string]struct {
		reaches []int32
		after   time.Duration
		want    bool
	}{
		"all reach it":                  {[]int32{1, 2, 3}, 0, true},
		"one has its old address":       {[]int32{2, 3}, addressPatience - time.Second, false},
		"one never will":                {[]int32{2, 3}, addressPatience, true},
		"an agent of the first release": {nil, 0, true},
	} {
		var discovery Discovery
		e := healthy(1, 2, 3, 4).answering(4, silent())
		e.Answers[2].Reaches = []int32{2, 3}
		discovery.Note(e)
		e.Answers[2].Reaches, e.Self.ObservedAt = test.reaches, e.Self.ObservedAt.Add(test.after)
		if discovery.Note(e); discovery.IsDone() != test.want {
			t.Errorf("%s: got %t", name, discovery.IsDone())
		}
		e.Answers[2].Reaches = []int32{2}
		if discovery.Note(e); discovery.IsDone() != test.want {
			t.Errorf("%s: a later partition changes the answer", name)
		}
	}
}
