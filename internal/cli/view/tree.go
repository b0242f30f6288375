package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
)

// branch is a region, a zone, a cluster or a member.
type branch struct {
	name        string
	now, target int32
	remarks     []string
	isMember    bool
	children    []*branch
}

func (b *branch) text() string {
	if b.isMember {
		return b.name
	}
	text := fmt.Sprintf("%s: %d", b.name, b.now)
	if b.target != b.now {
		text += fmt.Sprintf(" → %d", b.target)
	}
	if len(b.remarks) > 0 {
		text += " (" + strings.Join(b.remarks, "; ") + ")"
	}
	return text
}

// child returns the branch of that name, which must be the last one if it exists, with a cluster's counts added.
func (b *branch) child(name string, s *share) *branch {
	if n := len(b.children); n == 0 || b.children[n-1].name != name {
		b.children = append(b.children, &branch{name: name})
	}
	child := b.children[len(b.children)-1]
	child.now, child.target = child.now+s.Replicas, child.target+s.target
	return child
}

// share is a cluster that has replicas, or is to have some.
type share struct {
	v1alpha1.Cluster
	target int32
	// set is nil unless the pods are spread over the cluster's zones.
	set    *v1alpha1.ZoneSet
	spared bool
}

// shares counts a copy of a workload without replicas as one.
func (p *Painter) shares(r *Report) []share {
	var shares []share
	positions := map[string]int{}
	for _, cluster := range r.Clusters {
		positions[cluster.Name], shares = len(shares), append(shares, share{Cluster: cluster})
		if r.Target == nil {
			shares[len(shares)-1].target = cluster.Replicas
		}
	}
	if r.WithoutReplicas {
		for i := range shares {
			shares[i].Replicas, shares[i].Ready, shares[i].target = 1, 1, 1
		}
	} else if r.Target != nil {
		for _, wanted := range r.Target.Clusters {
			if _, holds := positions[wanted.Name]; !holds {
				positions[wanted.Name], shares = len(shares), append(shares, share{Cluster: v1alpha1.Cluster{Name: wanted.Name}})
			}
			shares[positions[wanted.Name]].target = wanted.Replicas
		}
	}
	for i := range shares {
		if cluster := p.clusters[shares[i].Name]; cluster != nil {
			location := clusters.LocationOf(cluster)
			shares[i].Region, shares[i].Zones = location.Region, location.Zones
		}
		if shares[i].set = zoneSetOf(r, shares[i].Name); shares[i].set != nil {
			shares[i].Zones = shares[i].set.Zones
		}
		shares[i].spared = slices.Contains(r.Spared, shares[i].Name)
	}
	slices.SortFunc(shares, func(a, b share) int {
		return cmp.Or(cmp.Compare(a.Region, b.Region), slices.Compare(a.Zones, b.Zones), cmp.Compare(a.Name, b.Name))
	})
	return shares
}

// zoneSetOf prefers the target's, which has the count that the tree points to.
func zoneSetOf(r *Report, cluster string) *v1alpha1.ZoneSet {
	sets := r.ZoneSets
	if r.Target != nil {
		sets = slices.Concat(r.Target.ZoneSets, sets)
	}
	if i := slices.IndexFunc(sets, func(set v1alpha1.ZoneSet) bool { return set.Cluster == cluster }); i >= 0 {
		return &sets[i]
	}
	return nil
}

func (p *Painter) branches(r *Report) []*branch {
	rows := make([][]string, len(r.Members))
	for i, member := range r.Members {
		rows[i] = []string{member.Name, fmt.Sprint("id ", member.ID), member.Address}
		if p.Live || member.State != v1alpha1.MemberActive {
			rows[i] = append(rows[i], string(member.State))
		}
		if p.Live && r.Voters != nil && r.Bootstrapped && r.Replicas > 0 {
			rows[i] = append(rows[i], healthOf(r, member))
		}
		if role := roleOf(r, member); role != "" {
			rows[i] = append(rows[i], role)
		}
		if turn := r.TurnOf(member.ID); turn.Member != 0 {
			rows[i] = append(rows[i], "has its turn: "+string(turn.Purpose))
		}
	}
	members := aligned(rows)

	var root branch
	for _, s := range p.shares(r) {
		parent := root.child("region "+cmp.Or(s.Region, "unknown"), &s)
		if len(s.Zones) == 1 {
			parent = parent.child("zone "+s.Zones[0], &s)
		} else if len(s.Zones) > 1 {
			parent = parent.child("zones "+strings.Join(s.Zones, ", "), &s)
		}
		cluster := parent.child("cluster "+s.Name, &s)
		cluster.remarks = p.remarksOn(&s)
		for i, member := range r.Members {
			if member.Cluster == s.Name {
				cluster.children = append(cluster.children, &branch{name: members[i], isMember: true})
			}
		}
	}
	return root.children
}

func roleOf(r *Report, member v1alpha1.Member) string {
	switch preferred := len(r.PreferredLeaders) > 0 && r.LeaderRank(member.ID) == 0; {
	case member.ID == r.Leader:
		return "leader"
	case preferred:
		return "preferred as leader"
	}
	return ""
}

// healthOf never calls a member ready in a cluster that has none ready: that count can be newer than the document.
func healthOf(r *Report, member v1alpha1.Member) string {
	i := slices.IndexFunc(r.Unready, func(u v1alpha1.UnreadyMember) bool { return u.ID == member.ID })
	if i < 0 {
		if slices.ContainsFunc(r.Clusters, func(c v1alpha1.Cluster) bool { return c.Name == member.Cluster && c.Ready == 0 }) {
			return string(v1alpha1.MemberUnknown)
		}
		return "Ready"
	}
	unready, text := r.Unready[i], string(r.Unready[i].Condition)
	if unready.Since != nil {
		text += " since " + unready.Since.Format(time.RFC3339)
	}
	if unready.Trouble != "" {
		text += ": " + unready.Trouble
	}
	return text
}

func (p *Painter) remarksOn(s *share) []string {
	var remarks []string
	if len(s.Architectures) > 0 {
		remarks = append(remarks, strings.Join(s.Architectures, ", "))
	}
	switch {
	case s.set == nil:
	case s.set.OwnRule:
		remarks = append(remarks, fmt.Sprintf("at most %d in a zone, by the pods' own rule", s.set.MostInOne))
	case len(s.set.Zones) == 1:
		remarks = append(remarks, "kept to this zone")
	default:
		remarks = append(remarks, fmt.Sprintf("spread, at most %d in a zone", s.set.MostInOne))
	}
	if p.Live && s.Ready < s.Replicas {
		remarks = append(remarks, fmt.Sprint(s.Ready, " ready"))
	}
	switch cluster := p.clusters[s.Name]; {
	case p.clusters == nil || s.spared:
	case cluster == nil:
		remarks = append(remarks, "no such cluster")
	case !meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1alpha1.ClusterConditionReady):
		remarks = append(remarks, "cluster not ready")
	}
	return remarks
}
