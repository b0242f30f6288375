package v1alpha1

// Reason is the one word that says why a placement is in its phase.
// docs/operating.md tells what to do about each. Later versions may add more.
type Reason string

// Reasons for which a placement is held.
const (
	ReasonInvalidSetting     Reason = "InvalidSetting"
	ReasonUnsupportedField   Reason = "UnsupportedField"
	ReasonUnsupportedKind    Reason = "UnsupportedKind"
	ReasonLimitExceeded      Reason = "LimitExceeded"
	ReasonNoClusterFits      Reason = "NoClusterFits"
	ReasonInsufficientRoom   Reason = "InsufficientRoom"
	ReasonUnsatisfiable      Reason = "Unsatisfiable"
	ReasonNoMajority         Reason = "NoMajority"
	ReasonSplitEnsemble      Reason = "SplitEnsemble"
	ReasonCorruptData        Reason = "CorruptData"
	ReasonHubBehind          Reason = "HubBehind"
	ReasonInvalidIdentity    Reason = "InvalidIdentity"
	ReasonCannotAdopt        Reason = "CannotAdopt"
	ReasonCannotReturn       Reason = "CannotReturn"
	ReasonDamagedDocument    Reason = "DamagedDocument"
	ReasonPlacementEdited    Reason = "PlacementEdited"
	ReasonOverrideConflict   Reason = "OverrideConflict"
	ReasonObjectConflict     Reason = "ObjectConflict"
	ReasonCountNotApplied    Reason = "CountNotApplied"
	ReasonDispatchSuspended  Reason = "DispatchSuspended"
	ReasonRefusedByAPIServer Reason = "RefusedByAPIServer"
)

// Reasons for which a placement waits.
const (
	ReasonAwaitingApproval     Reason = "AwaitingApproval"
	ReasonWaitingForDelivery   Reason = "WaitingForDelivery"
	ReasonWaitingForPods       Reason = "WaitingForPods"
	ReasonWaitingForReport     Reason = "WaitingForReport"
	ReasonNoSpareMember        Reason = "NoSpareMember"
	ReasonStepStalled          Reason = "StepStalled"
	ReasonClusterNotReady      Reason = "ClusterNotReady"
	ReasonReplicaNotReady      Reason = "ReplicaNotReady"
	ReasonMembersCutOff        Reason = "MembersCutOff"
	ReasonUnlistedVoter        Reason = "UnlistedVoter"
	ReasonOutOfSpace           Reason = "OutOfSpace"
	ReasonConfigurationRefused Reason = "ConfigurationRefused"
	ReasonRebalancePending     Reason = "RebalancePending"
	ReasonRebalanceQueued      Reason = "RebalanceQueued"
	ReasonPaused               Reason = "Paused"
	ReasonStepsPaused          Reason = "StepsPaused"
)
