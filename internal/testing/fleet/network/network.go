// Package network cuts the links between the processes of a local fleet. A cut link drops packets and tells nobody.
//
// All the processes share one loopback interface, so a packet's source address does not say who sent it. Each endpoint's
// processes therefore run under a group id of their own. nftables marks a connection with the group that opened it,
// and the connection's other end is known by the address at which it listens.
//
// The package works only in a network namespace that Isolate made, so no rule can reach the machine's own network.
package network

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
)

// Endpoint is a set of processes whose links can be cut. A pod's is its address, and a control plane's is its name.
type Endpoint string

// Link carries the packets from one endpoint to another, whichever of them opened the connection.
type Link struct{ From, To Endpoint }

// Between returns the links, both ways, between every two of the endpoints.
func Between(endpoints ...Endpoint) []Link {
	var links []Link
	for _, from := range endpoints {
		for _, to := range endpoints {
			if from != to {
				links = append(links, Link{From: from, To: to})
			}
		}
	}
	return links
}

// Network is the links of one fleet. A nil Network cuts nothing, and puts no process in a group.
type Network struct {
	mu sync.Mutex
	// endpoints is in the order of their groups, which start at 1.
	endpoints []Endpoint
	listeners map[Endpoint][]netip.AddrPort
	cut       []Link
}

// New returns a network with every link up. A process has at most one at a time.
func New(ctx context.Context) (*Network, error) {
	if !Isolated() {
		return nil, errors.New("links can be cut only in a network namespace of the test's own: use fleettest.InOwnNetwork")
	}
	n := &Network{listeners: map[Endpoint][]netip.AddrPort{}}
	return n, n.load(ctx)
}

// Group returns the group id under which the endpoint's processes must run, or 0 on a nil Network.
func (n *Network) Group(ctx context.Context, endpoint Endpoint) (uint32, error) {
	if n == nil {
		return 0, nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if slices.Contains(n.endpoints, endpoint) {
		return n.group(endpoint), nil
	}
	n.endpoints = append(n.endpoints, endpoint)
	return n.group(endpoint), n.load(ctx)
}

func (n *Network) group(endpoint Endpoint) uint32 {
	return uint32(slices.Index(n.endpoints, endpoint) + 1)
}

// Listens says that an address is the endpoint's, where port 0 stands for every port. It holds for cuts made afterwards.
func (n *Network) Listens(endpoint Endpoint, address netip.AddrPort) {
	if n == nil {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Contains(n.listeners[endpoint], address) {
		n.listeners[endpoint] = append(n.listeners[endpoint], address)
	}
}

// Cut drops every packet on the links, all from the same instant, in open connections too.
func (n *Network) Cut(ctx context.Context, links ...Link) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, link := range links {
		for _, endpoint := range []Endpoint{link.From, link.To} {
			if !slices.Contains(n.endpoints, endpoint) {
				return fmt.Errorf("cut the link from %s to %s: %s has never run a process", link.From, link.To, endpoint)
			}
		}
	}
	n.cut = append(n.cut, links...)
	return n.load(ctx)
}

// Heal lets the links carry packets again.
func (n *Network) Heal(ctx context.Context, links ...Link) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.cut = slices.DeleteFunc(n.cut, func(link Link) bool { return slices.Contains(links, link) })
	return n.load(ctx)
}

// load replaces all the rules in one transaction.
func (n *Network) load(ctx context.Context) error {
	nft := exec.CommandContext(ctx, systemProgram("nft"), "--file", "-")
	nft.Stdin = strings.NewReader(n.rules())
	if output, err := nft.CombinedOutput(); err != nil {
		return fmt.Errorf("nft, from the package nftables: %w\n%s", err, output)
	}
	return nil
}

// Packets are dropped as they arrive. Dropped as they leave, they would fail the sender's call at once.
const emptyTable = `add table ip fleet
flush table ip fleet
add chain ip fleet leaving { type filter hook output priority 0; }
add chain ip fleet arriving { type filter hook input priority 0; }
`

func (n *Network) rules() string {
	var rules strings.Builder
	rules.WriteString(emptyTable)
	for _, endpoint := range n.endpoints {
		fmt.Fprintf(&rules, "add rule ip fleet leaving ct state new meta skgid %[1]d ct mark set %[1]d\n", n.group(endpoint))
	}
	for _, link := range n.cut {
		for _, address := range n.listeners[link.To] {
			fmt.Fprintf(&rules, "add rule ip fleet arriving ct mark %d %s drop\n", n.group(link.From), match(address, "daddr", "dport"))
		}
		for _, address := range n.listeners[link.From] {
			fmt.Fprintf(&rules, "add rule ip fleet arriving ct mark %d %s drop\n", n.group(link.To), match(address, "saddr", "sport"))
		}
	}
	return rules.String()
}

func match(address netip.AddrPort, addressField, portField string) string {
	if address.Port() == 0 {
		return fmt.Sprintf("ip %s %s", addressField, address.Addr())
	}
	return fmt.Sprintf("ip %s %s tcp %s %d", addressField, address.Addr(), portField, address.Port())
}

// systemProgram finds a program in /usr/sbin, which an ordinary user's $PATH may lack.
func systemProgram(name string) string {
	if _, err := os.Stat("/usr/sbin/" + name); err == nil {
		return "/usr/sbin/" + name
	}
	return name
}
