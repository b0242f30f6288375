package v1alpha1

const (
	// SchedulerName is the default value to put in a policy's spec.schedulerName.
	SchedulerName = "quorum-scheduler"
	// Group is the API group, and the prefix of every annotation and label.
	Group = "quorum-scheduler.io"
	// APIVersion is the apiVersion of placement documents and MembershipReports.
	APIVersion = Group + "/v1alpha1"
)

// Settings are annotations on a PropagationPolicy or ClusterPropagationPolicy.
const (
	SettingSurvive        = Group + "/survive"
	SettingMajorityIn     = Group + "/majority-in"
	SettingMinAvailable   = Group + "/min-available"
	SettingAtMost         = Group + "/at-most"
	SettingAtLeast        = Group + "/at-least"
	SettingClientsIn      = Group + "/clients-in"
	SettingLeaderIn       = Group + "/leader-in"
	SettingSpread         = Group + "/spread"
	SettingRoom           = Group + "/room"
	SettingArch           = Group + "/arch"
	SettingPreferArch     = Group + "/prefer-arch"
	SettingMode           = Group + "/mode"
	SettingGate           = Group + "/gate"
	SettingDrains         = Group + "/drains"
	SettingApproval       = Group + "/approval"
	SettingStartOrder     = Group + "/start-order"
	SettingFailoverAfter  = Group + "/failover-after"
	SettingRebalanceAfter = Group + "/rebalance-after"
	SettingStepTimeout    = Group + "/step-timeout"
	SettingAddress        = Group + "/address"
)

// The names of these settings end in a key, which the ConfigMap gets.
const (
	// SettingPeers is the template of one member's entry in a list of peers.
	SettingPeers = Group + "/peers."
	// SettingPeersSeparator stands between two entries.
	SettingPeersSeparator = Group + "/peers-separator."
)

// Annotations on a binding.
const (
	// AnnotationPlacement holds the placement document.
	AnnotationPlacement = Group + "/placement"
	// AnnotationApproved releases what waits, once it equals the document's Awaiting.
	AnnotationApproved = Group + "/approved"
	// AnnotationStepsPaused lets no new step begin, unless it is absent, empty or "false".
	AnnotationStepsPaused = Group + "/steps-paused"
	// AnnotationStartEmpty, set to "true" on the record of a deleted ensemble, gives the next one of its name new claims.
	AnnotationStartEmpty = Group + "/start-empty"
)

// Metadata on a Cluster.
const (
	// LabelClusterID replaces the cluster's name in member addresses.
	LabelClusterID = Group + "/cluster-id"
	// AnnotationEstimator is the host:port of the cluster's estimator, or "connect" for one that dials the scheduler.
	AnnotationEstimator = Group + "/estimator"
	// AnnotationAutoscaled is "true" for a cluster that adds nodes for Pending pods, so that its room is no limit.
	AnnotationAutoscaled = Group + "/autoscaled"
	// AnnotationRoundTrips gives the round trips from the cluster's region to others, as in "west=70ms, north=12ms".
	AnnotationRoundTrips = Group + "/round-trips"
)

// Keys of the ConfigMap in every hosting cluster.
const (
	// KeyPlacement holds the placement document.
	KeyPlacement = "placement.json"
	// KeyCluster holds the name of the cluster that the ConfigMap is in.
	KeyCluster = "cluster"
	// KeyPeers holds a line per member: id, name, address and state, separated by spaces.
	KeyPeers = "peers"
)

// ObjectName is the name of a workload's ConfigMap and of its MembershipReport.
func ObjectName(workload string) string { return workload + "-quorum" }
