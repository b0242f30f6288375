package mongodb

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
)

const (
	// lagLimit is how far behind the primary a follower may be, and still count as caught up.
	lagLimit     = 4 * time.Second
	pollInterval = 20 * time.Millisecond
)

// greeting is the answer to hello.
type greeting struct {
	Leads     bool   `bson:"isWritablePrimary"`
	Follows   bool   `bson:"secondary"`
	SetName   string `bson:"setName"`
	Primary   string `bson:"primary"`
	Self      string `bson:"me"`
	LastWrite struct {
		OpTime opTime `bson:"opTime"`
	} `bson:"lastWrite"`
}

func greet(ctx context.Context, client *mongo.Client) (self greeting, err error) {
	err = run(ctx, client, command("hello", 1), &self)
	return self, err
}

func (d *mongoDB) Observe(ctx context.Context) (seen driver.Observation, err error) {
	defer func() {
		// A new connection picks up new credentials.
		if err != nil {
			d.Close()
		}
	}()
	own, err := d.connectOwn(ctx)
	if err != nil {
		return seen, err
	}
	var build struct{ Version string }
	if err := run(ctx, own, command("buildInfo", 1), &build); err != nil {
		return seen, err
	}
	seen.Version = build.Version
	self, err := greet(ctx, own)
	if err != nil {
		return seen, err
	}
	primary, err := d.findPrimary(ctx, self)
	if err != nil {
		return seen, err
	}
	list, confirmed, err := readConfirmedList(ctx, primary)
	if err != nil {
		return seen, fmt.Errorf("reading the member list from a majority: %w", err)
	}
	i := slices.IndexFunc(list.Members, func(m member) bool { return m.Host == self.Self })
	if i < 0 {
		return seen, errors.New("the primary does not list this server")
	}
	votes := list.Members[i].Votes > 0
	if self.Leads && list.Members[i].Priority > usualPriority {
		// The hand-over is complete. After a failure, the next round tries again.
		if levelPriorities(&list); writeList(ctx, own, list) == nil {
			list.Version++
		}
	}
	switch caughtUp, err := awaitTime(ctx, own, confirmed); {
	case err != nil:
		return seen, err
	case !caughtUp && !votes:
		return seen, fmt.Errorf("it is more than %s behind the primary", lagLimit)
	case !caughtUp:
		seen.Fault = fmt.Sprintf("MongoDB is more than %s behind the primary", lagLimit)
	}
	seen.InTouch, seen.Leading = true, self.Leads
	if votes {
		seen.View = d.viewOf(list)
	}
	return seen, nil
}

// findPrimary fails unless this server leads or follows. A follower cannot reach a majority by itself, so the primary is asked.
func (d *mongoDB) findPrimary(ctx context.Context, self greeting) (*mongo.Client, error) {
	switch {
	case self.Leads:
		d.primary.close()
		return d.own.client, nil
	case self.SetName == "":
		return nil, errors.New("it has no member list that names it; a new set is founded once the server of every founder runs")
	case !self.Follows:
		return nil, errors.New("it is copying the data, or rolling back")
	case self.Primary == "":
		return nil, errors.New("MongoDB has no primary")
	}
	name, _, err := net.SplitHostPort(self.Primary)
	if err != nil {
		return nil, err
	}
	return d.connect(ctx, &d.primary, self.Primary, name)
}

// readConfirmedList also returns a time of the oplog that is no earlier than any write acknowledged before the call.
func readConfirmedList(ctx context.Context, primary *mongo.Client) (memberList, bson.Timestamp, error) {
	// Such a read logs an empty entry, and waits until a majority has it.
	var read struct {
		Time bson.Timestamp `bson:"operationTime"`
	}
	linearizable := bson.E{Key: "readConcern", Value: bson.M{"level": "linearizable"}}
	one := bson.E{Key: "filter", Value: bson.M{"_id": "featureCompatibilityVersion"}}
	if err := run(ctx, primary, command("find", "system.version", one, linearizable), &read); err != nil {
		return memberList{}, read.Time, err
	}
	for {
		var reply struct {
			Config    memberList
			Committed bool `bson:"commitmentStatus"`
		}
		err := run(ctx, primary, command("replSetGetConfig", 1, bson.E{Key: "commitmentStatus", Value: true}), &reply)
		if err != nil || reply.Committed {
			return reply.Config, read.Time, err
		}
		time.Sleep(pollInterval)
	}
}

func awaitTime(ctx context.Context, own *mongo.Client, wanted bson.Timestamp) (caughtUp bool, err error) {
	for deadline := time.Now().Add(lagLimit); time.Now().Before(deadline); time.Sleep(pollInterval) {
		if self, err := greet(ctx, own); err != nil || !self.LastWrite.OpTime.Time.Before(wanted) {
			return err == nil, err
		}
	}
	return false, nil
}

func (d *mongoDB) viewOf(list memberList) *driver.View {
	id, _ := list.Settings.Lookup("replicaSetId").ObjectIDOK()
	view := &driver.View{ApplicationID: id.Hex(), Version: list.Version}
	for _, m := range list.Members {
		view.Servers = append(view.Servers, d.serverOf(m))
	}
	return view
}
