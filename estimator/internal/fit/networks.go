package fit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

const networksAnnotation = "k8s.v1.cni.cncf.io/networks"

// Network names a Multus NetworkAttachmentDefinition.
type Network struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Networks returns the Multus networks that the pod names, each once. The
// annotation is either a JSON list or a list of [namespace/]name[@interface].
func (r *Request) Networks() ([]Network, error) {
	text := strings.TrimSpace(r.Template.Annotations[networksAnnotation])
	var named []Network
	if strings.HasPrefix(text, "[") {
		if err := json.Unmarshal([]byte(text), &named); err != nil {
			return nil, fmt.Errorf("annotation %s: %w", networksAnnotation, err)
		}
	} else if text != "" {
		for item := range strings.SplitSeq(text, ",") {
			item, _, _ = strings.Cut(item, "@")
			namespace, name, qualified := strings.Cut(item, "/")
			if !qualified {
				namespace, name = "", item
			}
			named = append(named, Network{strings.TrimSpace(namespace), strings.TrimSpace(name)})
		}
	}
	if len(named) > maxRules {
		return nil, fmt.Errorf("annotation %s names %d networks; the limit is %d", networksAnnotation, len(named), maxRules)
	}
	var networks []Network
	for _, network := range named {
		network.Namespace = cmp.Or(network.Namespace, r.Namespace)
		if len(validation.IsDNS1123Label(network.Namespace))+len(validation.IsDNS1123Subdomain(network.Name)) > 0 {
			return nil, fmt.Errorf("annotation %s: %q is not a valid namespace and name",
				networksAnnotation, network.Namespace+"/"+network.Name)
		}
		if !slices.Contains(networks, network) {
			networks = append(networks, network)
		}
	}
	return networks, nil
}
