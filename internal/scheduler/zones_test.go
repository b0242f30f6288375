package scheduler_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

// zonedStory is about a StatefulSet under survive: zone. Cluster a spans three zones, and b is left out.
func zonedStory(t *testing.T, replicas int32, spec corev1.PodSpec) *story {
	s, labels := newStory(t, replicas), map[string]string{"app": "web"}
	s.becomes("apps/v1", "StatefulSet")
	s.input.Hub = oneTemplate{template: workload.Template{
		Parallel: true, Selector: &metav1.LabelSelector{MatchLabels: labels}, Claims: make([]corev1.PersistentVolumeClaim, 1),
		Pod: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec},
	}}
	s.input.Annotations[v1alpha1.SettingSurvive] = "zone"
	s.input.Binding.Spec.Resource.UID = "first"
	s.input.Binding.Spec.Placement.ClusterAffinity = &policyv1alpha1.ClusterAffinity{ClusterNames: []string{"a"}}
	s.spans("z1", "z2", "z3")
	return s
}

func (s *story) spans(zones ...string) {
	s.editCluster("a", func(c *clusterv1alpha1.Cluster) { c.Spec.Zones = zones })
}

// deliver decides until nothing changes, with our override written and in every Work at once. It returns cluster a's rule.
func (s *story) deliver() delivery.Rule {
	existing := &s.input.Existing
	for range 40 {
		s.input.Now = s.input.Now.Add(time.Second)
		s.decide()
		for _, write := range delivery.Plan(s.last.Document, existing) {
			if write.Override != nil {
				existing.Override = write.Override
			}
		}
		existing.Works, existing.Generated = map[string]delivery.Work{}, nil
		for _, write := range delivery.Plan(s.last.Document, existing) {
			write.Work.Applied, write.Work.Receipt = true, delivery.Receipt{Asked: write.Work.Epoch, Given: true}
			existing.Generated = append(existing.Generated, *write.Work)
		}
		for i, target := range s.last.Clusters {
			rule := existing.Override.Rules[target.Name]
			existing.Works[target.Name] = delivery.Work{Rule: rule, OrdinalStart: rule.OrdinalStart, Replicas: target.Replicas}
			s.input.Binding.Status.AggregatedStatus[i].Status.Raw = fmt.Appendf(nil,
				`{"generation":%d,"replicas":%d,"readyReplicas":%[2]d,"updatedReplicas":%[2]d,"currentReplicas":%[2]d}`,
				s.input.Now.Unix(), target.Replicas)
		}
	}
	if existing.Override == nil {
		return delivery.Rule{}
	}
	return existing.Override.Rules["a"]
}

func (s *story) expectZones(phase v1alpha1.Phase, sets string) {
	s.Helper()
	if doc := s.last.Document; doc.Phase != phase || fmt.Sprint(doc.ZoneSets) != sets {
		s.Errorf("it is %s with the sets %v, want %s with %s: %s", doc.Phase, doc.ZoneSets, phase, sets, doc.Message)
	}
}

func TestPodsGetAffinityAndSpreadBesideTheirOwn(t *testing.T) {
	disk := func(kind string) corev1.NodeSelectorTerm {
		return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "disk", Operator: "In", Values: []string{kind}}}}
	}
	s := zonedStory(t, 3, corev1.PodSpec{
		Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{disk("x"), disk("y")}},
		}},
		TopologySpreadConstraints: []corev1.TopologySpreadConstraint{{TopologyKey: "rack", MaxSkew: 2, WhenUnsatisfiable: "DoNotSchedule"}},
	})
	s.input.Annotations[v1alpha1.SettingPreferArch] = "arm64"
	rule := s.deliver()
	const inSet = `{"key":"topology.kubernetes.io/zone","operator":"In","values":["z1","z2","z3"]}`
	if strings.Count(rule.Affinity, inSet) != 2 || strings.Count(rule.Affinity, "disk") != 2 || !strings.Contains(rule.Affinity, "arm64") {
		t.Errorf("the affinity is %s", rule.Affinity)
	}
	const spread = `[{"maxSkew":2,"topologyKey":"rack","whenUnsatisfiable":"DoNotSchedule"},{"labelSelector":{` +
		`"matchExpressions":[{"key":"statefulset.kubernetes.io/pod-name","operator":"Exists"}],"matchLabels":{"app":"web"}},` +
		`"maxSkew":1,"minDomains":3,"topologyKey":"topology.kubernetes.io/zone","whenUnsatisfiable":"DoNotSchedule"}]`
	if rule.Spread != spread {
		t.Errorf("the spread is %s", rule.Spread)
	}
	var policy policyv1alpha1.OverridePolicy
	s.input.Existing.Override.WriteTo(&policy)
	if read := delivery.ReadOverride(&policy).Rules["a"]; read != rule {
		t.Errorf("the rule reads back as %+v", read)
	}
}

func TestASetNeverChanges(t *testing.T) {
	for name, change := range map[string]func(*story){
		"a scale-up":             func(s *story) { s.input.Binding.Spec.Replicas = 5 },
		"a pause":                func(s *story) { s.input.Binding.Spec.Replicas = 0 },
		"the setting is removed": func(s *story) { delete(s.input.Annotations, v1alpha1.SettingSurvive) },
		"the Cluster's zones":    func(s *story) { s.spans("z2", "z3", "z4") },
		"the document is lost":   func(s *story) { delete(s.input.Binding.Annotations, v1alpha1.AnnotationPlacement) },
		"it is created again, with another zone to choose": func(s *story) {
			s.spans("z0", "z1", "z2", "z3")
			s.input.Binding.Annotations, s.input.Binding.Status = map[string]string{}, workv1alpha2.ResourceBindingStatus{}
			s.input.Binding.Spec.Clusters, s.input.Binding.Spec.Resource.UID = nil, "second"
			s.input.Existing.Works, s.input.Existing.Generated = nil, nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := zonedStory(t, 3, corev1.PodSpec{})
			before := s.deliver()
			s.expectZones(v1alpha1.PhaseStable, "[{a [z1 z2 z3] 1 false}]")
			change(s)
			after := s.deliver()
			if after.Affinity != before.Affinity || after.Spread != before.Spread || s.last.Document.Phase != v1alpha1.PhaseStable {
				t.Errorf("the rule was %+v, and is %+v: %s", before, after, s.last.Annotation)
			}
		})
	}
}

func TestAnEditThatContradictsASetDrawsAWarning(t *testing.T) {
	inOwnZone := []corev1.PodAffinityTerm{
		{TopologyKey: corev1.LabelTopologyZone, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}},
	}
	for says, edit := range map[string]func(*story, *corev1.PodSpec){
		"spec.zones lacks z3": func(s *story, _ *corev1.PodSpec) { s.spans("z1", "z2") },
		"selector rules out z1, z3": func(_ *story, pod *corev1.PodSpec) {
			pod.NodeSelector = map[string]string{corev1.LabelTopologyZone: "z2"}
		},
		"allows only 3 of its 5": func(_ *story, pod *corev1.PodSpec) {
			pod.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: inOwnZone}}
		},
	} {
		t.Run(says, func(t *testing.T) {
			s := zonedStory(t, 5, corev1.PodSpec{})
			if s.deliver(); s.warns("Pending") {
				t.Errorf("before the edit, the warnings are %q", s.last.Document.Warnings)
			}
			hub := s.input.Hub.(oneTemplate)
			edit(s, &hub.template.Pod.Spec)
			s.input.Hub = hub
			if s.deliver(); !s.warns(says) {
				t.Errorf("the warnings are %q", s.last.Document.Warnings)
			}
		})
	}
}

func TestRunningPodsKeepTheirTemplate(t *testing.T) {
	s := zonedStory(t, 3, corev1.PodSpec{})
	delete(s.input.Annotations, v1alpha1.SettingSurvive)
	before := s.deliver()
	s.input.Annotations[v1alpha1.SettingSurvive] = "zone"
	if after := s.deliver(); after != before || before.Affinity != "" || !s.warns("template is left as it is") {
		t.Errorf("the rule was %+v, and is %+v: %s", before, after, s.last.Annotation)
	}
	s.expectZones(v1alpha1.PhaseHeld, "[]")
	if !s.warns("only if their volumes are already spread") {
		t.Errorf("the advice would strand a pod whose volume shares a zone: %q", s.last.Document.Warnings)
	}

	// The user adds a rule of their own, which no status has shown yet.
	hub := s.input.Hub.(oneTemplate)
	hub.template.Generation, hub.template.Pod.Spec.TopologySpreadConstraints = 2, hub.template.EvenSpread(3)
	s.input.Hub = hub
	s.deliver()
	s.expectZones(v1alpha1.PhaseHeld, "[]")
	hub.template.Generation = 0
	s.input.Hub = hub
	if after := s.deliver(); after != before {
		t.Errorf("the rule is %+v", after)
	}
	s.expectZones(v1alpha1.PhaseStable, "[{a [z1 z2 z3] 1 true}]")
}

func TestScaleDownCountsTheWorstCase(t *testing.T) {
	s := zonedStory(t, 5, corev1.PodSpec{})
	s.deliver()
	s.input.Binding.Spec.Replicas = 3
	s.deliver()
	s.expectZones(v1alpha1.PhaseHeld, "[{a [z1 z2 z3] 2 false}]")

	delete(s.input.Annotations, v1alpha1.SettingSurvive)
	s.deliver()
	s.expectZones(v1alpha1.PhaseStable, "[{a [z1 z2 z3] 2 false}]")
	if !s.warns("has shrunk from 5 members to 3") || !s.warns("the loss of zone") {
		t.Errorf("the warnings are %q", s.last.Document.Warnings)
	}

	for _, c := range []struct {
		pods       map[string]int32
		sets, says string
	}{
		{nil, "[{a [z1 z2 z3] 2 false}]", "has shrunk"},
		{map[string]int32{"z1": 1, "z2": 1}, "[{a [z1 z2 z3] 2 false}]", "has shrunk"},
		{map[string]int32{"z1": 2, "z9": 1}, "[{a [z1 z2 z3 z9] 3 false}]", "outside its set"},
		{map[string]int32{"z1": 1, "z2": 1, "z3": 1}, "[{a [z1 z2 z3] 1 false}]", ""},
	} {
		answer := client.Answer{Source: client.SourceQuorum, Fits: 9, Scheduled: 3, ScheduledByZone: c.pods}
		// An estimator of the first release says nothing of zones.
		if c.pods != nil {
			answer.FitsByZone = map[string]int32{"z1": 3, "z2": 3, "z3": 3}
		}
		s.scheduler.Estimator = fixedAnswers{"a": answer}
		s.deliver()
		s.expectZones(v1alpha1.PhaseStable, c.sets)
		if !s.warns(c.says) || c.says == "" && s.warns("has shrunk") {
			t.Errorf("with the pods %v, the warnings are %q", c.pods, s.last.Document.Warnings)
		}
	}
}

func TestARefusalNamesTheSetsThatAreInTheWay(t *testing.T) {
	s := zonedStory(t, 3, corev1.PodSpec{})
	s.deliver()
	s.input.Annotations[v1alpha1.SettingSurvive] = "cluster"
	s.deliver()
	if doc := s.last.Document; doc.Phase != v1alpha1.PhaseHeld || !strings.Contains(doc.Message, "stay in their zones (a in z1+z2+z3)") {
		t.Errorf("it is %s: %s", doc.Phase, doc.Message)
	}
}
