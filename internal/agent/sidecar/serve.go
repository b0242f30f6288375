package sidecar

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/peers"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

func (s *sidecar) httpServer(handlers map[string]http.HandlerFunc) *http.Server {
	mux := http.NewServeMux()
	for pattern, handler := range handlers {
		mux.Handle(pattern, handler)
	}
	return &http.Server{
		Handler:           mux,
		ReadHeaderTimeout: peers.Timeout,
		IdleTimeout:       2 * state.Lifetime,
		ErrorLog:          slog.NewLogLogger(s.Log.Handler(), slog.LevelDebug),
	}
}

func (s *sidecar) serveReadiness(w http.ResponseWriter, _ *http.Request) {
	switch latest := cmp.Or(s.published.Load(), &published{}); {
	case !latest.ready:
		http.Error(w, cmp.Or(latest.Trouble, "not a voter yet, no longer one, or not yet found by every peer"), http.StatusServiceUnavailable)
	case time.Since(latest.ObservedAt) > state.Lifetime:
		http.Error(w, "the server has not been observed lately", http.StatusServiceUnavailable)
	}
}

// serveHealth answers the pod's probes, and serves its metrics, until ctx ends.
func (s *sidecar) serveHealth(ctx context.Context, address string) error {
	server := s.httpServer(map[string]http.HandlerFunc{
		"GET /readyz":  s.serveReadiness,
		"GET /metrics": s.metricsHandler().ServeHTTP,
		// A process that answers is alive: one whose rounds hang ends by itself.
		"GET /livez": func(http.ResponseWriter, *http.Request) {},
	})
	server.Addr = address
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serving the probes: %w", err)
	}
	return nil
}

// serveStatus answers other agents until it is stopped.
func (s *sidecar) serveStatus() (stop func(), err error) {
	options := s.Options(s.address)
	listener, err := net.Listen("tcp", options.Listen(s.AgentPort))
	if err != nil {
		return nil, fmt.Errorf("listening for other agents: %w", err)
	}
	if options.TLSDir != "" {
		listener = tls.NewListener(listener, &tls.Config{
			MinVersion:         tls.VersionTLS12,
			GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return options.TLS() },
		})
	}
	serveAnswer := func(w http.ResponseWriter, r *http.Request) {
		answer, err := s.answer(r, options)
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer)
	}
	server := s.httpServer(map[string]http.HandlerFunc{"GET " + peers.StatusPath: serveAnswer})
	go func() { _ = server.Serve(listener) }()
	return func() { _ = server.Close() }, nil
}

func (s *sidecar) answer(r *http.Request, options driver.Options) (state.Status, error) {
	latest := s.published.Load()
	answer := latest.Status
	if latest.ObservedAt.IsZero() {
		return answer, errors.New(latest.Trouble)
	}
	// The leader removes a member on the word of its identity, so that is never a moment old.
	contents, err := s.Volume.Read()
	if err != nil {
		return answer, err
	}
	if contents.Identity != answer.Identity {
		answer.Identity, answer.Observation = contents.Identity, driver.Observation{}
	}
	// Nor is its wish to be replaced.
	if using := &answer.Upkeep.Using; using.Purpose == v1alpha1.PurposeReplace && using.Ticket != contents.Replacement.Ticket {
		*using = v1alpha1.TurnRequest{}
	}
	query := r.URL.Query()
	epoch, _ := strconv.ParseInt(query.Get("epoch"), 10, 64)
	answer.Placement, answer.Delivered = ifNewer(answer.Placement, epoch), ifNewer(answer.Delivered, epoch)
	answer.Relayed = maps.Clone(answer.Relayed)
	maps.DeleteFunc(answer.Relayed, func(id int32, _ state.Sighting) bool { return !slices.Contains(query["missed"], fmt.Sprint(id)) })
	answer.Age = time.Since(latest.ObservedAt)
	if query.Has("position") {
		ctx, cancel := context.WithTimeout(r.Context(), peers.Timeout/2)
		defer cancel()
		var asking sync.WaitGroup
		asking.Go(func() {
			server := s.System.New(options)
			defer server.Close()
			if position, err := server.Position(ctx); err == nil {
				answer.Position, answer.Term = &position.Index, position.Term
			}
		})
		answer.SignOfMajority = decide.SignOfMajority(latest.Delivered, latest.cluster.readReport(ctx), time.Now())
		asking.Wait()
	}
	return answer, nil
}

func ifNewer(placement *v1alpha1.Placement, epoch int64) *v1alpha1.Placement {
	if placement == nil || placement.Epoch <= epoch {
		return nil
	}
	return placement
}
