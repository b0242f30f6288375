// Package real_test follows the manual on the real fleet, and takes a region away from etcd and ZooKeeper there.
package real_test

import (
	"context"
	"errors"
	"flag"
	"log/slog"
	"maps"
	"os"
	"testing"
	"time"

	"k8s.io/klog/v2"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/network"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/realfleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/realfleet/sandbox"
)

const (
	// patience is for one event on a loaded machine. A passing run waits no longer than it must.
	patience = 8 * time.Minute
	// oneWayDelay makes round trips of 70 ms.
	oneWayDelay = 35 * time.Millisecond
	// pullRegion accepts no connection from the hub.
	pullRegion = "north"
)

var keep = flag.Bool("keep", false, "leave the fleet running after the test, until Ctrl-C")

func TestMain(m *testing.M) {
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	sandbox.Main(func(ctx context.Context) error {
		_, err := fleet.Command(ctx, pluginPackage)
		return errors.Join(err, realfleet.Prepare(ctx))
	}, m.Run)
}

// TestRealFleet is one story, since a sandbox holds one fleet. Each chapter needs those before it.
func TestRealFleet(t *testing.T) {
	settingsBefore := machineSettings()
	s := newSite(t)
	must.Succeed(t, s.Links.Delay(t.Context(), oneWayDelay, network.Between(realfleet.HubSite, "east", "west", pullRegion)...))
	ensembles := &ensembles{site: s, story: t}
	for _, chapter := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"the scheduler is installed", s.installScheduler},
		{"estimators run beside the hub", s.installBesideHub},
		{"the estimator in pull mode dials out", s.installDiallingOut},
		{"a workload is protected", s.protectWorkload},
		{"exec and cp reach a pod", s.execAndCopy},
		{"etcd forms with nothing but Karmada", ensembles.startEtcd},
		{"ZooKeeper forms at its default addresses", ensembles.startZooKeeper},
		{"a region is lost silently", ensembles.loseRegion},
		{"the region returns and members move back", ensembles.regainRegion},
		{"a pod is replaced while the hub is cut off", ensembles.replacePodWithoutHub},
		{"etcd's history is linearizable", func(t *testing.T) { must.Succeed(t, ensemble.CheckLinearizable(ensembles.etcd.writer.Calls())) }},
	} {
		if !t.Run(chapter.name, chapter.run) {
			break
		}
	}
	if settings := machineSettings(); !maps.Equal(settings, settingsBefore) {
		t.Errorf("the machine's settings were %v, and are %v", settingsBefore, settings)
	}
	if *keep {
		t.Logf("The fleet is still running, with its files in %s. Press Ctrl-C to stop it.", s.Dir)
		<-t.Context().Done()
	}
}

// machineSettings reads the settings that a kubelet or kube-proxy would change, and that no namespace contains.
func machineSettings() map[string]string {
	settings := map[string]string{}
	for _, name := range []string{
		"vm/overcommit_memory", "vm/panic_on_oom", "kernel/panic", "kernel/panic_on_oops",
		"kernel/keys/root_maxkeys", "kernel/keys/root_maxbytes", "net/netfilter/nf_conntrack_max", "net/netfilter/nf_conntrack_buckets",
	} {
		value, _ := os.ReadFile("/proc/sys/" + name) // a kernel without the setting cannot have it changed
		settings[name] = string(value)
	}
	return settings
}
