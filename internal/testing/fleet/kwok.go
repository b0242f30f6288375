package fleet

import (
	"bytes"
	"context"
	_ "embed" // for kwok's stages
	"fmt"
	"os"
	"path/filepath"
	"text/template"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	// HoldLabel keeps a pod Pending on its node for as long as the pod has the label.
	HoldLabel = "fleet.test/hold"
	// NeverReadyTag is an image tag that keeps a pod Pending on its node, as in "etcd:never-ready".
	NeverReadyTag = "never-ready"
)

//go:embed kwok.yaml
var stagesText string

var stages = template.Must(template.New("stages").Delims("[[", "]]").Parse(stagesText))

// HoldPods keeps the pods of a namespace ("" for all) that have yet to start Pending on their nodes,
// as if they were slow, until ReleasePods. Running pods stay ready, and deleted pods still go.
func (c *Cluster) HoldPods(namespace string) error {
	return c.reconfigureKwok(func() { c.heldNamespaces.Insert(namespace) })
}

// ReleasePods undoes HoldPods with the same argument.
func (c *Cluster) ReleasePods(namespace string) error {
	return c.reconfigureKwok(func() { c.heldNamespaces.Delete(namespace) })
}

// DelegatePods makes kwok neither start nor remove the pods that have a container of one of
// these images, which are named without a tag. The caller plays their kubelet.
func (c *Cluster) DelegatePods(images ...string) error {
	return c.reconfigureKwok(func() { c.delegatedImages.Insert(images...) })
}

// SetPodReady sets a running pod's readiness, as a probe would.
func (c *Cluster) SetPodReady(ctx context.Context, namespace, name string, ready bool) error {
	status := corev1.ConditionFalse
	if ready {
		status = corev1.ConditionTrue
	}
	patch := fmt.Appendf(nil, `{"status": {"conditions": [{"type": "Ready", "status": %q, "lastTransitionTime": %q}]}}`,
		status, time.Now().UTC().Format(time.RFC3339))
	_, err := c.Clientset.CoreV1().Pods(namespace).Patch(ctx, name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}

func (c *Cluster) startKwok(ctx context.Context) error {
	if err := c.writeStages(); err != nil {
		return err
	}
	return c.add(ctx, "kwok", nil, "--kubeconfig="+c.Kubeconfig, "--config="+c.stagesPath(),
		"--manage-all-nodes", "--node-lease-duration-seconds=0", "--cidr=10.244.0.1/16")
}

// reconfigureKwok restarts kwok, so that the change holds from the moment it returns.
func (c *Cluster) reconfigureKwok(change func()) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	if c.stopped || c.fleet.background.Err() != nil {
		return c.writeStages()
	}
	kwok := c.Component("kwok")
	kwok.Kill()
	if err := c.writeStages(); err != nil {
		return err
	}
	return kwok.Restart()
}

func (c *Cluster) stagesPath() string { return filepath.Join(c.Dir, "kwok.yaml") }

func (c *Cluster) writeStages() error {
	var text bytes.Buffer
	err := stages.Execute(&text, struct {
		HoldLabel, NeverReadyTag        string
		HeldNamespaces, DelegatedImages []string
	}{HoldLabel, NeverReadyTag, sets.List(c.heldNamespaces), sets.List(c.delegatedImages)})
	if err != nil {
		return err
	}
	return os.WriteFile(c.stagesPath(), text.Bytes(), 0o600)
}
