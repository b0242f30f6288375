package main

import "strings"

// guard is a check in the product, and the edit that takes it out.
type guard struct{ name, file, text, replacement string }

// needsAgents is false of the scheduler's guards, whose loss the agent's could hide.
func (g guard) needsAgents() bool { return strings.HasPrefix(g.file, agent) }

// rivals is 0 unless the guard keeps workloads from each other's room.
func (g guard) rivals() int {
	if strings.HasPrefix(g.name, "room/") {
		return 2
	}
	return 0
}

// never makes a condition false, and always makes it true. Both keep its variables in use.
func never(name, file, condition string) guard {
	return guard{name, file, condition, "false && (" + condition + ")"}
}

func always(name, file, condition string) guard {
	return guard{name, file, condition, "(true || " + condition + ")"}
}

const (
	steps    = "internal/scheduler/steps/"
	delivery = "internal/scheduler/delivery/"
	agent    = "internal/agent/decide/"
)

var guards = []guard{
	{"admission/majority", steps + "admission.go", "case !s.health.hasMajority():", "case false:"},
	never("admission/recorded", steps+"admission.go", "!s.seen.Recorded"),
	always("admission/spare", steps+"admission.go", "s.affords(voters, d)"),
	never("admission/links", steps+"admission.go", "linked < needed"),

	never("planner/join-report", steps+"join.go", "!j.isReported(s) || !s.health.of(j.member).answers"),
	never("planner/join-ready", steps+"join.go", "status == nil || !s.podsAreReady(h, status)"),
	always("planner/leave-report", steps+"leave.go", "!s.report.lists(l.member)"),
	always("planner/leave-announced", steps+"leave.go", "l.awaitAnnouncement(s).result == done"),
	never("planner/lost-pod-stays", steps+"leave.go", "(l.lost || !s.seen.Cluster(h.name).Ready) && mayHaveVoted"),
	never("planner/reached-is-not-lost", steps+"absence.go", "s.report != nil && slices.Contains(s.report.Reachable, member.ID)"),
	always("planner/status-fence", steps+"fence.go", "generation == 0 || generation > h.fence.Generation"),
	always("planner/report-fresh", steps+"reports.go", "!s.isPast(s.expiryOf(report))"),
	never("planner/update-aborts", steps+"update.go", "u.endangers(s, status)"),
	never("planner/shield", steps+"shield.go", "!isBack && u.isAtStake(s)"),
	never("planner/pin", steps+"pin.go", `s.rules.Template != ""`),
	never("planner/cure-beside-leaver", steps+"cure.go", "s.hasOrderToLeave()"),
	never("planner/one-open-cluster", steps+"danger.go", "h != own && (waitsToGoOn || mayBeOpen && s.mayHaveReadyVoter(h))"),
	never("planner/unseen-restarts", steps+"leave.go", "!voters.HasMajority()"),
	never("planner/several-down", steps+"toppod.go", "h.severalDown"),
	never("planner/template-suspect", steps+"rollout.go", "h != except && s.isSuspect(h)"),
	always("planner/old-status", steps+"regression.go", "len(hidden) == 0"),
	always("planner/founders-proof", steps+"recall.go", "p.findings.note(p.awaitProof())"),
	always("planner/hub-behind", steps+"restored.go", "report.Epoch <= s.epoch"),

	always("delivery/before-pods", steps+"dispatch.go", "s.epoch == s.storedEpoch && s.seen.Recorded && cluster.Delivered"),
	always("delivery/override-in-work", delivery+"observe.go", "work.Rule == rule"),
	never("delivery/stale-document", delivery+"plan.go", "origin.Revision > doc.Memory.Revision"),

	always("room/reserved", "internal/scheduler/capacity/view.go", "account.promised[source].Pods == 0"),

	never("agent/linked-majority", agent+"change.go", "linked < model.Majority(voters)"),
	never("agent/remove-emptied", agent+"change.go", "server.Started || server.Address != member.Address"),
	never("agent/no-empty-voter", agent+"start.go", "server.Started || server.Address != s.Self.Address"),
	{"agent/found-once", agent + "start.go", "case s.Placement.Bootstrapped:", "case false:"},
	never("agent/founders-have-no-data", agent+"start.go", "peer.ForeignData || peer.EnsembleID != s.Placement.EnsembleID"),
	never("agent/foreign-data", agent+"start.go", "err != nil && !s.Running"),
	{"agent/superseded", agent + "start.go", "return s.lastRecovery() != s.Identity.Recovery", "return false"},
	always("agent/other-founding", agent+"founding.go", "stranger == nil"),
	{"agent/retired-data", agent + "adopt.go", "if force || a.isNeededLeaver() {", "if true || force || a.isNeededLeaver() {"},
	never("agent/recover-from-newest", agent+"recover.go", "*peer.Position > *own.Position"),
}
