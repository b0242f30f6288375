package framework

import (
	"fmt"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// Bound is one entry of at-most or at-least. Its level need not be one of a request's Levels.
type Bound struct {
	Level v1alpha1.Level
	// Domain is empty when the count holds for each domain of the level.
	Domain string
	Count  int32
}

// String is the bound as a policy writes it: region=east:2, or region:2.
func (b Bound) String() string {
	if b.Domain == "" {
		return fmt.Sprintf("%s:%d", b.Level, b.Count)
	}
	return fmt.Sprintf("%s=%s:%d", b.Level, b.Domain, b.Count)
}
