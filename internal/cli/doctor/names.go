package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/lookup"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/inpod"
)

// checkNames asks every pod, since each cluster has its own name servers, and a node may have a cache.
func (s *subject) checkNames(ctx context.Context) []Finding {
	members := slices.DeleteFunc(slices.Clone(s.doc.Members), func(m v1alpha1.Member) bool { return m.State == v1alpha1.MemberLeaving })
	if len(members) == 0 || s.doc.Replicas == 0 {
		return one(Unchecked, s.name, "it has no pod in which to look its names up", "run this again once it has")
	}
	var addresses []string
	for _, member := range members {
		addresses = append(addresses, member.Address)
	}
	found := make([][]Finding, len(members))
	var asking sync.WaitGroup
	for i, member := range members {
		asking.Go(func() {
			found[i] = s.resolveIn(ctx, inpod.Pod{Cluster: member.Cluster, Namespace: s.doc.Workload.Namespace, Name: member.Name}, addresses)
		})
	}
	asking.Wait()
	return orPassed(slices.Concat(found...), s.name,
		fmt.Sprintf("each of its %d pods resolves every member's address; a spare cluster has no pod to ask", len(members)))
}

func (s *subject) resolveIn(ctx context.Context, pod inpod.Pod, addresses []string) []Finding {
	object := "Pod " + pod.String()
	results, err := s.Resolve(ctx, pod, addresses)
	if err != nil {
		return one(Unchecked, object, err.Error(), "mend that, or look up "+addresses[0]+" and the other members in the pod yourself")
	}
	var unresolved []string
	cause := "no answer"
	for _, address := range addresses {
		i := slices.IndexFunc(results, func(r lookup.Result) bool { return r.Name == address })
		if i >= 0 && len(results[i].Addresses) > 0 {
			continue
		}
		if unresolved = append(unresolved, address); i >= 0 && len(unresolved) == 1 {
			cause = results[i].Error
		}
	}
	if len(unresolved) == 0 {
		return nil
	}
	fix := "see that those pods run, and that their headless Service sets publishNotReadyAddresses"
	if strings.HasSuffix(unresolved[0], ".clusterset.local") {
		fix += " and has a ServiceExport; clusterset.local takes a Multi-Cluster Services implementation, such as Submariner, in every cluster"
	} else {
		fix += ", and that the name servers of cluster " + pod.Cluster + " know the names that the policy's address makes"
	}
	return one(Failed, object, fmt.Sprintf("it cannot resolve %s (%s)", listed(unresolved), cause), fix)
}
