package decide

import "cmp"

// Command is what a person types to run one of kubectl-quorum's commands on this member's workload.
func (r Reading) Command(name string) string {
	command := "kubectl quorum " + name
	placement := cmp.Or(r.Delivered, r.Placement)
	switch {
	case placement == nil:
		return command + " WORKLOAD"
	case placement.Workload.Namespace == "":
		return command + " " + placement.Workload.Name
	}
	return command + " " + placement.Workload.Name + " -n " + placement.Workload.Namespace
}
