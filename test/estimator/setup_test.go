// Package estimator tests quorum-estimator and its client against real control planes.
package estimator

import (
	"testing"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/kubernetes"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// patience only bounds a failing test.
const patience = 2 * time.Minute

func newClient(t *testing.T, f *fleet.Fleet, flags ...string) *client.Client {
	t.Helper()
	var options client.Options
	set := pflag.NewFlagSet("scheduler", pflag.ContinueOnError)
	options.AddFlags(set)
	must.Succeed(t, set.Parse(flags))
	var hub kubernetes.Interface
	if f.Hub != nil {
		hub = f.Hub.Clientset
	}
	c, err := client.New(options, hub, nil)
	must.Succeed(t, err)
	t.Cleanup(c.Close)
	return c
}
