package suite

import (
	"context"
	"fmt"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/measure"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/memoryhub"
)

// journal notes when a hub is written to. It parses nothing, so that it costs neither side any time.
type journal struct {
	mutex sync.Mutex
	// first has each binding's first patch, by name.
	first  map[string]patched
	writes int
	last   time.Duration
}

// patched is a binding as a patch left it, and when. Times are from the journal's start.
type patched struct {
	at      time.Duration
	binding []byte
}

func startJournal(hub *memoryhub.Hub, clock measure.Clock) *journal {
	j, began := &journal{first: map[string]patched{}}, clock()
	hub.OnWrite(func(key client.ObjectKey, binding []byte) {
		j.mutex.Lock()
		defer j.mutex.Unlock()
		j.writes, j.last = j.writes+1, clock()-began
		if _, seen := j.first[key.Name]; binding != nil && !seen {
			j.first[key.Name] = patched{j.last, binding}
		}
	})
	return j
}

func (j *journal) counts() (writes, patched int) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.writes, len(j.first)
}

// end waits until so many bindings have been patched, and then until nothing has been written for a while.
func (j *journal) end(ctx context.Context, hub *memoryhub.Hub, bindings int, quiet time.Duration) error {
	defer hub.OnWrite(nil)
	for before := 0; ; {
		time.Sleep(quiet)
		writes, patched := j.counts()
		switch {
		case ctx.Err() != nil:
			return fmt.Errorf("%d of %d bindings were patched: %w", patched, bindings, ctx.Err())
		case writes == before && patched >= bindings:
			return nil
		}
		before = writes
	}
}
