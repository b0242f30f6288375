// Package stocknats runs the NATS example. It stands apart from package ensemble, so that the demo needs nothing of NATS.
package stocknats

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/podrunner"
)

const (
	streamName = "writes"
	subjects   = streamName + "."
	// Without the example's quotes, NATS would refuse this as a number.
	password = "12e4"
	timeout  = 16 * time.Second
)

// Example has the pinned nats-server. Its clients write to one stream, which CreateStream makes.
var Example = ensemble.Stock{
	Name: "nats",
	Image: func(ctx context.Context) (podrunner.Image, error) {
		path, err := fleet.Program(ctx, "nats-server")
		return podrunner.Image{Files: map[string]string{"/nats-server": path}, Entrypoint: []string{"/nats-server"}}, err
	},
	Connect: func(address string) (ensemble.Client, error) { return dial(address) },
	OnLoopback: map[string]string{
		"0.0.0.0": "$(POD_IP)",
		"env:\n":  "env:\n            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}\n",
	},
	Secret: fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: nats}, stringData: {password: %q}}\n---\n", password),
}

type client struct {
	jetstream.JetStream
	address string
}

// dial keeps to one server, where the library would go on to the others.
func dial(address string, options ...nats.Option) (client, error) {
	conn, err := nats.Connect(address, append(options, nats.NoReconnect(), nats.Timeout(timeout))...)
	if err != nil {
		return client{}, err
	}
	streams, err := jetstream.New(conn)
	return client{streams, address}, err
}

func (c client) Put(ctx context.Context, key, value string) error {
	_, err := c.Publish(ctx, subjects+key, []byte(value))
	return err
}

func (c client) Get(ctx context.Context, key string) (string, error) {
	stream, err := c.Stream(ctx, streamName)
	if err != nil {
		return "", err
	}
	message, err := stream.GetLastMsgForSubject(ctx, subjects+key)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return string(message.Data), nil
}

// Keys are those of the stream's leader, whichever server is asked.
func (c client) Keys(ctx context.Context) (keys []string, err error) {
	stream, err := c.Stream(ctx, streamName)
	if err != nil {
		return nil, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(subjects+">"))
	if err != nil {
		return nil, err
	}
	// Without a leader any replica answers, however far behind it is.
	if info.Cluster.Leader == "" {
		return nil, errors.New("the stream has no leader")
	}
	for subject := range info.State.Subjects {
		keys = append(keys, strings.TrimPrefix(subject, subjects))
	}
	return keys, nil
}

// Membership is that of JetStream's own group, which assigns the streams. Only its leader names the others.
func (c client) Membership(ctx context.Context) (ensemble.Membership, error) {
	subnet := podrunner.Subnet(c.address[:strings.LastIndexByte(c.address, '.')])
	group, err := metaGroup(ctx, c.address)
	if err != nil {
		return ensemble.Membership{}, err
	}
	leader := subnet.Address(group.Leader)
	if group, err = metaGroup(ctx, leader); err != nil {
		return ensemble.Membership{}, err
	}
	membership := ensemble.Membership{Voters: []string{leader}, Leading: leader == c.address}
	for _, replica := range group.Replicas {
		membership.Voters = append(membership.Voters, subnet.Address(replica.Name))
	}
	return membership, nil
}

func metaGroup(ctx context.Context, address string) (*jetstream.ClusterInfo, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+":8222/jsz", nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	var state struct {
		Group jetstream.ClusterInfo `json:"meta_cluster"`
	}
	if err := json.NewDecoder(response.Body).Decode(&state); err != nil {
		return nil, err
	}
	if state.Group.Leader == "" {
		return nil, fmt.Errorf("the server at %s knows no leader", address)
	}
	return &state.Group, nil
}

func (c client) Close() { c.Conn().Close() }

// CreateStream makes the stream that the clients of Example write to, with three replicas.
func CreateStream(ctx context.Context, address string) error {
	c, err := dial(address)
	if err != nil {
		return err
	}
	defer c.Close()
	_, err = c.CreateStream(ctx, jetstream.StreamConfig{Name: streamName, Subjects: []string{subjects + ">"}, Replicas: 3})
	return err
}

// StreamCopies names the servers that have an up-to-date copy of that stream.
func StreamCopies(ctx context.Context, address string) ([]string, error) {
	c, err := dial(address)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	stream, err := c.Stream(ctx, streamName)
	if err != nil {
		return nil, err
	}
	group := stream.CachedInfo().Cluster
	names := []string{group.Leader}
	for _, replica := range group.Replicas {
		if replica.Current && !replica.Offline {
			names = append(names, replica.Name)
		}
	}
	return names, nil
}

// RemoveServer sends the request that docs/peers.md gives for a member that has left.
func RemoveServer(ctx context.Context, address, name string) error {
	c, err := dial(address, nats.UserInfo("admin", password))
	if err != nil {
		return err
	}
	defer c.Close()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	reply, err := c.Conn().RequestWithContext(ctx, "$JS.API.SERVER.REMOVE", fmt.Appendf(nil, `{"peer":%q}`, name))
	if err != nil {
		return err
	}
	var result struct{ Success bool }
	if json.Unmarshal(reply.Data, &result) != nil || !result.Success {
		return fmt.Errorf("removing %s: %s", name, reply.Data)
	}
	return nil
}
