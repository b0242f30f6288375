package delivery

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
)

func listing(template string) *document.Document {
	doc := ensemble("a", "b", "c")
	doc.Memory.Peers = document.Peers{Lists: []model.PeerList{{Key: "LIST", Template: template, Separator: " "}}}
	return doc
}

func TestPeerListsHaveJoinersAndNoLeavers(t *testing.T) {
	doc := listing("{id}={address}")
	doc.Members[0].State, doc.Members[2].State = v1alpha1.MemberLeaving, v1alpha1.MemberJoining
	if diff := cmp.Diff(map[string]string{"LIST": "11=b.example 21=c.example"}, PeerLists(doc)); diff != "" {
		t.Error(diff)
	}
}

func TestPeerListsReadBack(t *testing.T) {
	doc := listing("\"{name}\"\n\\ <é>")
	doc.Gate = v1alpha1.GateReported
	for _, written := range delivered(doc).Generated {
		work := &workv1alpha1.Work{}
		written.WriteTo(work)
		var want map[string]string
		if written.Kind == PeersWork {
			want = PeerLists(doc)
		}
		if diff := cmp.Diff(want, ReadGeneratedWork(work).PeerLists); diff != "" {
			t.Errorf("%s: %s", written.Kind, diff)
		}
	}
}

func TestAnEditedTemplateIsNotRecordedUntilItIsWritten(t *testing.T) {
	for name, c := range map[string]struct{ before, after *document.Document }{
		"added":   {ensemble("a", "b", "c"), listing("{id}")},
		"edited":  {listing("{name}"), listing("{id}")},
		"removed": {listing("{id}"), ensemble("a", "b", "c")},
	} {
		t.Run(name, func(t *testing.T) {
			old, written := delivered(c.before), delivered(c.after)
			want := []string{"write override", "write ConfigMap a", "write ConfigMap b", "write ConfigMap c"}
			if diff := cmp.Diff(want, describe(Plan(c.after, old))); diff != "" {
				t.Error(diff)
			}
			if Observe(c.after, old).Recorded || !Observe(c.after, written).Recorded || len(Plan(c.after, written)) > 0 {
				t.Error("want it recorded after the writes, and only then")
			}
		})
	}
}
