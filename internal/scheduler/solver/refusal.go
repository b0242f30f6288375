package solver

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

func refuse(reason v1alpha1.Reason, format string, args ...any) *framework.Refusal {
	return &framework.Refusal{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// clusterLimit is the most clusters that a placement may use, or zero.
func clusterLimit(request *framework.Request) int32 {
	if request.Mode == v1alpha1.ModeStateless {
		return 0
	}
	return model.MaxClusters
}

// checkSize refuses a count that does not fit, whatever the settings.
func checkSize(request *framework.Request) *framework.Refusal {
	n, quorum := int64(request.Replicas), request.Mode != v1alpha1.ModeStateless
	limit := int64(model.MaxStatelessReplicas)
	if quorum {
		limit = model.MaxMembers
	}
	if n < 0 || n > limit {
		return refuse(v1alpha1.ReasonLimitExceeded, "%s mode places 0 to %d replicas, not %d: change the workload's replicas",
			request.Mode, limit, n)
	}
	var fixed, room, beyondLimit int64
	for i := range request.Candidates {
		c := &request.Candidates[i]
		if c.Min > c.Max {
			return refuse(v1alpha1.ReasonUnsatisfiable, "cluster %s must keep %s, and may hold only %d", c.Name, replicas(c.Min), c.Max)
		}
		fixed += int64(c.Min)
		room += int64(c.Max)
		if quorum && c.Max == model.MaxPerCluster && c.Min < c.Max {
			beyondLimit += int64(max(0, c.Capacity-c.Max))
		}
	}
	switch {
	case fixed > n:
		return refuse(v1alpha1.ReasonUnsatisfiable,
			"clusters whose count cannot fall hold %d replicas, and the workload has %d: lift their suspension, or raise replicas", fixed, n)
	case room < n && room+beyondLimit >= n:
		return refuse(v1alpha1.ReasonLimitExceeded,
			"only %d of %d replicas fit, since Quorum mode puts at most %d in a cluster: allow more clusters, or lower replicas",
			room, n, model.MaxPerCluster)
	case room < n:
		return refuse(v1alpha1.ReasonInsufficientRoom,
			"only %d of %s fit in the clusters that the policy allows: add room or clusters, or lower replicas", room, replicas(request.Replicas))
	}
	return nil
}

// wholeJob is the limit that a Job gets unasked. A spread constraint with that Max has a Min too.
var wholeJob = framework.GroupLimit{Level: v1alpha1.LevelCluster, Max: 1}

func refuseWholeJob(obstacle, otherFix string) *framework.Refusal {
	return refuse(v1alpha1.ReasonUnsatisfiable,
		"a Job goes whole to one cluster unless the policy says replicaSchedulingType: Divided, and %s: set that, or %s", obstacle, otherFix)
}

// explain finds the setting that leaves no placement, by trying each alone.
func explain(request *framework.Request) *framework.Refusal {
	possible := func(r framework.Request) bool {
		p := newProblem(&r, usableClusters(&r), 0).shortlisted()
		p.rules, p.gains = []rule{{kind: ruleRank}}, nil
		return p.best() != nil
	}
	bare := *request
	bare.Survive, bare.MajorityIn, bare.Groups, bare.AtMost, bare.AtLeast = nil, nil, nil, nil, nil
	settings, refusal := tryBounds(request, bare, possible)
	if refusal != nil {
		return refusal
	}
	for _, level := range request.Survive {
		alone := bare
		if alone.Survive = []v1alpha1.Level{level}; !possible(alone) {
			return cannotSurvive(request, level)
		}
		settings = append(settings, "survive: "+string(level))
	}
	if request.MajorityIn != nil {
		alone := bare
		if alone.MajorityIn = request.MajorityIn; !possible(alone) {
			return noMajorityIn(request)
		}
		settings = append(settings, majoritySetting(request.MajorityIn))
	}
	for _, group := range request.Groups {
		if group == wholeJob {
			continue
		}
		alone := bare
		if alone.Groups = []framework.GroupLimit{group}; !possible(alone) {
			return outsideGroups(request, group)
		}
		settings = append(settings, "the spread constraint on "+string(group.Level))
	}
	if slices.Contains(request.Groups, wholeJob) {
		alone, divided := bare, *request
		if alone.Groups = []framework.GroupLimit{wholeJob}; !possible(alone) {
			return refuseWholeJob("no cluster can hold "+replicas(request.Replicas), "add room")
		}
		divided.Groups = slices.DeleteFunc(slices.Clone(request.Groups), func(group framework.GroupLimit) bool { return group == wholeJob })
		if len(settings) > 0 && possible(divided) {
			return refuseWholeJob("one cluster cannot meet "+strings.Join(settings, " and "), "relax the policy")
		}
	}
	if len(settings) == 0 || clusterLimit(request) > 0 && request.Replicas > model.MaxClusters && possible(*request) {
		return refuse(v1alpha1.ReasonLimitExceeded,
			"%s would take more than %d clusters, the limit in Quorum mode: add room to fewer clusters, or lower replicas",
			replicas(request.Replicas), model.MaxClusters)
	}
	return refuse(v1alpha1.ReasonUnsatisfiable,
		"%s can each be met, but no placement of %s was found that meets them together: relax one of them, or add clusters",
		strings.Join(settings, " and "), replicas(request.Replicas))
}

func cannotSurvive(request *framework.Request, level v1alpha1.Level) *framework.Refusal {
	n := request.Replicas
	needed := topology.Needed(request.Mode, n, request.MinAvailable)
	spare := n - needed
	if spare <= 0 {
		fix := "raise replicas"
		if needed > topology.Needed(request.Mode, n, 0) {
			fix += ", or lower min-available"
		}
		return refuse(v1alpha1.ReasonUnsatisfiable, "survive: %s takes a replica to spare, and the workload has %d and needs %d: %s",
			level, n, needed, fix)
	}
	takes := (n + spare - 1) / spare
	if found, count := whereCandidatesAre(request, level); count < takes {
		return refuse(v1alpha1.ReasonUnsatisfiable, "survive: %s takes %s %s for %s, and %s; %s, or drop the setting",
			level, inWords(takes), noun(level, takes), replicas(n), found, fixFor(request, level, "add clusters elsewhere"))
	}
	if level == v1alpha1.LevelZone {
		if refusal := cannotSurviveSpread(request, spare); refusal != nil {
			return refusal
		}
	}
	return refuse(v1alpha1.ReasonUnsatisfiable,
		"survive: %s takes %s %s for %s, with at most %d in each, and the clusters have too little room for that "+
			"(a cluster counts against every %s that it might be in); %s, or drop the setting",
		level, inWords(takes), noun(level, takes), replicas(n), spare, noun(level, 1), fixFor(request, level, "add room or clusters elsewhere"))
}

func majoritySetting(in *framework.MajorityIn) string {
	return strings.TrimSuffix(fmt.Sprintf("majority-in: %s=%s", in.Level, in.Domain), "=")
}

func noMajorityIn(request *framework.Request) *framework.Refusal {
	in := request.MajorityIn
	rooms := map[string]int64{}
	var most int64
	for _, c := range request.Candidates {
		domains := topology.Domains(in.Level, c.Name, c.Location)
		if len(domains) == 1 && (in.Domain == "" || topology.Contains(in.Level, in.Domain, c.Name, c.Location)) {
			rooms[domains[0]] += int64(c.Max)
			most = max(most, rooms[domains[0]])
		}
	}
	majority := model.Majority(request.Replicas)
	takes := fmt.Sprintf("%s takes room for %d of %s in %s", majoritySetting(in), majority, replicas(request.Replicas),
		cmp.Or(in.Domain, "one "+noun(in.Level, 1)))
	if most >= int64(majority) {
		return refuse(v1alpha1.ReasonUnsatisfiable,
			"%s, and too many are in clusters elsewhere whose count cannot fall: lift their suspension, or drop the setting", takes)
	}
	found, _ := whereCandidatesAre(request, in.Level)
	return refuse(v1alpha1.ReasonUnsatisfiable,
		"%s, and the most there is %d, counting no cluster that reaches beyond it; %s; %s, or change the setting",
		takes, most, found, fixFor(request, in.Level, "add room"))
}

func outsideGroups(request *framework.Request, group framework.GroupLimit) *framework.Refusal {
	found, count := whereCandidatesAre(request, group.Level)
	asks := fmt.Sprintf("the spread constraint with minGroups: %d takes %s %s", group.Min, inWords(group.Min), noun(group.Level, group.Min))
	switch {
	case count < group.Min:
		return refuse(v1alpha1.ReasonUnsatisfiable, "%s, and %s; %s, or lower minGroups",
			asks, found, fixFor(request, group.Level, "add clusters elsewhere"))
	case request.Replicas < group.Min || group.Max == 0:
		return refuse(v1alpha1.ReasonUnsatisfiable, "%s, which %s cannot reach: raise replicas, or lower minGroups",
			asks, replicas(request.Replicas))
	}
	return refuse(v1alpha1.ReasonUnsatisfiable,
		"the spread constraint with minGroups: %d and maxGroups: %d allows %s %s, and no such choice can hold %s: add room, or raise maxGroups",
		group.Min, group.Max, inWords(group.Max), noun(group.Level, group.Max), replicas(request.Replicas))
}

// fixFor puts first that clusters should say where they are, if some that could hold a replica leave the level out.
func fixFor(request *framework.Request, level v1alpha1.Level, otherwise string) string {
	var unlocated []string
	anyLocated := false
	for _, c := range request.Candidates {
		switch {
		case c.Max <= 0:
		case len(topology.Domains(level, c.Name, c.Location)) == 0:
			unlocated = append(unlocated, c.Name)
		default:
			anyLocated = true
		}
	}
	if len(unlocated) == 0 {
		return otherwise
	}
	slices.Sort(unlocated)
	fix := fmt.Sprintf("set %s on Cluster %s", topology.Field(level), someOf(unlocated))
	if anyLocated {
		fix += ", or " + otherwise
	}
	return fix
}

// whereCandidatesAre counts and describes the known domains of the clusters that can hold a replica.
func whereCandidatesAre(request *framework.Request, level v1alpha1.Level) (text string, count int32) {
	var domains, unknown []string
	for _, c := range request.Candidates {
		if c.Max <= 0 {
			continue
		}
		own := topology.Domains(level, c.Name, c.Location)
		if domains = append(domains, own...); len(own) == 0 {
			unknown = append(unknown, c.Name)
		}
	}
	slices.Sort(domains)
	slices.Sort(unknown)
	domains = slices.Compact(domains)
	text = fmt.Sprintf("the clusters that can hold one are in %d: %s", len(domains), someOf(domains))
	switch {
	case len(domains) == 0:
		text = fmt.Sprintf("no cluster that can hold one has a known %s", noun(level, 1))
	case level == v1alpha1.LevelCluster:
		text = fmt.Sprintf("only %d can hold one: %s", len(domains), someOf(domains))
	case len(unknown) > 0:
		text += fmt.Sprintf(", with the %s of %s unknown", noun(level, 1), someOf(unknown))
	}
	return text, int32(len(domains))
}

func someOf(names []string) string {
	const shown = 8
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// noun names a count of a level's domains.
func noun(level v1alpha1.Level, count int32) string {
	name := string(level)
	if key, isLabel := strings.CutPrefix(name, v1alpha1.LevelLabelPrefix); isLabel {
		name = key + " value"
	}
	if count != 1 {
		name += "s"
	}
	return name
}

func replicas(n int32) string {
	if n == 1 {
		return "1 replica"
	}
	return fmt.Sprintf("%d replicas", n)
}

func inWords(n int32) string {
	words := [...]string{"zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"}
	if 0 <= n && int(n) < len(words) {
		return words[n]
	}
	return strconv.Itoa(int(n))
}
