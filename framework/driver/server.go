package driver

import "slices"

// Agents of different releases send each other the JSON of these types, so no name in it may change.

// Server is one entry of the system's own member list.
type Server struct {
	// ID is the member's id in the placement, or 0 when only Address tells who it is.
	ID      int32  `json:"id,omitempty"`
	Address string `json:"address"`
	Voter   bool   `json:"voter,omitempty"`
	// Started means that the others count on what this server has stored, so it must not return empty.
	Started bool `json:"started,omitempty"`
	// OtherPort means that the entry names a port or a scheme on which the agent does not run the server.
	OtherPort bool `json:"otherPort,omitempty"`
	// Handle is the system's own name for the entry. It comes back to the driver unchanged.
	Handle string `json:"ref,omitempty"`
}

// View is the member list, as confirmed by a majority.
type View struct {
	// ApplicationID tells this ensemble from any that was founded separately.
	ApplicationID string   `json:"applicationID"`
	Servers       []Server `json:"servers"`
	// Version is set by systems that can make a change conditional on it.
	Version int64 `json:"version,omitempty"`
}

// Server finds a member's entry. A nil view has none.
func (v *View) Server(id int32) (Server, bool) {
	if v == nil {
		return Server{}, false
	}
	i := slices.IndexFunc(v.Servers, func(s Server) bool { return s.ID == id })
	if i < 0 {
		return Server{}, false
	}
	return v.Servers[i], true
}

// Voters lists the ids of those that vote. A nil view has none.
func (v *View) Voters() []int32 {
	if v == nil {
		return nil
	}
	var ids []int32
	for _, server := range v.Servers {
		if server.Voter {
			ids = append(ids, server.ID)
		}
	}
	return ids
}

// Observation is what a server says of itself.
type Observation struct {
	// InTouch means that it leads, or follows a leader.
	InTouch bool `json:"inTouch,omitempty"`
	Leading bool `json:"leading,omitempty"`
	// View is set for every voter that is InTouch. It may be nil for a learner.
	View *View `json:"view,omitempty"`
	// Fault is a problem that leaves the server serving.
	Fault string `json:"fault,omitempty"`
	// Alarms are the system's own, such as v1alpha1.AlarmCorrupt.
	Alarms []string `json:"alarms,omitempty"`
	// Version is the server's, if it has told it.
	Version string `json:"version,omitempty"`
	// Risk is what is known against that version, and which one to run instead.
	Risk string `json:"risk,omitempty"`
}

// Mode is the way in which a server starts.
type Mode string

// The modes.
const (
	// Found starts an empty server as one of the first members.
	Found Mode = "found"
	// Join starts an empty server that a running ensemble already lists.
	Join Mode = "join"
	// Resume starts a server from its data, which knows the members best.
	Resume Mode = "resume"
	// Recover starts a server from its data as the only member, where only its own pod reaches it.
	Recover Mode = "recover"
)

// Start says how a server is to start.
type Start struct {
	Mode Mode
	// ID is this member's.
	ID int32
	// Token is the same for all who found together, and for nobody else. It means nothing once Founding is false.
	Token string
	// Servers includes this one. To Join, it is the leader's list, and else it has the placement's members as voters.
	Servers []Server
	// ApplicationID is that of the leader's View. It is set only to Join.
	ApplicationID string
	// Founding says that no member knows of a quorum yet. A founder that is restarted before that resumes, and is still founding.
	Founding bool
	// Generation is the same for all who may meet. It is empty at first, and changes with each recovery or restore.
	// A system that would heed the servers of a lost majority must use it to shut them out.
	Generation string
}

// Position is how far a server's history goes. Of two, the one with the higher Term has more, or else the one with the higher Index.
type Position struct{ Term, Index uint64 }
