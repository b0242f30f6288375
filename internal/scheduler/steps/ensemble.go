package steps

import (
	"fmt"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// ensemble is a State decoded, with its steps as types. State and Host explain the fields that they share.
// A Stateless workload has one too, with no members.
type ensemble struct {
	id                        string
	epoch                     int64
	bootstrapped, ran, paused bool
	inheritsClaims, forgetful bool
	suspended                 bool
	recalled, stopped         time.Time
	members                   []v1alpha1.Member
	hosts                     []*host
	spent, reused             []int32
	goal                      *Goal
	// underway has a join or a leave for each member that is not Active.
	underway                []memberStep
	turns                   []v1alpha1.Turn
	lastTurn                int32
	cooldowns               []Cooldown
	suspects                []Cooldown
	absences                []Absence
	trial, sequence         int64
	trialReplicas           *int32
	trialSince              time.Time
	takenBack               int64
	majorityLost, resumed   time.Time
	restarted, majorityBack time.Time
}

// host is a Host decoded.
type host struct {
	name, clusterID                    string
	block, ordinalStart, used, surplus int32
	lagging, ran, reclaimed, unwatched bool
	uniform, renewed, shown            int64
	started, interrupted, gaining      time.Time
	regressed                          time.Time
	tried                              Attempt
	severalDown                        bool
	fence                              *Fence
	nudges                             int32
	// update is set while the host is open to template changes.
	update *update
}

// host returns nil for a cluster that is no host.
func (e *ensemble) host(name string) *host {
	if i := slices.IndexFunc(e.hosts, func(h *host) bool { return h.name == name }); i >= 0 {
		return e.hosts[i]
	}
	return nil
}

// member returns nil for an id that no member has. The pointer is good until a member is added or dropped.
func (e *ensemble) member(id int32) *v1alpha1.Member {
	if i := slices.IndexFunc(e.members, func(m v1alpha1.Member) bool { return m.ID == id }); i >= 0 {
		return &e.members[i]
	}
	return nil
}

// membersIn returns a cluster's members by rising ordinal.
func (e *ensemble) membersIn(cluster string) []*v1alpha1.Member {
	var members []*v1alpha1.Member
	for i := range e.members {
		if e.members[i].Cluster == cluster {
			members = append(members, &e.members[i])
		}
	}
	slices.SortFunc(members, func(a, b *v1alpha1.Member) int { return int(model.Ordinal(a.Name) - model.Ordinal(b.Name)) })
	return members
}

// stayingIn returns a cluster's members that are not Leaving, by rising ordinal.
func (e *ensemble) stayingIn(cluster string) []*v1alpha1.Member {
	return slices.DeleteFunc(e.membersIn(cluster), func(m *v1alpha1.Member) bool { return m.State == v1alpha1.MemberLeaving })
}

// countIn counts a cluster's members, and those of them that are not Leaving.
func (e *ensemble) countIn(cluster string) (members, staying int32) {
	for i := range e.members {
		if e.members[i].Cluster != cluster {
			continue
		}
		members++
		if e.members[i].State != v1alpha1.MemberLeaving {
			staying++
		}
	}
	return members, staying
}

func (e *ensemble) hasLeaverIn(cluster string) bool {
	members, staying := e.countIn(cluster)
	return staying < members
}

// leaveOf returns nil for a member that is not Leaving.
func (e *ensemble) leaveOf(id int32) *leave {
	for _, step := range e.underway {
		if l, is := step.(*leave); is && l.member == id {
			return l
		}
	}
	return nil
}

// podsFor is how many pods a host should run: all up to the highest that a member needs, and the surplus.
func (e *ensemble) podsFor(h *host) int32 {
	var end int32
	for i := range e.members {
		member := &e.members[i]
		if member.Cluster == h.name && (member.State != v1alpha1.MemberLeaving || e.leaveOf(member.ID).needsPod()) {
			end = max(end, h.position(member)+1)
		}
	}
	return end + h.surplus
}

// isClosed reports whether template changes are kept from a host.
func (e *ensemble) isClosed(h *host) bool { return e.bootstrapped && h.update == nil }

func (e *ensemble) barredUntil(cluster string) (until time.Time, barred bool) {
	return cooldownOf(e.cooldowns, cluster)
}

func cooldownOf(cooldowns []Cooldown, cluster string) (until time.Time, found bool) {
	for _, cooldown := range cooldowns {
		if cooldown.Cluster == cluster {
			return cooldown.Until, true
		}
	}
	return time.Time{}, false
}

func describe(member *v1alpha1.Member) string {
	return fmt.Sprintf("member %s in cluster %s", member.Name, member.Cluster)
}
