package compose

import (
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

func TestATemplateStandsOnceAndOutlastsTheHostThatHadIt(t *testing.T) {
	seen := &observe.Observation{Subject: &observe.Subject{Stored: &document.Document{}}}
	decide := func(template string, pinned ...string) *document.Memory {
		seen.Template = &workload.Template{PodDigest: template, PodText: "text of " + template}
		var next document.Memory
		for i, digest := range pinned {
			next.Hosts = append(next.Hosts, steps.Host{Name: string(rune('a' + i)), Pinned: digest})
		}
		next.Pins = pinsOf(&next, seen)
		seen.Stored.Memory = next
		return &next
	}
	if pins := decide("1", "1", "1", "1").Pins; pins["a"].Template != "text of 1" || pins["b"].Template+pins["c"].Template != "" {
		t.Errorf("the pins are %+v", pins)
	}
	memory := decide("2", "2", "1", "1")
	for i, want := range []string{"text of 2", "text of 1", "text of 1"} {
		if pin, isPinned := memory.PinOf(&memory.Hosts[i]); !isPinned || pin.Template != want {
			t.Errorf("host %d has the pin %+v, want %s", i, pin, want)
		}
	}
}
