package workload

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// ClaimSizeAnnotation is a StatefulSet's. It has the size that an override gives a claim template, which itself cannot be edited.
func ClaimSizeAnnotation(template string) string {
	return "claim-size." + v1alpha1.Group + "/" + template
}

// growClaims makes an estimator count the room for the claims that new members really get.
func (t *Template) growClaims(annotations map[string]string) {
	for i := range t.Claims {
		requests := t.Claims[i].Spec.Resources.Requests
		size, err := resource.ParseQuantity(annotations[ClaimSizeAnnotation(t.Claims[i].Name)])
		if err == nil && requests != nil && size.Cmp(*requests.Storage()) > 0 {
			requests[corev1.ResourceStorage] = size
		}
	}
}
