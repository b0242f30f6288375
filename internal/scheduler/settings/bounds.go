package settings

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// Bounds is what a policy says of the replicas in each domain.
type Bounds struct {
	AtMost, AtLeast []framework.Bound
}

// AtMost returns nil unless that is set.
func (s *Settings) AtMost() []framework.Bound {
	if s.Bounds == nil {
		return nil
	}
	return s.Bounds.AtMost
}

// AtLeast returns nil unless that is set.
func (s *Settings) AtLeast() []framework.Bound {
	if s.Bounds == nil {
		return nil
	}
	return s.Bounds.AtLeast
}

func (s *Settings) bounds() *Bounds {
	if s.Bounds == nil {
		s.Bounds = &Bounds{}
	}
	return s.Bounds
}

func boundList(value string, read func(string) (framework.Bound, error)) ([]framework.Bound, error) {
	all, err := list(value, read)
	if err != nil {
		return nil, err
	}
	if len(all) > model.MaxBounds {
		return nil, fmt.Errorf("it has %d entries, and may have %d; write LEVEL:COUNT for every domain of a level", len(all), model.MaxBounds)
	}
	for i, later := range all {
		for _, earlier := range all[:i] {
			if earlier.Level == later.Level && earlier.Domain == later.Domain {
				return nil, fmt.Errorf("it has both %s and %s; keep one of them", earlier, later)
			}
		}
	}
	return all, nil
}

func upperBound(value string) (framework.Bound, error) {
	parsed, err := bound(value)
	if err == nil && parsed.Count == 0 && parsed.Domain == "" {
		err = fmt.Errorf("%s allows no replica anywhere; raise the count, or name a domain", parsed)
	}
	return parsed, err
}

func lowerBound(value string) (framework.Bound, error) {
	parsed, err := bound(value)
	if err == nil && parsed.Count == 0 {
		err = fmt.Errorf("%s asks for nothing; raise the count, or remove the entry", parsed)
	}
	return parsed, err
}

// bound takes the count from after the last colon, since label:<key> has one too.
func bound(value string) (framework.Bound, error) {
	malformed := fmt.Errorf("%q is not LEVEL=DOMAIN:COUNT or LEVEL:COUNT; "+
		"write entries such as cluster=edge:1 or region:3, separated by commas", value)
	colon := strings.LastIndex(value, ":")
	if colon < 0 {
		return framework.Bound{}, malformed
	}
	word, name, named := strings.Cut(value[:colon], "=")
	if name = strings.TrimSpace(name); named && (name == "" || strings.ContainsAny(name, "=: \t")) {
		return framework.Bound{}, malformed
	}
	replicas, err := strconv.ParseInt(strings.TrimSpace(value[colon+1:]), 10, 32)
	if err != nil || replicas < 0 || replicas > model.MaxStatelessReplicas {
		return framework.Bound{}, fmt.Errorf("%q does not end in a count; end it in a colon and a whole number from 0 to %d",
			value, model.MaxStatelessReplicas)
	}
	parsed, err := level(strings.TrimSpace(word))
	return framework.Bound{Level: parsed, Domain: name, Count: int32(replicas)}, err
}

// checkBounds refuses what no count and no fleet could meet. The rest is left to the solver, whose refusal lets a failover go on.
func (s *Settings) checkBounds() error {
	if s.Bounds != nil && s.Duplicated {
		return fmt.Errorf("%s and %s need replicas to divide, and replicaSchedulingType is Duplicated; make it Divided, or remove them",
			v1alpha1.SettingAtMost, v1alpha1.SettingAtLeast)
	}
	for _, least := range s.AtLeast() {
		for _, most := range s.AtMost() {
			// A named at-most may be on a domain that the policy does not select, and that at-least then leaves out.
			if least.Level == most.Level && (most.Domain == "" || most.Domain == least.Domain) && least.Count > most.Count {
				return fmt.Errorf("%s has %s and %s has %s, which no placement can meet together; lower the first, or raise the second",
					v1alpha1.SettingAtLeast, least, v1alpha1.SettingAtMost, most)
			}
		}
	}
	return nil
}
