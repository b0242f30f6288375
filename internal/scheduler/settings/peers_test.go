package settings

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

func TestPeerListsAreRead(t *testing.T) {
	got := mustParse(t, KindStatefulSet,
		"peers.b.conf: {id}\r\n; peers-separator.b.conf: \n; peers.A_1: {name}; peers.C: {id}; peers-separator.C:  ", fiveReplicas())
	want := []model.PeerList{
		{Key: "A_1", Template: "{name}", Separator: ","},
		{Key: "C", Template: "{id}", Separator: " "},
		{Key: "b.conf", Template: "{id}", Separator: "\n"},
	}
	if !slices.Equal(got.PeerLists(), want) {
		t.Errorf("got %q, want %q", got.PeerLists(), want)
	}
}

func TestBadPeerListsAreRefused(t *testing.T) {
	var tooMany []string
	for i := range model.MaxPeerLists + 1 {
		tooMany = append(tooMany, fmt.Sprintf("peers.K%d: {id}", i))
	}
	longestKey, longText := strings.Repeat("k", 47), strings.Repeat("x", model.MaxPeerText+1)
	mustParse(t, KindStatefulSet, "peers."+longestKey+": {id}", fiveReplicas())
	for annotations, want := range map[string]string{
		"peers.A: {addresx}":                            "the nearest is {address}",
		"peers.A: {Name}":                               "the nearest is {name}",
		"peers.A: { id }":                               "the nearest is {id}",
		"peers.A: {{ .Name }}":                          "the nearest is {name}",
		"peers.A: {name}:{ordinal+1}":                   "the nearest is {ordinal}",
		"peers.A: {{address}}":                          "write {address}",
		"peers.A: {name}={address:2380":                 "a brace without its partner",
		"peers.A: zk-0:2888":                            "has no placeholder",
		"peers.A: ${ADDRESS}":                           "has no placeholder",
		"peers.A: ":                                     "has no placeholder",
		"peers.A: {id}\x00":                             "control character",
		"peers.A: {id}" + longText:                      "peers.A is longer than 1024",
		"peers.peers: {id}":                             "the scheduler writes itself",
		"peers.cluster: {id}":                           "the scheduler writes itself",
		"peers.placement.json: {id}":                    "the scheduler writes itself",
		"peers.: {id}":                                  "valid key",
		"peers...a: {id}":                               "valid key",
		"peers.a b: {id}":                               "valid key",
		"peers.a/b: {id}":                               "valid key",
		"peers.a_: {id}":                                "valid key",
		"peers.k" + longestKey + ": {id}":               "at most 47",
		"peers: {id}":                                   "the nearest is quorum-scheduler.io/peers.KEY",
		"peer.Ab: {id}":                                 "the nearest is quorum-scheduler.io/peers.Ab",
		"Peers.Ab: {id}":                                "the nearest is quorum-scheduler.io/peers.Ab",
		"peers.A: {id}; peer-separator.A: x":            "the nearest is quorum-scheduler.io/peers-separator.A",
		"peers.A: {id}; peers-separator.a: x":           "add quorum-scheduler.io/peers.a",
		"peers.A: {id}; peers-separator.A: ":            "is empty",
		"peers.A: {id}; peers-separator.A: \x1b":        "control character",
		"peers.A: {id}; peers-separator.A: " + longText: "peers-separator.A is longer than 1024",
		"peers.A: {id}; mode: Stateless":                "remove one of them",
		"address: {address}.example":                    "is not a placeholder",
		strings.Join(tooMany, "; "):                     "may have 8",
	} {
		_, refusal := Parse(KindStatefulSet, annotated(annotations), fiveReplicas())
		if refusal == nil || refusal.Reason != v1alpha1.ReasonInvalidSetting || !strings.Contains(refusal.Message, want) {
			t.Errorf("%.80q: got %v, want %q", annotations, refusal, want)
		}
	}
	if _, refusal := Parse(KindStatefulSet, map[string]string{"quorum-scheduler.com/peers.A": "{id}"}, fiveReplicas()); refusal == nil {
		t.Error("a slip in the prefix goes unseen")
	}
	if err := CheckClusterAnnotation(v1alpha1.SettingPeers + "A"); err == nil || !strings.Contains(err.Error(), "on a policy") {
		t.Errorf("on a Cluster: %v", err)
	}
}

func TestPeerListsAreForEnsembles(t *testing.T) {
	if lists := mustParse(t, KindDeployment, "peers.A: {id}", fiveReplicas()).PeerLists(); lists != nil {
		t.Errorf("a client that shares an ensemble's policy gets %q", lists)
	}
	spec := fiveReplicas()
	spec.Placement.ReplicaScheduling = &policyv1alpha1.ReplicaSchedulingStrategy{
		ReplicaSchedulingType: policyv1alpha1.ReplicaSchedulingTypeDuplicated,
	}
	_, refusal := Parse(KindStatefulSet, annotated("peers.A: {id}"), spec)
	if refusal == nil || !strings.Contains(refusal.Message, "make it Divided") {
		t.Errorf("with Duplicated: %v", refusal)
	}
}

func TestAPeerListAbandonsNoMove(t *testing.T) {
	without, with := mustParse(t, KindStatefulSet, "", fiveReplicas()), mustParse(t, KindStatefulSet, "peers.A: {id}", fiveReplicas())
	if without.Digest("") != with.Digest("") {
		t.Error("a template changes the digest that goals store")
	}
}
