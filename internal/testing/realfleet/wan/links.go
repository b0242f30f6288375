package wan

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/network"
)

// Around returns the links, both ways, between a site and every other.
func (n *Network) Around(site network.Endpoint) []network.Link {
	return slices.DeleteFunc(network.Between(n.sites...), func(link network.Link) bool { return link.From != site && link.To != site })
}

// Cut drops every packet on the links, all from the same instant, and tells neither end.
func (n *Network) Cut(ctx context.Context, links ...network.Link) error {
	return n.filter(ctx, links, func() { n.cut = append(n.cut, links...) })
}

// Heal undoes Cut.
func (n *Network) Heal(ctx context.Context, links ...network.Link) error {
	return n.filter(ctx, links, func() {
		n.cut = slices.DeleteFunc(n.cut, func(link network.Link) bool { return slices.Contains(links, link) })
	})
}

// Firewall drops for good every attempt to open a TCP connection along the links. Those opened from the other end work.
func (n *Network) Firewall(ctx context.Context, links ...network.Link) error {
	return n.filter(ctx, links, func() { n.firewalled = append(n.firewalled, links...) })
}

// Connected reports whether packets pass both ways between two sites.
func (n *Network) Connected(a, b network.Endpoint) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return !slices.Contains(n.cut, network.Link{From: a, To: b}) && !slices.Contains(n.cut, network.Link{From: b, To: a})
}

// Delay holds each packet on the links for so long, or no longer if that is zero. A round trip crosses two links.
func (n *Network) Delay(ctx context.Context, delay time.Duration, links ...network.Link) error {
	if err := n.check(links); err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, link := range links {
		before := n.relay.setDelay(sitePair{byte(n.number(link.From)), byte(n.number(link.To))}, delay)
		if (before == 0) == (delay == 0) {
			continue
		}
		verb := "add"
		if delay == 0 {
			verb = "delete"
		}
		if err := ip(ctx, fmt.Sprintf("rule %s iif %s to %s table %s", verb, n.bridge(link.From), n.addresses(link.To), relayTable)); err != nil {
			return err
		}
	}
	return nil
}

func (n *Network) check(links []network.Link) error {
	for _, link := range links {
		if n.number(link.From) == 0 || n.number(link.To) == 0 || link.From == link.To {
			return fmt.Errorf("there is no link from %s to %s: the sites are %v", link.From, link.To, n.sites)
		}
	}
	return nil
}

// filter makes a change that concerns the links, and replaces all the rules in one transaction.
func (n *Network) filter(ctx context.Context, links []network.Link, change func()) error {
	if err := n.check(links); err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	change()
	rules := []string{"add table ip wan", "flush table ip wan", "add chain ip wan links { type filter hook forward priority 0; }"}
	drop := func(links []network.Link, match string) {
		for _, link := range links {
			rules = append(rules, fmt.Sprintf("add rule ip wan links ip saddr %s ip daddr %s %s drop",
				n.addresses(link.From), n.addresses(link.To), match))
		}
	}
	drop(n.cut, "")
	drop(n.firewalled, "tcp flags & (syn|ack) == syn")
	return feed(ctx, rules, "nft", "--file", "-")
}
