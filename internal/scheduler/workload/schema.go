package workload

import (
	"cmp"
	"math"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// CountLimits is what a custom kind's schema allows of its count. Zero is no limit.
type CountLimits struct {
	// Field is such as spec.replicas.
	Field    string
	Min, Max int32
}

// LimitsOf reads the limits of the field that a CRD's scale subresource names, or else of spec.replicas.
func LimitsOf(object *unstructured.Unstructured, version string) CountLimits {
	var crd apiextensionsv1.CustomResourceDefinition
	if convert(object, &crd) != nil {
		return CountLimits{}
	}
	for _, served := range crd.Spec.Versions {
		if served.Name != version || served.Schema == nil || served.Schema.OpenAPIV3Schema == nil {
			continue
		}
		var scaled string
		if served.Subresources != nil && served.Subresources.Scale != nil {
			scaled = strings.TrimPrefix(served.Subresources.Scale.SpecReplicasPath, ".")
		}
		limits, field := CountLimits{Field: cmp.Or(scaled, "spec.replicas")}, *served.Schema.OpenAPIV3Schema
		for name := range strings.SplitSeq(limits.Field, ".") {
			field = field.Properties[name]
		}
		if bound := field.Minimum; bound != nil && field.ExclusiveMinimum {
			limits.Min = toCount(math.Floor(*bound) + 1)
		} else if bound != nil {
			limits.Min = toCount(math.Ceil(*bound))
		}
		if bound := field.Maximum; bound != nil && field.ExclusiveMaximum {
			limits.Max = toCount(math.Ceil(*bound) - 1)
		} else if bound != nil {
			limits.Max = toCount(math.Floor(*bound))
		}
		return limits
	}
	return CountLimits{}
}

func toCount(bound float64) int32 { return int32(min(max(0, bound), math.MaxInt32)) }
