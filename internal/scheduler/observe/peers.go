package observe

import (
	"cmp"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
)

func (o *Observation) peers() document.Peers {
	if o.Settings.Peers == nil {
		return document.Peers{}
	}
	return document.Peers{Lists: o.Settings.Peers.Lists, Service: o.service()}
}

// service is what {service} stands for.
func (o *Observation) service() string { return cmp.Or(o.Template.Service, o.Stored.Workload.Name) }

// checkPeerLists goes by the longest names, and by the extra member of a move, so that no later step can outgrow the limit.
func checkPeerLists(subject *Subject) *framework.Refusal {
	members := max(int(subject.Spec.Replicas)+1, len(subject.Stored.Members))
	var total int
	for _, list := range subject.Settings.PeerLists() {
		if total += list.MostBytes(members); total > model.MaxPeerListBytes {
			return refusal(v1alpha1.ReasonLimitExceeded,
				"with %s, the lists of peers could take more than %d KiB for %d replicas; shorten a template, or lower the count",
				v1alpha1.SettingPeers+list.Key, model.MaxPeerListBytes>>10, subject.Spec.Replicas)
		}
	}
	return nil
}
