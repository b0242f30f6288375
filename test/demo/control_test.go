package main

import (
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// The demo itself runs the orders that it prints. These are the slips, which reach no fleet.
func TestAWrongOrderIsExplained(t *testing.T) {
	controls, err := serve(t.Context(), playground{}.obey)
	must.Succeed(t, err)
	for order, want := range map[string]string{
		"": "usage: demo", "put key": "usage: demo", "kill east west": "usage: demo",
		"kill mars": `no region "mars", only east, north`, "revive hub": `no region "hub"`,
	} {
		if result, err := ask(controls.socket, strings.Fields(order)); err != nil || !strings.Contains(result.Error, want) {
			t.Errorf("%q is answered with %+v (%v), want %q", order, result, err, want)
		}
	}
	controls.close()
	if code := send(controls.socket, []string{"get", "key"}); code == 0 {
		t.Error("an order to a demo that has stopped succeeds")
	}
}
