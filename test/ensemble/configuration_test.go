package ensemble_test

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// settingsLines are one that the agent manages, one that only the server finds fault with, and a good one.
var settingsLines = map[string]struct{ file, managed, fatal, good string }{
	ensemble.Etcd.Name:      {"etcd.yaml", "data-dir: /elsewhere", "max-txn-ops: many", "max-txn-ops: 256"},
	ensemble.ZooKeeper.Name: {"zoo.cfg", "dataDir=/elsewhere", "maxClientCnxns=many", "maxClientCnxns=256"},
}

// starts counts how often the members' servers have been started.
func (s *story) starts() (count int) {
	for _, member := range s.placement.Members {
		count += strings.Count(s.log(member, s.Name), "starting the server as member")
	}
	return count
}

func (s *story) followSettings(t *testing.T) {
	lines, settings := settingsLines[s.Name], &corev1.ConfigMap{}
	key := client.ObjectKey{Namespace: ensemble.Namespace, Name: s.Workload + "-settings"}
	must.Succeed(t, s.Fleet.Hub.Client.Get(t.Context(), key, settings))
	original := settings.Data[lines.file]
	add := func(line string) {
		before := client.MergeFrom(settings.DeepCopy())
		settings.Data[lines.file] = original + line + "\n"
		must.Succeed(t, s.Fleet.Hub.Client.Patch(t.Context(), settings, before))
	}
	awaitRefusal := func(cause string) {
		s.awaitPlacement(t, "a refusal that says "+cause, func(p *v1alpha1.Placement) bool {
			return p.Phase == v1alpha1.PhaseDegraded && p.Reason == v1alpha1.ReasonConfigurationRefused &&
				strings.Contains(p.Message, cause) && len(p.Unready) == 0
		})
	}

	starts := s.starts()
	add(lines.managed)
	awaitRefusal("which the agent manages")
	if s.starts() != starts {
		t.Fatal("a server has restarted for settings that fail the check")
	}
	// A pod that restarts meanwhile must not loop on them.
	first := s.placement.Members[0]
	must.Succeed(t, s.Runner.Machines(first.Cluster).RebootPod(ensemble.Namespace, first.Name))
	s.awaitLog(t, s.Name, "the last settings that have served", first)
	s.leader(t, s.placement.Members)

	add(lines.fatal)
	awaitRefusal("the server ends as it starts")
	t.Log(must.Value(s.Placement(t.Context())).Message)
	tried := slices.DeleteFunc(slices.Clone(s.placement.Members), func(m v1alpha1.Member) bool {
		return !strings.Contains(s.log(m, s.Name), "restarting the server in its turn")
	})
	if len(tried) != 1 {
		t.Fatalf("these members have restarted for settings that the first one could not start with: %+v", tried)
	}

	// The member that has tried them must not do so again at each attempt to join.
	s.quorum(t, "replace", tried[0].Name, "--timeout", patience.String())
	awaitRefusal("the server ends as it starts")

	add(lines.good)
	s.waitFor(t, "1/1/1")
	for _, member := range s.placement.Members {
		must.Succeed(t, contains(string(must.Value(os.ReadFile(filepath.Join(s.volume(member), "current", lines.file)))), lines.good))
		s.historyTells(t, member, "its settings or certificates have changed")
	}
}

// rotateAuthority follows docs/agent.md.
func (s *story) rotateAuthority(t *testing.T) {
	for _, stage := range []string{"trust", "switch", "finish"} {
		starts, began := s.starts(), time.Now()
		must.Succeed(t, s.Rotate(t.Context(), stage))
		if s.Name == ensemble.Etcd.Name {
			stop := s.writeThroughAll(t)
			s.quorum(t, "wait", s.Workload)
			stop()
		}
		s.waitFor(t, "1/1/1")
		if restarts := s.starts() - starts; restarts != len(s.placement.Members) {
			t.Errorf("the stage %s took %d restarts", stage, restarts)
		}
		t.Logf("the stage %s paused writes for at most %s", stage, s.writer.LongestPause(began).Round(10*time.Millisecond))
	}

	block, _ := pem.Decode(must.Value(os.ReadFile(filepath.Join(s.Fleet.Dir, s.Workload+"-keys", "tls.crt"))))
	expires := must.Value(x509.ParseCertificate(block.Bytes)).NotAfter
	s.awaitPlacement(t, fmt.Sprint("a certificate that expires at ", expires), func(p *v1alpha1.Placement) bool {
		return p.CertificateExpires != nil && p.CertificateExpires.Equal(expires)
	})
}

// writeThroughAll writes as etcd's users do, through one client that knows every member. It makes no second try of its own.
func (s *story) writeThroughAll(t *testing.T) (stop func()) {
	config := clientv3.Config{TLS: s.ClientTLS(), Logger: zap.NewNop()}
	for _, member := range s.placement.Members {
		config.Endpoints = append(config.Endpoints, "https://"+member.Address+":2379")
	}
	etcd := must.Value(clientv3.New(config))
	ctx, cancel := context.WithCancel(t.Context())
	var writing sync.WaitGroup
	writing.Go(func() {
		var failures []error
		writes := 0
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			if _, err := etcd.Put(ctx, "through-all", ""); err != nil && ctx.Err() == nil {
				failures = append(failures, err)
			}
			writes++
		}
		t.Logf("%d of %d writes failed at their first try: %v", len(failures), writes, failures)
		// Each restart can cut off the one write that is in flight, and so can the one hand-over.
		if len(failures) > len(config.Endpoints)+1 || strings.Contains(fmt.Sprint(failures), "certificate") {
			t.Error("the rotation has failed writes that were not in flight at a restart")
		}
	})
	return func() {
		cancel()
		writing.Wait()
		must.Succeed(t, etcd.Close())
	}
}
