package ensemble_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// barePatience is for one event on a loaded machine, with no control plane to wait for.
const barePatience = 3 * time.Minute

// reportServer stands in for a cluster's API server. It keeps the one MembershipReport, and has no ConfigMap to watch.
type reportServer struct {
	kubeconfig string
	report     atomic.Pointer[v1alpha1.MembershipReport]
}

func newReportServer(t *testing.T) *reportServer {
	s := &reportServer{kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	s.report.Store(&v1alpha1.MembershipReport{
		TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.APIVersion, Kind: "MembershipReport"}, ObjectMeta: metav1.ObjectMeta{Name: "report"},
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.URL.Path, "/membershipreports/") {
			http.NotFound(w, r)
			return
		}
		var written v1alpha1.MembershipReport
		if r.Method == http.MethodPut && json.NewDecoder(r.Body).Decode(&written) == nil {
			s.report.Store(&written)
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(s.report.Load())
	}))
	t.Cleanup(server.Close)
	writeKubeconfig(t, s.kubeconfig, server.URL)
	return s
}

func writeKubeconfig(t *testing.T, path, server string) {
	const format = "{current-context: it, contexts: [{name: it, context: {cluster: it}}], clusters: [{name: it, cluster: {server: %q}}]}"
	must.Succeed(t, os.WriteFile(path, fmt.Appendf([]byte("---\n"), format, server), 0o600))
}

// eventually restarts supervisors meanwhile, as a kubelet would: an etcd that learns of its removal exits.
func (b *bare) eventually(check func(context.Context) error) {
	b.t.Helper()
	must.Eventually(b.t, barePatience, func(ctx context.Context) error {
		for _, pod := range b.pods {
			if pod.supervisor != nil && !pod.supervisor.Running() {
				must.Succeed(b.t, pod.supervisor.Restart())
			}
		}
		return check(ctx)
	})
}

// awaitReport waits for a report in the cluster of the given member, and returns it.
func (b *bare) awaitReport(id int32, holds func(v1alpha1.MembershipStatus) bool) (report v1alpha1.MembershipStatus) {
	b.t.Helper()
	b.eventually(func(context.Context) error {
		report = b.reports[clusterOf(id)].report.Load().Status
		if !holds(report) {
			return fmt.Errorf("the report in %s is %+v", clusterOf(id), report)
		}
		return nil
	})
	return report
}

// awaitOneHeartbeat waits until every cluster has written in its turn, a heartbeat after the cluster before it.
// Three clusters that each wrote every heartbeat could not be so far apart.
func (b *bare) awaitOneHeartbeat() {
	b.t.Helper()
	// A heartbeat is stored to the second.
	const apart = v1alpha1.ReportInterval/2 - time.Second
	began := time.Now()
	b.eventually(func(context.Context) error {
		var latest []time.Time
		for _, server := range b.reports {
			latest = append(latest, server.report.Load().Status.HeartbeatTime.Time)
		}
		slices.SortFunc(latest, time.Time.Compare)
		for i, heartbeat := range latest {
			if heartbeat.Before(began) || i > 0 && heartbeat.Sub(latest[i-1]) < apart {
				return fmt.Errorf("the clusters do not take turns: their latest heartbeats are %v", latest)
			}
		}
		return nil
	})
}

// awaitRefusal fails as soon as a member is removed instead.
func (b *bare) awaitRefusal(id int32, text string) v1alpha1.MembershipStatus {
	b.t.Helper()
	return b.awaitReport(id, func(report v1alpha1.MembershipStatus) bool {
		if report.QuorumRead && len(report.Voters) < len(b.placement.Members) {
			b.t.Fatalf("only %v still vote", report.Voters)
		}
		return strings.Contains(report.LastRefusal, text)
	})
}

// awaitWhole waits until the servers and a new report list the members that stay, and checks that each has every write.
func (b *bare) awaitWhole() (leader int32) {
	b.t.Helper()
	staying := slices.DeleteFunc(slices.Clone(b.placement.Members), func(m v1alpha1.Member) bool { return m.State == v1alpha1.MemberLeaving })
	var ids []int32
	for _, member := range staying {
		ids = append(ids, member.ID)
	}
	slices.Sort(ids)
	began := time.Now().Truncate(time.Second)
	b.awaitReport(ids[0], func(report v1alpha1.MembershipStatus) bool {
		current := report.EnsembleID == b.placement.EnsembleID && report.Epoch == b.placement.Epoch && !report.HeartbeatTime.Time.Before(began)
		return current && slices.Equal(report.Voters, ids) && slices.Equal(report.Reachable, ids)
	})
	b.eventually(func(ctx context.Context) error {
		member, err := b.Leader(ctx, staying)
		leader = member.ID
		return err
	})
	for _, id := range ids {
		var keys []string
		b.call(id, func(ctx context.Context, client ensemble.Client) (err error) {
			keys, err = client.Keys(ctx)
			return err
		})
		if lost := slices.DeleteFunc(slices.Clone(b.written), func(key string) bool { return slices.Contains(keys, key) }); len(lost) > 0 {
			b.t.Fatalf("member %d lacks %d of %d acknowledged writes: %v", id, len(lost), len(b.written), lost)
		}
	}
	return leader
}

// call tries until the member's server has answered.
func (b *bare) call(id int32, call func(context.Context, ensemble.Client) error) {
	b.t.Helper()
	b.eventually(func(ctx context.Context) error {
		client, err := b.Connect(b.member(id).Address)
		if err != nil {
			return err
		}
		defer client.Close()
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		return call(ctx, client)
	})
}

// write has the member acknowledge a few more writes.
func (b *bare) write(id int32) {
	b.t.Helper()
	b.call(id, func(ctx context.Context, client ensemble.Client) error {
		for range 5 {
			key := fmt.Sprint("key-", len(b.written))
			if err := client.Put(ctx, key, key); err != nil {
				return err
			}
			b.written = append(b.written, key)
		}
		return nil
	})
}

// awaitLog waits until the member's supervisor has logged the text.
func (b *bare) awaitLog(id int32, text string) {
	b.t.Helper()
	b.eventually(func(context.Context) error { return contains(b.log(id, "init"), text) })
}

// succeeds repeats a command until it does: a sidecar may have yet to start, or to see what has happened.
func (b *bare) succeeds(id int32, args ...string) {
	b.t.Helper()
	b.eventually(func(context.Context) error {
		if out, err := b.command(id, args...).CombinedOutput(); err != nil {
			return fmt.Errorf("%v: %w: %s", args, err, out)
		}
		return nil
	})
}

// refuses repeats a command until its refusal has the text, and fails if it ever succeeds.
func (b *bare) refuses(id int32, text string, args ...string) {
	b.t.Helper()
	b.eventually(func(context.Context) error {
		out, err := b.command(id, args...).CombinedOutput()
		if err == nil {
			b.t.Fatalf("%v was not refused: %s", args, out)
		}
		return contains(string(out), text)
	})
}
