package podrunner

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/httpstream"
	"k8s.io/apimachinery/pkg/util/httpstream/spdy"
	"k8s.io/apimachinery/pkg/util/remotecommand"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ca"
)

// serveExec answers the API server as the nodes' kubelets would, for `kubectl exec` alone, until life ends.
func (m *Machines) serveExec(life context.Context) error {
	issued, err := m.fleet.CA.Issue(ca.Request{Name: "kubelet", Hosts: []string{hostIP}})
	if err != nil {
		return err
	}
	certificate, err := issued.TLS()
	if err != nil {
		return err
	}
	listener, err := tls.Listen("tcp", net.JoinHostPort(hostIP, strconv.Itoa(m.cluster.KubeletPort)), &tls.Config{
		Certificates: []tls.Certificate{certificate}, ClientCAs: m.fleet.CA.Pool(), ClientAuth: tls.RequireAndVerifyClientCert,
	})
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.HandleFunc("/exec/{namespace}/{pod}/{container}", m.handleExec)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: requestTimeout, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }()
	context.AfterFunc(life, func() { _ = server.Close() })
	return nil
}

func (m *Machines) handleExec(response http.ResponseWriter, request *http.Request) {
	run, err := m.running(request.PathValue("namespace"), request.PathValue("pod"), request.PathValue("container"))
	if err != nil {
		http.Error(response, err.Error(), http.StatusNotFound)
		return
	}
	if _, err := httpstream.Handshake(request, response, []string{remotecommand.StreamProtocolV4Name}); err != nil {
		return // Handshake has answered
	}
	opened := make(chan httpstream.Stream, 4)
	connection := spdy.NewResponseUpgrader().UpgradeResponse(response, request, func(s httpstream.Stream, replied <-chan struct{}) error {
		go func() { <-replied; opened <- s }()
		return nil
	})
	if connection == nil {
		return
	}
	defer func() { _ = connection.Close() }()

	query, wanted := request.URL.Query(), 1
	for _, stream := range []string{corev1.ExecStdinParam, corev1.ExecStdoutParam, corev1.ExecStderrParam} {
		if query.Get(stream) == "1" {
			wanted++
		}
	}
	streams := map[string]io.ReadWriteCloser{}
	for len(streams) < wanted {
		select {
		case stream := <-opened:
			streams[stream.Headers().Get(corev1.StreamType)] = stream
		case <-time.After(requestTimeout):
			return
		}
	}
	_ = json.NewEncoder(streams[corev1.StreamTypeError]).Encode(run.stream(query[corev1.ExecCommandParam], streams))
	for _, stream := range streams {
		_ = stream.Close()
	}
	// Closed from here with input unread, the socket would be reset, and the client could lose the end of the output.
	if stdin := streams[corev1.StreamTypeStdin]; stdin != nil {
		go func() { _, _ = io.Copy(io.Discard, stdin) }()
	}
	select {
	case <-connection.CloseChan():
	case <-time.After(requestTimeout):
	}
}

// stream runs a command that, as on a node, outlives its connection and dies with its container.
func (r *containerRun) stream(command []string, streams map[string]io.ReadWriteCloser) metav1.Status {
	failure := func(err error) metav1.Status {
		return metav1.Status{Status: metav1.StatusFailure, Message: err.Error()}
	}
	spec, err := r.sandbox.spec(command, "")
	if err != nil {
		return failure(err)
	}
	group, err := syscall.Getpgid(r.process.PID())
	if err != nil {
		return failure(fmt.Errorf("the container has stopped: %w", err))
	}
	cmd := exec.Command(spec.Path, spec.Args...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = spec.Env, spec.Dir, streams[corev1.StreamTypeStdout], streams[corev1.StreamTypeStderr]
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	if spec.Group != 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(syscall.Getuid()), Gid: spec.Group, NoSetGroups: true}
	}
	// With cmd.Stdin set instead, Wait would wait for the end of an input that the command does not read.
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return failure(err)
	}
	go func() {
		if stdin := streams[corev1.StreamTypeStdin]; stdin != nil {
			_, _ = io.Copy(input, stdin)
		}
		_ = input.Close()
	}()
	err = cmd.Wait()
	if err == nil {
		return metav1.Status{Status: metav1.StatusSuccess}
	}
	status := failure(err)
	if code := exitCode(err); code != 0 {
		status.Reason = remotecommand.NonZeroExitCodeReason
		status.Details = &metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: remotecommand.ExitCodeCauseType, Message: fmt.Sprint(code)}}}
	}
	return status
}
