// Package etcd drives an etcd server.
package etcd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strconv"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	grpcstatus "google.golang.org/grpc/status"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/archive"
)

// System is etcd.
var System = driver.System{
	Name:         "etcd",
	DefaultPorts: driver.Ports{Client: 2379, Peer: 2380},
	Capabilities: driver.Capabilities{Learners: true, HandOver: true, Recovery: true},
	// etcd 3.6 sets --raft-read-timeout on its HTTP transport's Dial, which the transport ignores for its DialContext.
	KeepsSilentConnections: true,
	ReloadsCertificate:     true,
	SignsOfDamage: regexp.MustCompile(`invalid database|checksum error|freepages: failed|Page expected to be|(?s:SIGBUS.*bbolt)|` +
		`crc mismatch|failed to read WAL, cannot be repaired|failed to find database snapshot file|cannot use none as id`),
	New: func(options driver.Options) driver.Driver { return &etcd{Options: options} },
}

var _ archive.Archiver = &etcd{}

type etcd struct {
	driver.Base
	driver.Options
	client *clientv3.Client
}

func (d *etcd) connect() (*clientv3.Client, error) {
	tls, err := d.TLS()
	if err != nil {
		return nil, err
	}
	return clientv3.New(clientv3.Config{
		Endpoints: []string{d.url(driver.HostPort(d.Address, d.Ports.Client))},
		TLS:       tls,
		Logger:    zap.NewNop(),
		DialOptions: []grpc.DialOption{grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", d.Local(d.Ports.Client))
		})},
	})
}

// status bypasses the client's own call, which hides a refused connection or certificate behind a timeout.
func status(ctx context.Context, client *clientv3.Client) (*pb.StatusResponse, error) {
	self, err := pb.NewMaintenanceClient(client.ActiveConnection()).Status(ctx, &pb.StatusRequest{})
	if err != nil {
		// People read this in the placement's message, where gRPC's codes tell them nothing.
		return nil, errors.New(grpcstatus.Convert(err).Message())
	}
	return self, nil
}

func (d *etcd) Observe(ctx context.Context) (seen driver.Observation, err error) {
	if d.client == nil {
		if d.client, err = d.connect(); err != nil {
			return seen, err
		}
	}
	self, err := status(ctx, d.client)
	if err != nil {
		// A new connection picks up renewed credentials, and skips gRPC's long back-off.
		d.Close()
		return seen, err
	}
	seen = driver.Observation{Alarms: alarms(self), Version: self.Version, Risk: risk(self.Version)}
	if self.Leader == 0 {
		return seen, errors.New("etcd has no leader")
	}
	if self.IsLearner {
		seen.InTouch = true
		return seen, nil
	}
	list, err := d.client.MemberList(ctx) // linearizable
	if err != nil {
		return seen, fmt.Errorf("reading the member list from a majority: %w", err)
	}
	view := &driver.View{ApplicationID: strconv.FormatUint(list.Header.ClusterId, 16)}
	for _, member := range list.Members {
		view.Servers = append(view.Servers, d.serverOf(member))
	}
	seen.InTouch, seen.Leading, seen.View = true, self.Leader == self.Header.MemberId, view
	return seen, nil
}

// alarmPattern finds an alarm among a status's errors, such as "memberID:42 alarm:NOSPACE ".
var alarmPattern = regexp.MustCompile(`\balarm:\s*(\w+)`)

// alarms are those of every member. A learner tells them too, and no right is needed, unlike for the call that lists them.
func alarms(self *pb.StatusResponse) []string {
	var names []string
	for _, text := range self.Errors {
		if match := alarmPattern.FindStringSubmatch(text); match != nil {
			names = append(names, match[1])
		}
	}
	return names
}

func (d *etcd) serverOf(member *pb.Member) driver.Server {
	// A server publishes its client URLs when it first reaches a quorum.
	server := driver.Server{Handle: strconv.FormatUint(member.ID, 16), Voter: !member.IsLearner, Started: len(member.ClientURLs) > 0}
	if _, err := fmt.Sscanf(member.Name, nameFormat, &server.ID); err != nil {
		server.ID = 0
	}
	if len(member.PeerURLs) > 0 {
		if peer, err := url.Parse(member.PeerURLs[0]); err == nil {
			server.Address = peer.Hostname()
			server.OtherPort = member.PeerURLs[0] != d.peerURL(server.Address)
		}
	}
	return server
}

// Position is the commit index, since a forced new cluster keeps only what was committed.
func (d *etcd) Position(ctx context.Context) (driver.Position, error) {
	client, err := d.connect()
	if err != nil {
		return driver.Position{}, err
	}
	defer func() { _ = client.Close() }()
	self, err := status(ctx, client)
	return driver.Position{Index: self.GetRaftIndex()}, err
}

// memberID is zero, which is no member's, for a handle that serverOf did not make.
func memberID(server driver.Server) uint64 {
	id, _ := strconv.ParseUint(server.Handle, 16, 64)
	return id
}

func (d *etcd) Add(ctx context.Context, _ *driver.View, server driver.Server) error {
	_, err := d.client.MemberAddAsLearner(ctx, []string{d.peerURL(server.Address)})
	return err
}

func (d *etcd) Promote(ctx context.Context, _ *driver.View, server driver.Server) error {
	_, err := d.client.MemberPromote(ctx, memberID(server))
	return err
}

func (d *etcd) Remove(ctx context.Context, _ *driver.View, server driver.Server) error {
	_, err := d.client.MemberRemove(ctx, memberID(server))
	return err
}

func (d *etcd) Readdress(ctx context.Context, _ *driver.View, server driver.Server) error {
	_, err := d.client.MemberUpdate(ctx, memberID(server), []string{d.peerURL(server.Address)})
	return err
}

func (d *etcd) HandOver(ctx context.Context, to driver.Server) error {
	_, err := d.client.MoveLeader(ctx, memberID(to))
	return err
}

func (d *etcd) Close() {
	if d.client != nil {
		_ = d.client.Close()
		d.client = nil
	}
}
