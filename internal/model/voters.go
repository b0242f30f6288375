package model

// Majority is the smallest majority of n.
func Majority[T int | int32](n T) T { return n/2 + 1 }

// Voters counts the members of an ensemble that vote, and those of them that are ready.
type Voters struct{ Count, Ready int32 }

// HasMajority reports whether enough voters are ready for a quorum.
func (v Voters) HasMajority() bool { return v.Ready >= Majority(v.Count) }

// Needed is how many voters must stay ready. minAvailable is the explicit min-available, or zero.
func (v Voters) Needed(minAvailable int32) int32 { return max(minAvailable, Majority(v.Count)) }

// Spare is how many ready voters can stop. It is negative once too few are ready.
func (v Voters) Spare(minAvailable int32) int32 { return v.Ready - v.Needed(minAvailable) }
