package decide

import (
	"cmp"
	"fmt"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

// Sources identifies the files that a server reads only as it starts, by their digests.
type Sources struct {
	Settings, Credentials string
}

// Configuration follows one supervisor's server, and the files that are mounted for it. The zero value has started none.
type Configuration struct {
	running Sources
	ticket  string
	// failedSettings are the last with which the server ended before it took part in a quorum, and lastWords its own.
	failedSettings, lastWords string
	// isDataSuspect says that it ended beside data with which no server has served since.
	isDataSuspect bool
}

// Refusal says why the mounted files must not be used, if so. fault is what checking them has found, or nil.
func (c *Configuration) Refusal(mounted Sources, fault error) string {
	switch {
	case fault != nil:
		return fault.Error()
	case mounted.Settings == c.failedSettings && c.failedSettings != "":
		return fmt.Sprintf("the server ends as it starts with the new settings, which any edit has it try again; it says %.300q", c.lastWords)
	}
	return ""
}

// NoteStart records what the server reads.
func (c *Configuration) NoteStart(from Sources) { c.running, c.ticket = from, "" }

// BlameSettings takes in a start that has failed. It reports whether the proven settings, whose digest is given, are worth a try.
func (c *Configuration) BlameSettings(proven, lastWords string, onOldData bool) bool {
	if proven == "" || proven == c.running.Settings {
		return false
	}
	c.failedSettings, c.lastWords, c.isDataSuspect = c.running.Settings, lastWords, onOldData
	return true
}

// NoteService clears the data of suspicion.
func (c *Configuration) NoteService() { c.isDataSuspect = false }

// NoteSetAside gives settings another try if the data may have been at fault.
func (c *Configuration) NoteSetAside() {
	if c.isDataSuspect {
		*c = Configuration{}
	}
}

// Run is the word for the sidecar. A new wish to restart takes the unused ticket.
func (c *Configuration) Run(isRunning bool, mounted Sources, fault error, unused string) state.Run {
	refusal := c.Refusal(mounted, fault)
	if isRunning && refusal == "" && mounted != c.running {
		c.ticket = cmp.Or(c.ticket, unused)
	} else {
		c.ticket = ""
	}
	return state.Run{RestartTicket: c.ticket, Refused: refusal}
}

// MustRestart reports whether the sidecar has the turn for this very wish.
func (c *Configuration) MustRestart(s Situation) bool {
	return c.ticket != "" && s.Own != nil && s.Own.Age <= orderLifetime && s.Own.Upkeep.Using.Ticket == c.ticket
}

// TakesPart reports whether the server has been seen with a leader since it started.
func (s Situation) TakesPart() bool {
	return s.Running && s.Own != nil && s.fresh(s.Own) && s.Own.InTouch
}
