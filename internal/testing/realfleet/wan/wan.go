// Package wan is the network of a real fleet. A site is a bridge and its hosts, each host has a network namespace,
// and the sandbox's own namespace routes between the sites. The caller runs on that router, so it reaches everything.
//
// Site s has 10.s.0.0/16. Its host h is 10.s.0.h, and has 10.s.h.0/24 for pods.
package wan

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/network"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/realfleet/sandbox"
)

// RouterIP is the caller's address, which no cut takes away from any host.
const RouterIP = "10.0.0.1"

// Network is the sites and the links between them. A sandbox has at most one.
type Network struct {
	// sites is in the order of their numbers, which start at 1.
	sites []network.Endpoint
	relay *relay

	mu         sync.Mutex
	hostCounts map[network.Endpoint]int
	cut        []network.Link
	firewalled []network.Link
}

// Host is a network namespace at a site.
type Host struct {
	IP, PodRange string
	// Launcher runs its further arguments in the namespace.
	Launcher []string

	// port is the host's cable, at the bridge's end.
	port string
	// namespace is a path.
	namespace string
}

// Unplug takes the host off the network.
func (h Host) Unplug(ctx context.Context) error { return ip(ctx, "link set "+h.port+" down") }

// Plug undoes Unplug.
func (h Host) Plug(ctx context.Context) error { return ip(ctx, "link set "+h.port+" up") }

// New makes the sites, with every link up.
func New(ctx context.Context, sites ...network.Endpoint) (*Network, error) {
	if !sandbox.Inside() {
		return nil, errors.New("a network can be made only inside a sandbox")
	}
	// These belong to the namespace. A delayed packet comes back through another device than its source's.
	for setting, value := range map[string]string{
		"ip_forward": "1", "conf/all/rp_filter": "0", "conf/default/rp_filter": "0",
		"conf/all/send_redirects": "0", "conf/default/send_redirects": "0",
	} {
		if err := os.WriteFile("/proc/sys/net/ipv4/"+setting, []byte(value), 0o644); err != nil {
			return nil, err
		}
	}
	n := &Network{sites: sites, hostCounts: map[network.Endpoint]int{}}
	commands := []string{"address add " + RouterIP + "/32 dev lo"}
	for _, site := range sites {
		// A bridge with no address of its own would take a new one from each new port.
		commands = append(commands,
			fmt.Sprintf("link add %s up address 02:00:00:00:00:%02x type bridge", n.bridge(site), n.number(site)),
			fmt.Sprintf("address add %s/24 dev %s", n.gateway(site), n.bridge(site)))
	}
	if err := ip(ctx, commands...); err != nil {
		return nil, err
	}
	var err error
	n.relay, err = startRelay(ctx)
	return n, err
}

// AddHost makes a host at a site.
func (n *Network) AddHost(ctx context.Context, site network.Endpoint, name string) (Host, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.hostCounts[site]++
	siteNumber, hostNumber := n.number(site), n.hostCounts[site]
	host := Host{
		IP: fmt.Sprintf("10.%d.0.%d", siteNumber, hostNumber), PodRange: fmt.Sprintf("10.%d.%d.0/24", siteNumber, hostNumber),
		Launcher: []string{"nsenter", "--net=/run/netns/" + name}, port: fmt.Sprintf("host%d-%d", siteNumber, hostNumber),
		namespace: "/run/netns/" + name,
	}
	err := ip(ctx, "netns add "+name,
		fmt.Sprintf("link add %s up master %s type veth peer name eth0 netns %s", host.port, n.bridge(site), name),
		fmt.Sprintf("route add %s via %s", host.PodRange, host.IP))
	if err != nil {
		return Host{}, err
	}
	inside := []string{
		"link set lo up", "link set eth0 up", "address add " + host.IP + "/24 dev eth0", "route add default via " + n.gateway(site),
	}
	return host, feed(ctx, inside, "ip", "-netns", name, "-batch", "-")
}

func (n *Network) number(site network.Endpoint) int { return slices.Index(n.sites, site) + 1 }

func (n *Network) bridge(site network.Endpoint) string { return fmt.Sprint("site", n.number(site)) }

func (n *Network) gateway(site network.Endpoint) string {
	return fmt.Sprintf("10.%d.0.254", n.number(site))
}

func (n *Network) addresses(site network.Endpoint) string {
	return fmt.Sprintf("10.%d.0.0/16", n.number(site))
}

func ip(ctx context.Context, commands ...string) error {
	return feed(ctx, commands, "ip", "-batch", "-")
}

// feed gives lines to a program's standard input.
func feed(ctx context.Context, lines []string, program string, args ...string) error {
	input := strings.Join(lines, "\n") + "\n"
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin = strings.NewReader(input)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s%s", program, err, input, output)
	}
	return nil
}
