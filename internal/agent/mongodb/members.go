package mongodb

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
)

const (
	// idTag puts the member's id into MongoDB's own member list.
	idTag = "quorumMember"
	// firstJoinerID is above every founder's _id. A joiner's adds the list's version, so that no _id is used twice.
	firstJoinerID = 1000

	usualPriority     = 1
	successorPriority = 2
	// catchUpSeconds is how long a leader that hands over holds writes back for its followers, and restSeconds how long it then stands back.
	catchUpSeconds, restSeconds = 2, 5
)

// memberList is a replica set's configuration. What the agent does not manage goes back as it came.
type memberList struct {
	Name    string   `bson:"_id"`
	Version int64    `bson:"version"`
	Members []member `bson:"members"`
	// Settings has replicaSetId, which MongoDB draws at the founding.
	Settings bson.Raw `bson:"settings,omitempty"`
	Rest     bson.M   `bson:",inline"`
}

type member struct {
	ID       int64             `bson:"_id"`
	Host     string            `bson:"host"`
	Votes    int32             `bson:"votes"`
	Priority float64           `bson:"priority"`
	Tags     map[string]string `bson:"tags"`
	Rest     bson.M            `bson:",inline"`
}

func (m member) handle() string { return strconv.FormatInt(m.ID, 10) }

func (m *member) giveVote() {
	m.Votes = 1
	m.letLead(usualPriority)
}

func (m *member) prefer() { m.letLead(successorPriority) }

// letLead also undoes what a person may have set, and MongoDB allows only without a priority.
func (m *member) letLead(priority float64) {
	m.Priority = priority
	delete(m.Rest, "hidden")
	delete(m.Rest, "secondaryDelaySecs")
}

func (d *mongoDB) newMember(id int64, server driver.Server) member {
	return member{ID: id, Host: d.host(server.Address), Tags: map[string]string{idTag: fmt.Sprint(server.ID)}}
}

func (d *mongoDB) serverOf(m member) driver.Server {
	// Every founder has run, since MongoDB founds a set only when all of them answer.
	server := driver.Server{Handle: m.handle(), Voter: m.Votes > 0, Started: m.Votes > 0}
	if id, err := strconv.ParseInt(m.Tags[idTag], 10, 32); err == nil {
		server.ID = int32(id)
	}
	server.Address, _, _ = net.SplitHostPort(m.Host)
	server.OtherPort = m.Host != d.host(server.Address)
	return server
}

func readList(ctx context.Context, client *mongo.Client) (memberList, error) {
	var reply struct{ Config memberList }
	err := run(ctx, client, command("replSetGetConfig", 1), &reply)
	return reply.Config, err
}

// writeList returns once a majority has the list. MongoDB refuses it if another has taken its version.
func writeList(ctx context.Context, client *mongo.Client, list memberList, arguments ...bson.E) error {
	list.Version++
	delete(list.Rest, "term")
	return run(ctx, client, command("replSetReconfig", list, arguments...), nil)
}

// change edits the member list, provided that it is still the view's. A nil view stands for any.
func (d *mongoDB) change(ctx context.Context, view *driver.View, edit func(*memberList) error) error {
	own, err := d.connectOwn(ctx)
	if err != nil {
		return err
	}
	list, err := readList(ctx, own)
	if err != nil {
		return err
	}
	if view != nil && view.Version != list.Version {
		return errors.New("the member list has changed since it was read")
	}
	if err := edit(&list); err != nil {
		return err
	}
	return writeList(ctx, own, list)
}

// onMember is an edit of one server's entry.
func onMember(server driver.Server, edit func(*member)) func(*memberList) error {
	return func(list *memberList) error {
		i := slices.IndexFunc(list.Members, func(m member) bool { return m.handle() == server.Handle })
		if i < 0 {
			return fmt.Errorf("the member list has no _id %s", server.Handle)
		}
		edit(&list.Members[i])
		return nil
	}
}

func (d *mongoDB) Add(ctx context.Context, view *driver.View, server driver.Server) error {
	return d.change(ctx, view, func(list *memberList) error {
		list.Members = append(list.Members, d.newMember(firstJoinerID+list.Version, server))
		return nil
	})
}

// Promote checks what MongoDB does not: it gives a vote to a member that has yet to copy the data.
func (d *mongoDB) Promote(ctx context.Context, view *driver.View, server driver.Server) error {
	own, err := d.connectOwn(ctx)
	if err != nil {
		return err
	}
	var status struct {
		Members []struct {
			ID    int64  `bson:"_id"`
			State string `bson:"stateStr"`
		}
	}
	if err := run(ctx, own, command("replSetGetStatus", 1), &status); err != nil {
		return err
	}
	for _, seen := range status.Members {
		if fmt.Sprint(seen.ID) == server.Handle && seen.State != "SECONDARY" {
			return fmt.Errorf("its state is %s", seen.State)
		}
	}
	return d.change(ctx, view, onMember(server, (*member).giveVote))
}

func (d *mongoDB) Remove(ctx context.Context, view *driver.View, server driver.Server) error {
	return d.change(ctx, view, func(list *memberList) error {
		list.Members = slices.DeleteFunc(list.Members, func(m member) bool { return m.handle() == server.Handle })
		return nil
	})
}

func (d *mongoDB) Readdress(ctx context.Context, view *driver.View, server driver.Server) error {
	return d.change(ctx, view, onMember(server, func(m *member) { m.Host = d.host(server.Address) }))
}

// HandOver raises the successor's priority, since a primary that steps down calls on the follower with the highest.
func (d *mongoDB) HandOver(ctx context.Context, to driver.Server) error {
	err := d.change(ctx, nil, func(list *memberList) error {
		levelPriorities(list)
		return onMember(to, (*member).prefer)(list)
	})
	if err != nil {
		return err
	}
	catchUp := bson.E{Key: "secondaryCatchUpPeriodSecs", Value: catchUpSeconds}
	return run(ctx, d.own.client, command("replSetStepDown", restSeconds, catchUp), nil)
}

// levelPriorities follows a hand-over. With a lasting priority, a member that flaps would call an election each time that it returned.
func levelPriorities(list *memberList) {
	for i := range list.Members {
		list.Members[i].Priority = min(list.Members[i].Priority, usualPriority)
	}
}
