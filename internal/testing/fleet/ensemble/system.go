package ensemble

import (
	"context"
	"crypto/tls"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/podrunner"
)

// System is a shipped example, and what it takes to run it on this machine.
type System struct {
	// Name is that of the example's folder, and of its server's container.
	Name string
	// Workload is the name of the StatefulSet, its policy and its Secret.
	Workload string
	// Linearizable means that a read sees every write that was acknowledged before it.
	Linearizable bool

	imageName string
	image     func(context.Context) (podrunner.Image, error)
	// quickTimers changes the example's server settings to suit loopback.
	quickTimers []string
	connect     func(address string, access Access) (Client, error)
}

// Access is what a client shows a server.
type Access struct {
	TLS *tls.Config
	// Password is the administrator's. Only MongoDB's clients need it.
	Password string
}

// Connect returns a client of the server at one address.
func (s System) Connect(address string, access Access) (Client, error) {
	return s.connect(address, access)
}

// Server returns the server's program and its environment, for a test that runs it without a pod.
func (s System) Server(ctx context.Context) (path string, env []string, err error) {
	image, err := s.image(ctx)
	for _, file := range image.Files {
		path = file
	}
	for name, value := range image.Env {
		env = append(env, name+"="+value)
	}
	return path, env, err
}

// Client speaks to one server, and owes nothing to the agent's drivers.
type Client interface {
	Put(ctx context.Context, key, value string) error
	// Get returns "" for a key that was never written.
	Get(ctx context.Context, key string) (string, error)
	Keys(ctx context.Context) ([]string, error)
	Membership(ctx context.Context) (Membership, error)
	Close()
}

// Membership is a server's own word on its ensemble.
type Membership struct {
	// Voters and Learners are addresses.
	Voters, Learners []string
	Leading          bool
}
