package memoryhub

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

type event struct {
	change watch.EventType
	object []byte
}

// watcher's events are guarded by the hub's mutex.
type watcher struct {
	events []event
	wake   chan struct{}
}

func (c *collection) announce(change watch.EventType, object []byte) {
	for w := range c.watchers {
		w.events = append(w.events, event{change, object})
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}

func (h *Hub) watch(response http.ResponseWriter, r *http.Request) {
	c := h.collections[r.PathValue("resource")]
	if c == nil || r.URL.Query().Get("sendInitialEvents") != "true" {
		reply(response, nil, errors.New(
			"the hub serves a collection only of a kind that it was given, and only as a watch with sendInitialEvents"))
		return
	}
	w := h.subscribe(c)
	defer func() {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		delete(c.watchers, w)
	}()

	response.Header().Set("Content-Type", "application/json")
	out := bufio.NewWriterSize(response, 64<<10)
	for {
		h.mutex.Lock()
		events := w.events
		w.events = nil
		h.mutex.Unlock()
		for _, e := range events {
			// Flush reports the first error.
			_, _ = fmt.Fprintf(out, "{\"type\":%q,\"object\":%s}\n", e.change, e.object)
		}
		if out.Flush() != nil || http.NewResponseController(response).Flush() != nil {
			return
		}
		select {
		case <-w.wake:
		case <-r.Context().Done():
			return
		}
	}
}

// subscribe returns a watcher that begins with every object.
func (h *Hub) subscribe(c *collection) *watcher {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	w := &watcher{wake: make(chan struct{}, 1)}
	for _, object := range c.objects {
		w.events = append(w.events, event{watch.Added, object.body})
	}
	w.events = append(w.events,
		event{watch.Bookmark, fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":{"resourceVersion":"%d","annotations":{%q:"true"}}}`,
			c.kind.GroupVersion().String(), c.kind.Kind, h.version, metav1.InitialEventsAnnotationKey)})
	c.watchers[w] = struct{}{}
	return w
}
