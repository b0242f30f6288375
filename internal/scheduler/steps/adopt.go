package steps

import (
	"fmt"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// Presume returns the state of an ensemble that this scheduler had placed as dispatched.
func Presume(state State, rules Rules, seen Observation) (State, *framework.Refusal) {
	return takeOver(state, rules, seen, func(e *ensemble, name string) *framework.Refusal {
		return e.addHost(name, seen.Cluster(name).ID, rules.Naming)
	})
}

// Adopt returns the state of an ensemble that another scheduler placed. Its pods keep their ordinals.
func Adopt(state State, rules Rules, seen Observation) (State, *framework.Refusal) {
	if total := seen.Dispatched.Total(); total != rules.Replicas {
		return state, refuse(v1alpha1.ReasonCannotAdopt, fmt.Sprintf(
			"the running placement has %d replicas and the workload asks for %d, so it may be several ensembles or in mid-change; "+
				"set replicas to %d if they are one ensemble, or replicaSchedulingType to Duplicated if they are not",
			total, rules.Replicas, total))
	}
	if rules.Naming.LocalOrdinals {
		return Presume(state, rules, seen)
	}
	return takeOver(state, rules, seen, func(e *ensemble, name string) *framework.Refusal {
		cluster := seen.Cluster(name)
		if !cluster.HasWork {
			return refuse(v1alpha1.ReasonCannotAdopt, fmt.Sprintf(
				"the workload has no Work for cluster %s yet, so its ordinals are unknown; "+
					"check that Karmada's controller-manager runs", name))
		}
		start := cluster.OrdinalStart
		e.insertHost(&host{name: name, clusterID: cluster.ID, block: start / model.MaxPerCluster, ordinalStart: start})
		return nil
	})
}

type hostAdder func(e *ensemble, cluster string) *framework.Refusal

func takeOver(stored State, rules Rules, seen Observation, addHost hostAdder) (State, *framework.Refusal) {
	e := &ensemble{id: stored.EnsembleID, epoch: stored.Epoch + 1, bootstrapped: true, ran: true, sequence: stored.Sequence}
	shares := seen.Dispatched.Shares()
	for _, share := range shares {
		if share.Replicas > model.MaxPerCluster || len(shares) > model.MaxClusters {
			return stored, refuse(v1alpha1.ReasonLimitExceeded, fmt.Sprintf(
				"the running placement has %d replicas in cluster %s and %d clusters, "+
					"and Quorum mode allows %d in a cluster and %d clusters; shrink it first, or set %s to Stateless",
				share.Replicas, share.Name, len(shares), model.MaxPerCluster, model.MaxClusters, v1alpha1.SettingMode))
		}
		if refusal := addHost(e, share.Name); refusal != nil {
			return stored, refusal
		}
		h := e.host(share.Name)
		if refusal := e.addActiveMembers(h, share.Replicas, rules.Naming); refusal != nil {
			return stored, refusal
		}
		h.used, h.started = share.Replicas, seen.Now.UTC().Truncate(time.Second)
	}
	return e.encode(), nil
}
