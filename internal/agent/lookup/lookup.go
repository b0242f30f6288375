// Package lookup resolves host names as a member's pod does, for `kubectl quorum doctor`.
package lookup

import (
	"context"
	"net"
	"sync"
	"time"
)

const timeout = 10 * time.Second

// Result has either the addresses of a name, or why it has none.
type Result struct {
	Name      string   `json:"name"`
	Addresses []string `json:"addresses,omitempty"`
	Error     string   `json:"error,omitempty"`
}

// All returns a result for each name, in their order.
func All(ctx context.Context, resolver *net.Resolver, names []string) []Result {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	results := make([]Result, len(names))
	var lookups sync.WaitGroup
	for i, name := range names {
		lookups.Go(func() {
			addresses, err := resolver.LookupHost(ctx, name)
			if results[i] = (Result{Name: name, Addresses: addresses}); err != nil {
				results[i].Error = err.Error()
			}
		})
	}
	lookups.Wait()
	return results
}
