package memoryhub

import (
	"encoding/json"
	"net/http"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// serveDiscovery lists the kinds in the older form of discovery, which every client falls back to.
func serveDiscovery(mux *http.ServeMux, kinds map[schema.GroupVersionKind]meta.RESTScope) {
	versions := map[schema.GroupVersion][]metav1.APIResource{}
	for kind, scope := range kinds {
		versions[kind.GroupVersion()] = append(versions[kind.GroupVersion()], metav1.APIResource{
			Name: resourceOf(kind), Kind: kind.Kind, Namespaced: scope.Name() == meta.RESTScopeNameNamespace,
		})
	}
	groups := map[string][]metav1.GroupVersionForDiscovery{}
	for version, resources := range versions {
		path := "/api/" + version.Version
		if version.Group != "" {
			path = "/apis/" + version.String()
			groups[version.Group] = append(groups[version.Group],
				metav1.GroupVersionForDiscovery{GroupVersion: version.String(), Version: version.Version})
		}
		serveJSON(mux, path, metav1.APIResourceList{GroupVersion: version.String(), APIResources: resources})
	}
	var list metav1.APIGroupList
	for name, versions := range groups {
		list.Groups = append(list.Groups, metav1.APIGroup{Name: name, Versions: versions, PreferredVersion: versions[0]})
	}
	serveJSON(mux, "/apis", list)
	serveJSON(mux, "/api", metav1.APIVersions{Versions: []string{"v1"}})
}

func serveJSON[T any](mux *http.ServeMux, path string, value T) {
	body, err := json.Marshal(value)
	mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { reply(w, body, err) })
}
