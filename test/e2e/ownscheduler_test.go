package e2e

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	"k8s.io/client-go/rest"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// startOwnScheduler runs a scheduler that serves only policies which name the scene's namespace.
func (s *scene) startOwnScheduler(name string, flags ...string) *fleet.Scheduler {
	s.Helper()
	scheduler, err := world.StartScheduler(s.Context(), s.namespace+"-"+name,
		slices.Concat(estimators.ClientFlags, []string{"--scheduler-name=" + s.namespace}, flags)...)
	must.Succeed(s, err)
	s.Cleanup(scheduler.Kill)
	return scheduler
}

// ownPolicy is policy, for the scene's own scheduler.
func (s *scene) ownPolicy(with settings, clusters ...string) *policyv1alpha1.PropagationPolicy {
	policy := s.policy(with, clusters...)
	policy.Spec.SchedulerName = s.namespace
	return policy
}

// startProxiedScheduler is startOwnScheduler with the writes about the scene's namespace, all but events,
// passed to a handler that may forward them. Any scheduler may clean up after other tests' workloads.
func (s *scene) startProxiedScheduler(write func(w http.ResponseWriter, forward func())) *fleet.Scheduler {
	s.Helper()
	target, err := url.Parse(world.Hub.Config.Host)
	must.Succeed(s, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(world.Hub.Config)
	must.Succeed(s, err)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		forward := func() { proxy.ServeHTTP(w, request) }
		text, _ := httputil.DumpRequest(request, true)
		if request.Method == http.MethodGet || strings.Contains(request.URL.Path, "/events") || !bytes.Contains(text, []byte(s.namespace)) {
			forward()
		} else {
			write(w, forward)
		}
	}))
	s.Cleanup(server.Close)
	return s.startOwnScheduler("proxied", "--master="+server.URL)
}

// startCrashingScheduler lets so many writes through, refuses the next, and kills
// and restarts the process. It returns the count of kills.
func (s *scene) startCrashingScheduler(writesPerLife int) *atomic.Int32 {
	s.Helper()
	var writes atomic.Int32
	spent := make(chan struct{}, 1)
	scheduler := s.startProxiedScheduler(func(w http.ResponseWriter, forward func()) {
		switch number := int(writes.Add(1)); {
		case number > writesPerLife:
			w.WriteHeader(http.StatusServiceUnavailable)
		case number == writesPerLife:
			forward()
			spent <- struct{}{}
		default:
			forward()
		}
	})

	var kills atomic.Int32
	var killer sync.WaitGroup
	killer.Go(func() {
		for {
			select {
			case <-s.Context().Done():
				return
			case <-spent:
				scheduler.Kill()
				kills.Add(1)
				writes.Store(0)
				if err := scheduler.Restart(); err != nil {
					s.Error(err)
				}
			}
		}
	})
	s.Cleanup(killer.Wait)
	return &kills
}
