package etcd

import (
	"strings"
	"testing"
)

func TestRisk(t *testing.T) {
	for text, want := range map[string]string{
		"3.5.33": "behind a gateway", "3.6.0-rc.1": "while any voter is down", "3.6.10": "while any voter is down",
		"3.6.11": "", "3.7.0": "", "unknown": "",
	} {
		got := risk(text)
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
