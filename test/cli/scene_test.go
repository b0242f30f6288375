package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// patience only bounds a failing test.
const patience = 3 * time.Minute

// scene is one test's namespace, with a StatefulSet and a policy that are both named zk.
type scene struct {
	*testing.T
	namespace string
	// flags go before every command's own.
	flags []string
}

func newScene(t *testing.T) *scene {
	s := &scene{T: t, namespace: strings.ToLower(strings.TrimPrefix(t.Name(), "Test"))}
	s.flags = []string{"--kubeconfig", world.Hub.Kubeconfig, "--cache-dir", filepath.Join(t.TempDir(), "cache"), "-n", s.namespace}
	must.Succeed(s, world.Hub.CreateNamespace(t.Context(), s.namespace))
	for _, cluster := range world.Clusters {
		s.eventually("the namespace in "+cluster.Name, func() error {
			return cluster.Client.Get(t.Context(), client.ObjectKey{Name: s.namespace}, &corev1.Namespace{})
		})
	}
	return s
}

func (s *scene) eventually(what string, check func() error) {
	s.Helper()
	must.Await(s, patience, what, func(context.Context) error { return check() })
}

func (s *scene) kubectl(args ...string) string {
	s.Helper()
	out, err := world.Hub.Kubectl(s.Context(), append([]string{"-n", s.namespace}, args...)...)
	must.Succeed(s, err)
	return out
}

func (s *scene) applySet(replicas int, image, pod string) {
	s.Helper()
	must.Succeed(s, world.Hub.Apply(s.Context(),
		fmt.Appendf(nil, `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: zk, namespace: %s}, spec: {
  replicas: %d, serviceName: zk, podManagementPolicy: Parallel, selector: {matchLabels: {app: zk}},
  template: {metadata: {labels: {app: zk}}, spec: {containers: [{name: zk, image: %q}], %s}}}}`, s.namespace, replicas, image, pod)))
}

// policy takes its placement as a block of YAML, and each setting as "name: value".
func (s *scene) policy(schedulerName, placement string, settings ...string) string {
	for i, setting := range settings {
		settings[i] = v1alpha1.Group + "/" + setting
	}
	return fmt.Sprintf(`apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: zk, namespace: %s, annotations: {%s}}
spec:
  schedulerName: %s
  resourceSelectors: [{apiVersion: apps/v1, kind: StatefulSet, name: zk}]
  %s
`, s.namespace, strings.Join(settings, ", "), schedulerName, strings.ReplaceAll(placement, "\n", "\n  "))
}

func (s *scene) applyPolicy(schedulerName, placement string, settings ...string) {
	s.Helper()
	must.Succeed(s, world.Hub.Apply(s.Context(), []byte(s.policy(schedulerName, placement, settings...))))
}

const (
	ours     = v1alpha1.SchedulerName
	anywhere = "placement: {}"
)

func only(clusters string) string {
	return "placement: {clusterAffinity: {clusterNames: [" + clusters + "]}}"
}

// outcome is one run of the command.
type outcome struct {
	code     int
	out, err string
}

func (s *scene) run(stdin string, args ...string) outcome {
	var out, errOut bytes.Buffer
	streams := genericiooptions.IOStreams{In: strings.NewReader(stdin), Out: &out, ErrOut: &errOut}
	code := cli.Run(s.Context(), slices.Concat(args[:1], s.flags, args[1:]), streams)
	return outcome{code, out.String(), errOut.String()}
}

// expect runs a command line, and checks its exit code and parts of what it prints.
func (s *scene) expect(code int, line string, parts ...string) string {
	s.Helper()
	got := s.run("", strings.Fields(line)...)
	if got.code != code || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(got.out+got.err, part) }) {
		s.Fatalf("%s: want exit code %d and %q, and got %d:\n%s%s", line, code, parts, got.code, got.out, got.err)
	}
	return got.out
}

func (o outcome) report() (view.Report, error) {
	var reports []view.Report
	if err := json.Unmarshal([]byte(o.out), &reports); err != nil || len(reports) != 1 {
		return view.Report{}, fmt.Errorf("want one document, and got exit code %d:\n%s%s", o.code, o.out, o.err)
	}
	return reports[0], nil
}

func (s *scene) awaitFrom(command, what string, holds func(view.Report) bool) (report view.Report) {
	s.Helper()
	s.eventually(what, func() (err error) {
		got := s.run("", command, "zk", "-o", "json")
		if report, err = got.report(); err == nil && !holds(report) {
			return fmt.Errorf("%s gives %s", command, got.out)
		}
		return err
	})
	return report
}

func (s *scene) await(what string, holds func(view.Report) bool) view.Report {
	s.Helper()
	return s.awaitFrom("status", what, holds)
}

// stable waits until the counts run and are all ready.
func (s *scene) stable(counts string) view.Report {
	s.Helper()
	return s.await(counts+" to be stable", func(r view.Report) bool {
		return r.Phase == v1alpha1.PhaseStable && countsOf(r) == counts &&
			!slices.ContainsFunc(r.Clusters, func(c v1alpha1.Cluster) bool { return c.Ready < c.Replicas })
	})
}

func countsOf(r view.Report) string {
	var shares []string
	for _, share := range r.Clusters {
		shares = append(shares, fmt.Sprint(share.Name, share.Replicas))
	}
	return strings.Join(shares, " ")
}

// pods lists every pod with its UID and image, so that any restart shows.
func (s *scene) pods() []string {
	s.Helper()
	var pods []string
	for _, cluster := range world.Clusters {
		var list corev1.PodList
		must.Succeed(s, cluster.Client.List(s.Context(), &list, client.InNamespace(s.namespace)))
		for _, pod := range list.Items {
			pods = append(pods, fmt.Sprint(cluster.Name, "/", pod.Name, " ", pod.UID, " ",
				pod.Spec.Containers[0].Image, " ", pod.DeletionTimestamp))
		}
	}
	return pods
}
