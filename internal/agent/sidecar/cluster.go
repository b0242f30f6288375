package sidecar

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/pod"
)

const (
	watchLifetime = 5 * time.Minute
	watchRetry    = 2 * time.Second
)

// cluster is the workload's two objects in the pod's own cluster. The client is
// the dynamic one, because the typed ones would double the agent's memory.
type cluster struct {
	configMaps, reports dynamic.ResourceInterface
	name                string
	log                 *slog.Logger
	// lastWritten is the heartbeat of the last report that this sidecar wrote.
	lastWritten time.Time
}

func newCluster(client dynamic.Interface, workload v1alpha1.Workload, log *slog.Logger) *cluster {
	return &cluster{
		configMaps: client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}).Namespace(workload.Namespace),
		reports:    client.Resource(v1alpha1.SchemeGroupVersion.WithResource("membershipreports")).Namespace(workload.Namespace),
		name:       v1alpha1.ObjectName(workload.Name),
		log:        log,
	}
}

// watchPlacement passes on each version of the document, which a kubelet takes up to a minute to mount.
func (c *cluster) watchPlacement(ctx context.Context, deliver func([]byte)) {
	failure := pod.Notice{Log: c.log, Level: slog.LevelWarn}
	for ok := true; ok; ok = pod.Sleep(ctx, watchRetry) {
		if err := c.watchOnce(ctx, deliver); err != nil && ctx.Err() == nil {
			failure.Set(fmt.Sprintf("cannot watch the ConfigMap %s, and goes by its mount: %v", c.name, err))
		} else {
			failure.Set("")
		}
	}
}

func (c *cluster) watchOnce(ctx context.Context, deliver func([]byte)) error {
	ctx, cancel := context.WithTimeout(ctx, watchLifetime)
	defer cancel()
	// Without a resource version, a watch begins with the present state.
	byName := fields.OneTermEqualSelector("metadata.name", c.name).String()
	watcher, err := c.configMaps.Watch(ctx, metav1.ListOptions{FieldSelector: byName})
	if err != nil {
		deliver(nil)
		return err
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		if object, ok := event.Object.(*unstructured.Unstructured); ok && (event.Type == watch.Added || event.Type == watch.Modified) {
			text, _, _ := unstructured.NestedString(object.Object, "data", v1alpha1.KeyPlacement)
			deliver([]byte(text))
		}
	}
	return nil
}

func (c *cluster) getReport(ctx context.Context) (*unstructured.Unstructured, v1alpha1.MembershipStatus, error) {
	var report v1alpha1.MembershipReport
	object, err := c.reports.Get(ctx, c.name, metav1.GetOptions{})
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &report)
	}
	return object, report.Status, err
}

// readReport is nil if there is no cluster, no report, or no answer.
func (c *cluster) readReport(ctx context.Context) *v1alpha1.MembershipStatus {
	if c == nil {
		return nil
	}
	if _, status, err := c.getReport(ctx); err == nil {
		return &status
	}
	return nil
}

// writeReport fails if another agent writes between its reading and its writing.
func (c *cluster) writeReport(ctx context.Context, status v1alpha1.MembershipStatus) error {
	ctx, cancel := context.WithTimeout(ctx, v1alpha1.ReportInterval)
	defer cancel()
	object, old, err := c.getReport(ctx)
	if err != nil || !decide.MayReplace(old, status, c.lastWritten) {
		return err
	}
	if object.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&status); err != nil {
		return err
	}
	// A CRD of an earlier release drops the fields that it lacks, which is no cause for a warning at every heartbeat.
	if _, err = c.reports.UpdateStatus(ctx, object, metav1.UpdateOptions{FieldValidation: metav1.FieldValidationIgnore}); err == nil {
		c.lastWritten = status.HeartbeatTime.Time
	}
	return err
}
