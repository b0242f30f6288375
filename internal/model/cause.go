package model

import (
	"fmt"
	"slices"
	"strings"
)

// CauseKind is what bounds a cluster's count. Code tests the kind, and never the words.
type CauseKind int

// The kinds of cause.
const (
	// CauseFilter is any filter plugin's refusal.
	CauseFilter CauseKind = iota + 1
	CauseOldKubernetes
	CauseNoWeight
	CauseSuspended
	CauseJobStarted
	CauseFailedJoin
	CausePinned
	CauseMissingObject
	CauseSilentEstimator
	CauseRoom
	CauseUnschedulable
	CauseUnreachableMember
	CauseNotReady
	// CauseAwaitingFailover keeps the replicas of a cluster that is not ready, or has a member down, until failover-after has passed.
	CauseAwaitingFailover
	// CauseStillReachable keeps those members of a lost cluster that their peers still reach.
	CauseStillReachable
)

// Cause says why a cluster's count has a bound. Causes are shared, so none is ever changed.
type Cause struct {
	Kind CauseKind
	// Text is for the binding's message.
	Text string
	// Plain, if set, takes the place of Text in an explanation.
	Plain string
	// Fix says what would lift the bound, if anything should.
	Fix string
}

// Is reports whether there is a cause, and of that kind.
func (c *Cause) Is(kind CauseKind) bool { return c != nil && c.Kind == kind }

// MaxListed is how many clusters one message names.
const MaxListed = 10

// ListSome joins the names that a message is about, and counts those beyond MaxListed.
// A conjunction, such as " and ", goes only before the last.
func ListSome(names []string, separator string) string {
	if len(names) > MaxListed {
		names = append(slices.Clip(names[:MaxListed]), fmt.Sprint(len(names)-MaxListed, " more"))
	}
	if last := len(names) - 1; last > 0 && strings.HasPrefix(separator, " ") {
		return strings.Join(names[:last], ", ") + separator + names[last]
	}
	return strings.Join(names, separator)
}
