package bounds

import (
	"math"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

// Headroom follows how many more replicas at-most allows at each of some sites. A nil one allows any number.
type Headroom struct {
	scopes []Scope
	// left is indexed by scope, and is negative for a domain that holds too many.
	left []int32
	// scopesOf is indexed by site.
	scopesOf [][]int
}

// NewHeadroom starts from the sites' replicas. It returns nil if there are no bounds.
func NewHeadroom(atMost []framework.Bound, sites []topology.Site) *Headroom {
	if len(atMost) == 0 {
		return nil
	}
	h := &Headroom{scopes: Upper(atMost, sites), scopesOf: make([][]int, len(sites))}
	for i, scope := range h.scopes {
		h.left = append(h.left, scope.Count-int32(scope.Load(sites)))
		for _, site := range scope.Sites {
			h.scopesOf[site] = append(h.scopesOf[site], i)
		}
	}
	return h
}

// At returns how many more replicas a site may have, and the first of the bounds that allow no more than that.
func (h *Headroom) At(site int) (replicas int32, tightest framework.Bound) {
	replicas = math.MaxInt32
	if h == nil {
		return replicas, tightest
	}
	for _, i := range h.scopesOf[site] {
		if left := max(0, h.left[i]); left < replicas {
			replicas, tightest = left, h.scopes[i].Bound
		}
	}
	return replicas, tightest
}

// IsFull reports whether a site may gain no replica.
func (h *Headroom) IsFull(site int) bool {
	replicas, _ := h.At(site)
	return replicas == 0
}

// Add changes a site's replicas, up or down.
func (h *Headroom) Add(site int, replicas int32) {
	if h == nil {
		return
	}
	for _, i := range h.scopesOf[site] {
		h.left[i] -= replicas
	}
}
