package mongodb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
)

// firstUser has the role of that name, and the password of the password file.
const firstUser = "root"

func (d *mongoDB) AfterStart(ctx context.Context, start driver.Start) error {
	own, err := d.connectOwn(ctx)
	if err != nil {
		return err
	}
	list, err := readList(ctx, own)
	switch {
	case hasCode(err, codeNotYetInitialized):
		return cmp.Or(d.found(ctx, own, start), errors.New("waiting for a member list"))
	case err != nil:
		return err
	case start.Mode == driver.Recover:
		return d.goOnAlone(ctx, own, list, start.ID)
	}
	return d.createFirstUser(ctx, own)
}

// found is for the founder with the lowest id, since two commands at once would draw two sets.
// MongoDB obeys only if every founder answers and is empty, so a founder that has lost its data cannot found again.
func (d *mongoDB) found(ctx context.Context, own *mongo.Client, start driver.Start) error {
	if !start.Founding || slices.ContainsFunc(start.Servers, func(s driver.Server) bool { return s.ID < start.ID }) {
		return nil
	}
	list := memberList{Name: setName, Version: 1}
	for _, server := range start.Servers {
		founder := d.newMember(int64(server.ID), server)
		founder.giveVote()
		list.Members = append(list.Members, founder)
	}
	if err := run(ctx, own, command("replSetInitiate", list), nil); err != nil {
		return fmt.Errorf("founding the replica set, which needs every founder: %w", err)
	}
	return nil
}

// goOnAlone forces a list with just this server. The set then elects it, and commits all that it has logged.
func (d *mongoDB) goOnAlone(ctx context.Context, own *mongo.Client, list memberList, id int32) error {
	i := slices.IndexFunc(list.Members, func(m member) bool { return d.serverOf(m).ID == id })
	if i < 0 {
		return fmt.Errorf("the server's own member list lacks member %d: abort the recovery, and recover from another", id)
	}
	self := list.Members[i]
	self.Host = d.host(d.Address)
	self.giveVote()
	list.Members = []member{self}
	return writeList(ctx, own, list, bson.E{Key: "force", Value: true})
}

// createFirstUser succeeds once this server knows of any user. Only the primary can create one.
func (d *mongoDB) createFirstUser(ctx context.Context, own *mongo.Client) error {
	self, err := greet(ctx, own)
	if err != nil {
		return err
	}
	if !self.Leads && !self.Follows {
		return errors.New("waiting for the data")
	}
	switch err := own.Database("admin").Collection("system.users").FindOne(ctx, bson.D{}).Err(); {
	case !errors.Is(err, mongo.ErrNoDocuments):
		return err
	case !self.Leads:
		return errors.New("waiting for a primary to create the first user")
	}
	password, err := d.Password()
	if err != nil {
		return err
	}
	roles := bson.E{Key: "roles", Value: []string{"root"}}
	return run(ctx, own, command("createUser", firstUser, bson.E{Key: "pwd", Value: password}, roles), nil)
}
