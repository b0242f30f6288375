package tunnel

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/mtls"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ca"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

var (
	ours, foreign = must.Value(ca.New("ours")), must.Value(ca.New("foreign"))
	loopback      = []string{"127.0.0.1"}
	scheduler     = ca.Request{Name: mtls.SchedulerName, Hosts: loopback}
	east          = ca.Request{Name: "estimator:east"}
)

// issue returns files that trust ours, whoever signs.
func issue(dir string, issuer *ca.Authority, request ca.Request) mtls.Files {
	certificate := must.Value(issuer.Issue(request))
	certificate.CAPEM = ours.PEM
	files := must.Value(certificate.Write(dir))
	return mtls.Files{Cert: files.Cert, Key: files.Key, CA: files.CA}
}

func admitEast(_ context.Context, cluster string) (Hold, error) {
	if cluster != "east" {
		return nil, fmt.Errorf("no room for %s", cluster)
	}
	return func(ctx context.Context, _ *grpc.ClientConn) { <-ctx.Done() }, nil
}

func listen(t *testing.T, files mtls.Files) string {
	address := fmt.Sprint("127.0.0.1:", must.Value(fleet.FreePort()))
	must.Succeed(t, Listen(t.Context(), address, files, admitEast))
	return address
}

func newDialer(t *testing.T, address, cluster string, files mtls.Files) *dialer {
	d := must.Value(DialOut(address, cluster, must.Value(mtls.NewSource(files)))).(*dialer)
	t.Cleanup(d.end)
	return d
}

func expectDial(t *testing.T, d *dialer, want string) {
	t.Helper()
	conn, err := d.dial()
	if err == nil {
		_ = conn.Close()
	}
	if !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestWhoMayConnect(t *testing.T) {
	past := time.Now().Add(-time.Minute)
	for name, c := range map[string]struct {
		schedulerCA, estimatorCA *ca.Authority
		scheduler, estimator     ca.Request
		want                     string
	}{
		"both valid":        {ours, ours, scheduler, east, "<nil>"},
		"not admitted":      {ours, ours, scheduler, ca.Request{Name: "estimator:west"}, "refuses this estimator: no room for west"},
		"foreign estimator": {ours, foreign, scheduler, east, "refuses this estimator's certificate: remote error: tls: unknown certificate"},
		"expired estimator": {ours, ours, scheduler, ca.Request{Name: east.Name, NotAfter: past}, "certificate: remote error: tls: expired"},
		"foreign scheduler": {foreign, ours, scheduler, east, "signed by unknown authority"},
		"expired scheduler": {ours, ours, ca.Request{Name: scheduler.Name, Hosts: loopback, NotAfter: past}, east, "has expired"},
		"another host's":    {ours, ours, ca.Request{Name: scheduler.Name, Hosts: []string{"127.0.0.2"}}, east, "not 127.0.0.1"},
	} {
		t.Run(name, func(t *testing.T) {
			address := listen(t, issue(t.TempDir(), c.schedulerCA, c.scheduler))
			cluster := strings.TrimPrefix(c.estimator.Name, "estimator:")
			expectDial(t, newDialer(t, address, cluster, issue(t.TempDir(), c.estimatorCA, c.estimator)), c.want)
		})
	}
}

// These are the names in the certificates for estimators that are dialled. Neither side takes the other's word for the check.
func TestACertificateWithoutAClusterSpeaksForNone(t *testing.T) {
	address := listen(t, issue(t.TempDir(), ours, scheduler))
	for _, name := range []string{"quorum-estimator", "quorum-scheduler", "system:admin", "east", "estimator:"} {
		source := must.Value(mtls.NewSource(issue(t.TempDir(), ours, ca.Request{Name: name, Hosts: []string{"east"}})))
		if _, err := DialOut(address, "east", source); !strings.Contains(fmt.Sprint(err), "cannot speak for cluster east") {
			t.Errorf("the estimator with %s: %v", name, err)
		}
		conn := must.Value(tls.Dial("tcp", address, source.Config()))
		if err := awaitWelcome(conn); !strings.Contains(fmt.Sprint(err), "must be estimator:CLUSTER") {
			t.Errorf("the scheduler, to %s: %v", name, err)
		}
		_ = conn.Close()
	}
}

func TestAnEstimatorDoesNotPassAsTheScheduler(t *testing.T) {
	for _, name := range []string{"quorum-estimator", "estimator:west"} {
		dir := t.TempDir()
		address := listen(t, issue(dir, ours, scheduler))
		wrong := issue(dir, ours, ca.Request{Name: name, Hosts: loopback})
		expectDial(t, newDialer(t, address, "east", issue(t.TempDir(), ours, east)), "not a scheduler's")
		if err := Listen(t.Context(), "127.0.0.1:0", wrong, admitEast); !strings.Contains(fmt.Sprint(err), "not a scheduler's") {
			t.Errorf("listening as %s: %v", name, err)
		}
	}
}

func TestCertificatesAreReplacedInPlace(t *testing.T) {
	dir := t.TempDir()
	d := newDialer(t, listen(t, issue(t.TempDir(), ours, scheduler)), "east", issue(dir, foreign, east))
	expectDial(t, d, "unknown certificate authority")
	issue(dir, ours, ca.Request{Name: "estimator:west"})
	expectDial(t, d, `its common name is "estimator:west", not "estimator:east"`)
	issue(dir, ours, east)
	expectDial(t, d, "<nil>")
}

func TestTheAuthorityIsReplacedWithoutARestart(t *testing.T) {
	schedulerDir, estimatorDir := t.TempDir(), t.TempDir()
	d := newDialer(t, listen(t, issue(schedulerDir, ours, scheduler)), "east", issue(estimatorDir, ours, east))
	expectDial(t, d, "<nil>")
	must.Value(foreign.IssueFiles(schedulerDir, scheduler))
	expectDial(t, d, "signed by unknown authority")
	files := must.Value(foreign.IssueFiles(estimatorDir, east))
	expectDial(t, d, "<nil>")

	// Half way through a renewal the key does not match the certificate.
	must.Succeed(t, os.WriteFile(files.Key, must.Value(foreign.Issue(east)).KeyPEM, 0o600))
	expectDial(t, d, "<nil>")
}

func TestAnotherKindOfServer(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	expectDial(t, newDialer(t, server.Listener.Addr().String(), "east", issue(t.TempDir(), ours, east)), "--connect must lead to")
}

func TestEveryAddressOfANameIsTried(t *testing.T) {
	const name = "scheduler.test"
	_, port, _ := net.SplitHostPort(listen(t, issue(t.TempDir(), ours, ca.Request{Name: scheduler.Name, Hosts: []string{name}})))
	files := issue(t.TempDir(), ours, ca.Request{Name: scheduler.Name, Hosts: []string{name}})
	must.Succeed(t, Listen(t.Context(), "127.0.0.2:"+port, files, func(context.Context, string) (Hold, error) {
		return nil, ErrStandby
	}))
	d := newDialer(t, name+":"+port, "east", issue(t.TempDir(), ours, east))
	d.lookupHost = func(context.Context, string) ([]string, error) { return []string{"127.0.0.2", "127.0.0.1"}, nil }
	must.Eventually(t, time.Minute, func(context.Context) error {
		conn, err := d.dial()
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

func TestPausesGrowExceptAtAStandby(t *testing.T) {
	var pause time.Duration
	var pauses []int64
	for _, failure := range append(slices.Repeat([]error{io.EOF}, 6), ErrStandby, ErrStandby, io.EOF) {
		pause = nextPause(pause, failure)
		pauses = append(pauses, pause.Milliseconds())
	}
	if want := []int64{250, 500, 1000, 2000, 4000, 4000, 250, 250, 500}; !slices.Equal(pauses, want) {
		t.Errorf("got %v, want %v", pauses, want)
	}
}

func TestCloseEndsTheDialling(t *testing.T) {
	mute := must.Value(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = mute.Close() }()
	d := newDialer(t, mute.Addr().String(), "east", issue(t.TempDir(), ours, east))
	ended := make(chan error)
	go func() { _, err := d.Accept(); ended <- err }()
	conn := must.Value(mute.Accept())
	defer func() { _ = conn.Close() }()
	must.Succeed(t, d.Close())
	if err := <-ended; !errors.Is(err, net.ErrClosed) {
		t.Errorf("got %v", err)
	}
}
