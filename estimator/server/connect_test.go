package server

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ca"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func parse(t *testing.T, addFlags func(*pflag.FlagSet), flags ...string) {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	addFlags(set)
	must.Succeed(t, set.Parse(flags))
}

func connecting(t *testing.T, authority *ca.Authority, name, address string) (options Options) {
	files := must.Value(authority.IssueFiles(t.TempDir(), ca.Request{Name: name}))
	parse(t, options.AddFlags, "--cluster-name=member", "--connect="+address,
		"--grpc-auth-cert-file="+files.Cert, "--grpc-auth-key-file="+files.Key, "--grpc-client-ca-file="+files.CA)
	return options
}

func TestAConnectedEstimatorGivesTheSameAnswer(t *testing.T) {
	authority, address := must.Value(ca.New("connect")), fmt.Sprint("127.0.0.1:", must.Value(fleet.FreePort()))
	files := must.Value(authority.IssueFiles(t.TempDir(), ca.Request{Name: "quorum-scheduler", Hosts: []string{"127.0.0.1"}}))
	var schedulerOptions client.Options
	parse(t, schedulerOptions.AddFlags, "--scheduler-estimator-timeout=1m", "--estimator-listen-address="+address,
		"--estimator-listen-cert-file="+files.Cert, "--estimator-listen-key-file="+files.Key, "--estimator-listen-ca-file="+files.CA)
	scheduler := must.Value(client.New(schedulerOptions, nil, nil))
	t.Cleanup(scheduler.Close)
	member := &clusterv1alpha1.Cluster{}
	member.Name, member.Annotations = "member", map[string]string{v1alpha1.AnnotationEstimator: "connect"}
	elected := make(chan struct{})
	close(elected)
	must.Succeed(t, scheduler.Listen(elected, func(context.Context, string) (*clusterv1alpha1.Cluster, error) { return member, nil }))

	e, options, metrics := offline(t, node), connecting(t, authority, "estimator:member", address), prometheus.NewRegistry()
	listen, transport, err := options.transport()
	must.Succeed(t, err)
	stopped := make(chan error)
	go func() { stopped <- e.serveGRPC(t.Context(), must.Value(listen()), 2, metrics, transport...) }()
	t.Cleanup(func() { must.Succeed(t, <-stopped) })

	clusters := []*clusterv1alpha1.Cluster{member}
	query := client.Query{Template: &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main"}}}}}
	got, want := scheduler.Estimate(t.Context(), clusters, query), client.InProcess{"member": e}.Estimate(t.Context(), clusters, query)
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" || got["member"].Fits != 110 {
		t.Errorf("got %+v:\n%s", got, diff)
	}
	if series := must.Value(testutil.GatherAndCount(metrics, "quorum_estimator_requests_total")); series != 1 {
		t.Errorf("the requests are counted in %d series", series)
	}
}

func TestBadFlagsWithConnect(t *testing.T) {
	authority := must.Value(ca.New("connect"))
	for _, c := range []struct {
		change func(*Options)
		want   string
	}{
		{func(o *Options) { o.Insecure = true }, "only with mutual TLS"},
		{func(o *Options) { o.SkipClientVerify = true }, "only with mutual TLS"},
		{func(o *Options) { o.ClientCAFile = "" }, "only with mutual TLS"},
		{func(o *Options) { o.schedulerAddress = "127.0.0.1" }, "must be the scheduler's host:port"},
		{func(o *Options) { o.schedulerAddress = "https://127.0.0.1:10353" }, "must be the scheduler's host:port"},
		{func(o *Options) { o.ClusterName = "other" }, "cannot speak for cluster other"},
	} {
		options := connecting(t, authority, "estimator:member", "127.0.0.1:10353")
		c.change(&options)
		if _, _, err := options.transport(); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
