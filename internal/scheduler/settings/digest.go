package settings

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// Digest identifies the settings together with the policy's placement, which is given by its own Hash.
//
// A goal stores the digest, and is abandoned when the digest changes. So a setting that a release adds
// counts only where it differs from its default, or the upgrade would abandon every move under way.
func (s *Settings) Digest(placement string) string {
	released := releasedSettings{
		Kind: s.Kind, Mode: s.Mode, Levels: s.Levels, Survive: s.Survive, MajorityIn: s.MajorityIn, MinAvailable: s.MinAvailable,
		OddSpread: s.OddSpread, Arch: s.Arch, PreferArch: s.PreferArch, Gate: s.Gate, Approval: s.Approval, StartOrder: s.StartOrder,
		FailoverAfter: s.FailoverAfter, RebalanceAfter: s.RebalanceAfter, StepTimeout: s.StepTimeout, Address: s.Address,
		Duplicated: s.Duplicated, Division: s.Division, Groups: s.Groups, Weights: s.Weights,
	}
	return Hash(digested{Placement: placement, Settings: released, Added: changedFields(s, defaults(s.Kind), addedSettings)})
}

// Hash is a short digest of a value's JSON.
func Hash[T any](value T) string {
	hash := sha256.New()
	// These are API types and plain values, which always encode.
	_ = json.NewEncoder(hash).Encode(value)
	return fmt.Sprintf("%.12x", hash.Sum(nil))
}

type digested struct {
	Placement string
	Settings  releasedSettings
	Added     map[string]json.RawMessage `json:",omitempty"`
}

// releasedSettings is what the first release hashed, defaults included. Its fields and their order must never change.
type releasedSettings struct {
	Kind           Kind
	Mode           v1alpha1.Mode
	Levels         []v1alpha1.Level
	Survive        []v1alpha1.Level
	MajorityIn     *framework.MajorityIn
	MinAvailable   int32
	OddSpread      bool
	Arch           []string
	PreferArch     string
	Gate           v1alpha1.Gate
	Approval       v1alpha1.Approval
	StartOrder     []string
	FailoverAfter  time.Duration
	RebalanceAfter time.Duration
	StepTimeout    time.Duration
	Address        string
	Duplicated     bool
	Division       framework.Division
	Groups         []framework.GroupLimit
	Weights        []policyv1alpha1.StaticClusterWeight
}

var addedSettings = addedFields[Settings]()

// addedFields lists the fields of T that releasedSettings lacks, but for those that are tagged as bearing on no goal.
func addedFields[T any]() (added []reflect.StructField) {
	for field := range reflect.TypeFor[T]().Fields() {
		if _, released := reflect.TypeFor[releasedSettings]().FieldByName(field.Name); !released && field.Tag.Get("digest") != "-" {
			added = append(added, field)
		}
	}
	return added
}

// changedFields encodes those of the given fields that differ from their defaults, by name.
func changedFields[T any](value, defaults *T, fields []reflect.StructField) map[string]json.RawMessage {
	changed := map[string]json.RawMessage{}
	for _, field := range fields {
		own, usual := reflect.ValueOf(value).Elem().FieldByIndex(field.Index), reflect.ValueOf(defaults).Elem().FieldByIndex(field.Index)
		// Interface allocates, and this runs in every decision.
		if field.Type.Comparable() && own.Equal(usual) {
			continue
		}
		if !reflect.DeepEqual(own.Interface(), usual.Interface()) {
			changed[field.Name], _ = json.Marshal(own.Interface()) // A setting is a plain value, which always encodes.
		}
	}
	return changed
}
