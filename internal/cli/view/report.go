// Package view draws placements for people.
package view

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/explain"
)

// Report is a placement document, and what a command adds to it. It is what -o json prints.
type Report struct {
	v1alpha1.Placement
	// Scheduler is set for a workload that another scheduler placed.
	Scheduler string `json:"scheduler,omitempty"`
	// Tolerance is how many more replicas can fail, and negative once too many have. It is nil until the workload serves.
	Tolerance *int32            `json:"tolerance,omitempty"`
	Verdicts  []explain.Verdict `json:"verdicts,omitempty"`
	// Leader is the id of the member that a fresh report names as the leader, or zero.
	Leader int32 `json:"leader,omitempty"`
	// RoundTrips are those that the members measure between their regions.
	RoundTrips []RoundTrip `json:"roundTrips,omitempty"`
	// PeerLists has the keys that the policy adds to the ConfigMap, in a plan.
	PeerLists map[string]string `json:"peerLists,omitempty"`
	// Outage is the domain that `plan --lose-each` took away, as LEVEL=DOMAIN.
	Outage string `json:"outage,omitempty"`
	// Spared lists the clusters that a plan's outage hits, and in which this workload has a zone left.
	Spared []string `json:"-"`
}

// Name is the workload's kind, namespace and name.
func (r *Report) Name() string { return Name(r.Workload) }

// Name is a workload's kind, namespace and name.
func Name(workload v1alpha1.Workload) string {
	if workload.Namespace == "" {
		return workload.Kind + " " + workload.Name
	}
	return workload.Kind + " " + workload.Namespace + "/" + workload.Name
}

// Painter draws reports on one fleet.
type Painter struct {
	// clusters is nil when the Clusters could not be read.
	clusters map[string]*clusterv1alpha1.Cluster
	// Live shows readiness and members' states, which a plan only presumes.
	Live bool
}

// NewPainter returns a painter. With nil for the clusters, it knows only what the reports say of them.
func NewPainter(clusters []*clusterv1alpha1.Cluster) *Painter {
	p := &Painter{}
	if clusters != nil {
		p.clusters = make(map[string]*clusterv1alpha1.Cluster, len(clusters))
	}
	for _, cluster := range clusters {
		p.clusters[cluster.Name] = cluster
	}
	return p
}

// Print draws reports with an empty line between them.
func (p *Painter) Print(out io.Writer, reports []Report) error {
	drawings := make([]string, len(reports))
	for i := range reports {
		drawings[i] = p.Draw(&reports[i])
	}
	_, err := io.WriteString(out, strings.Join(drawings, "\n"))
	return err
}

// Draw returns one report as lines of text.
func (p *Painter) Draw(r *Report) string {
	var page page
	page.line("%s: %s", r.Name(), p.headline(r))
	page.tree("", p.branches(r))
	// What a plan waits for first is always the same, and says nothing.
	if r.Message != "" && (p.Live || r.Phase != v1alpha1.PhaseStarting) {
		page.line("%s: %s", r.Reason, r.Message)
	}
	// What a placement would survive is no comfort while it is down, or is only a backup's.
	if len(r.Clusters) > 0 && !r.WithoutReplicas && (r.Tolerance == nil || *r.Tolerance >= 0) && !r.Behind {
		page.line("%s %s", p.survives(r), losses(r.Survives))
	}
	if r.Target != nil && r.Replicas > 0 && (len(r.Clusters) == 0 || !slices.Equal(r.Target.Survives, r.Survives)) {
		page.line("The target survives %s", losses(r.Target.Survives))
	}
	page.writes(r)
	if r.Tolerance != nil {
		page.line("%s", tolerance(r))
	}
	page.roundTrips(r.RoundTrips)
	page.peerLists(r)
	page.steps(r.Steps, r.WithoutReplicas)
	if len(r.Warnings) > 0 {
		page.line("Warnings:")
	}
	for _, warning := range r.Warnings {
		page.line("  - %s", warning)
	}
	page.verdicts(r.Verdicts)
	return page.String()
}

// survives makes no promise for the present while a cluster is down, since one more loss may then be one too many.
func (p *Painter) survives(r *Report) string {
	if len(r.Survives) > 0 && slices.ContainsFunc(r.Clusters, p.isDown) {
		return "Only with every cluster back would it survive"
	}
	return "Survives"
}

// isDown reports whether a cluster is known to be gone or not ready.
func (p *Painter) isDown(share v1alpha1.Cluster) bool {
	if p.clusters == nil {
		return share.Down
	}
	cluster := p.clusters[share.Name]
	return cluster == nil || !meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1alpha1.ClusterConditionReady)
}

func (p *Painter) headline(r *Report) string {
	parts := []string{Count(r.Replicas, "replica")}
	switch {
	case r.WithoutReplicas:
		parts[0] = "in " + Count(int32(len(r.Clusters)), "cluster")
	case isDuplicated(r):
		parts[0] += " in each cluster"
	}
	if p.Live && !r.WithoutReplicas {
		parts = append(parts, fmt.Sprint(ready(r), " ready"))
	}
	if r.Phase != "" {
		parts = append(parts, string(r.Phase))
	}
	if r.Scheduler != "" {
		parts = append(parts, "placed by "+r.Scheduler)
	}
	return strings.Join(parts, ", ")
}

// isDuplicated goes by the target where there is one, since the two ends of a move can both have the full count.
func isDuplicated(r *Report) bool {
	if r.Target != nil {
		shares := r.Target.Clusters
		return len(shares) > 1 && !slices.ContainsFunc(shares, func(s v1alpha1.Share) bool { return s.Replicas != r.Replicas })
	}
	return len(r.Clusters) > 1 && !slices.ContainsFunc(r.Clusters, func(c v1alpha1.Cluster) bool { return c.Replicas != r.Replicas })
}

func ready(r *Report) (total int32) {
	for _, cluster := range r.Clusters {
		total += cluster.Ready
	}
	return total
}

func tolerance(r *Report) string {
	spare, counted, as := *r.Tolerance, ready(r), "ready"
	if r.Voters != nil && (r.Voters.Ready < counted || r.Voters.Ready > counted && r.Behind) {
		counted, as = r.Voters.Ready, "ready and reaching each other"
	}
	counts := fmt.Sprintf("%d %s, %d needed.", counted, as, counted-spare)
	switch {
	case spare < 0:
		return "Too few replicas are ready: " + counts
	case spare == 0:
		return "Can take no more failures now: " + counts
	default:
		return fmt.Sprintf("Can take %s now: %s", Count(spare, "more failure"), counts)
	}
}

func losses(levels []v1alpha1.Level) string {
	if len(levels) == 0 {
		return "no outage: the loss of one cluster can stop it."
	}
	return "the loss of any one " + either(levels) + "."
}

func either(levels []v1alpha1.Level) string {
	words := make([]string, len(levels))
	for i, level := range levels {
		words[i] = string(level)
	}
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

// Count puts a number before a noun whose plural ends in s.
func Count(n int32, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Printable blanks the characters that would steer a terminal, since messages quote what others wrote.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
}
