package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// etcdTimeout keeps a round with its usual three waits within v1alpha1.ReportInterval.
const etcdTimeout = 3 * time.Second

func peerURL(member v1alpha1.Member) string { return "http://" + member.Address + ":2380" }

// ensemble is what etcd says of itself in one round.
type ensemble struct {
	asked       metav1.Time
	connections map[int32]*grpc.ClientConn
	// answers has the members that answered, by id.
	answers map[int32]*pb.StatusResponse
	leader  v1alpha1.Member
	// list is nil unless a majority confirmed it.
	list *pb.MemberListResponse
}

func observe(ctx context.Context, placement *v1alpha1.Placement) *ensemble {
	e := &ensemble{asked: metav1.Now(), connections: map[int32]*grpc.ClientConn{}, answers: map[int32]*pb.StatusResponse{}}
	var mutex sync.Mutex
	var questions sync.WaitGroup
	for _, member := range placement.Members {
		plain := grpc.WithTransportCredentials(insecure.NewCredentials())
		connection, err := grpc.NewClient(member.Address+":2379", plain, grpc.WithNoProxy())
		if err != nil {
			continue
		}
		e.connections[member.ID] = connection
		questions.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
			defer cancel()
			if answer, err := pb.NewMaintenanceClient(connection).Status(ctx, &pb.StatusRequest{}); err == nil {
				mutex.Lock()
				defer mutex.Unlock()
				e.answers[member.ID] = answer
			}
		})
	}
	questions.Wait()

	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	for _, member := range placement.Members {
		if answer := e.answers[member.ID]; answer != nil && answer.Leader == answer.Header.MemberId {
			list, err := pb.NewClusterClient(e.connections[member.ID]).MemberList(ctx, &pb.MemberListRequest{Linearizable: true})
			if err == nil {
				e.leader, e.list = member, list
			}
		}
	}
	return e
}

func (e *ensemble) close() {
	for _, connection := range e.connections {
		_ = connection.Close()
	}
}

func (e *ensemble) hasQuorum() bool { return e.list != nil }

// server returns etcd's own entry for a member, or nil.
func (e *ensemble) server(member v1alpha1.Member) *pb.Member {
	for _, server := range e.list.GetMembers() {
		if slices.Contains(server.PeerURLs, peerURL(member)) {
			return server
		}
	}
	return nil
}

// follows reports whether a member answers, and has the same leader.
func (e *ensemble) follows(member v1alpha1.Member) bool {
	return e.answers[member.ID].GetLeader() == e.answers[e.leader.ID].Leader
}

func (e *ensemble) report(placement *v1alpha1.Placement) v1alpha1.MembershipStatus {
	status := v1alpha1.MembershipStatus{EnsembleID: placement.EnsembleID, Epoch: placement.Epoch, HeartbeatTime: e.asked}
	if !e.hasQuorum() {
		return status
	}
	status.QuorumRead, status.Leader = true, e.leader.ID
	status.ApplicationID = strconv.FormatUint(e.list.Header.ClusterId, 16)
	for _, member := range placement.Members {
		switch server := e.server(member); {
		case server == nil:
			continue
		case server.IsLearner:
			status.Learners = append(status.Learners, member.ID)
		default:
			status.Voters = append(status.Voters, member.ID)
		}
		if e.follows(member) {
			status.Reachable = append(status.Reachable, member.ID)
		}
	}
	// A list with a stranger left out would overstate what the ensemble can lose.
	if len(status.Voters)+len(status.Learners) != len(e.list.Members) {
		status.QuorumRead, status.LastRefusal = false, "etcd has a member that this cluster's placement does not list"
	}
	return status
}

// change takes one step towards the placement. Each is safe to repeat, and etcd refuses one that comes too early.
func (e *ensemble) change(ctx context.Context, placement *v1alpha1.Placement) (err error) {
	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	leader := e.connections[e.leader.ID]
	cluster := pb.NewClusterClient(leader)
	// Leavers come first: etcd adds nobody while too many voters are down.
	for _, member := range placement.Members {
		server := e.server(member)
		if member.State != v1alpha1.MemberLeaving || server == nil {
			continue
		}
		heir := slices.IndexFunc(placement.Members, func(m v1alpha1.Member) bool {
			return m.State == v1alpha1.MemberActive && e.follows(m)
		})
		if member.ID == e.leader.ID && heir >= 0 {
			heirID := e.server(placement.Members[heir]).GetID()
			_, err = pb.NewMaintenanceClient(leader).MoveLeader(ctx, &pb.MoveLeaderRequest{TargetID: heirID})
		} else {
			_, err = cluster.MemberRemove(ctx, &pb.MemberRemoveRequest{ID: server.ID})
		}
		return refusal("removing", member, err)
	}
	for _, member := range placement.Members {
		switch server := e.server(member); {
		case server == nil && member.State == v1alpha1.MemberJoining:
			return e.addLearner(ctx, member)
		// An Active member is a learner again after it has lost its claim.
		case server != nil && server.IsLearner && e.follows(member):
			_, err = cluster.MemberPromote(ctx, &pb.MemberPromoteRequest{ID: server.ID})
			return refusal("promoting", member, err)
		}
	}
	return nil
}

func (e *ensemble) addLearner(ctx context.Context, member v1alpha1.Member) error {
	request := &pb.MemberAddRequest{PeerURLs: []string{peerURL(member)}, IsLearner: true}
	_, err := pb.NewClusterClient(e.connections[e.leader.ID]).MemberAdd(ctx, request)
	return refusal("adding", member, err)
}

// expectEmpty returns nil if etcd expects the member to start without data, and otherwise takes one step towards that.
// A server that has run must not come back empty under its old id: it has forgotten its votes and the writes that
// it acknowledged, and could help to elect a leader that lacks them. So it is removed, and added again as a learner.
func (e *ensemble) expectEmpty(ctx context.Context, member v1alpha1.Member) error {
	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	var err error
	switch server := e.server(member); {
	case !e.hasQuorum():
		return fmt.Errorf("member %d waits for a quorum to say whether it has run before", member.ID)
	case server == nil:
		err = e.addLearner(ctx, member)
	case len(server.ClientURLs) == 0: // a server publishes these when it first starts
		return nil
	default:
		_, err = pb.NewClusterClient(e.connections[e.leader.ID]).MemberRemove(ctx, &pb.MemberRemoveRequest{ID: server.ID})
		err = refusal("removing", member, err)
	}
	return cmp.Or(err, fmt.Errorf("member %d has lost its data, and is joining again", member.ID))
}

func refusal(doing string, member v1alpha1.Member, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s member %d: %w", doing, member.ID, err)
}
