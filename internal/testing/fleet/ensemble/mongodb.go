package ensemble

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/podrunner"
)

// MongoDB is deploy/examples/mongodb, with the installation in $MONGODB_HOME or else the pinned one.
var MongoDB = System{
	Name: "mongodb", Workload: "mongo", Linearizable: true,
	imageName: "mongo",
	image: func(ctx context.Context) (podrunner.Image, error) {
		home, err := program.MongoDB(ctx)
		return podrunner.Image{Files: map[string]string{"/usr/bin/mongod": filepath.Join(home, "bin", "mongod")}}, err
	},
	connect: connectMongoDB,
}

// mongoClient writes to the set that it has found through one server, as MongoDB's clients do, and asks that server for the rest.
type mongoClient struct{ set, server *mongo.Client }

type mongoEntry struct {
	Key   string `bson:"_id"`
	Value string `bson:"value"`
}

func connectMongoDB(address string, access Access) (Client, error) {
	connect := func(query string) (*mongo.Client, error) {
		return mongo.Connect(options.Client().ApplyURI("mongodb://" + address + ":27017/?" + query).SetTLSConfig(access.TLS).
			SetAuth(options.Credential{Username: "root", Password: access.Password}))
	}
	set, setErr := connect("replicaSet=quorum&w=majority")
	server, serverErr := connect("directConnection=true")
	return mongoClient{set, server}, errors.Join(setErr, serverErr)
}

func entries(client *mongo.Client, concern *readconcern.ReadConcern) *mongo.Collection {
	return client.Database("test").Collection("entries", options.Collection().SetReadConcern(concern))
}

func (c mongoClient) Put(ctx context.Context, key, value string) error {
	_, err := entries(c.set, nil).ReplaceOne(ctx, bson.M{"_id": key}, mongoEntry{key, value}, options.Replace().SetUpsert(true))
	return err
}

func (c mongoClient) Get(ctx context.Context, key string) (string, error) {
	var entry mongoEntry
	err := entries(c.set, readconcern.Linearizable()).FindOne(ctx, bson.M{"_id": key}).Decode(&entry)
	if errors.Is(err, mongo.ErrNoDocuments) {
		return "", nil
	}
	return entry.Value, err
}

// Keys waits until the server has a write that is later than all before the call.
func (c mongoClient) Keys(ctx context.Context) ([]string, error) {
	barrier, own := "barrier-"+rand.Text(), entries(c.server, readconcern.Majority())
	if err := c.Put(ctx, barrier, ""); err != nil {
		return nil, err
	}
	for errors.Is(own.FindOne(ctx, bson.M{"_id": barrier}).Err(), mongo.ErrNoDocuments) {
		time.Sleep(writePace)
	}
	var keys []string
	err := own.Distinct(ctx, "_id", bson.D{}).Decode(&keys)
	return keys, err
}

func (c mongoClient) Membership(ctx context.Context) (Membership, error) {
	var hello struct {
		Hosts, Passives []string
		Primary, Me     string
	}
	if err := c.server.Database("admin").RunCommand(ctx, bson.M{"hello": 1}).Decode(&hello); err != nil {
		return Membership{}, err
	}
	if hello.Primary == "" {
		return Membership{}, fmt.Errorf("the server knows no primary, and lists %v", hello.Hosts)
	}
	return Membership{Voters: withoutPorts(hello.Hosts), Learners: withoutPorts(hello.Passives), Leading: hello.Primary == hello.Me}, nil
}

func withoutPorts(hosts []string) (addresses []string) {
	for _, host := range hosts {
		address, _, _ := net.SplitHostPort(host)
		addresses = append(addresses, address)
	}
	return addresses
}

// Close does not wait to end its sessions on a dead server.
func (c mongoClient) Close() {
	done, cancel := context.WithCancel(context.Background())
	cancel()
	_, _ = c.set.Disconnect(done), c.server.Disconnect(done)
}
