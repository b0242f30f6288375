package inpod

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/httpstream"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/util/exec"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
)

// Run runs quorum-agent with the arguments in the pod's sidecar. Stdin may be nil. If the agent fails, its words are a live.Refusal.
//
// A connection that is cut can look like success, so the output must show by itself that it is whole.
func (c *Clusters) Run(ctx context.Context, pod Pod, stdin io.Reader, stdout io.Writer, args ...string) error {
	found, err := c.findSidecar(ctx, pod)
	if err != nil {
		return err
	}
	executor, err := c.executor(pod, &corev1.PodExecOptions{
		Container: found.Name, Command: append([]string{found.Program}, args...), Stdin: stdin != nil, Stdout: true, Stderr: true,
	})
	if err != nil {
		return err
	}
	var stderr bytes.Buffer
	err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: stdin, Stdout: stdout, Stderr: &stderr})
	if exit, failed := errors.AsType[exec.CodeExitError](err); failed {
		return AgentFailure(pod, stderr.String(), exit.Code)
	}
	return c.Explain(pod.Cluster, "create pods/exec in the namespace "+pod.Namespace, err)
}

// Ask is Run for a command that prints one JSON value.
func Ask[T any](ctx context.Context, c *Clusters, pod Pod, stdin io.Reader, args ...string) (T, error) {
	var answer T
	var stdout bytes.Buffer
	if err := c.Run(ctx, pod, stdin, &stdout, args...); err != nil {
		return answer, err
	}
	if err := json.Unmarshal(stdout.Bytes(), &answer); err != nil {
		return answer, fmt.Errorf("the answer of %s is not whole, as when the connection is cut: try again: %w", pod, err)
	}
	return answer, nil
}

// executor speaks WebSocket, and SPDY to a server or a proxy that does not, as kubectl does.
func (c *Clusters) executor(pod Pod, options *corev1.PodExecOptions) (remotecommand.Executor, error) {
	core, err := c.Core(pod.Cluster)
	if err != nil {
		return nil, err
	}
	// A copy of the data takes as long as it takes.
	url := core.RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("exec").
		VersionedParams(options, scheme.ParameterCodec).Timeout(0).URL()
	config := c.Config(pod.Cluster)
	webSocket, webSocketErr := remotecommand.NewWebSocketExecutor(config, http.MethodGet, url.String())
	spdy, spdyErr := remotecommand.NewSPDYExecutor(config, http.MethodPost, url)
	if err := errors.Join(webSocketErr, spdyErr); err != nil {
		return nil, err
	}
	return remotecommand.NewFallbackExecutor(webSocket, spdy, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
}

// AgentFailure explains an agent that has ended with that output and status.
func AgentFailure(pod Pod, stderr string, code int) error {
	_, words, spoke := strings.Cut("\n"+strings.TrimSpace(stderr), "\nError: ")
	switch {
	case !spoke:
		return fmt.Errorf("the agent of %s ended with status %d, as when its container is stopped: %s", pod, code, strings.TrimSpace(stderr))
	case strings.HasPrefix(words, "unknown command") || strings.HasPrefix(words, "unknown flag"):
		cause, _, _ := strings.Cut(words, "\n")
		return live.Refusal(fmt.Sprintf("the agent of %s is too old for this (%s): upgrade the workload's quorum-agent image", pod, cause))
	}
	return live.Refusal(fmt.Sprintf("%s: %s", pod, words))
}
