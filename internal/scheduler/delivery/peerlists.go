package delivery

import (
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
)

// PeerLists returns the keys that the policy adds to the ConfigMap, or nil. They follow from
// the document alone, so that they always agree with it, and outlast a hold for a bad template.
func PeerLists(doc *document.Document) map[string]string {
	peers := doc.Memory.Peers
	if len(peers.Lists) == 0 || len(hostsOf(doc)) == 0 {
		return nil
	}
	state := doc.State()
	var staying []model.Identity
	for _, member := range doc.Members {
		if member.State != v1alpha1.MemberLeaving {
			staying = append(staying, model.Identity{
				ID: member.ID, Name: member.Name, Address: member.Address, Cluster: state.Host(member.Cluster).ClusterID,
				Service: peers.Service, Namespace: Namespace(doc.Workload), Workload: doc.Workload.Name,
			})
		}
	}
	values := make(map[string]string, len(peers.Lists))
	for _, list := range peers.Lists {
		values[list.Key] = list.Render(staying)
	}
	return values
}
