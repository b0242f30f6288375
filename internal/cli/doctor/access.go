package doctor

import (
	"context"
	"slices"
	"sync"
)

// checkAccess is about the user, who should not learn in an outage that the commands that run in a pod are closed to them.
func (e *examination) checkAccess(ctx context.Context) []Finding {
	if e.fleetErr != nil {
		return unread(fleetObject, e.fleetErr)
	}
	if len(e.fleet) == 0 {
		return one(Unchecked, fleetObject, "there is no cluster", "join one")
	}
	pods := "the pods of the namespace " + e.Hub.Namespace
	found := make([][]Finding, len(e.fleet))
	var asking sync.WaitGroup
	for i, c := range e.fleet {
		object := clustersNamed(c.Name)
		if !c.Ready {
			found[i] = one(Unchecked, object, "it is not ready", "run this again once it is back")
			continue
		}
		asking.Go(func() {
			if allowed, err := e.MayExec(ctx, c.Name, e.Hub.Namespace); err != nil {
				found[i] = one(Warning, object, "you cannot reach "+pods+" there, as backups and repairs must", err.Error())
			} else if !allowed {
				found[i] = one(Warning, object, "you may not run commands in "+pods+" there, as backups and repairs must",
					"ask for the right to create pods/exec there")
			}
		})
	}
	asking.Wait()
	return orPassed(slices.Concat(found...), fleetObject, "you may run commands in "+pods+" in every cluster")
}
