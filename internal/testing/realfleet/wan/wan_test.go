package wan_test

import (
	"context"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/network"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/process"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/realfleet/sandbox"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/realfleet/wan"
)

func busybox(host wan.Host, args ...string) (string, error) {
	command := slices.Concat(host.Launcher, []string{"busybox"}, args)
	output, err := exec.Command(command[0], command[1:]...).CombinedOutput()
	return string(output), err
}

var icmpCounters = regexp.MustCompile(`(?m)^IcmpMsg:.*\n`)

// ping reports whether a packet arrives, and how long the answer takes, which is zero if none comes.
func ping(t *testing.T, from, to wan.Host) (arrived bool, roundTrip time.Duration) {
	t.Helper()
	counters := func() []string {
		return icmpCounters.FindAllString(must.Value(busybox(to, "cat", "/proc/net/snmp")), -1)
	}
	before := counters()
	output, _ := busybox(from, "ping", "-c", "1", "-W", "2", to.IP) // the output tells
	if match := regexp.MustCompile(`time=([\d.]+) ms`).FindStringSubmatch(output); match != nil {
		roundTrip = time.Duration(must.Value(strconv.ParseFloat(match[1], 64)) * float64(time.Millisecond))
	}
	return !slices.Equal(before, counters()), roundTrip
}

func TestLinks(t *testing.T) {
	sandbox.Test(t, func(context.Context) error { return nil }, func() { testLinks(t) })
}

func testLinks(t *testing.T) {
	ctx := t.Context()
	links := must.Value(wan.New(ctx, "east", "west", "north"))
	east, west := must.Value(links.AddHost(ctx, "east", "e")), must.Value(links.AddHost(ctx, "west", "w"))
	north := must.Value(links.AddHost(ctx, "north", "n"))
	eastward, westward := network.Link{From: "west", To: "east"}, network.Link{From: "east", To: "west"}
	expect := func(t *testing.T, from, to wan.Host, arrives, answered bool) {
		t.Helper()
		if arrived, roundTrip := ping(t, from, to); arrived != arrives || (roundTrip > 0) != answered {
			t.Errorf("from %s to %s: arrived is %t and the round trip %s, want %t and an answer: %t",
				from.IP, to.IP, arrived, roundTrip, arrives, answered)
		}
	}

	t.Run("one way", func(t *testing.T) {
		must.Succeed(t, links.Cut(ctx, westward))
		expect(t, east, west, false, false)
		expect(t, west, east, true, false)
		expect(t, east, north, true, true)
		must.Succeed(t, links.Heal(ctx, westward))
		expect(t, east, west, true, true)
	})
	t.Run("a whole site", func(t *testing.T) {
		must.Succeed(t, links.Cut(ctx, links.Around("east")...))
		expect(t, east, north, false, false)
		expect(t, west, east, false, false)
		expect(t, west, north, true, true)
		must.Succeed(t, links.Heal(ctx, links.Around("east")...))
	})
	t.Run("delay", func(t *testing.T) {
		// This is more than ping waits, so no load on the machine can pass for it.
		must.Succeed(t, links.Delay(ctx, time.Hour, network.Link{From: "north", To: "west"}))
		expect(t, north, west, false, false)
		must.Succeed(t, links.Delay(ctx, 0, network.Link{From: "north", To: "west"}))
		expect(t, north, west, true, true)

		must.Succeed(t, links.Delay(ctx, 100*time.Millisecond, eastward, westward))
		if _, roundTrip := ping(t, east, west); roundTrip < 200*time.Millisecond {
			t.Errorf("the round trip is %s, less than its two delays", roundTrip)
		}
	})
	t.Run("firewall", func(t *testing.T) {
		for _, host := range []wan.Host{east, west} {
			spec := process.Spec{Name: "httpd", Path: "busybox", Args: []string{"httpd", "-f", "-h", t.TempDir()}}
			spec.LogPath = filepath.Join(t.TempDir(), "log")
			t.Cleanup(must.Value(process.Start(spec.Through(host.Launcher...))).Kill)
		}
		connect := func(from, to wan.Host) error {
			_, err := busybox(from, "nc", "-w", "2", to.IP, "80")
			return err
		}
		must.Eventually(t, time.Minute, func(context.Context) error { return connect(east, west) })
		must.Succeed(t, links.Firewall(ctx, westward))
		must.Eventually(t, time.Minute, func(context.Context) error { return connect(west, east) })
		if connect(east, west) == nil {
			t.Error("a connection passed the firewall")
		}
	})
	t.Run("an unknown site", func(t *testing.T) {
		if links.Cut(ctx, network.Link{From: "east", To: "south"}) == nil {
			t.Error("a link that does not exist was cut")
		}
	})
}
