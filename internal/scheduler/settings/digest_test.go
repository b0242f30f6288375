package settings

import (
	"testing"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"sigs.k8s.io/yaml"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// The values are those that the first release computes, and has stored in the goals of running moves. Never change one.
func TestReleasedDigestsStayValid(t *testing.T) {
	for _, test := range []struct {
		name        string
		kind        Kind
		annotations map[string]string
		placement   string
		want        string
	}{
		{name: "a StatefulSet", kind: KindStatefulSet, want: "32ed0139206b45a2c42bb487"},
		{name: "a Deployment", kind: KindDeployment, want: "0a373e8c27d384d26a234ae0"},
		{name: "a Job", kind: KindJob, want: "73ce0cf8a487e947e70b5401"},
		{name: "a Pod", kind: KindPod, want: "f176de7884c6cf4a9eb88e88"},
		{name: "a custom kind", kind: KindCustom, want: "18c2887c1d14842a75218ea1"},
		{name: "every setting", kind: KindStatefulSet, want: "1cba5fa98c50307c4b03857d", annotations: map[string]string{
			v1alpha1.SettingSurvive: "zone", v1alpha1.SettingMajorityIn: "provider=own", v1alpha1.SettingMinAvailable: "4",
			v1alpha1.SettingSpread: "Widest", v1alpha1.SettingArch: "amd64, arm64", v1alpha1.SettingPreferArch: "arm64",
			v1alpha1.SettingGate: "Reported", v1alpha1.SettingApproval: "Step", v1alpha1.SettingStartOrder: "b, a",
			v1alpha1.SettingFailoverAfter: "1m", v1alpha1.SettingRebalanceAfter: "never", v1alpha1.SettingStepTimeout: "3m",
			v1alpha1.SettingAddress: "{name}.example.com",
		}},
		{name: "Karmada's fields", kind: KindDeployment, want: "f928b7a016684f6d035e070b", placement: `
clusterAffinity: {clusterNames: [a, b], labelSelector: {matchLabels: {tier: gold}}}
clusterTolerations: [{key: cluster.karmada.io/not-ready, operator: Exists, tolerationSeconds: 30}]
spreadConstraints: [{spreadByField: region, minGroups: 1, maxGroups: 2}]
replicaScheduling: {weightPreference: {staticWeightList: [{targetCluster: {clusterNames: [a]}, weight: 2}]}}`},
		{
			name: "Duplicated", kind: KindStatefulSet, want: "21fee200797686413ed92381",
			placement: "replicaScheduling: {replicaSchedulingType: Duplicated}",
		},
		{
			name: "Aggregated", kind: KindDeployment, want: "593aa41778eb5fd716ec457f",
			placement: "replicaScheduling: {replicaDivisionPreference: Aggregated}",
		},
	} {
		spec := &workv1alpha2.ResourceBindingSpec{Replicas: 5, Placement: &policyv1alpha1.Placement{}}
		if err := yaml.UnmarshalStrict([]byte(test.placement), spec.Placement); err != nil {
			t.Fatal(err)
		}
		parsed, refusal := Parse(test.kind, test.annotations, spec)
		if refusal != nil {
			t.Fatalf("%s: %v", test.name, refusal)
		}
		if got := parsed.Digest(Hash(spec.Placement)); got != test.want {
			t.Errorf("%s: the digest is %s, want %s", test.name, got, test.want)
		}
	}
}

func TestAnAddedSettingCountsOnlyOffItsDefault(t *testing.T) {
	type grown struct {
		Address string
		Room    string
		Regions []string
	}
	digestOf := func(value grown) string {
		return Hash(digested{Added: changedFields(&value, &grown{Room: "Required"}, addedFields[grown]())})
	}
	released := Hash(digested{})
	if got := digestOf(grown{Address: "counted elsewhere", Room: "Required"}); got != released {
		t.Errorf("at the defaults the digest is %s, want the released %s", got, released)
	}
	room, regions := digestOf(grown{Room: "Preferred"}), digestOf(grown{Room: "Required", Regions: []string{"east"}})
	if room == released || regions == released || room == regions {
		t.Errorf("the released digest is %s, and with one added setting changed %s and %s; want three values", released, room, regions)
	}
}
