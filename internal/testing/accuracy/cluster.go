package accuracy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	volumehelper "k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	newPodLabel = "example.com/new"
	batch       = 8
	// secondThoughts is how long kube-scheduler gets to retry a pod that it may have refused on a stale view.
	secondThoughts = 20 * time.Second
)

func (c *Case) otherNamespace() string { return c.Namespace + "-other" }

// lastNode and lastPod are created after all others. Whoever has seen them has seen the rest.
// The node has room for two such pods, and takes no others.
func (c *Case) lastNode() *corev1.Node {
	node := readyNode(c.Namespace+"-last", resources("pods", "2"))
	node.Labels = map[string]string{"example.com/last": c.Namespace}
	node.Spec.Taints = []corev1.Taint{{Key: "example.com/last", Effect: corev1.TaintEffectNoSchedule}}
	return node
}

func (c *Case) lastPod() *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.otherNamespace(), Name: "last"},
		Spec: corev1.PodSpec{
			Containers:   []corev1.Container{container("main", nil)},
			NodeSelector: c.lastNode().Labels,
			Tolerations:  []corev1.Toleration{{Key: "example.com/last", Operator: corev1.TolerationOpExists}},
		},
	}
}

// refused tells admission's verdict on a pod or a claim from a fault.
func refused(err error) bool { return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) }

func (r *Runner) build(ctx context.Context, c *Case) error {
	api := r.Cluster.Client
	for _, object := range c.Objects {
		if err := r.createSettled(ctx, object.DeepCopyObject().(client.Object)); err != nil {
			return fmt.Errorf("%T %s: %w", object, object.GetName(), err)
		}
	}
	for _, node := range append(slices.Clone(c.Nodes), c.lastNode()) {
		if err := api.Create(ctx, node.DeepCopy()); err != nil {
			return err
		}
	}
	for _, pod := range c.Pods {
		pod = pod.DeepCopy()
		err := api.Create(ctx, pod)
		if err == nil && len(pod.Finalizers) > 0 {
			err = api.Delete(ctx, pod)
		}
		if err != nil && !refused(err) { // The case's own quota or LimitRange may refuse it.
			return err
		}
	}
	return r.createSettled(ctx, c.lastPod())
}

// createSettled creates an object, and waits for the controller that completes it.
func (r *Runner) createSettled(ctx context.Context, object client.Object) error {
	if err := r.Cluster.Client.Create(ctx, object); err != nil {
		return err
	}
	settled := func() bool {
		switch o := object.(type) {
		case *corev1.ResourceQuota:
			return len(o.Status.Used) == len(o.Spec.Hard)
		case *corev1.PersistentVolume:
			return o.Status.Phase == corev1.VolumeAvailable
		case *corev1.PersistentVolumeClaim:
			return o.Status.Phase == corev1.ClaimBound
		case *corev1.Pod:
			return o.Spec.NodeName != ""
		default:
			return true
		}
	}
	if settled() {
		return nil
	}
	touched := time.Now()
	return retry(ctx, patience, func() error {
		if err := r.Cluster.Client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
			return err
		}
		// After a conflict, the volume controller looks at a claim again only when it changes, or every 15 seconds.
		if _, isClaim := object.(*corev1.PersistentVolumeClaim); isClaim && time.Since(touched) > time.Second/2 {
			touched = time.Now()
			touch := fmt.Appendf(nil, `{"metadata": {"annotations": {"example.com/touched": "%d"}}}`, touched.UnixNano())
			if err := r.Cluster.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, touch)); err != nil {
				return err
			}
		}
		return expect(settled(), object.GetName()+" to settle")
	})
}

// fill creates pods until one is refused or finds no node, and returns how many were bound.
// promised affects only how long it waits for more.
func (r *Runner) fill(ctx context.Context, c *Case, promised int32, wait time.Duration) (int32, error) {
	var created, bound int32
	var refusal error
	for refusal == nil && bound == created {
		for range batch {
			if refusal = r.createPod(ctx, c, created); refusal != nil {
				break
			}
			created++
		}
		if refusal != nil && !refused(refusal) {
			return 0, refusal
		}
		var doubted time.Time
		err := retry(ctx, patience, func() (err error) {
			if bound, err = r.countBound(ctx, c); err != nil || bound >= min(promised, created) {
				return err
			}
			if doubted.IsZero() {
				doubted = time.Now()
			}
			return expect(time.Since(doubted) > wait, "the promised pods")
		})
		if err != nil {
			return 0, err
		}
	}
	return bound, nil
}

// createPod makes a pod and its claims, as a StatefulSet would.
func (r *Runner) createPod(ctx context.Context, c *Case, ordinal int32) error {
	template := c.Template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.Name, pod.Labels[newPodLabel] = c.Namespace, fmt.Sprint("db-", ordinal), "true"
	for i := range c.ClaimTemplates {
		claim := c.ClaimTemplates[i].DeepCopy()
		claim.Namespace, claim.Name = c.Namespace, claim.Name+"-"+pod.Name
		if err := r.Cluster.Client.Create(ctx, claim); err != nil {
			return err
		}
		pod.Spec.Volumes = append(pod.Spec.Volumes, claimVolume(c.ClaimTemplates[i].Name, claim.Name))
	}
	return r.Cluster.Client.Create(ctx, pod)
}

// countBound fails while kube-scheduler has yet to decide on a pod.
func (r *Runner) countBound(ctx context.Context, c *Case) (bound int32, err error) {
	if err := r.provision(ctx, c); err != nil {
		return 0, err
	}
	var pods corev1.PodList
	if err := r.Cluster.Client.List(ctx, &pods, client.InNamespace(c.Namespace), client.HasLabels{newPodLabel}); err != nil {
		return 0, err
	}
	for i := range pods.Items {
		if pod := &pods.Items[i]; pod.Spec.NodeName != "" {
			bound++
		} else if !unschedulable(pod) {
			return 0, fmt.Errorf("waiting for a decision on pod %s: %v", pod.Name, pod.Status.Conditions)
		}
	}
	return bound, nil
}

func unschedulable(pod *corev1.Pod) bool {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
			// A claim is "not found" until kube-scheduler's cache has it. A nominated pod is being bound.
			return !strings.Contains(condition.Message, "not found") && pod.Status.NominatedNodeName == ""
		}
	}
	return false
}

// provision makes a volume for each claim for which kube-scheduler has chosen a node.
func (r *Runner) provision(ctx context.Context, c *Case) error {
	if len(c.ClaimTemplates) == 0 {
		return nil
	}
	var claims corev1.PersistentVolumeClaimList
	if err := r.Cluster.Client.List(ctx, &claims, client.InNamespace(c.Namespace)); err != nil {
		return err
	}
	for i := range claims.Items {
		if claim := &claims.Items[i]; claim.Annotations[volumehelper.AnnSelectedNode] != "" && claim.Spec.VolumeName == "" {
			volume := newVolume(c.Namespace+"-"+claim.Name, driver, claim)
			volume.Spec.ClaimRef = &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
			if err := r.Cluster.Client.Create(ctx, volume); client.IgnoreAlreadyExists(err) != nil {
				return err
			}
		}
	}
	return nil
}

// clear removes the nodes and pods. All else has the case's own name, and is in no one's way.
func (r *Runner) clear(ctx context.Context, c *Case) error {
	api := r.Cluster.Client
	errs := []error{api.DeleteAllOf(ctx, &corev1.Node{})}
	for _, pod := range c.Pods {
		if len(pod.Finalizers) > 0 {
			release := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))
			errs = append(errs, client.IgnoreNotFound(api.Patch(ctx, pod.DeepCopy(), release)))
		}
	}
	for _, namespace := range []string{c.Namespace, c.otherNamespace()} {
		errs = append(errs, api.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(namespace), client.GracePeriodSeconds(0)))
	}
	return errors.Join(errs...)
}
