// Package real_test follows the manual on the real fleet, and sets a nemesis on the ensembles there.
package real_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"log/slog"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"k8s.io/klog/v2"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/network"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/realfleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/realfleet/sandbox"
)

// patience is for one event on a loaded machine. A passing run waits no longer than it must.
const patience = 8 * time.Minute

var keep = flag.Bool("keep", false, "leave the fleet running after the test, until Ctrl-C")

// chapter is one part of a story, and needs those before it.
type chapter struct {
	name string
	run  func(*testing.T)
}

func TestManual(t *testing.T) {
	tell(t, func(e *ensembles) []chapter {
		return slices.Concat(e.installation(), []chapter{
			{"a workload is protected", e.protectWorkload},
			{"exec and cp reach a pod", e.execAndCopy},
		}, e.founding(), []chapter{
			{"the charts' pods have kept within their probes and limits", e.checkRestarts},
			{"a region is lost silently", e.loseRegion},
			{"the region returns and members move back", e.regainRegion},
			{"pods are replaced while the hub is cut off", e.replacePodsWithoutHub},
			{"the scheduler and the estimators are upgraded", e.upgrade},
			{"the members outlive the uninstall", e.uninstall},
			{"etcd's history is linearizable", e.checkHistory},
		})
	})
}

func TestNemesis(t *testing.T) {
	tell(t, func(e *ensembles) []chapter {
		founding := e.founding()
		if *charts != "" {
			founding = e.releases(t, *charts)
		}
		return slices.Concat(e.installation(), founding, e.nemesis(), []chapter{
			{"the histories are linearizable", e.checkHistory},
			{"every estimator answers, with the scheduler's token replaced", e.replaceToken},
			{"the members outlive the uninstall", e.uninstall},
		})
	})
}

func TestChart(t *testing.T) {
	tell(t, func(e *ensembles) []chapter {
		return slices.Concat(e.installation(), e.releases(t, cmp.Or(*charts, "mongodb,etcd,zookeeper")), []chapter{
			{"a region is lost silently", e.loseRegion},
			{"the region returns and members move back", e.regainRegion},
			{"the histories are linearizable", e.checkHistory},
		})
	})
}

func (s *site) installation() []chapter {
	return []chapter{
		{"the scheduler is installed", s.installScheduler},
		{"estimators run beside the hub", s.installBesideHub},
		{"the estimator in pull mode dials out", s.installDiallingOut},
	}
}

func (e *ensembles) founding() []chapter {
	return []chapter{
		{"etcd forms with nothing but Karmada", e.startEtcd},
		{"ZooKeeper forms at its default addresses", e.startZooKeeper},
	}
}

func prepare(ctx context.Context) error {
	_, err := fleet.Command(ctx, pluginPackage)
	return errors.Join(err, realfleet.Prepare(ctx))
}

// tell runs a story on three regions that are 70 ms from each other and from the hub.
func tell(t *testing.T, story func(*ensembles) []chapter) {
	tellOn(t, regions, func(e *ensembles) []chapter {
		must.Succeed(t, e.Links.Delay(t.Context(), oneWayDelay, network.Between(append(regionSites(), realfleet.HubSite)...)...))
		return story(e)
	})
}

// tellOn starts a fleet in a sandbox, and runs a story on it as far as the first chapter that fails.
func tellOn(t *testing.T, layout []realfleet.Region, story func(*ensembles) []chapter) {
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	before := machineSettings()
	sandbox.Test(t, prepare, func() {
		s := newSite(t, layout)
		e := &ensembles{site: s, story: t}
		for _, chapter := range story(e) {
			if !t.Run(chapter.name, chapter.run) {
				s.saveObjects(t)
				t.Run("the histories so far are linearizable", e.checkHistory)
				break
			}
		}
		if *keep {
			t.Logf("The fleet is still running, with its files in %s. Press Ctrl-C to stop it.", s.Dir)
			<-t.Context().Done()
		}
	})
	if after := machineSettings(); !maps.Equal(after, before) {
		t.Errorf("the machine's settings were %v, and are %v", before, after)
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
