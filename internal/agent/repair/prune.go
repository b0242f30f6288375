package repair

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/pod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

// Prune deletes the named copies, and prints those that are left. With force, it deletes any that is not in use.
func Prune(ctx context.Context, config pod.Config, names []string, force bool, out io.Writer) error {
	m, err := findMember(ctx, config)
	if err != nil {
		return err
	}
	copies, err := m.Volume.Copies()
	if err != nil {
		return err
	}
	judged := decide.JudgeCopies(copies, m.Votes)
	for _, found := range judged {
		if slices.Contains(names, found.Name) && found.Kept != "" && (!force || found.Kind == state.CopyInUse) {
			return fmt.Errorf("not deleting %s: %s", found.Name, found.Kept)
		}
	}
	for _, name := range names {
		if err := m.Volume.Prune(name); err != nil {
			return err
		}
	}
	return json.NewEncoder(out).Encode(slices.DeleteFunc(judged, func(c state.PrunableCopy) bool { return slices.Contains(names, c.Name) }))
}
