// Package memoryhub is the least of an API server that a scheduler can run against:
// streamed watches, reads, optimistic locks and merge patches, on JSON held in memory.
// It validates nothing and has no controllers.
package memoryhub

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Hub serves on loopback until it is closed.
type Hub struct {
	server *httptest.Server

	mutex       sync.Mutex
	collections map[string]*collection
	version     int64
	onWrite     func(key client.ObjectKey, patched []byte)
}

type collection struct {
	kind     schema.GroupVersionKind
	objects  map[client.ObjectKey]stored
	watchers map[*watcher]struct{}
}

type stored struct {
	body                []byte
	version, generation int64
}

// New serves the given kinds, each with the scope that it maps to.
func New(kinds map[schema.GroupVersionKind]meta.RESTScope) *Hub {
	h := &Hub{collections: map[string]*collection{}}
	for kind := range kinds {
		h.collections[resourceOf(kind)] = &collection{kind: kind, objects: map[client.ObjectKey]stored{}, watchers: map[*watcher]struct{}{}}
	}
	mux := http.NewServeMux()
	serveDiscovery(mux, kinds)
	mux.HandleFunc("GET /apis/{group}/{version}/{resource}", h.watch)
	for _, suffix := range []string{"", "/{name}", "/{name}/status"} {
		mux.HandleFunc("/apis/{group}/{version}/namespaces/{namespace}/{resource}"+suffix, h.serve)
	}
	mux.HandleFunc("/api/v1/namespaces/{namespace}/events", h.dropEvent)
	mux.HandleFunc("/api/v1/namespaces/{namespace}/events/{name}", h.dropEvent)
	h.server = httptest.NewServer(mux)
	// A real API server speaks HTTP/2, and no worker there waits for a new connection.
	h.server.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = 64
	return h
}

func resourceOf(kind schema.GroupVersionKind) string {
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	return plural.Resource
}

// Config is for a client without a rate limit.
func (h *Hub) Config() *rest.Config {
	return &rest.Config{
		Host: h.server.URL, Transport: h.server.Client().Transport, QPS: -1,
		ContentConfig: rest.ContentConfig{ContentType: "application/json"},
	}
}

// Close ends every watch, and the server.
func (h *Hub) Close() {
	h.server.CloseClientConnections()
	h.server.Close()
}

// Bytes is the memory that the objects take, which is not a client's.
func (h *Hub) Bytes() (total int64) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, c := range h.collections {
		for _, object := range c.objects {
			total += int64(cap(object.body))
		}
	}
	return total
}

// OnWrite has observe called at every write of a client's, and once more with the result of a patch. It must not call the hub.
func (h *Hub) OnWrite(observe func(key client.ObjectKey, patched []byte)) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.onWrite = observe
}

func (h *Hub) noteWrite(key client.ObjectKey, patched []byte) {
	if h.onWrite != nil {
		h.onWrite(key, patched)
	}
}

// Put creates or replaces objects, which must say their kind, and sets their resourceVersion.
func (h *Hub) Put(objects ...client.Object) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, object := range objects {
		c := h.collections[resourceOf(object.GetObjectKind().GroupVersionKind())]
		if c == nil {
			return fmt.Errorf("the hub does not serve the kind of %T %s", object, object.GetName())
		}
		h.version++
		object.SetResourceVersion(strconv.FormatInt(h.version, 10))
		body, err := json.Marshal(object)
		if err != nil {
			return err
		}
		c.store(client.ObjectKeyFromObject(object), stored{body, h.version, object.GetGeneration()})
	}
	return nil
}

func (c *collection) store(key client.ObjectKey, object stored) {
	change := watch.Added
	if _, exists := c.objects[key]; exists {
		change = watch.Modified
	}
	c.objects[key] = object
	c.announce(change, object.body)
}

func (h *Hub) dropEvent(w http.ResponseWriter, _ *http.Request) {
	h.mutex.Lock()
	h.noteWrite(client.ObjectKey{}, nil)
	h.mutex.Unlock()
	reply(w, []byte(`{"apiVersion":"v1","kind":"Event"}`), nil)
}

func (h *Hub) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err == nil {
		body, err = h.answer(r, body)
	}
	reply(w, body, err)
}

func (h *Hub) answer(r *http.Request, body []byte) ([]byte, error) {
	var sent struct {
		Metadata struct{ Name, ResourceVersion string }
		Spec     json.RawMessage
	}
	if r.Method != http.MethodGet {
		if err := json.Unmarshal(body, &sent); err != nil {
			return nil, err
		}
	}
	resource := schema.GroupResource{Group: r.PathValue("group"), Resource: r.PathValue("resource")}
	key := client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}
	if r.Method == http.MethodPost {
		key.Name = sent.Metadata.Name
	}

	h.mutex.Lock()
	defer h.mutex.Unlock()
	c := h.collections[resource.Resource]
	if c == nil {
		return nil, apierrors.NewNotFound(resource, key.Name)
	}
	if r.Method != http.MethodGet {
		h.noteWrite(key, nil)
	}
	old, exists := c.objects[key]
	switch lock := sent.Metadata.ResourceVersion; {
	case r.Method == http.MethodPost && exists:
		return nil, apierrors.NewAlreadyExists(resource, key.Name)
	case r.Method != http.MethodPost && !exists:
		return nil, apierrors.NewNotFound(resource, key.Name)
	case lock != "" && lock != strconv.FormatInt(old.version, 10):
		return nil, apierrors.NewConflict(resource, key.Name, errors.New("it has changed"))
	case r.Method == http.MethodGet:
		return old.body, nil
	case r.Method == http.MethodDelete:
		delete(c.objects, key)
		c.announce(watch.Deleted, old.body)
		return old.body, nil
	}

	h.version++
	next, base := stored{version: h.version, generation: old.generation}, old.body
	if sent.Spec != nil {
		next.generation++
	}
	if r.Method != http.MethodPatch {
		base, body = body, []byte("{}")
	}
	stamp := fmt.Appendf(nil, `{"resourceVersion":"%d","generation":%d}`, next.version, next.generation)
	var err error
	if next.body, err = merge(base, body, stamp); err != nil {
		return nil, err
	}
	c.store(key, next)
	if r.Method == http.MethodPatch {
		h.noteWrite(key, next.body)
	}
	return next.body, nil
}

func reply(w http.ResponseWriter, body []byte, err error) {
	w.Header().Set("Content-Type", "application/json")
	if err == nil {
		_, _ = w.Write(body)
		return
	}
	failure := apierrors.NewBadRequest(err.Error())
	errors.As(err, &failure)
	status := failure.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status)
}
