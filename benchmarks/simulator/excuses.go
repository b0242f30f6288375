package main

import (
	"fmt"
	"strings"
)

// excuse is a case in which the referee lets pass what a rule forbids, or in which
// the model spares the scheduler. One is counted only where it changes the verdict.
type excuse int

const (
	excuseUnseenFailure excuse = iota
	excuseUnseenRecovery
	excuseUnseenPartition
	excuseLateReport
	excuseUnnamedPod
	excuseCutOff
	excusePause
	excuseNoSpare
	excuseEarlyRestart
	excusePodBeforeVote
	excuseDeletedVoter
	excuseLostMajority
	excuseLostPodInTheWay
	excuseLostPodAfterRestore
	excuseLateMemberList
	excuseDeadInRollout
	excuseLateFounders
	excuseStaleSummary
	excuseRoomOfDeletedPod
	excusePromisedRoom
	excuseStuckPod
	excuseWaitForSpare
	excuseForcedAdoption
	excuseForcedRecovery
	excuseRecoveryLoss
	excuseKinds
)

// excuseNames are those of docs/simulator.md, which explains each.
var excuseNames = [excuseKinds]string{
	excuseUnseenFailure:       "unseen-failure",
	excuseUnseenRecovery:      "unseen-recovery",
	excuseUnseenPartition:     "unseen-partition",
	excuseLateReport:          "late-report",
	excuseUnnamedPod:          "unnamed-pod",
	excuseCutOff:              "cut-off",
	excusePause:               "pause",
	excuseNoSpare:             "no-spare",
	excuseEarlyRestart:        "early-restart",
	excusePodBeforeVote:       "pod-before-vote",
	excuseDeletedVoter:        "deleted-voter",
	excuseLostMajority:        "lost-majority",
	excuseLostPodInTheWay:     "lost-pod-in-the-way",
	excuseLostPodAfterRestore: "lost-pod-after-restore",
	excuseLateMemberList:      "late-member-list",
	excuseDeadInRollout:       "dead-in-rollout",
	excuseLateFounders:        "late-founders",
	excuseStaleSummary:        "stale-summary",
	excuseRoomOfDeletedPod:    "room-of-deleted-pod",
	excusePromisedRoom:        "promised-room",
	excuseStuckPod:            "stuck-pod",
	excuseWaitForSpare:        "wait-for-spare",
	excuseForcedAdoption:      "forced-adoption",
	excuseForcedRecovery:      "forced-recovery",
	excuseRecoveryLoss:        "recovery-loss",
}

// excuseCounts is how often each excuse was made.
type excuseCounts [excuseKinds]int

func (w *world) excuse(why excuse) {
	w.note("EXCUSE: %s", excuseNames[why])
	w.excuses[why]++
}

func (c *excuseCounts) add(more *excuseCounts) {
	for why, count := range more {
		c[why] += count
	}
}

func (c *excuseCounts) String() string {
	parts := make([]string, len(c))
	for why, count := range c {
		parts[why] = fmt.Sprint(excuseNames[why], " ", count)
	}
	return strings.Join(parts, ", ")
}
