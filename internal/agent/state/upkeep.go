package state

import (
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// Upkeep is what a member says of its wishes to stop, and of its configuration. v1alpha1.MemberStatus explains most fields.
type Upkeep struct {
	Wants []v1alpha1.TurnRequest `json:"wants,omitempty"`
	// Using is the wish that has its turn, for as long as the member itself sees that the others can spare it.
	Using              v1alpha1.TurnRequest `json:"using,omitzero"`
	Returned           string               `json:"returned,omitempty"`
	Guarded            bool                 `json:"guarded,omitempty"`
	Refused            string               `json:"refused,omitempty"`
	Loaded             map[string]string    `json:"loaded,omitempty"`
	CertificateExpires time.Time            `json:"certificateExpires,omitzero"`
	Warnings           []string             `json:"warnings,omitempty"`
}

// Run is what the supervisor tells its sidecar, through the volume.
type Run struct {
	// RestartTicket is set while the server runs on a configuration that has since changed.
	RestartTicket string            `json:"restartTicket,omitempty"`
	Refused       string            `json:"refused,omitempty"`
	Loaded        map[string]string `json:"loaded,omitempty"`
	// CertificateExpires is that of what the server works with, which may be older than what is mounted.
	CertificateExpires time.Time `json:"certificateExpires,omitzero"`
}

// Replacement is the wish that a member leave and join anew. It lies with the data, and so is set aside with it.
type Replacement struct {
	Ticket string `json:"ticket"`
	// Unasked says that the supervisor has the wish, since the server cannot open its data.
	Unasked bool `json:"unasked,omitempty"`
}
