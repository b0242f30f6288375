package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

func runningJob(parallelism int, shares string) string {
	return fmt.Sprintf("---\n{apiVersion: batch/v1, kind: Job, metadata: {name: zk}, spec: {parallelism: %d, template: {spec: {%s}}}}\n",
		parallelism, plainPod) +
		strings.Replace(running("Job", shares), "apps/v1", "batch/v1", 1)
}

func TestWhatRunsStaysUntilItMayGo(t *testing.T) {
	const (
		terms      = "clusterAffinities: [{affinityName: first, clusterNames: [a, b, c]}, {affinityName: second, clusterNames: [d, e, f]}]"
		duplicated = "replicaScheduling: {replicaSchedulingType: Duplicated}"
	)
	cramped := down("a") + roomFor("b", 0) + roomFor("c", 0) + clusters("d", "e", "f") + statefulSet(7) + running("StatefulSet", "a2 b2 c1")
	draining := cluster("a", "region: a, taints: [{key: k, effect: NoExecute}]", "")
	pinned := workloadWith("Deployment", "zk", 1, plainPod+", nodeSelector: {kubernetes.io/hostname: n1}")
	for _, c := range []placementCase{
		{name: "a later term does not end the wait for a cluster", input: cramped + policy(terms), phase: held, steps: noSteps},
		{name: "a later term after failover-after", input: cramped + policy(terms, "failover-after: 1m"), target: "d. e. f."},
		{
			name: "an earlier term does not end it either",
			input: clusters("a", "b", "c", "e", "f") + down("d") + statefulSet(5) +
				running("StatefulSet", "d2 e2 f1") + policy(terms, "rebalance-after: 1m"),
			phase: v1alpha1.PhaseDegraded, steps: noSteps,
		},
		{
			name:  "a pinned pod does not fail over on a guess",
			input: down("a") + clusters("b") + pinned + running("Deployment", "a1") + policy(""), target: "a1", steps: noSteps,
		},
		{
			name: "a new pinned pod is not placed on a guess", input: down("a") + clusters("b") + pinned + policy(""),
			phase: held, says: []string{"pinned"},
		},
		{name: "a pinned pod goes where the policy says", input: clusters("a", "b") + pinned + policy(only("b")), now: "b1"},
		{
			name:   "a started Job grows without moving",
			input:  draining + clusters("b") + runningJob(6, "a2 b2") + policy("replicaScheduling: {replicaSchedulingType: Divided}"),
			target: "a2 b4",
		},
		{
			name: "a started Job keeps its copies", input: clusters("a", "b") + runningJob(4, "a4 b4") + policy(duplicated+", "+only("b")),
			target: "a4 b4", steps: noSteps,
		},
		{
			name: "a removal that must wait is announced",
			input: down("a") + clusters("b", "c", "d") + statefulSet(5) + running("StatefulSet", "a2 b2 c1") +
				policy(only("a, b, d"), "min-available: 4"),
			says: []string{"removal from cluster c will wait", "leave 3, and 4 are needed"},
		},
		{
			name:  "a Deployment whose only cluster is down",
			input: down("a") + clusters("b") + deployment(4) + running("Deployment", "a4") + policy(""),
			phase: v1alpha1.PhaseChanging, target: "b4",
		},
		{
			name: "a suspended cluster is promised no failover",
			input: down("a") + clusters("b") + deployment(2) + running("Deployment", "a1 b1") +
				strings.Replace(policy(""), "placement:", "suspension: {dispatchingOnClusters: {clusterNames: [a]}}, placement:", 1),
			target: "a1 b1", says: []string{"dispatch to it is suspended"},
		},
		{
			name: "a failover of copies relaxes minGroups",
			input: down("a") + clusters("b") + deployment(3) + running("Deployment", "a3 b3") +
				policy(duplicated+", spreadConstraints: [{spreadByField: cluster, minGroups: 2, maxGroups: 2}]"),
			target: "b3", says: []string{"copies in 2 clusters, and only 1"},
		},
	} {
		t.Run(c.name, c.check)
	}
}
