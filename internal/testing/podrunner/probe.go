package podrunner

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// probe follows one run of a container: its startup probe, and then its readiness and liveness probes.
func (c *container) probe(ctx context.Context, run *containerRun) {
	locked := c.pod.machines.locked
	restart := func(kind string) {
		c.note("killed by its %s probe", kind)
		run.process.Kill()
	}

	if startup := c.spec.StartupProbe; startup != nil {
		limit := seconds(startup.InitialDelaySeconds + startup.PeriodSeconds*startup.FailureThreshold)
		startupCtx, cancel := context.WithTimeout(ctx, limit)
		started := c.awaitVerdict(startupCtx, run, "startup", startup, true)
		cancel()
		if !started {
			if ctx.Err() == nil {
				restart("startup")
			}
			return
		}
	}
	locked(func() { run.started, run.ready = true, c.spec.ReadinessProbe == nil })

	if liveness := c.spec.LivenessProbe; liveness != nil {
		go func() {
			if c.awaitVerdict(ctx, run, "liveness", liveness, false) {
				restart("liveness")
			}
		}()
	}
	if readiness := c.spec.ReadinessProbe; readiness != nil {
		for ready := true; c.awaitVerdict(ctx, run, "readiness", readiness, ready); ready = !ready {
			locked(func() { run.ready = ready })
		}
	}
}

// awaitVerdict probes until the probe has passed, or failed, as often in a row as its threshold asks, and
// returns false if ctx ends first. It looks for a pass every second, to save time; a failure takes as long as on a node.
func (c *container) awaitVerdict(ctx context.Context, run *containerRun, kind string, probe *corev1.Probe, pass bool) bool {
	period, threshold := seconds(probe.PeriodSeconds), probe.FailureThreshold
	if pass {
		period, threshold = time.Second, probe.SuccessThreshold
	}
	delay := max(time.Until(run.since.Add(seconds(probe.InitialDelaySeconds))), period/4)
	var lastFailure string
	for streak := int32(0); streak < threshold; delay = period {
		if sleep(ctx, delay) != nil {
			return false
		}
		probeCtx, cancel := context.WithTimeout(ctx, seconds(probe.TimeoutSeconds))
		err := c.runProbe(probeCtx, run, probe.ProbeHandler)
		cancel()
		if ctx.Err() != nil {
			return false
		}
		if err != nil && err.Error() != lastFailure {
			lastFailure = err.Error()
			c.note("%s probe failed: %v", kind, err)
		}
		if streak++; (err == nil) != pass {
			streak = 0
		}
	}
	return true
}

func (c *container) runHook(ctx context.Context, run *containerRun, hook *corev1.LifecycleHandler) error {
	if hook.Sleep != nil {
		return sleep(ctx, time.Duration(hook.Sleep.Seconds)*time.Second)
	}
	return c.runProbe(ctx, run, corev1.ProbeHandler{Exec: hook.Exec, HTTPGet: hook.HTTPGet})
}

func (c *container) runProbe(ctx context.Context, run *containerRun, handler corev1.ProbeHandler) error {
	switch {
	case handler.Exec != nil:
		output, err := run.sandbox.exec(ctx, handler.Exec.Command)
		if err != nil {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			return fmt.Errorf("%s: %s", cause, strings.TrimSpace(output))
		}
		return nil
	case handler.HTTPGet != nil:
		return c.httpGet(ctx, handler.HTTPGet)
	case handler.TCPSocket != nil:
		address, err := c.endpoint(handler.TCPSocket.Host, handler.TCPSocket.Port)
		if err != nil {
			return err
		}
		conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	return errors.New("the pod runner supports only exec, httpGet and tcpSocket")
}

// probeClient checks no certificate, like the kubelet, and follows no redirect away from the pod.
var probeClient = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (c *container) httpGet(ctx context.Context, get *corev1.HTTPGetAction) error {
	address, err := c.endpoint(get.Host, get.Port)
	if err != nil {
		return err
	}
	url := strings.ToLower(string(get.Scheme)) + "://" + address + "/" + strings.TrimPrefix(get.Path, "/")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return err
	}
	for _, header := range get.HTTPHeaders {
		request.Header.Add(header.Name, header.Value)
	}
	response, err := probeClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("GET %s: %s", url, response.Status)
	}
	return nil
}

func (c *container) endpoint(host string, port intstr.IntOrString) (string, error) {
	if host != "" {
		return "", fmt.Errorf("the pod runner probes only the pod's own address, not %s", host)
	}
	if port.Type == intstr.Int {
		return net.JoinHostPort(c.pod.address, port.String()), nil
	}
	for _, named := range c.spec.Ports {
		if named.Name == port.StrVal {
			return net.JoinHostPort(c.pod.address, strconv.Itoa(int(named.ContainerPort))), nil
		}
	}
	return "", fmt.Errorf("the container has no port named %s", port.StrVal)
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
