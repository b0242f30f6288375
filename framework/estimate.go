package framework

// Estimate is what a cluster's estimator said of the workload.
type Estimate struct {
	// Source is the program that answered: quorum-estimator or karmada-estimator.
	Source string
	// Silent says that the estimator gave no answer. The counts are then zero.
	Silent bool
	// Fits is how many more of the pods fit. Other workloads' reservations are not taken off.
	// The count may stop a thousand past the workload's replicas.
	Fits int32
	// FitsByArchitecture counts as if only that architecture were allowed. Only quorum-estimator gives it.
	FitsByArchitecture map[string]int32
	// Scheduled is how many of the workload's pods are on nodes. Only quorum-estimator gives it.
	Scheduled int32
}

// FleetWithEstimates is a Fleet that has the estimators' answers, as the scheduler's does.
type FleetWithEstimates interface {
	Fleet
	// Estimate returns a cluster's answer, and whether its estimator has been asked.
	Estimate(cluster string) (Estimate, bool)
}

// Estimate returns a cluster's answer to a Score plugin, or to a filter of the stage FilterAfterEstimators.
// There is none if the cluster has no estimator or is not ready, or if the workload has no replicas.
func (w *Workload) Estimate(cluster string) (Estimate, bool) {
	if fleet, has := w.Fleet.(FleetWithEstimates); has {
		return fleet.Estimate(cluster)
	}
	return Estimate{}, false
}
