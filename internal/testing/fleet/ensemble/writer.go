package ensemble

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

const (
	clients   = 3
	registers = 4
	writePace = 100 * time.Millisecond
	// A client doubles its patience after each failure, so that a loaded machine is not buried under new connections.
	shortestCall = 2 * time.Second
	longestCall  = 16 * time.Second
)

// Write is a key that an ensemble has acknowledged. None is written twice.
type Write struct {
	Key string
	At  time.Time
}

// Call is one read or write of a register, for a check of linearizability.
type Call struct {
	Client     int
	Key, Value string
	Write      bool
	// End is zero for a write whose outcome is unknown.
	Start, End time.Time
}

// Writer is a few clients that write without end. Each keeps to one member
// until that fails. One more calls on every address that has ever been a
// member's, so that a second ensemble would be found.
type Writer struct {
	ensemble *Ensemble
	stop     context.CancelFunc
	done     sync.WaitGroup

	mu sync.Mutex
	// members are the present addresses, and ever has the former ones too.
	members, ever []string
	writes        []Write
	calls         []Call
	strangers     []string
}

// Write starts a Writer. It finds the members by placement, and keeps the last ones while that fails.
func (e *Ensemble) Write(ctx context.Context, placement func(context.Context) (*v1alpha1.Placement, error)) *Writer {
	w := &Writer{ensemble: e}
	ctx, w.stop = context.WithCancel(ctx)
	w.done.Go(func() {
		for ok := true; ok; ok = pause(ctx, 500*time.Millisecond) {
			if current, err := placement(ctx); err == nil {
				w.meet(current.Members)
			}
		}
	})
	for id := range clients {
		w.done.Go(func() { w.write(ctx, id) })
	}
	w.done.Go(func() { w.roam(ctx) })
	return w
}

// Stop ends the clients, and waits for them.
func (w *Writer) Stop() {
	w.stop()
	w.done.Wait()
}

// Writes returns the acknowledged writes, oldest first.
func (w *Writer) Writes() []Write { return snapshot(w, &w.writes) }

// Calls returns the history of the registers. It is empty unless the system is Linearizable.
func (w *Writer) Calls() []Call { return snapshot(w, &w.calls) }

// Strangers returns the addresses that have served without the first write: the mark of a second ensemble.
func (w *Writer) Strangers() []string { return snapshot(w, &w.strangers) }

// LongestPause is the longest time without an acknowledged write, from the last one before since until now.
func (w *Writer) LongestPause(since time.Time) time.Duration {
	var longest time.Duration
	later := time.Now()
	for _, write := range slices.Backward(w.Writes()) {
		longest, later = max(longest, later.Sub(write.At)), write.At
		if later.Before(since) {
			break
		}
	}
	return longest
}

// Missing returns the acknowledged writes that the server at address does not have.
func (w *Writer) Missing(ctx context.Context, address string) ([]Write, error) {
	writes := w.Writes()
	client, err := w.ensemble.Connect(address)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, 2*longestCall)
	defer cancel()
	keys, err := client.Keys(ctx)
	if err != nil {
		return nil, err
	}
	slices.Sort(keys)
	return slices.DeleteFunc(writes, func(write Write) bool {
		_, found := slices.BinarySearch(keys, write.Key)
		return found
	}), nil
}

func snapshot[T any](w *Writer, list *[]T) []T {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(*list)
}

func (w *Writer) meet(members []v1alpha1.Member) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.members = nil
	for _, member := range members {
		if member.State == v1alpha1.MemberActive {
			w.members = append(w.members, member.Address)
		}
		if !slices.Contains(w.ever, member.Address) {
			w.ever = append(w.ever, member.Address)
		}
	}
}

func (w *Writer) write(ctx context.Context, id int) {
	timeout := shortestCall
	// The clients start far apart, so that one cluster does not hold them all.
	for turn, count := 2*id, 0; pause(ctx, writePace); turn++ {
		members := snapshot(w, &w.members)
		if len(members) == 0 {
			turn--
			continue
		}
		client, err := w.ensemble.Connect(members[turn%len(members)])
		if err != nil {
			continue
		}
		for ; err == nil && pause(ctx, writePace); count++ {
			calls, cancel := context.WithTimeout(ctx, timeout)
			if err = w.put(calls, client, fmt.Sprintf("w%d-%d", id, count)); err == nil && w.ensemble.Linearizable {
				err = w.useRegister(calls, client, id, count)
			}
			if err == nil {
				timeout = shortestCall
			} else if calls.Err() != nil {
				timeout = min(2*timeout, longestCall)
			}
			cancel()
		}
		client.Close()
	}
}

func (w *Writer) put(ctx context.Context, client Client, key string) error {
	if err := client.Put(ctx, key, key); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writes = append(w.writes, Write{Key: key, At: time.Now()})
	return nil
}

func (w *Writer) useRegister(ctx context.Context, client Client, id, count int) (err error) {
	call := Call{Client: id, Key: fmt.Sprint("register-", count%registers), Write: count%3 == 0, Start: time.Now()}
	if call.Write {
		call.Value = fmt.Sprintf("%d-%d", id, count)
		err = client.Put(ctx, call.Key, call.Value)
	} else {
		call.Value, err = client.Get(ctx, call.Key)
	}
	if err == nil {
		call.End = time.Now()
	}
	if err == nil || call.Write {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.calls = append(w.calls, call)
	}
	return err
}

func (w *Writer) roam(ctx context.Context) {
	for turn := 0; pause(ctx, time.Second); turn++ {
		ever, writes := snapshot(w, &w.ever), w.Writes()
		if len(writes) == 0 {
			continue
		}
		address := ever[turn%len(ever)]
		client, err := w.ensemble.Connect(address)
		if err != nil {
			continue
		}
		visit, cancel := context.WithTimeout(ctx, shortestCall)
		if w.put(visit, client, fmt.Sprint("visit-", turn)) == nil {
			if value, err := client.Get(visit, writes[0].Key); err == nil && value == "" {
				w.mu.Lock()
				w.strangers = append(w.strangers, address)
				w.mu.Unlock()
			}
		}
		cancel()
		client.Close()
	}
}

func pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
