package supervisor

import (
	"fmt"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
)

// giveUp tells the person who waits. A full volume must not keep the recovery from being given up.
func (s *supervisor) giveUp(why string) {
	s.waiting.Set(why)
	if err := s.Volume.SetRecoveryOutcome(why); err != nil {
		s.Log.Warn("cannot leave word of the recovery", "error", err)
	}
}

func (s *supervisor) cancelRecovery(why string) error {
	s.giveUp(why)
	return s.Volume.ClearRecoveryRequest()
}

func (s *supervisor) undoRecovery(why string) error {
	s.giveUp(why)
	if err := s.Volume.Restore(time.Now()); err != nil {
		return fmt.Errorf("bringing back the data from before the recovery: %w", err)
	}
	return nil
}

// finishRecovery takes effect with the identity. After a crash before that, the recovery is undone.
func (s *supervisor) finishRecovery(now decide.Situation, next decide.Decision) error {
	if err := s.configure(now.Address(), func(server driver.Driver) error { return server.FinishRecovery(next.Start) }); err != nil {
		return fmt.Errorf("finishing the recovery of %s: %w", s.System.Name, err)
	}
	// Left behind, the request would begin a second recovery.
	if err := s.Volume.ClearRecoveryRequest(); err != nil {
		return err
	}
	if err := s.Volume.SetIdentity(next.Identity); err != nil {
		return fmt.Errorf("writing the volume's identity: %w", err)
	}
	if err := s.Volume.RetireBackup(time.Now()); err != nil {
		return err
	}
	return s.start(next.Start)
}
