package decide

import (
	"errors"
	"fmt"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

var (
	epoch     = time.Unix(1_000_000, 0)
	errSilent = errors.New("connection refused")
)

func address(id int32) string { return fmt.Sprintf("host-%d", id) }

// placementOf lists Active members, ten to a cluster.
func placementOf(ids ...int32) *v1alpha1.Placement {
	placement := &v1alpha1.Placement{
		APIVersion: v1alpha1.APIVersion, Workload: v1alpha1.Workload{Name: "db"}, EnsembleID: "ours", Epoch: 5, Bootstrapped: true,
		Clusters: []v1alpha1.Cluster{{Name: "c0"}, {Name: "c1"}},
	}
	for _, id := range ids {
		placement.Members = append(placement.Members, v1alpha1.Member{
			ID: id, Name: fmt.Sprint("db-", id-1), Cluster: fmt.Sprint("c", id/10), Address: address(id), State: v1alpha1.MemberActive, Since: 1,
		})
	}
	return placement
}

func identityOf(id int32) state.Identity {
	return state.Identity{EnsembleID: "ours", ID: id, Since: 1, Address: address(id)}
}

// viewOf lists voters that have run.
func viewOf(ids ...int32) *driver.View {
	view := &driver.View{ApplicationID: "app"}
	for _, id := range ids {
		view.Servers = append(view.Servers, driver.Server{ID: id, Address: address(id), Voter: true, Started: true})
	}
	return view
}

// idle is an agent whose server is in no quorum.
func idle(id int32) state.Answer {
	return state.Answer{Status: &state.Status{EnsembleID: "ours", Identity: identityOf(id), ObservedAt: epoch.Add(time.Second)}}
}

func waiting(id int32) state.Answer {
	reply := idle(id)
	reply.Identity.Waiting = true
	return reply
}

func following(id int32, view *driver.View) state.Answer {
	reply := idle(id)
	reply.InTouch, reply.View = true, view
	return reply
}

func leading(id int32, view *driver.View) state.Answer {
	reply := following(id, view)
	reply.Leading = true
	return reply
}

func silent() state.Answer { return state.Answer{Err: errSilent} }
