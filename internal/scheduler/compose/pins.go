package compose

import (
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
)

// pinsOf keeps a template that the hub no longer has, for as long as a host is confined to it.
func pinsOf(memory *document.Memory, seen *observe.Observation) (pins map[string]document.Pods) {
	for i := range memory.Hosts {
		host := &memory.Hosts[i]
		if host.Pinned == "" {
			continue
		}
		pin := seen.Stored.Memory.Pins[host.Name]
		if host.Pinned == seen.TemplateDigest() {
			pin = memory.PodsIn(host.Name)
			pin.Template = seen.Template.PodText
		}
		if pins == nil {
			pins = map[string]document.Pods{}
		}
		pins[host.Name] = pin
	}
	return pins
}
