package mongodb

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/topology"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
)

// selectionTimeout bounds the wait for a server that takes connections and does not greet.
const selectionTimeout = 3 * time.Second

// connection is to one server, and never to whichever leads. The zero value is closed.
type connection struct {
	client *mongo.Client
	host   string
}

func (c *connection) close() {
	if c.client != nil {
		// Done at once, the context keeps the client from saying goodbye to a server that has fallen silent.
		done, cancel := context.WithCancel(context.Background())
		cancel()
		_ = c.client.Disconnect(done)
	}
	*c = connection{}
}

func (d *mongoDB) host(address string) string { return driver.HostPort(address, d.Ports.Client) }

func (d *mongoDB) connectOwn(ctx context.Context) (*mongo.Client, error) {
	return d.connect(ctx, &d.own, d.Local(d.Ports.Client), d.Address)
}

// connect keeps the connection if it leads to that host. The server's certificate must have the name.
func (d *mongoDB) connect(ctx context.Context, c *connection, host, name string) (*mongo.Client, error) {
	if c.host == host {
		return c.client, nil
	}
	c.close()
	// The client would wait out its timeout before it told of a refused connection.
	probe, err := new(net.Dialer).DialContext(ctx, "tcp", host)
	if err != nil {
		return nil, err
	}
	_ = probe.Close()
	keys, err := d.keysInUse()
	if err != nil {
		return nil, err
	}
	base := options.Client().SetHosts([]string{host}).SetDirect(true).SetAppName("quorum-agent").
		SetServerSelectionTimeout(selectionTimeout).SetServerMonitoringMode(options.ServerMonitoringModePoll)
	if config, err := d.TLS(); err != nil {
		return nil, err
	} else if config != nil {
		config.ServerName = name
		base.SetTLSConfig(config)
	}
	// While the key is rotated, a peer may know only one of the two.
	for _, key := range keys {
		login := options.Credential{AuthMechanism: "SCRAM-SHA-256", AuthSource: "local", Username: "__system", Password: key}
		if c.client, err = mongo.Connect(base.SetAuth(login)); err != nil {
			return nil, err
		}
		if err = run(ctx, c.client, command("ping", 1), nil); err == nil {
			c.host = host
			return c.client, nil
		}
		if c.close(); !hasCode(err, codeAuthenticationFailed) {
			break
		}
	}
	return nil, err
}

// command is a command's name and value, and then its arguments.
func command[T any](name string, value T, arguments ...bson.E) bson.D {
	return append(bson.D{{Key: name, Value: value}}, arguments...)
}

// run decodes the answer into reply, unless that is nil.
func run(ctx context.Context, client *mongo.Client, command bson.D, reply any) error {
	result := client.Database("admin").RunCommand(ctx, command)
	// People read this in the placement's message, where the client's picture of its topology tells them nothing.
	if unselected, is := errors.AsType[topology.ServerSelectionError](result.Err()); is && len(unselected.Desc.Servers) == 1 {
		if cause := unselected.Desc.Servers[0].LastError; cause != nil {
			return cause
		}
		return fmt.Errorf("%s does not answer", unselected.Desc.Servers[0].Addr)
	}
	if reply == nil {
		return result.Err()
	}
	return result.Decode(reply)
}
