package volumes

import (
	"context"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
)

// check foresees what a cluster would refuse, since Karmada's proxy takes no dry run.
func (s *site) check(ctx context.Context) error {
	// Once the override is written, a cluster whose StatefulSet cannot be deleted would refuse every change.
	for _, right := range []authorizationv1.ResourceAttributes{
		{Verb: "patch", Resource: "persistentvolumeclaims"}, {Verb: "delete", Group: "apps", Resource: "statefulsets", Name: s.set.Name},
	} {
		right.Namespace = s.set.Namespace
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right}}
		review, err := s.api.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		if err != nil {
			return s.explain("create selfsubjectaccessreviews", err)
		}
		if !review.Status.Allowed {
			return live.Refusal(fmt.Sprintf("you lack a right in cluster %s: ask for the right to %s %s in the namespace %s there",
				s.cluster, right.Verb, right.Resource, right.Namespace))
		}
	}
	for _, claim := range s.claims {
		if claim.Before.Cmp(s.wanted.size) >= 0 {
			continue
		}
		if cause, err := s.cannotGrow(ctx, claim); err != nil {
			return err
		} else if cause != "" {
			return live.Refusal(fmt.Sprintf("the claim %s in cluster %s cannot grow: %s", claim.Name, s.cluster, cause))
		}
	}
	return nil
}

func (s *site) cannotGrow(ctx context.Context, claim Claim) (cause string, err error) {
	switch {
	case !claim.bound:
		return "it is not bound; `kubectl describe pvc` there says what it waits for", nil
	case claim.class == "":
		return "it has no StorageClass; grow its volume by the storage's own means", nil
	}
	class, err := s.api.StorageV1().StorageClasses().Get(ctx, claim.class, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return "its StorageClass " + claim.class + " is gone; create it again, with allowVolumeExpansion", nil
	case err != nil:
		return "", s.clusters.Explain(s.cluster, "get storageclasses", err)
	case !ptr.Deref(class.AllowVolumeExpansion, false):
		return "set allowVolumeExpansion on its StorageClass " + claim.class + ", if the driver can grow volumes", nil
	}
	return "", nil
}
