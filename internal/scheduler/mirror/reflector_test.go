package mirror

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
)

// A reflector lists anew only if it can tell that its version has expired.
func TestAStreamGivesObjectsAndThenItsError(t *testing.T) {
	const stream = `{"type":"ADDED","object":{"metadata":{"name":"a"}}}` + "\n" +
		`{"object":{"kind":"Status","status":"Failure","reason":"Expired","code":410},"type":"ERROR"}{"type":"MODI`
	decoder := &eventDecoder{events: json.NewDecoder(strings.NewReader(stream)), blank: &clusterv1alpha1.Cluster{}}
	if change, object, err := decoder.Decode(); err != nil || change != watch.Added || object.(*clusterv1alpha1.Cluster).Name != "a" {
		t.Errorf("the first event is %s of %v: %v", change, object, err)
	}
	change, object, err := decoder.Decode()
	if err != nil || change != watch.Error || !apierrors.IsResourceExpired(apierrors.FromObject(object)) {
		t.Errorf("the second event is %s of %v: %v", change, object, err)
	}
	if _, _, err := decoder.Decode(); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a broken connection gives %v", err)
	}
}
