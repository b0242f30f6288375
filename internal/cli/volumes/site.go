package volumes

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	appsv1client "k8s.io/client-go/kubernetes/typed/apps/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/ptr"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/inpod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
)

// site is the StatefulSet and its claims in one cluster.
type site struct {
	cluster string
	wanted  growth
	set     *appsv1.StatefulSet
	claims  []Claim

	clusters *inpod.Clusters
	api      kubernetes.Interface
	setAPI   appsv1client.StatefulSetInterface
	claimAPI corev1client.PersistentVolumeClaimInterface
}

func readSite(ctx context.Context, clusters *inpod.Clusters, cluster string, wanted growth) (*site, error) {
	api, err := kubernetes.NewForConfig(clusters.Config(cluster))
	if err != nil {
		return nil, err
	}
	s := &site{
		cluster: cluster, wanted: wanted, clusters: clusters, api: api,
		setAPI: api.AppsV1().StatefulSets(wanted.set.Namespace), claimAPI: api.CoreV1().PersistentVolumeClaims(wanted.set.Namespace),
	}
	if s.set, err = s.setAPI.Get(ctx, wanted.set.Name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		return nil, live.Refusal(fmt.Sprintf("cluster %s has no StatefulSet %s: wait until Karmada has created it", cluster, wanted.set.Name))
	} else if err != nil {
		return nil, s.explain("get statefulsets", err)
	}
	all, err := s.claimAPI.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, s.explain("list persistentvolumeclaims", err)
	}
	s.claims = wanted.claimsAmong(all.Items, cluster, s.set)
	return s, nil
}

func (s *site) explain(right string, err error) error {
	return s.clusters.Explain(s.cluster, right+" in the namespace "+s.wanted.set.Namespace, err)
}

func (s *site) growClaims(ctx context.Context) error {
	patch := fmt.Appendf(nil, `{"spec":{"resources":{"requests":{"storage":%q}}}}`, &s.wanted.size)
	for i := range s.claims {
		claim := &s.claims[i]
		if claim.Before.Cmp(s.wanted.size) >= 0 {
			continue
		}
		_, err := s.claimAPI.Patch(ctx, claim.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		switch {
		case err == nil:
			claim.Requested = s.wanted.size
		// A lack of rights is Forbidden too, and names the user.
		case apierrors.IsInvalid(err) || apierrors.IsForbidden(err) && !strings.Contains(err.Error(), `User "`):
			return live.Refusal(fmt.Sprintf("cluster %s refuses to grow the claim %s: mend the cause, such as a quota, and run this again (%v)",
				s.cluster, claim.Name, err))
		default:
			return s.explain("patch persistentvolumeclaims", err)
		}
	}
	return nil
}

// renew takes the next step towards a StatefulSet with the new template, and says what still lacks.
func (s *site) renew(ctx context.Context, work work) (lacks string, err error) {
	set, err := s.setAPI.Get(ctx, s.set.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) || err == nil && set.DeletionTimestamp != nil:
		return s.awaitsKarmada(), nil
	case err != nil:
		return "", s.explain("get statefulsets", err)
	case s.wanted.isIn(set) && set.Status.ObservedGeneration < set.Generation:
		return s.awaitsKarmada(), nil
	case s.wanted.isIn(set):
		return "", nil
	case !s.wanted.isIn(work.set):
		return fmt.Sprintf("the Work for cluster %s has yet to show the size; if that lasts, an OverridePolicy of yours overrules %s",
			s.cluster, s.wanted.overrideName()), nil
	// The refusal proves that whoever must create the StatefulSet again runs, and has the new size.
	case work.failure == "" || work.suspended:
		return fmt.Sprintf("Karmada has yet to try the size in cluster %s", s.cluster), nil
	}
	err = s.setAPI.Delete(ctx, set.Name, metav1.DeleteOptions{
		PropagationPolicy: ptr.To(metav1.DeletePropagationOrphan), Preconditions: &metav1.Preconditions{UID: &set.UID},
	})
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return "", s.explain("delete statefulsets", err)
	}
	return s.awaitsKarmada(), nil
}

func (s *site) awaitsKarmada() string {
	return fmt.Sprintf("Karmada has yet to create the StatefulSet again in cluster %s, whose pods keep running", s.cluster)
}

// lacksCapacity passes over a claim that no pod mounts, since its file system grows only once one does.
func (s *site) lacksCapacity(ctx context.Context) (lacks string, err error) {
	for i := range s.claims {
		claim := &s.claims[i]
		object, err := s.claimAPI.Get(ctx, claim.Name, metav1.GetOptions{})
		if err != nil {
			return "", s.explain("get persistentvolumeclaims", err)
		}
		if claim.Capacity = *object.Status.Capacity.Storage(); claim.InUse && claim.Capacity.Cmp(s.wanted.size) < 0 {
			return fmt.Sprintf("the volume of %s in cluster %s still has %s; `kubectl describe pvc` there shows what its driver does",
				claim.Name, s.cluster, &claim.Capacity), nil
		}
	}
	return "", nil
}
