package v1alpha1

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/yaml"
)

func fullReport() MembershipReport {
	return MembershipReport{
		TypeMeta:   metav1.TypeMeta{APIVersion: APIVersion, Kind: "MembershipReport"},
		ObjectMeta: metav1.ObjectMeta{Name: ObjectName("zk"), Labels: map[string]string{"a": "b"}},
		Status: MembershipStatus{
			EnsembleID: "e1", Epoch: 7, ApplicationID: "app", Voters: []int32{1, 2}, Learners: []int32{11}, Reachable: []int32{1},
			Leader: 1, QuorumRead: true, LastRefusal: "not yet", HeartbeatTime: metav1.NewTime(time.Unix(1_700_000_000, 0)),
			Members: []MemberStatus{{
				ID: 2, Name: "zk-1", Cluster: "east", Address: "zk-1.east", Since: 3, Reaches: []int32{2},
				UnreachableSince: metav1.NewTime(time.Unix(1_600_000_000, 0)), Trouble: "no quorum", Version: "3.9.4",
				Wants: []TurnRequest{{PurposeDrain, "a"}}, Loaded: map[string]string{"ca.crt": "ab"},
			}},
			Alarms: []string{AlarmNoSpace}, Warnings: []string{"an old server"},
		},
	}
}

func TestSchemeDecodesReports(t *testing.T) {
	scheme := runtime.NewScheme()
	if err := AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	report := fullReport()
	list := &MembershipReportList{Items: []MembershipReport{report}}
	list.APIVersion, list.Kind = APIVersion, "MembershipReportList"
	for _, want := range []runtime.Object{&report, list} {
		text, err := json.Marshal(want)
		if err != nil {
			t.Fatal(err)
		}
		got, _, err := serializer.NewCodecFactory(scheme).UniversalDeserializer().Decode(text, nil, nil)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s reads as %+v, %v", text, got, err)
		}
	}
}

func TestCopiesShareNothing(t *testing.T) {
	original := &MembershipReportList{Items: []MembershipReport{fullReport()}}
	copied := &original.DeepCopyObject().(*MembershipReportList).Items[0]
	if !reflect.DeepEqual(*copied, fullReport()) {
		t.Fatalf("the copy is %+v", copied)
	}
	copied.Labels["a"] = "changed"
	copied.Status.Members[0].Reaches[0] = 9
	copied.Status.Members[0].Wants[0].Ticket = "changed"
	clear(copied.Status.Members[0].Loaded)
	for _, field := range reflect.ValueOf(copied.Status).Fields() {
		if field.Kind() == reflect.Slice {
			field.Index(0).SetZero()
		}
	}
	if !reflect.DeepEqual(original.Items[0], fullReport()) {
		t.Errorf("the original has become %+v", original.Items[0])
	}
}

// The API server silently drops a field that the CRD lacks.
func TestCRDAndManualHaveEveryStatusField(t *testing.T) {
	text, err := os.ReadFile("../../../deploy/crds/membershipreports.yaml")
	if err != nil {
		t.Fatal(err)
	}
	manual, err := os.ReadFile("../../../docs/operator-authors.md")
	if err != nil {
		t.Fatal(err)
	}
	var crd struct {
		Spec struct {
			Versions []struct {
				Schema struct{ OpenAPIV3Schema schemaNode }
			}
		}
	}
	if err := yaml.Unmarshal(text, &crd); err != nil {
		t.Fatal(err)
	}
	status := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["status"]
	for goType, properties := range map[reflect.Type]map[string]schemaNode{
		reflect.TypeFor[MembershipStatus](): status.Properties,
		reflect.TypeFor[MemberStatus]():     status.Properties["members"].Items.Properties,
	} {
		for field := range goType.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if _, inCRD := properties[name]; !inCRD || !strings.Contains(string(manual), "`"+name+"`") {
				t.Errorf("the CRD or docs/operator-authors.md lacks %s", name)
			}
		}
		if len(properties) != goType.NumField() {
			t.Errorf("the CRD has %d fields of %s, and Go has %d", len(properties), goType.Name(), goType.NumField())
		}
	}
}
