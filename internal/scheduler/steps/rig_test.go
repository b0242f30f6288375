package steps_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps/route"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

const stepTimeout = 10 * time.Minute

var (
	clusterNames = []string{"a", "b", "c", "d", "e"}
	gates        = []v1alpha1.Gate{v1alpha1.GateReady, v1alpha1.GateReported}
)

type counts = model.Counts

// rig is a planner, and clusters that do as they are told whenever the test lets them.
type rig struct {
	t     *testing.T
	rules steps.Rules
	steps.Outcome
	now         time.Time
	target      counts
	room        counts // for detours
	cause       steps.Cause
	refusal     *framework.Refusal
	approved    string
	refused     bool
	stepsPaused bool
	unrecorded  bool
	clusters    map[string]*site
	reports     []steps.Report
	// voters is the application's own list.
	voters []int32
	// detailed makes reports tell of each member, and cut has the pairs of members that cannot reach each other.
	detailed bool
	cut      [][2]int32
	alarms   []string
	limits   steps.Limits
	// wants, returned and refuses are what detailed reports say of turns, by member.
	wants             map[int32][]v1alpha1.TurnRequest
	returned, refuses map[int32]string
	// template is the generation of the workload, and broken the one on which no pod is ready.
	template, broken int64
	// pins lets the planner pin a template.
	pins bool
}

// site is one cluster. Its pods are the template generations that they run, by rising ordinal.
type site struct {
	steps.Cluster
	pods []int64
	// failing has the positions of pods that are not ready.
	failing map[int]bool
	// terminating has the positions of pods that are being deleted, and stuck counts such pods beyond the count.
	terminating map[int]bool
	stuck       int32
	// hold is the partition as it was last applied, and lagging keeps everything from being applied.
	hold                int32
	current, generation int64
	lagging             bool
}

func newRig(t *testing.T, gate v1alpha1.Gate) *rig {
	r := &rig{t: t, now: time.Unix(1_000_000, 0), template: 1, clusters: map[string]*site{}, rules: steps.Rules{
		Mode: v1alpha1.ModeQuorum, Gate: gate, StepTimeout: stepTimeout, AwaitsOverride: true, Rolling: true,
		Naming: steps.Naming{Workload: "zk", Address: "{name}.{cluster}", Claims: []string{"data"}},
	}}
	for _, name := range clusterNames {
		r.clusters[name] = &site{Cluster: steps.Cluster{ID: name, Ready: true}, failing: map[int]bool{}, terminating: map[int]bool{}}
		r.clusters[name].Location = &framework.Location{}
	}
	return r
}

// running returns a rig whose ensemble has bootstrapped and is at rest.
func running(t *testing.T, gate v1alpha1.Gate, placement counts) *rig {
	t.Helper()
	r := newRig(t, gate)
	r.aim(placement)
	r.run()
	r.expect(v1alpha1.PhaseStable, "")
	return r
}

func (r *rig) aim(target counts) { r.target, r.rules.Replicas = target, target.Total() }

// pass lets time go by, and takes the steps that are then due.
func (r *rig) pass(wait time.Duration) {
	r.t.Helper()
	r.now = r.now.Add(wait)
	r.run()
}

func (r *rig) position() *steps.Position { return steps.Settle(r.State, r.rules, r.observation()) }

// survives takes each cluster for a region of its own.
func survives(placement counts) []v1alpha1.Level {
	if placement.Total()-slices.Max(slices.Collect(maps.Values(placement))) < model.Majority(placement.Total()) {
		return nil
	}
	return []v1alpha1.Level{v1alpha1.LevelCluster}
}

// decide lets the moment pass for which a new template waits.
func (r *rig) decide() {
	r.t.Helper()
	if r.decideNow(); strings.Contains(r.Message, "waits a moment") {
		r.now = r.Wake
		r.decideNow()
	}
}

// decideNow runs the planner once, on a state that has been through JSON as after a restart.
func (r *rig) decideNow() {
	r.t.Helper()
	var state steps.State
	text, err := json.Marshal(r.State)
	if err == nil {
		err = json.Unmarshal(text, &state)
	}
	if err != nil {
		r.t.Fatal(err)
	}
	if r.pins {
		r.rules.Template = strconv.FormatInt(r.template, 10)
	}
	position := steps.Settle(state, r.rules, r.observation())
	order := steps.Order{Refusal: r.refusal, Survives: survives, Stops: func() (stops []route.Stop) {
		for _, name := range clusterNames {
			most := max(r.target[name], position.Counts()[name], r.room[name])
			stops = append(stops, route.Stop{Name: name, Location: r.clusters[name].Location, Max: most})
		}
		return stops
	}}
	switch {
	case r.target == nil || r.target.Equal(position.Counts()):
	case r.rules.Replicas == 0:
		order.Goal = position.Goal()
	default:
		order.Goal = &steps.Goal{Counts: r.target, Cause: cmp.Or(r.cause, steps.CauseRequired)}
	}
	r.Outcome = position.Advance(order)
	if err := r.State.Validate(); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) observation() steps.Observation {
	return steps.Observation{
		Now: r.now, Dispatched: r.Dispatch, Reports: r.reports, Recorded: !r.unrecorded, Approved: r.approved, Refused: r.refused,
		Cluster: func(name string) steps.Cluster { return r.clusters[name].Cluster }, StepsPaused: r.stepsPaused,
	}
}

func (r *rig) isSuspended(cluster string) bool { return r.clusters[cluster].Suspended }

func (r *rig) isUp(cluster string, position int) bool {
	s := r.clusters[cluster]
	return s.Ready && position < len(s.pods) && !s.failing[position] && !s.terminating[position] && s.pods[position] != r.broken
}

func (r *rig) memberIsUp(m v1alpha1.Member) bool {
	return r.isUp(m.Cluster, int(model.Ordinal(m.Name)%model.MaxPerCluster))
}

// apply lets the clusters and the application catch up with the last decision.
func (r *rig) apply() {
	for name, s := range r.clusters {
		if s.Ready && !s.lagging {
			r.applyIn(name, s)
		}
	}
	report := steps.Report{Epoch: r.State.Epoch, Heartbeat: r.now, Limits: r.limits}
	up := func(id int32) bool {
		return slices.ContainsFunc(r.State.Members, func(m v1alpha1.Member) bool { return m.ID == id && r.memberIsUp(m) })
	}
	var voters []int32
	for _, m := range r.State.Members {
		if m.State == v1alpha1.MemberActive || m.State == v1alpha1.MemberJoining && up(m.ID) {
			voters = append(voters, m.ID)
		}
	}
	reachable := func(ids []int32) []int32 {
		return slices.DeleteFunc(slices.Clone(ids), func(id int32) bool { return !up(id) })
	}
	hasQuorum := func(ids []int32) bool { return int32(len(reachable(ids))) >= model.Majority(int32(len(ids))) }
	if !r.State.Bootstrapped || hasQuorum(r.voters) {
		r.voters = voters
	}
	report.Voters, report.Reachable, report.QuorumRead = r.voters, reachable(r.voters), hasQuorum(r.voters)
	report.Alarms, r.reports = r.alarms, nil
	for _, m := range r.State.Members {
		reaches := slices.DeleteFunc(slices.Clone(report.Reachable), func(id int32) bool {
			return slices.Contains(r.cut, [2]int32{m.ID, id}) || slices.Contains(r.cut, [2]int32{id, m.ID})
		})
		if r.detailed {
			report.Members = append(report.Members, v1alpha1.MemberStatus{
				ID: m.ID, Name: m.Name, Cluster: m.Cluster, Address: m.Address, State: m.State, Since: m.Since, Reaches: reaches,
				Wants: r.wants[m.ID], Returned: r.returned[m.ID], Refused: r.refuses[m.ID],
			})
		}
	}
	for _, m := range r.State.Members {
		if r.memberIsUp(m) && r.rules.Gate == v1alpha1.GateReported {
			report.Cluster = m.Cluster
			r.reports = append(r.reports, report)
		}
	}
}

func (r *rig) applyIn(name string, s *site) {
	count, listed := r.Dispatch[name]
	if s.HasWork, s.Delivered = listed, listed; !listed {
		s.pods, s.Status, s.generation = nil, nil, 0
		return
	}
	var hold, kept int32
	sent := r.template
	if host := r.State.Host(name); host != nil {
		if s.OrdinalStart = host.OrdinalStart; r.rules.Rolling && r.State.HoldsTemplate(host) {
			hold = 1 + host.Nudges
		}
		if kept = r.State.KeptFromCure(host); host.Pinned != "" && hold == 0 {
			sent = must.Value(strconv.ParseInt(host.Pinned, 10, 64))
		}
	}
	if s.Status == nil || s.hold != hold-kept || len(s.pods) != int(count) || s.Status.TemplateGeneration != r.template {
		s.generation++
	}
	if s.hold = hold - kept; len(s.pods) == 0 {
		s.current = r.template
	}
	for s.pods = s.pods[:min(len(s.pods), int(count))]; len(s.pods) < int(count); {
		s.pods = append(s.pods, s.current)
	}
	for i := len(s.pods) - 1; i >= int(kept) && hold == 0; i-- {
		if s.pods[i] = sent; !r.isUp(name, i) {
			break
		}
	}
	status := &steps.Status{Generation: s.generation, TemplateGeneration: r.template, Replicas: count + s.stuck}
	for i, template := range s.pods {
		if r.isUp(name, i) {
			status.Ready++
		}
		if template == s.current && !s.terminating[i] {
			status.Current++
		}
		if template == sent && !s.terminating[i] {
			status.Updated++
		}
	}
	if status.Healthy = status.Updated == count && status.Ready == count; status.Healthy {
		s.current, status.Current = sent, count
	}
	s.Status = status
}

// run goes on until nothing changes, and returns the steps that began, such as "+c -a ^b" for add, remove and update.
func (r *rig) run() string {
	r.t.Helper()
	var steps []string
	for range 200 {
		before := r.Outcome
		r.apply()
		r.decide()
		steps = append(steps, begun(before, r.Outcome)...)
		if fingerprint(before) == fingerprint(r.Outcome) {
			return strings.Join(steps, " ")
		}
	}
	r.t.Fatalf("the planner does not come to rest: %v", steps)
	return ""
}

func fingerprint(outcome steps.Outcome) string {
	text, _ := json.Marshal(outcome) // Plain values always encode.
	return string(text)
}

func begun(before, after steps.Outcome) (steps []string) {
	for _, m := range after.State.Members {
		sign := map[v1alpha1.MemberState]string{v1alpha1.MemberJoining: "+", v1alpha1.MemberLeaving: "-"}[m.State]
		if sign != "" && !slices.Contains(before.State.Members, m) {
			steps = append(steps, sign+m.Cluster)
		}
	}
	for _, host := range after.State.Hosts {
		if old := before.State.Host(host.Name); !host.Updating.IsZero() && (old == nil || old.Updating.IsZero()) {
			steps = append(steps, "^"+host.Name)
		}
	}
	return steps
}
