package supervisor

import (
	"crypto/rand"
	"regexp"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

const (
	// damagedStarts is how many starts in a row must fail on the data before the member asks to be replaced.
	damagedStarts = 2
	// damageRetry is the time between such starts, in intervals. A person may put the data right meanwhile.
	damageRetry = 5
)

var (
	// machineFault is a cause that new data would not cure, though servers word it like damage.
	machineFault = regexp.MustCompile(`(?i)permission denied|no space left|read-only file system|too many open files|cannot allocate memory`)
	// complaints match the lines that name a fault, the most telling kind first.
	complaints = []*regexp.Regexp{
		regexp.MustCompile(`(?m)^\S.*Exception.*$`), regexp.MustCompile(`(?im)^\S.*(error|fatal).*$`), regexp.MustCompile(`(?m)^\S.*$`),
	}
)

// showsDamage reports whether the output of a server that has ended blames its data.
func showsDamage(output string, signs *regexp.Regexp) bool {
	return signs != nil && signs.MatchString(output) && !machineFault.MatchString(output)
}

// lastWords is the line that best says why a server has ended.
func lastWords(output string) string {
	for _, complaint := range complaints {
		if lines := complaint.FindAllString(output, -1); len(lines) > 0 {
			return lines[len(lines)-1]
		}
	}
	return ""
}

// afterExit returns nil if the server has ended at its start for a cause that the supervisor can get round. Otherwise the container ends.
func (s *supervisor) afterExit(now decide.Situation) error {
	ended := s.server
	s.server = nil
	contents, err := s.Volume.Read()
	if ended.hasServed || err != nil || contents.Identity.Recovering {
		return ended.result()
	}
	output := ended.output.String()
	if !now.HasData || !showsDamage(output, s.System.SignsOfDamage) {
		if s.configuration.BlameSettings(s.provenSettings(), lastWords(output), s.resumed) {
			return nil
		}
		return ended.result()
	}
	s.damaged, s.retryAt = s.damaged+1, time.Now().Add(damageRetry*s.Interval)
	if s.damaged < damagedStarts || contents.Replacement.Ticket != "" {
		return nil
	}
	s.Log.Warn("the server cannot open its data: asking to be replaced, which sets the data aside once the others have removed this member")
	return s.Volume.RequestReplacement(state.Replacement{Ticket: rand.Text(), Unasked: true})
}

// noteService ends the suspicion of the settings and the data.
func (s *supervisor) noteService(now decide.Situation) error {
	if s.server == nil || !now.TakesPart() {
		return nil
	}
	s.server.hasServed, s.damaged = true, 0
	s.configuration.NoteService()
	if now.Replacement.Unasked {
		return s.Volume.WithdrawReplacement()
	}
	return nil
}
