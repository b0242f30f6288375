// Package settings turns a policy and its annotations into checked values.
package settings

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// Never is a wait that does not end.
const Never time.Duration = math.MaxInt64

// DefaultAddress is the form in which Submariner publishes the pods of a headless Service.
const DefaultAddress = "{name}.{cluster}.{service}.{namespace}.svc.clusterset.local"

const (
	defaultFailoverAfter           = 5 * time.Minute
	defaultRebalanceAfter          = 10 * time.Minute
	defaultStatelessRebalanceAfter = time.Minute
	defaultStepTimeout             = 10 * time.Minute
	unset                          = -1
)

// Settings is all that a policy says about one workload, defaults included.
type Settings struct {
	Kind Kind
	// Nature is "" where the Kind says all, as it does for Kubernetes' own kinds with replicas.
	Nature Nature
	// Whole says that the workload's nature, and not its policy, keeps it in one cluster.
	Whole bool
	Mode  v1alpha1.Mode
	// Levels is every level that counts, from the widest.
	Levels     []v1alpha1.Level
	Survive    []v1alpha1.Level
	MajorityIn *framework.MajorityIn
	// MinAvailable is the explicit min-available, or zero.
	MinAvailable int32
	OddSpread    bool
	Arch         []string
	PreferArch   string
	Room         v1alpha1.Room
	// Writes is nil unless one of its settings is set for an ensemble.
	Writes *Writes
	// Bounds is nil unless at-most or at-least is set.
	Bounds *Bounds

	Gate           v1alpha1.Gate
	GuardsDrains   bool
	Approval       v1alpha1.Approval
	StartOrder     []string
	FailoverAfter  time.Duration
	RebalanceAfter time.Duration
	StepTimeout    time.Duration
	Address        string
	// Peers is nil unless an ensemble's policy has a template. An edit of one must not abandon a move.
	Peers *Peers `digest:"-"`

	// Duplicated gives every cluster the full count.
	Duplicated bool
	Division   framework.Division
	Groups     []framework.GroupLimit
	Weights    []policyv1alpha1.StaticClusterWeight
}

// defaults is what a policy without annotations says. The waits that depend on other settings are still unset.
func defaults(kind Kind) *Settings {
	return &Settings{
		Kind: kind, Mode: kind.defaultMode(), OddSpread: true, Room: v1alpha1.RoomRequired,
		Gate: v1alpha1.GateReady, Approval: v1alpha1.ApprovalNone, Address: DefaultAddress,
		FailoverAfter: unset, RebalanceAfter: unset, StepTimeout: defaultStepTimeout,
	}
}

// Parse checks a policy's annotations and the fields that its binding copies from it.
func Parse(kind Kind, annotations map[string]string, spec *workv1alpha2.ResourceBindingSpec) (*Settings, *framework.Refusal) {
	nature := NatureOf(spec.Resource)
	if kind != KindUncounted && (kind != KindCustom || nature != NatureStateless && !nature.RunsOnce()) {
		nature = ""
	}
	return ParseAs(kind, nature, annotations, spec)
}

// ParseAs is Parse for a workload whose nature is not that of its kind.
func ParseAs(
	kind Kind, nature Nature, annotations map[string]string, spec *workv1alpha2.ResourceBindingSpec,
) (*Settings, *framework.Refusal) {
	s := defaults(kind)
	if s.Nature = nature; nature != "" {
		s.Mode = v1alpha1.ModeStateless
	}
	if !kind.HasReplicas() {
		return s, s.readForCopies(annotations, spec)
	}
	if err := s.readAnnotations(annotations); err != nil {
		return nil, &framework.Refusal{Reason: v1alpha1.ReasonInvalidSetting, Message: err.Error()}
	}
	s.readPlacement(spec.Placement)
	s.defaultWaits(spec.Placement)
	// Each copy is an ensemble of its own, whose members are none of our business.
	if s.Duplicated {
		s.Mode = v1alpha1.ModeStateless
	}
	if refusal := s.refuseUnsupported(spec); refusal != nil {
		return nil, refusal
	}
	if nature == NatureStateless && s.Mode == v1alpha1.ModeQuorum {
		s.Nature = ""
	}
	s.OddSpread, s.Levels = s.OddSpread && s.Mode == v1alpha1.ModeQuorum, s.levels()
	idlePeers := s.checkPeersHaveMembers(annotations)
	// A policy may select an ensemble and its clients alike.
	if s.Mode != v1alpha1.ModeQuorum {
		s.Writes, s.Peers, s.GuardsDrains = nil, nil, false
	}
	if err := cmp.Or(s.checkMode(annotations), idlePeers, s.checkTogether(spec.Replicas), s.checkBounds()); err != nil {
		return nil, &framework.Refusal{Reason: v1alpha1.ReasonInvalidSetting, Message: err.Error()}
	}
	return s, nil
}

// readForCopies reads what bears on a resource without replicas. The other settings are about
// replicas, and a slip in one must not keep a Secret from running pods.
func (s *Settings) readForCopies(annotations map[string]string, spec *workv1alpha2.ResourceBindingSpec) *framework.Refusal {
	s.readPlacement(spec.Placement)
	s.Division, s.Weights, s.OddSpread, s.Levels = framework.DivideEvenly, nil, false, s.levels()
	// A copy that is given up may go on running, or take its data with it.
	s.FailoverAfter = Never
	if value, set := annotations[v1alpha1.SettingFailoverAfter]; set && s.Kind == KindUncounted {
		if err := s.readAnnotations(map[string]string{v1alpha1.SettingFailoverAfter: value}); err != nil {
			return &framework.Refusal{Reason: v1alpha1.ReasonInvalidSetting, Message: err.Error()}
		}
	}
	return s.refuseUnsupported(spec)
}

// KeepWhole confines the replicas to one cluster, whatever the policy says of dividing them.
func (s *Settings) KeepWhole() {
	s.Whole = true
	s.Groups = append(s.Groups, framework.GroupLimit{Level: v1alpha1.LevelCluster, Min: 1, Max: 1})
}

// NeverMoves reports whether the workload would start again from the beginning in another cluster.
func (s *Settings) NeverMoves() bool { return s.Kind == KindJob || s.Nature == NatureRun }

// MinAvailableOf is min-available for a count of replicas, default included.
func (s *Settings) MinAvailableOf(replicas int32) int32 {
	switch {
	case s.MinAvailable > 0:
		return s.MinAvailable
	case s.Mode == v1alpha1.ModeQuorum:
		return model.Majority(replicas)
	default:
		return 1
	}
}

func (s *Settings) defaultWaits(placement *policyv1alpha1.Placement) {
	// A ready pod does not prove membership, so replacing members unasked could split the ensemble.
	unattended := s.Kind != KindPod && s.Nature != NatureWhole && (s.Mode == v1alpha1.ModeStateless || s.Gate == v1alpha1.GateReported)
	if s.FailoverAfter == unset {
		s.FailoverAfter = Never
		if unattended {
			s.FailoverAfter = toleratedOutage(placement.ClusterTolerations)
		}
	}
	if s.RebalanceAfter == unset {
		switch {
		case !unattended:
			s.RebalanceAfter = Never
		case s.Mode == v1alpha1.ModeStateless:
			s.RebalanceAfter = defaultStatelessRebalanceAfter
		default:
			s.RebalanceAfter = defaultRebalanceAfter
		}
	}
	if s.NeverMoves() {
		s.FailoverAfter, s.RebalanceAfter = Never, Never
	}
}

func (s *Settings) levels() []v1alpha1.Level {
	var levels []v1alpha1.Level
	named := s.Survive
	if s.MajorityIn != nil {
		named = append(slices.Clip(named), s.MajorityIn.Level)
	}
	if slices.Contains(named, v1alpha1.LevelProvider) {
		levels = append(levels, v1alpha1.LevelProvider)
	}
	for _, level := range named {
		if strings.HasPrefix(string(level), v1alpha1.LevelLabelPrefix) && !slices.Contains(levels, level) {
			levels = append(levels, level)
		}
	}
	return append(levels, v1alpha1.LevelRegion, v1alpha1.LevelZone, v1alpha1.LevelCluster)
}

// checkMode refuses a policy that asks for members and rules them out. A kind that is
// Stateless by default may share its policy, and the gate in it, with an ensemble.
func (s *Settings) checkMode(annotations map[string]string) error {
	asked, _ := keyword(annotations[v1alpha1.SettingMode], v1alpha1.ModeQuorum, v1alpha1.ModeStateless)
	switch reported := s.Gate == v1alpha1.GateReported; {
	case s.Duplicated && (asked == v1alpha1.ModeQuorum || reported):
		return fmt.Errorf("%s: Quorum and %s: Reported are about one ensemble, "+
			"and replicaSchedulingType Duplicated makes one in every cluster; make it Divided, or remove them",
			v1alpha1.SettingMode, v1alpha1.SettingGate)
	case asked == v1alpha1.ModeStateless && reported:
		return fmt.Errorf("%s is Reported and %s is Stateless, which has no members to report; remove one of them",
			v1alpha1.SettingGate, v1alpha1.SettingMode)
	case s.GuardsDrains && !reported:
		return fmt.Errorf("%s is Guarded, which needs %s: Reported, since a member asks for its turn in a report; set that, or remove it",
			v1alpha1.SettingDrains, v1alpha1.SettingGate)
	case s.Mode == v1alpha1.ModeQuorum && s.Nature.RunsOnce():
		return fmt.Errorf("%s is Quorum, but this kind stays whole in one cluster, and has no members to change; remove it", v1alpha1.SettingMode)
	case s.Mode == v1alpha1.ModeQuorum && (s.Kind == KindJob || s.Kind == KindPod):
		return fmt.Errorf("%s is Quorum, but a Pod or a Job has no members to change; remove it", v1alpha1.SettingMode)
	}
	return nil
}

// fatalLevel returns a level in survive at which one loss takes the whole majority-in domain, or "".
func (s *Settings) fatalLevel() v1alpha1.Level {
	if s.MajorityIn == nil || s.Mode != v1alpha1.ModeQuorum {
		return ""
	}
	for _, level := range s.Survive {
		if in := s.MajorityIn.Level; in == level || in == v1alpha1.LevelCluster || in == v1alpha1.LevelZone && level == v1alpha1.LevelRegion {
			return level
		}
	}
	return ""
}

func (s *Settings) checkTogether(replicas int32) error {
	switch fatal := s.fatalLevel(); {
	case fatal != "":
		return fmt.Errorf("%s names %s and %s names %s, but a majority kept in one %[4]s cannot survive the loss of any one %[2]s; "+
			"remove one of them",
			v1alpha1.SettingSurvive, fatal, v1alpha1.SettingMajorityIn, s.MajorityIn.Level)
	case s.PreferArch != "" && len(s.Arch) > 0 && !slices.Contains(s.Arch, s.PreferArch):
		return fmt.Errorf("%s is %s, which %s does not allow; add it there, or remove the preference",
			v1alpha1.SettingPreferArch, s.PreferArch, v1alpha1.SettingArch)
	case s.Duplicated && (len(s.Survive) > 0 || s.MajorityIn != nil):
		return fmt.Errorf("%s and %s need replicas to divide, and replicaSchedulingType is Duplicated; make it Divided, or remove them",
			v1alpha1.SettingSurvive, v1alpha1.SettingMajorityIn)
	case s.MinAvailable == 0 || replicas == 0:
		return nil
	case s.MinAvailable > replicas:
		return fmt.Errorf("%s is %d and the workload has %d replicas; lower it, or add replicas",
			v1alpha1.SettingMinAvailable, s.MinAvailable, replicas)
	case s.Mode == v1alpha1.ModeQuorum && s.MinAvailable < model.Majority(replicas):
		return fmt.Errorf("%s is %d, less than a majority of %d replicas; use a value from %d to %d",
			v1alpha1.SettingMinAvailable, s.MinAvailable, replicas, model.Majority(replicas), replicas)
	}
	return nil
}
