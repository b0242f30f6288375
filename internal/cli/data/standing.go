package data

import (
	"cmp"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

// Standing is one member's row in the table of adopt or recover.
type Standing struct {
	Member  string `json:"member"`
	Cluster string `json:"cluster"`
	// System is unknown without an answer.
	System string `json:"system,omitempty"`
	// Position is how far the member's history goes: etcd's raft index, ZooKeeper's zxid, or the time of MongoDB's last oplog entry.
	Position *uint64 `json:"position,omitempty"`
	// Term outranks Position, in a system that has one.
	Term uint64  `json:"term,omitempty"`
	Data Holding `json:"data"`
	// Chosen means that the command acts on this member, or would, and Done that it has.
	Chosen bool `json:"chosen,omitempty"`
	Done   bool `json:"done,omitempty"`
	// Problem is why the member did not answer, or what its agent has against acting on it.
	Problem string `json:"problem,omitempty"`
}

// Holding is what a member's volume holds.
type Holding string

// The holdings.
const (
	HoldingUnknown Holding = "Unknown"
	HoldingNothing Holding = "None"
	// HoldingForeign is data that awaits adoption.
	HoldingForeign Holding = "Foreign"
	// HoldingStalled is the member's own data, without a quorum.
	HoldingStalled    Holding = "NoQuorum"
	HoldingRecovering Holding = "Recovering"
	HoldingServing    Holding = "Serving"
)

type verdict = reply[state.Verdict]

func holdingOf(v verdict) Holding {
	switch {
	case v.err != nil:
		return HoldingUnknown
	case v.answer.Foreign:
		return HoldingForeign
	case v.answer.Identity.Recovering:
		return HoldingRecovering
	case v.answer.Votes:
		return HoldingServing
	case v.answer.HasData:
		return HoldingStalled
	}
	return HoldingNothing
}

func standingsOf(verdicts []verdict) []Standing {
	standings := make([]Standing, len(verdicts))
	for i, v := range verdicts {
		standings[i] = Standing{
			Member: v.member.Name, Cluster: v.member.Cluster, System: v.answer.System, Data: holdingOf(v),
			Position: v.answer.Position, Term: v.answer.Term,
		}
		if v.err != nil {
			standings[i].Problem = v.err.Error()
		}
	}
	return standings
}

// objection is what keeps the agent from acting, if anything.
func objection(v verdict, force bool) string {
	if force {
		return v.answer.Refusal
	}
	return cmp.Or(v.answer.Refusal, v.answer.Doubt)
}
