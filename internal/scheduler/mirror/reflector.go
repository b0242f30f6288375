package mirror

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// newReflector keeps a store in step with all objects of the blank one's kind.
func newReflector(
	config *rest.Config, options cache.Options, blank runtime.Object, store toolscache.ReflectorStore,
) (*toolscache.Reflector, error) {
	kind, err := apiutil.GVKForObject(blank, options.Scheme)
	if err != nil {
		return nil, err
	}
	mapping, err := options.Mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return nil, err
	}
	const onlyJSON, unstructured = true, false
	codecs := serializer.NewCodecFactory(options.Scheme)
	client, err := apiutil.RESTClientForGVK(kind, onlyJSON, unstructured, config, codecs, options.HTTPClient)
	if err != nil {
		return nil, err
	}
	resource := mapping.Resource.Resource
	source := toolscache.NewListWatchFromClient(client, resource, metav1.NamespaceAll, fields.Everything())
	source.WatchFuncWithContext = func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
		options.Watch = true
		body, err := client.Get().Resource(resource).VersionedParams(&options, metav1.ParameterCodec).Stream(ctx)
		if err != nil {
			return nil, err
		}
		reporter := apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")
		return watch.NewStreamWatcher(&eventDecoder{body, json.NewDecoder(body), blank}, reporter), nil
	}
	return toolscache.NewReflectorWithOptions(source, blank, store, toolscache.ReflectorOptions{Name: resource}), nil
}

// eventDecoder knows the kind beforehand. client-go's reads each event ten times to find it, which is a third of a start's work.
type eventDecoder struct {
	body   io.Closer
	events *json.Decoder
	blank  runtime.Object
}

func (d *eventDecoder) Decode() (watch.EventType, runtime.Object, error) {
	var event struct {
		Type   watch.EventType
		Object json.RawMessage
	}
	if err := d.events.Decode(&event); err != nil {
		return "", nil, err
	}
	object := d.blank.DeepCopyObject()
	if event.Type == watch.Error {
		object = &metav1.Status{}
	}
	return event.Type, object, utiljson.Unmarshal(event.Object, object)
}

func (d *eventDecoder) Close() { _ = d.body.Close() }
