package document

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// Peers is what it takes, beside the members, to write the lists that a policy adds to the ConfigMap. It is zero if there are none.
type Peers struct {
	Lists []model.PeerList `json:"lists,omitempty"`
	// Service is what {service} stands for.
	Service string `json:"service,omitempty"`
}

// Equal reports whether both give the same lists for any members.
func (p Peers) Equal(other Peers) bool {
	return p.Service == other.Service && slices.Equal(p.Lists, other.Lists)
}
