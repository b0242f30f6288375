package settings

import (
	"fmt"
	"strings"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/latency"
)

// Writes is what a policy says of the path of an ensemble's writes.
type Writes struct {
	ClientsIn []string
	LeaderIn  []framework.Domain
}

func (s *Settings) writes() *Writes {
	if s.Writes == nil {
		s.Writes = &Writes{}
	}
	return s.Writes
}

func region(value string) (string, error) {
	if !latency.IsRegion(value) {
		return "", fmt.Errorf("%q cannot be a region's name; list regions by name alone, as in east, north", value)
	}
	return value, nil
}

func domain(value string) (framework.Domain, error) {
	word, name, _ := strings.Cut(value, "=")
	if name = strings.TrimSpace(name); name == "" || strings.ContainsAny(name, "= ") {
		return framework.Domain{}, fmt.Errorf("%q is not LEVEL=DOMAIN; write entries such as region=east, separated by commas", value)
	}
	parsed, err := level(strings.TrimSpace(word))
	return framework.Domain{Level: parsed, Name: name}, err
}
