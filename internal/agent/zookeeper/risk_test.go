package zookeeper

import (
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/release"
)

func TestRisk(t *testing.T) {
	for text, want := range map[string]string{
		"3.7.2": "4785", "3.8.0-${mvngit.commit.id}, built on": "4785", "3.8.4": "4785", "3.8.5": "", "3.8.10": "",
		"3.9.0": "4785", "3.9.1": "4785", "3.9.2": "", "3.9.3-c26634f": "4925", "3.9.4": "", "3.10.0": "",
	} {
		version, _ := release.ParseVersion(text)
		got := risk(version)
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
