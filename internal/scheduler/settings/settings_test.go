package settings

import (
	"strings"
	"testing"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	corev1 "k8s.io/api/core/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

var duplicated = &policyv1alpha1.ReplicaSchedulingStrategy{ReplicaSchedulingType: policyv1alpha1.ReplicaSchedulingTypeDuplicated}

func TestKindOf(t *testing.T) {
	for _, c := range []struct {
		apiVersion, kind string
		replicas         int32
		placed           bool
		want             Kind
	}{
		{"apps/v1", "StatefulSet", 0, false, KindStatefulSet},
		{"apps/v1", "Deployment", 0, false, KindDeployment},
		{"apps/v1", "ReplicaSet", 1, false, KindDeployment},
		{"batch/v1", "Job", 1, false, KindJob},
		{"v1", "Pod", 1, false, KindPod},
		{"apps/v1", "DaemonSet", 0, false, KindUncounted},
		{"v1", "Service", 0, false, KindOther},
		{"apps.kruise.io/v1beta1", "StatefulSet", 3, false, KindStatefulSet},
		{"batch/v1", "CronJob", 0, true, KindUncounted},
		{"batch.volcano.sh/v1alpha1", "Job", 0, false, KindUncounted},
		{"batch.volcano.sh/v1alpha1", "Job", 3, false, KindCustom},
		{"example.com/v1", "Pod", 0, false, KindOther},
		{"example.com/v1", "Paused", 0, true, KindCustom},
	} {
		spec := &workv1alpha2.ResourceBindingSpec{
			Resource: workv1alpha2.ObjectReference{APIVersion: c.apiVersion, Kind: c.kind}, Replicas: c.replicas,
		}
		if got := KindOf(spec, c.placed); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestDefaultsByKind(t *testing.T) {
	const quorum, stateless, minute = v1alpha1.ModeQuorum, v1alpha1.ModeStateless, time.Minute
	for name, c := range map[string]struct {
		kind                Kind
		annotations         string
		strategy            *policyv1alpha1.ReplicaSchedulingStrategy
		mode                v1alpha1.Mode
		minAvailable        int32
		failover, rebalance time.Duration
	}{
		"StatefulSet":                   {KindStatefulSet, "", nil, quorum, 3, Never, Never},
		"custom resource":               {KindCustom, "", nil, quorum, 3, Never, Never},
		"custom resource, reported":     {KindCustom, "gate: Reported", nil, quorum, 3, 5 * minute, 10 * minute},
		"Deployment":                    {KindDeployment, "", nil, stateless, 1, 5 * minute, minute},
		"Deployment beside an ensemble": {KindDeployment, "gate: Reported", nil, stateless, 1, 5 * minute, minute},
		"Deployment as an ensemble":     {KindDeployment, "mode: Quorum", nil, quorum, 3, Never, Never},
		"Deployment, less than half": {
			KindDeployment, "min-available: 2; survive: region; majority-in: region", nil, stateless, 2, 5 * minute, minute,
		},
		"Pod":                             {KindPod, "", nil, stateless, 1, Never, Never},
		"Pod, told to move":               {KindPod, "failover-after: 1m", nil, stateless, 1, minute, Never},
		"Job, which never moves":          {KindJob, "failover-after: 1m; rebalance-after: 1m", nil, stateless, 1, Never, Never},
		"duplicated Deployment":           {KindDeployment, "", duplicated, stateless, 1, 5 * minute, minute},
		"duplicated StatefulSet has data": {KindStatefulSet, "", duplicated, stateless, 1, Never, Never},
	} {
		spec := fiveReplicas()
		spec.Placement.ReplicaScheduling = c.strategy
		s := mustParse(t, c.kind, c.annotations, spec)
		if s.Mode != c.mode || s.MinAvailableOf(5) != c.minAvailable || s.FailoverAfter != c.failover || s.RebalanceAfter != c.rebalance {
			t.Errorf("%s: got %+v", name, s)
		}
	}
}

func TestFailoverFollowsTolerations(t *testing.T) {
	const notReady, unreachable = clusterv1alpha1.TaintClusterNotReady, clusterv1alpha1.TaintClusterUnreachable
	lasting := func(key string, seconds int64) corev1.Toleration {
		return corev1.Toleration{
			Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: &seconds,
		}
	}
	for name, c := range map[string]struct {
		kind        Kind
		annotations string
		tolerations []corev1.Toleration
		want        time.Duration
	}{
		"the shorter of the two": {KindDeployment, "", []corev1.Toleration{lasting(notReady, 90), lasting(unreachable, 30)}, 30 * time.Second},
		"negative":               {KindDeployment, "", []corev1.Toleration{lasting(notReady, -1)}, 0},
		"too long to add":        {KindDeployment, "", []corev1.Toleration{lasting(notReady, 1<<62)}, Never},
		"everything, for ever":   {KindDeployment, "", []corev1.Toleration{{Operator: corev1.TolerationOpExists}}, Never},
		"another key":            {KindDeployment, "", []corev1.Toleration{lasting("other", 1)}, 5 * time.Minute},
		"NoSchedule only": {
			KindDeployment, "",
			[]corev1.Toleration{{Key: notReady, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}}, 5 * time.Minute,
		},
		"the setting wins":  {KindDeployment, "failover-after: 1s", []corev1.Toleration{lasting(notReady, 90)}, time.Second},
		"reported ensemble": {KindStatefulSet, "gate: Reported", []corev1.Toleration{lasting(notReady, 90)}, 90 * time.Second},
		// Older Karmada added this toleration to every policy, so it is no consent to replace members.
		"unreported ensemble": {KindStatefulSet, "", []corev1.Toleration{lasting(notReady, 300)}, Never},
	} {
		spec := fiveReplicas()
		spec.Placement.ClusterTolerations = c.tolerations
		if got := mustParse(t, c.kind, c.annotations, spec).FailoverAfter; got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestSettingsThatTheWorkloadRulesOut(t *testing.T) {
	for _, c := range []struct {
		kind        Kind
		strategy    *policyv1alpha1.ReplicaSchedulingStrategy
		annotations string
		want        string
	}{
		{KindJob, nil, "mode: Quorum", "a Pod or a Job"},
		{KindPod, nil, "mode: Quorum", "a Pod or a Job"},
		{KindStatefulSet, duplicated, "mode: quorum", "Duplicated makes one in every cluster"},
		{KindStatefulSet, duplicated, "gate: Reported", "Duplicated makes one in every cluster"},
		{KindDeployment, duplicated, "survive: region", "need replicas to divide"},
		{KindDeployment, duplicated, "majority-in: region", "need replicas to divide"},
	} {
		spec := fiveReplicas()
		spec.Placement.ReplicaScheduling = c.strategy
		_, refusal := Parse(c.kind, annotated(c.annotations), spec)
		if refusal == nil || refusal.Reason != v1alpha1.ReasonInvalidSetting || !strings.Contains(refusal.Message, c.want) {
			t.Errorf("%+v: got %v", c, refusal)
		}
	}
}

func TestPauseIgnoresMinAvailable(t *testing.T) {
	spec := fiveReplicas()
	spec.Replicas = 0
	if s := mustParse(t, KindStatefulSet, "min-available: 5", spec); s.MinAvailable != 5 {
		t.Errorf("got %+v", s)
	}
}
