// Package zookeeper drives a ZooKeeper server.
//
// A learner is a follower without a vote, which is what a server becomes when
// the member list lacks it. It is never an observer: ZooKeeper 3.8.0 keeps an
// observer's recent transactions under wrong zxids, and one that is promoted and
// soon elected then brings its followers up to date with parts of the history missing.
package zookeeper

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/archive"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/release"
)

// System is ZooKeeper.
var System = driver.System{
	Name:         "zookeeper",
	DefaultPorts: driver.Ports{Client: 2181, Peer: 2888, Election: 3888},
	// ZooKeeper has no command to hand over. A leader that removes itself names its successor.
	Capabilities: driver.Capabilities{Learners: true, Recovery: true},
	// Its election uses the same connections for as long as they are open.
	KeepsSilentConnections: true,
	KeyStoreFile:           keyStoreFile,
	SignsOfDamage:          regexp.MustCompile("Unable to load database on disk"),
	New:                    func(options driver.Options) driver.Driver { return &zooKeeper{Options: options} },
}

var _ archive.Archiver = &zooKeeper{}

// recordPath holds what ZooKeeper does not keep itself. Its data is a random
// name for the ensemble. It has a child "<id>" for each member that has voted,
// and a child "<id>@<address>" for each learner.
const recordPath = "/zookeeper/quorum-agent"

func learnerPath(server driver.Server) string {
	return fmt.Sprintf("%s/%d@%s", recordPath, server.ID, server.Address)
}

// inMemberList is the handle of a server that ZooKeeper itself lists.
const inMemberList = "listed"

type zooKeeper struct {
	driver.Base
	driver.Options
	session *zk.Conn
	// authorized means that the session has proved to be the super user's.
	authorized bool
}

func (d *zooKeeper) Observe(ctx context.Context) (seen driver.Observation, err error) {
	stats, err := d.ask(ctx, "srvr")
	if err != nil {
		d.Close()
		return seen, err
	}
	mode := properties(stats, ":")["Mode"]
	if !slices.Contains([]string{"leader", "follower", "observer"}, mode) {
		d.Close()
		return seen, fmt.Errorf("ZooKeeper is in no quorum, and says %.80q", strings.TrimSpace(stats))
	}
	err = d.inSession(ctx, func(session *zk.Conn) error {
		// Reads and syncs are answered by one server. A transaction needs a majority, even if it changes nothing.
		if _, err := session.Multi(&zk.CheckVersionRequest{Path: "/zookeeper", Version: -1}); err != nil {
			return fmt.Errorf("reaching a majority: %w", err)
		}
		// The node /zookeeper/config would do, but it is out of date after a recovery.
		conf, err := d.ask(ctx, "conf")
		if err != nil {
			return err
		}
		view, self, err := parseConf(conf)
		if err != nil {
			return err
		}
		seen = driver.Observation{InTouch: true, Leading: mode == "leader", View: view}
		if err = readRecord(session, view, self); err == nil && !d.authorized {
			// Only the super user passes this, so a wrong password shows before a change needs it.
			_, err = session.SetACL(recordPath, zk.WorldACL(zk.PermRead), -1)
			d.authorized = err == nil
		}
		if errors.Is(err, zk.ErrNoAuth) {
			// The next session tries the password file again.
			seen.Fault = d.explain(err).Error()
			d.Close()
			return nil
		}
		return err
	})
	if err != nil {
		return driver.Observation{}, err
	}
	if version, ok := release.ParseVersion(properties(stats, ":")["Zookeeper version"]); ok {
		seen.Version, seen.Risk = version.String(), risk(version)
	}
	return seen, nil
}

// parseConf reads the member list, and the server's own id, from the answer to "conf".
func parseConf(conf string) (*driver.View, int32, error) {
	values := properties(conf, "=")
	version, versionErr := strconv.ParseInt(values["version"], 16, 64)
	self, selfErr := strconv.ParseInt(values["serverId"], 10, 32)
	if versionErr != nil || selfErr != nil {
		return nil, 0, fmt.Errorf("ZooKeeper answered \"conf\" without a member list: %.80q", conf)
	}
	view := &driver.View{Version: version}
	for name, value := range values {
		digits, isServer := strings.CutPrefix(name, "server.")
		if !isServer {
			continue
		}
		id, err := strconv.ParseInt(digits, 10, 32)
		if err != nil {
			return nil, 0, fmt.Errorf("ZooKeeper lists the member %q: %w", name, err)
		}
		address, _, _ := strings.Cut(value, ":")
		view.Servers = append(view.Servers, driver.Server{
			ID: int32(id), Address: address, Voter: strings.Contains(value, ":participant"), Handle: inMemberList,
		})
	}
	slices.SortFunc(view.Servers, func(a, b driver.Server) int { return cmp.Compare(a.ID, b.ID) })
	return view, int32(self), nil
}

// readRecord completes the view from recordPath, and enters this server there once it votes.
func readRecord(session *zk.Conn, view *driver.View, self int32) error {
	name, _, err := session.Get(recordPath)
	if errors.Is(err, zk.ErrNoNode) {
		if err = create(session, recordPath, strings.ToLower(rand.Text()[:16])); err == nil {
			name, _, err = session.Get(recordPath)
		}
	}
	if err != nil {
		return err
	}
	view.ApplicationID = string(name)
	children, _, err := session.Children(recordPath)
	if err != nil {
		return err
	}
	for i, server := range view.Servers {
		view.Servers[i].Started = server.Voter && slices.Contains(children, fmt.Sprint(server.ID))
	}
	slices.Sort(children)
	for _, child := range children {
		digits, address, isLearner := strings.Cut(child, "@")
		id, err := strconv.ParseInt(digits, 10, 32)
		if _, listed := view.Server(int32(id)); isLearner && err == nil && !listed {
			view.Servers = append(view.Servers, driver.Server{ID: int32(id), Address: address})
		}
	}
	if server, _ := view.Server(self); server.Voter && !server.Started {
		return create(session, fmt.Sprint(recordPath, "/", self), "")
	}
	return nil
}

func create(session *zk.Conn, path, data string) error {
	if _, err := session.Create(path, []byte(data), zk.FlagPersistent, zk.WorldACL(zk.PermRead)); !errors.Is(err, zk.ErrNodeExists) {
		return err
	}
	return nil
}

func forgetLearner(session *zk.Conn, server driver.Server) error {
	if err := session.Delete(learnerPath(server), -1); !errors.Is(err, zk.ErrNoNode) {
		return err
	}
	return nil
}

func (d *zooKeeper) Add(ctx context.Context, _ *driver.View, server driver.Server) error {
	return d.inSession(ctx, func(session *zk.Conn) error { return create(session, learnerPath(server), "") })
}

// Promote asks whether the leader has a learner, since ZooKeeper itself would give a vote to a server that is not there.
func (d *zooKeeper) Promote(ctx context.Context, view *driver.View, server driver.Server) error {
	metrics, err := d.ask(ctx, "mntr")
	if err != nil {
		return err
	}
	if synced, err := strconv.ParseFloat(properties(metrics, "\t")["zk_synced_non_voting_followers"], 64); err == nil && synced == 0 {
		return errors.New("ZooKeeper's leader has no follower that lacks a vote")
	}
	return d.Readdress(ctx, view, server)
}

// Readdress replaces the server's line, which a promotion does too.
func (d *zooKeeper) Readdress(ctx context.Context, view *driver.View, server driver.Server) error {
	server.Voter = true
	return d.inSession(ctx, func(session *zk.Conn) error {
		if _, err := session.IncrementalReconfig([]string{d.entry(server)}, nil, view.Version); err != nil {
			return err
		}
		return forgetLearner(session, server)
	})
}

func (d *zooKeeper) Remove(ctx context.Context, view *driver.View, server driver.Server) error {
	return d.inSession(ctx, func(session *zk.Conn) error {
		// A voter still has a learner's node if its promotion was cut short.
		if err := forgetLearner(session, server); err != nil || server.Handle != inMemberList {
			return err
		}
		_, err := session.IncrementalReconfig(nil, []string{fmt.Sprint(server.ID)}, view.Version)
		return err
	})
}
