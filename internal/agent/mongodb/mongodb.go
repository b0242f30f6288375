// Package mongodb drives one server of a MongoDB replica set. It uses nothing but the public driver API.
//
// A learner is a member without a vote or a priority. The agent logs in as a member does, with the set's key,
// since only that works on a server that has no users yet.
package mongodb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
)

// System is MongoDB.
var System = driver.System{
	Name:         "mongodb",
	DefaultPorts: driver.Ports{Client: 27017},
	Capabilities: driver.Capabilities{Learners: true, HandOver: true, Recovery: true, MaxVoters: 7},
	Credentials:  []string{keyCredential},
	KeyStoreFile: keyStoreFile,
	SignsOfDamage: regexp.MustCompile(`WT_TRY_SALVAGE|WiredTiger metadata corruption detected|potential hardware corruption|` +
		`read checksum error|This may be due to data corruption|Unable to read the storage engine metadata file`),
	New: func(options driver.Options) driver.Driver { return &mongoDB{Options: options} },
}

type mongoDB struct {
	driver.Base
	driver.Options
	// own leads to this pod's server, and primary to another that it follows.
	own, primary connection
}

func (d *mongoDB) HasData() (bool, error) {
	_, err := os.Stat(filepath.Join(d.DataDir, "WiredTiger"))
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Position is the last entry of the oplog. A primary that was cut off has later times than its successor, but an earlier term.
func (d *mongoDB) Position(ctx context.Context) (driver.Position, error) {
	own, err := d.connectOwn(ctx)
	if err != nil {
		return driver.Position{}, err
	}
	var last opTime
	newest := options.FindOne().SetSort(bson.D{{Key: "$natural", Value: -1}}).SetProjection(bson.M{"ts": 1, "t": 1})
	if err := own.Database("local").Collection("oplog.rs").FindOne(ctx, bson.D{}, newest).Decode(&last); err != nil {
		return driver.Position{}, fmt.Errorf("reading the oplog: %w", err)
	}
	return driver.Position{Term: uint64(max(0, last.Term)), Index: uint64(last.Time.T)<<32 | uint64(last.Time.I)}, nil
}

// FinishRecovery only lets peers and clients back in: AfterStart has replaced the member list.
func (d *mongoDB) FinishRecovery(resume driver.Start) error { return d.Configure(resume) }

func (d *mongoDB) Close() {
	d.own.close()
	d.primary.close()
}

type opTime struct {
	Time bson.Timestamp `bson:"ts"`
	Term int64          `bson:"t"`
}

// The server's error codes that the driver tells apart.
const (
	codeAuthenticationFailed = 18
	codeNotYetInitialized    = 94
)

func hasCode(err error, code int) bool {
	refusal, is := errors.AsType[mongo.ServerError](err)
	return is && refusal.HasErrorCode(code)
}
