package pod

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/durable"
)

func parsePlacement(text []byte) decide.Copy {
	placement, err := v1alpha1.ParsePlacement(text)
	if err == nil && placement.EnsembleID == "" {
		return decide.Copy{Err: errors.New("the placement document has no ensembleID: the workload must be in Quorum mode")}
	}
	return decide.Copy{Placement: placement, Err: err}
}

func readPlacement(path string) decide.Copy {
	text, err := os.ReadFile(path)
	if err != nil {
		return decide.Copy{Err: err}
	}
	parsed := parsePlacement(text)
	if parsed.Err != nil {
		parsed.Err = fmt.Errorf("%s: %w", path, parsed.Err)
	}
	return parsed
}

// Copies reads this pod's copies of the placement.
func (p *Pod) Copies() decide.Copies {
	copies := decide.Copies{
		Mounted: readPlacement(filepath.Join(p.PlacementDir, v1alpha1.KeyPlacement)),
		// A saved copy that cannot be read is written anew by the next save.
		Saved: readPlacement(p.Volume.PlacementFile()).Placement,
	}
	if watched := p.watched.Load(); watched != nil {
		copies.Watched = *watched
	}
	return copies
}

// SetWatched takes the API server's copy of the placement, or nil when it gives none.
func (p *Pod) SetWatched(text []byte) {
	var watched decide.Copy
	if text != nil {
		watched = parsePlacement(text)
	}
	p.watched.Store(&watched)
}

// SavePlacement keeps the newest confirmed placement on the volume, for restarts.
func (p *Pod) SavePlacement() error {
	path := p.Volume.PlacementFile()
	return writePlacement(path, p.Placements.ToSave(readPlacement(path).Placement))
}

// FormerPlacement is the last one that adopted data knew of its old ensemble, or nil.
func (p *Pod) FormerPlacement() *v1alpha1.Placement {
	return readPlacement(p.Volume.FormerPlacementFile()).Placement
}

// SaveFormerPlacement keeps that placement with the data.
func (p *Pod) SaveFormerPlacement(former *v1alpha1.Placement) error {
	return writePlacement(p.Volume.FormerPlacementFile(), former)
}

// writePlacement does nothing without a placement.
func writePlacement(path string, placement *v1alpha1.Placement) error {
	if placement == nil {
		return nil
	}
	text, err := json.Marshal(placement)
	if err != nil {
		return err
	}
	return durable.WriteFile(path, text, 0o600)
}
