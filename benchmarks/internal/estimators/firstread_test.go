package estimators

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

var estimatorProgram = flag.String("estimator", "", "the quorum-estimator that BenchmarkFirstRead measures, in place of this checkout's")

// BenchmarkFirstRead reports the program's peak resident memory until it is ready, where lists are not streamed.
func BenchmarkFirstRead(b *testing.B) {
	program := *estimatorProgram
	if program == "" {
		program = must.Value(fleet.Command(b.Context(), "./cmd/quorum-estimator"))
	}
	// The larger is the most that Kubernetes supports.
	for _, c := range []Cluster{{Nodes: 500, Pods: 15_000}, {Nodes: 5000, Pods: 150_000}} {
		b.Run(fmt.Sprint(c.Pods, " pods"), func(b *testing.B) {
			server := httptest.NewServer(http.HandlerFunc(c.serveUnstreamed))
			defer server.Close()
			var peak float64
			for b.Loop() {
				peak = max(peak, peakUntilReady(b, program, server.URL))
			}
			b.ReportMetric(peak, "peak-MiB")
			b.ReportMetric(float64(c.runningPod(1).Size()), "B/pod")
		})
	}
}

func peakUntilReady(b *testing.B, program, master string) float64 {
	probes := fmt.Sprint("127.0.0.1:", must.Value(fleet.FreePort()))
	command := exec.CommandContext(b.Context(), program, "--cluster-name="+clusterName, "--master="+master, "--insecure",
		"--bind-address=127.0.0.1", fmt.Sprint("--server-port=", must.Value(fleet.FreePort())),
		"--metrics-bind-address=0", "--health-probe-bind-address="+probes)
	must.Succeed(b, command.Start())
	defer func() { _, _ = command.Process.Kill(), command.Wait() }()
	must.Await(b, 10*time.Minute, "the estimator to read the cluster", func(context.Context) error {
		response, err := http.Get("http://" + probes + "/readyz")
		if err != nil {
			return err
		}
		if response.StatusCode != http.StatusOK {
			err = fmt.Errorf("/readyz says %s", response.Status)
		}
		return cmp.Or(err, response.Body.Close())
	})
	status := must.Value(os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid)))
	return must.Value(strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)[1]), 64)) / 1024
}

// serveUnstreamed is an API server that refuses to stream a list. As the watch cache does, it ignores the limit at resourceVersion 0.
func (c Cluster) serveUnstreamed(w http.ResponseWriter, request *http.Request) {
	query := request.URL.Query()
	if query.Has("sendInitialEvents") {
		http.Error(w, "sendInitialEvents is forbidden for watch", http.StatusUnprocessableEntity)
		return
	}
	if query.Has("watch") {
		w.Header().Set("Content-Type", runtime.ContentTypeJSON)
		_ = http.NewResponseController(w).Flush()
		<-request.Context().Done()
		return
	}
	resource := path.Base(request.URL.Path)
	first, _ := strconv.Atoi(query.Get("continue"))
	limit, _ := strconv.Atoi(query.Get("limit"))
	end, position := map[string]int{"nodes": c.Nodes, "pods": c.Pods}[resource], metav1.ListMeta{ResourceVersion: "1"}
	if limit > 0 && first+limit < end && query.Get("resourceVersion") != "0" {
		end = first + limit
		position.Continue = strconv.Itoa(end)
	}
	var page runtime.Object
	switch resource {
	case "nodes":
		nodes := &corev1.NodeList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "NodeList"}, ListMeta: position}
		for i := first; i < end; i++ {
			nodes.Items = append(nodes.Items, *c.node(i))
		}
		page = nodes
	case "pods":
		pods := &corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}, ListMeta: position}
		for i := first; i < end; i++ {
			pods.Items = append(pods.Items, *c.runningPod(i))
		}
		page = pods
	default:
		w.Header().Set("Content-Type", runtime.ContentTypeJSON)
		_, _ = w.Write([]byte(`{"metadata": {"resourceVersion": "1"}}`))
		return
	}
	w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
	_ = protobuf.NewSerializer(scheme.Scheme, scheme.Scheme).Encode(page, w) // The estimator asks again if this fails.
}

var managedFields = []metav1.ManagedFieldsEntry{
	{Manager: "kube-controller-manager", FieldsV1: &metav1.FieldsV1{Raw: []byte(`{"f:spec":"` + strings.Repeat("x", 2000) + `"}`)}},
	{Manager: "kubelet", FieldsV1: &metav1.FieldsV1{Raw: []byte(`{"f:status":"` + strings.Repeat("x", 800) + `"}`)}},
}

// runningPod is pod with the bulk that a live cluster's pods have, and that no estimator needs.
func (c Cluster) runningPod(i int) *corev1.Pod {
	pod := c.pod(i)
	pod.ManagedFields = managedFields
	container := &pod.Spec.Containers[0]
	for n := range 15 {
		container.Env = append(container.Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_NUMBER_", n), Value: pod.Name})
	}
	for _, kind := range []corev1.PodConditionType{corev1.PodScheduled, corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady} {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue})
	}
	digest := fmt.Sprintf("%064x", i)
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
		Name: container.Name, Image: container.Image, ImageID: container.Image + "@sha256:" + digest, ContainerID: "containerd://" + digest,
	}}
	return pod
}
