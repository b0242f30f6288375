package memoryhub

import (
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

func TestMergeAgreesWithTheLibrary(t *testing.T) {
	const (
		object = `{"metadata":{"name":"a","resourceVersion":"1","annotations":{"x":"1","y\"":"2"}},` +
			`"spec":{"clusters":[{"name":"a"}],"replicas":3}}`
		stamp = `{"resourceVersion":"2","generation":2}`
	)
	for _, patch := range []string{
		`{}`,
		`{"metadata":{"resourceVersion":"1","annotations":{"x":null,"z":"{"}}}`,
		`{"spec": {"clusters": [{"name": "b"}], "replicas": null}}`,
		`{"spec":{"replicas":{"now":"an object","gone":null}},"status":{"conditions":[],"term":null}}`,
	} {
		want := []byte(object)
		for _, step := range []string{patch, `{"metadata":` + stamp + `}`} {
			var err error
			if want, err = jsonpatch.MergePatch(want, []byte(step)); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := merge([]byte(object), []byte(patch), []byte(stamp)); err != nil || !jsonpatch.Equal(got, want) {
			t.Errorf("%s gives %s (%v), want %s", patch, got, err, want)
		}
	}
}
