package compose

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
)

// pinsOf keeps a template that the hub no longer has, for as long as a host is confined to it.
// A cure can open every host, so each template stands only once.
func pinsOf(memory *document.Memory, seen *observe.Observation) (pins map[string]document.Pods) {
	var kept []string
	for i := range memory.Hosts {
		host := &memory.Hosts[i]
		if host.Pinned == "" {
			continue
		}
		pin, _ := seen.Stored.Memory.PinOf(host)
		if host.Pinned == seen.TemplateDigest() {
			pin = memory.PodsIn(host.Name)
			pin.Template = seen.Template.PodText
		}
		if slices.Contains(kept, host.Pinned) {
			pin.Template = ""
		}
		if pins == nil {
			pins = map[string]document.Pods{}
		}
		pins[host.Name], kept = pin, append(kept, host.Pinned)
	}
	return pins
}
