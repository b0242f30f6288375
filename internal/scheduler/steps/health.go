package steps

import (
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// health is all that is known of the members. Only reassess weighs reports against pods; every check reads its result.
type health struct {
	members []memberHealth
	hosts   []hostHealth
	voters  model.Voters
	// answering lists the voters that a report reaches, and linked is the most of them that all reach each other.
	answering []int32
	links     model.Links
	linked    int32
	// due is when the next absent member will count as down, or zero.
	due time.Time
	// lacksReport says that the gate needs a report, and none can be believed.
	lacksReport bool
}

type memberHealth struct {
	id int32
	// answers says that a report lists the member as a voter that can be reached.
	answers bool
	// mayBeReady is false only for a member that is known not to be a ready voter.
	mayBeReady bool
	// down says that the member is known not to run.
	down bool
	// cutOff says that the member answers, and that a link between it and another such voter is down.
	cutOff bool
}

type hostHealth struct {
	name string
	// readyPods counts the voters whose pods are ready, and ready those that the gate's evidence shows to be.
	readyPods, ready int32
	// answering counts the members that answer, and down those that are down, the last of them since downSince.
	answering, down int32
	downSince       time.Time
}

func (h *health) of(id int32) memberHealth {
	if i := slices.IndexFunc(h.members, func(m memberHealth) bool { return m.id == id }); i >= 0 {
		return h.members[i]
	}
	return memberHealth{}
}

func (h *health) ofHost(name string) hostHealth {
	if i := slices.IndexFunc(h.hosts, func(host hostHealth) bool { return host.name == name }); i >= 0 {
		return h.hosts[i]
	}
	return hostHealth{}
}

// hasMajority is what every change of the membership needs.
func (h *health) hasMajority() bool { return !h.lacksReport && h.voters.HasMajority() }

func (s *situation) reassess() {
	s.health = health{
		members: make([]memberHealth, 0, len(s.members)), hosts: make([]hostHealth, 0, len(s.hosts)),
		voters: model.Voters{Count: s.countVoters()}, lacksReport: s.rules.Gate == v1alpha1.GateReported && s.report == nil,
	}
	if s.report != nil {
		s.health.answering, s.health.links = s.report.answering(), s.report.links()
		s.health.linked = s.health.links.LargestGroup(s.health.answering)
	}
	for _, h := range s.hosts {
		s.assessHost(h)
	}
}

func (s *situation) assessHost(h *host) {
	cluster, members := s.seen.Cluster(h.name), s.membersIn(h.name)
	host := hostHealth{name: h.name, readyPods: s.readyPods(h, cluster, members)}
	host.ready = host.readyPods
	if s.report != nil {
		for _, member := range members {
			if s.report.votesAndAnswers(member.ID) {
				host.answering++
			}
		}
		host.ready = s.readyByReport(h, cluster, host.answering)
	}
	var above int32
	for _, member := range slices.Backward(members) {
		known := memberHealth{id: member.ID, answers: slices.Contains(s.health.answering, member.ID)}
		known.cutOff = known.answers && s.health.hasBrokenLink(member.ID)
		if member.State != v1alpha1.MemberLeaving {
			out := s.outageOf(member, h, cluster, above, host.down == above)
			if out.down {
				host.down, host.downSince = host.down+1, latest(host.downSince, out.since)
			}
			s.health.due = earliest(s.health.due, out.due)
			mayHaveReadyPod := host.ready > 0 || !h.regressed.IsZero()
			known.down, known.mayBeReady = out.down, !out.down && mayHaveReadyPod && (s.report == nil || known.answers)
			above++
		}
		s.health.members = append(s.health.members, known)
	}
	// An estimator can know of a pod without a node before the status does.
	host.ready = min(host.ready, int32(len(members))-host.down)
	s.health.hosts = append(s.health.hosts, host)
	s.health.voters.Ready += host.ready
}

func (h *health) hasBrokenLink(id int32) bool {
	return int(h.linked) < len(h.answering) && slices.ContainsFunc(h.answering, func(other int32) bool {
		return !h.links.Reaches(id, other) || !h.links.Reaches(other, id)
	})
}

// dependable is the voters as the document shows them. A voter that reaches the leader alone is lost with the leader.
func (h *health) dependable() model.Voters {
	voters := h.voters
	if h.answering != nil {
		voters.Ready = min(voters.Ready, h.linked)
	}
	return voters
}

// countVoters takes the application's own list where there is one: after a manual recovery it is shorter than ours.
func (s *situation) countVoters() (voters int32) {
	if s.report != nil {
		return int32(len(s.report.Voters))
	}
	for i := range s.members {
		if s.votes(&s.members[i]) {
			voters++
		}
	}
	return voters
}

// votes reports whether a member must be taken for a voter when no report says.
func (s *situation) votes(member *v1alpha1.Member) bool {
	if member.State == v1alpha1.MemberLeaving {
		step := s.leaveOf(member.ID)
		return !step.released && !step.withdrawn
	}
	return member.State == v1alpha1.MemberActive
}

// joinersIn counts a host's members that have no vote yet, and will have one by the time that their pods are ready.
func (s *situation) joinersIn(h *host) (joiners int32) {
	for _, member := range s.stayingIn(h.name) {
		if s.report != nil && !slices.Contains(s.report.Voters, member.ID) || s.report == nil && !s.votes(member) {
			joiners++
		}
	}
	return joiners
}

// readyPods errs low. Counts do not say which pod is ready, so the pods that are on their way out are taken to be.
func (s *situation) readyPods(h *host, cluster Cluster, members []*v1alpha1.Member) int32 {
	if !cluster.Ready || cluster.Status == nil {
		return 0
	}
	var voters, joiners int32
	for _, member := range members {
		if s.votes(member) {
			voters++
		} else if member.State == v1alpha1.MemberJoining {
			joiners++
		}
	}
	dispatched := s.seen.Dispatched[h.name]
	outgoing := max(0, max(cluster.Status.Replicas, dispatched)-voters-joiners)
	return max(0, min(cluster.Status.Ready-outgoing, voters, dispatched))
}

func (s *situation) readyByReport(h *host, cluster Cluster, ready int32) int32 {
	switch {
	// Where the hub can see the pods they must agree, since the report may be older than a pod's failure.
	case cluster.Ready && cluster.Status == nil:
		return 0
	case cluster.Ready:
		return min(ready, cluster.Status.Ready, s.seen.Dispatched[h.name])
	// The report may be older than a restart of ours, and no status can correct it.
	case h.update != nil || !s.report.Heartbeat.After(h.interrupted):
		members, _ := s.countIn(h.name)
		return min(ready, max(0, members-1))
	}
	return ready
}

// down counts a cluster's replicas that are known not to run, in either mode.
func (s *situation) down(name string) int32 {
	if s.rules.Mode == v1alpha1.ModeQuorum {
		return s.health.ofHost(name).down
	}
	cluster := s.seen.Cluster(name)
	if !cluster.Ready {
		return s.seen.Dispatched[name]
	}
	return min(cluster.Stranded, s.seen.Dispatched[name])
}

func (s *situation) downSince(name string) time.Time {
	if s.rules.Mode == v1alpha1.ModeQuorum {
		return s.health.ofHost(name).downSince
	}
	if cluster := s.seen.Cluster(name); !cluster.Ready {
		return cluster.ReadyChanged
	}
	return time.Time{}
}

func (s *situation) allReady() bool {
	return len(s.underway) == 0 && !s.health.lacksReport && int(s.health.dependable().Ready) == len(s.members)
}
