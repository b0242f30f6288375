package data

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/inpod"
)

// labelStandIn marks a stand-in. Its value is the workload's name.
const labelStandIn = v1alpha1.Group + "/restoring"

// A standIn is a pod that mounts a stopped member's volume, and runs the agent's image and no server.
// It has the name of the member's pod, so that the API server keeps the two from running at once.
type standIn struct {
	member   v1alpha1.Member
	pod      inpod.Pod
	clusters *inpod.Clusters
	api      kubernetes.Interface
	spec     *corev1.Pod
	// created is nil until this restore has made the pod.
	created *corev1.Pod
}

// standInFor keeps of the member's pod what it takes to be admitted, to find the volume's node and to read the volume.
// It has none of its labels, so no Service sends clients to it and the StatefulSet does not take it for its own.
func standInFor(set *appsv1.StatefulSet, name string) (*corev1.Pod, bool) {
	spec := set.Spec.Template.Spec.DeepCopy()
	sidecar, found := inpod.SidecarOf(*spec)
	if !found {
		return nil, false
	}
	for _, claim := range set.Spec.VolumeClaimTemplates {
		spec.Volumes = append(slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == claim.Name }), corev1.Volume{
			Name:         claim.Name,
			VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name + "-" + name}},
		})
	}
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool {
		return !slices.ContainsFunc(sidecar.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == v.Name })
	})
	spec.InitContainers, spec.Containers = nil, []corev1.Container{{
		Name: sidecar.Name, Image: sidecar.Image, ImagePullPolicy: sidecar.ImagePullPolicy,
		Command: []string{sidecar.Program, inpod.CommandStandIn}, Env: sidecar.Env, EnvFrom: sidecar.EnvFrom,
		Resources:    corev1.ResourceRequirements{Requests: sidecar.Resources.Requests, Limits: sidecar.Resources.Limits},
		VolumeMounts: sidecar.VolumeMounts, SecurityContext: sidecar.SecurityContext,
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}}
	if spec.Affinity != nil {
		spec.Affinity = &corev1.Affinity{NodeAffinity: spec.Affinity.NodeAffinity}
	}
	spec.TopologySpreadConstraints, spec.ReadinessGates, spec.ResourceClaims = nil, nil, nil
	spec.RestartPolicy, spec.AutomountServiceAccountToken = corev1.RestartPolicyNever, ptr.To(false)
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace, Name: name, Labels: map[string]string{labelStandIn: set.Name}}, Spec: *spec,
	}, true
}

func (s *standIn) explain(needs string, err error) error {
	return s.clusters.Explain(s.pod.Cluster, needs+" in the namespace "+s.pod.Namespace, err)
}

// hasClaims is false for a member whose pod never existed, and which so has nothing to set aside.
func (s *standIn) hasClaims(ctx context.Context) (found bool, err error) {
	for _, volume := range s.spec.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil {
			_, err := s.api.CoreV1().PersistentVolumeClaims(s.pod.Namespace).Get(ctx, claim.ClaimName, metav1.GetOptions{})
			if apierrors.IsNotFound(err) {
				return false, nil
			} else if err != nil {
				return false, s.explain("get persistentvolumeclaims", err)
			}
			found = true
		}
	}
	return found, nil
}

// existing returns the pod with the member's name, or nil.
func (s *standIn) existing(ctx context.Context) (*corev1.Pod, error) {
	pod, err := s.api.CoreV1().Pods(s.pod.Namespace).Get(ctx, s.pod.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return pod, s.explain("get pods", err)
}

// check finds what would keep the stand-in from doing its work, and creates nothing.
func (s *standIn) check(ctx context.Context, takeOver bool) error {
	pod, err := s.existing(ctx)
	if err != nil {
		return err
	}
	if isOthersStandIn(pod) && !takeOver {
		return refuse("%s is the stand-in of another restore: if that is no longer running, use --force", s.pod)
	}
	// Karmada's proxy takes no request with dryRun. A stand-in that could be created and not deleted would block its member.
	for _, right := range []authorizationv1.ResourceAttributes{{Verb: "create"}, {Verb: "delete"}, {Verb: "create", Subresource: "exec"}} {
		right.Resource, right.Namespace = "pods", s.pod.Namespace
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right}}
		needs := right.Verb + " " + path.Join(right.Resource, right.Subresource)
		if review, err = s.api.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{}); err != nil {
			return s.explain(needs, err)
		} else if !review.Status.Allowed {
			return refuse("you lack a right in cluster %s: ask for the right to %s in the namespace %s there", s.pod.Cluster, needs, right.Namespace)
		}
	}
	return nil
}

func isOthersStandIn(pod *corev1.Pod) bool {
	return pod != nil && pod.Labels[labelStandIn] != "" && pod.DeletionTimestamp == nil
}

// start takes one step towards a running stand-in, and returns what is still lacking.
func (s *standIn) start(ctx context.Context, takeOver bool) (lacks string, err error) {
	pod, err := s.existing(ctx)
	switch {
	case err != nil:
		return "", err
	case s.created == nil && pod == nil:
		// Interrupted in this request, the command would not know of the pod that it must delete.
		created, err := s.api.CoreV1().Pods(s.pod.Namespace).Create(context.WithoutCancel(ctx), s.spec, metav1.CreateOptions{})
		if err == nil {
			s.created = created
		} else if !apierrors.IsAlreadyExists(err) {
			return "", s.explain("create pods", err)
		}
		return fmt.Sprintf("a stand-in for %s to start", s.pod), nil
	case s.created == nil && isOthersStandIn(pod) && takeOver:
		return fmt.Sprintf("the earlier stand-in for %s to go", s.pod), s.delete(ctx, pod)
	case s.created == nil && isOthersStandIn(pod):
		return "", refuse("another restore has just begun on %s", s.pod)
	case s.created == nil:
		return fmt.Sprintf("%s to stop", s.pod), nil
	case pod == nil || pod.UID != s.created.UID:
		return "", refuse("someone has deleted the stand-in for %s", s.pod)
	}
	for _, status := range pod.Status.ContainerStatuses {
		switch now := status.State; {
		case status.Name != s.spec.Spec.Containers[0].Name:
		case now.Running != nil:
			return "", nil
		case now.Terminated != nil:
			return "", inpod.AgentFailure(s.pod, now.Terminated.Message, int(now.Terminated.ExitCode))
		}
	}
	return fmt.Sprintf("a stand-in for %s to start", s.pod), nil
}

func (s *standIn) delete(ctx context.Context, pod *corev1.Pod) error {
	options := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
	if err := s.api.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, options); !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return s.explain("delete pods", err)
	}
	return nil
}

// remove deletes the pod, if this restore has made it.
func (s *standIn) remove(ctx context.Context) error {
	if s.created == nil {
		return nil
	}
	if err := s.delete(ctx, s.created); err != nil {
		return fmt.Errorf("delete the pod %s, which keeps the member from starting: %w", s.pod, err)
	}
	return nil
}

// system is the one that the pod's variables name, or empty if they cannot be read from here.
func (s *standIn) system(ctx context.Context) (name string) {
	const variable = "QUORUM_AGENT_SYSTEM"
	container := s.spec.Spec.Containers[0]
	for _, from := range container.EnvFrom {
		if from.ConfigMapRef == nil || from.Prefix != "" {
			continue
		}
		if config, err := s.api.CoreV1().ConfigMaps(s.pod.Namespace).Get(ctx, from.ConfigMapRef.Name, metav1.GetOptions{}); err == nil {
			name = cmp.Or(config.Data[variable], name)
		}
	}
	for _, env := range container.Env {
		if env.Name == variable {
			name = env.Value
		}
	}
	return name
}
