package settings

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

const (
	prefix = v1alpha1.Group + "/"
	// maxValueLength is far beyond any sensible value, and keeps messages short.
	maxValueLength = 4096
	maxWait        = 365 * 24 * time.Hour
)

// readers has one entry for each setting but the keyed ones.
var readers = map[string]func(s *Settings, value string) error{
	v1alpha1.SettingSurvive:      func(s *Settings, v string) (err error) { s.Survive, err = list(v, level); return },
	v1alpha1.SettingMajorityIn:   func(s *Settings, v string) (err error) { s.MajorityIn, err = majorityIn(v); return },
	v1alpha1.SettingMinAvailable: func(s *Settings, v string) (err error) { s.MinAvailable, err = count(v); return },
	v1alpha1.SettingAtMost:       func(s *Settings, v string) (err error) { s.bounds().AtMost, err = boundList(v, upperBound); return },
	v1alpha1.SettingAtLeast:      func(s *Settings, v string) (err error) { s.bounds().AtLeast, err = boundList(v, lowerBound); return },
	v1alpha1.SettingClientsIn:    func(s *Settings, v string) (err error) { s.writes().ClientsIn, err = list(v, region); return },
	v1alpha1.SettingLeaderIn:     func(s *Settings, v string) (err error) { s.writes().LeaderIn, err = list(v, domain); return },
	v1alpha1.SettingSpread: func(s *Settings, v string) error {
		spread, err := keyword(v, "Odd", "Widest")
		s.OddSpread = spread == "Odd"
		return err
	},
	v1alpha1.SettingArch:       func(s *Settings, v string) (err error) { s.Arch, err = list(v, Architecture); return },
	v1alpha1.SettingPreferArch: func(s *Settings, v string) (err error) { s.PreferArch, err = Architecture(v); return },
	v1alpha1.SettingMode: func(s *Settings, v string) (err error) {
		s.Mode, err = keyword(v, v1alpha1.ModeQuorum, v1alpha1.ModeStateless)
		return
	},
	v1alpha1.SettingRoom: func(s *Settings, v string) (err error) {
		s.Room, err = keyword(v, v1alpha1.RoomRequired, v1alpha1.RoomPreferred)
		return
	},
	v1alpha1.SettingGate: func(s *Settings, v string) (err error) {
		s.Gate, err = keyword(v, v1alpha1.GateReady, v1alpha1.GateReported)
		return
	},
	v1alpha1.SettingDrains: func(s *Settings, v string) error {
		drains, err := keyword(v, v1alpha1.DrainsLocal, v1alpha1.DrainsGuarded)
		s.GuardsDrains = drains == v1alpha1.DrainsGuarded
		return err
	},
	v1alpha1.SettingApproval: func(s *Settings, v string) (err error) {
		s.Approval, err = keyword(v, v1alpha1.ApprovalNone, v1alpha1.ApprovalTarget, v1alpha1.ApprovalStep)
		return
	},
	v1alpha1.SettingStartOrder:     func(s *Settings, v string) (err error) { s.StartOrder, err = list(v, clusterName); return },
	v1alpha1.SettingFailoverAfter:  func(s *Settings, v string) (err error) { s.FailoverAfter, err = wait(v); return },
	v1alpha1.SettingRebalanceAfter: func(s *Settings, v string) (err error) { s.RebalanceAfter, err = wait(v); return },
	v1alpha1.SettingStepTimeout:    func(s *Settings, v string) (err error) { s.StepTimeout, err = timeout(v); return },
	v1alpha1.SettingAddress:        func(s *Settings, v string) (err error) { s.Address, err = address(v); return },
}

// homes says where the names that are no settings belong.
var homes = map[string]string{
	v1alpha1.AnnotationApproved:    "on the workload's binding",
	v1alpha1.AnnotationStepsPaused: "on the workload's binding, where `kubectl quorum pause` puts it",
	v1alpha1.AnnotationEstimator:   "on a Cluster",
	v1alpha1.AnnotationAutoscaled:  "on a Cluster",
	v1alpha1.AnnotationRoundTrips:  "on a Cluster",
	v1alpha1.LabelClusterID:        "among a Cluster's labels",
}

func (s *Settings) readAnnotations(annotations map[string]string) error {
	var hasKeyed bool
	for _, name := range slices.Sorted(maps.Keys(annotations)) {
		value := annotations[name]
		read, known := readers[name]
		switch {
		case homes[name] != "":
			return fmt.Errorf("the policy's annotation %s is not a setting; it belongs %s", name, homes[name])
		case isKeyed(name):
			hasKeyed = true
			continue
		case !known && isMeantForUs(name):
			_, typed, _ := strings.Cut(name, "/")
			return fmt.Errorf("the policy's annotation %s is not a setting; %s", name, adviseOfName(typed))
		case !known:
			continue
		case len(value) > maxValueLength:
			return fmt.Errorf("the policy's annotation %s is longer than %d characters; shorten it", name, maxValueLength)
		}
		if err := read(s, strings.TrimSpace(value)); err != nil {
			// The nearest spelling of these would be bad advice: that of none is zone.
			if slices.Contains([]string{"none", "any", "default"}, squeeze(value)) {
				err = errors.New("remove the annotation to get the default")
			}
			return fmt.Errorf("the policy's annotation %s is %q: %w", name, value, err)
		}
	}
	if hasKeyed {
		return s.readPeers(annotations)
	}
	return nil
}

var clusterAnnotations = []string{v1alpha1.AnnotationAutoscaled, v1alpha1.AnnotationEstimator, v1alpha1.AnnotationRoundTrips}

// CheckClusterAnnotation objects to a name that is meant for us, and that has no effect on a Cluster.
func CheckClusterAnnotation(name string) error {
	group, typed, _ := strings.Cut(strings.ToLower(name), "/")
	var names []string
	for _, known := range clusterAnnotations {
		names = append(names, strings.TrimPrefix(known, prefix))
	}
	_, isSetting := readers[name]
	switch {
	case slices.Contains(clusterAnnotations, name):
		return nil
	case isSetting || isKeyed(name):
		return errors.New("it belongs on a policy")
	case homes[name] != "":
		return errors.New("it belongs " + homes[name])
	case group == v1alpha1.Group || slices.Contains(names, typed) && distance(group, v1alpha1.Group) <= 3:
		return errors.New(advice(typed, prefix, names))
	}
	return nil
}

func settingNames() []string {
	names := slices.Sorted(maps.Keys(readers))
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, prefix)
	}
	return names
}

// DigestOfText is a digest of the settings as they are written, valid or not.
func DigestOfText(annotations map[string]string) (digest string, hasAny bool) {
	var lines []string
	for name, value := range annotations {
		if isMeantForUs(name) {
			lines = append(lines, name+"="+strconv.Quote(value))
		}
	}
	slices.Sort(lines)
	return fmt.Sprintf("%.5x", sha256.Sum256([]byte(strings.Join(lines, "\n")))), len(lines) > 0
}

// isMeantForUs catches a slip in the prefix too, which would otherwise switch a safety setting off unseen.
func isMeantForUs(name string) bool {
	group, rest, _ := strings.Cut(strings.ToLower(name), "/")
	if group == v1alpha1.Group {
		return true
	}
	_, known := readers[prefix+rest]
	return (known || isKeyed(prefix+rest)) && (distance(group, v1alpha1.Group) <= 3 || strings.HasPrefix(group, v1alpha1.SchedulerName+"."))
}

func squeeze(value string) string { return strings.ToLower(strings.Join(strings.Fields(value), "")) }

func keyword[T ~string](value string, allowed ...T) (T, error) {
	names := make([]string, len(allowed))
	for i, word := range allowed {
		if squeeze(value) == strings.ToLower(string(word)) {
			return word, nil
		}
		names[i] = string(word)
	}
	return "", fmt.Errorf("use one of %s%s", strings.Join(names, ", "), suggestion(nearest(value, names)))
}

// list reads values that commas or line ends separate, and drops repeats.
func list[T comparable](value string, read func(string) (T, error)) ([]T, error) {
	var items []T
	for field := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || r == '\n' }) {
		if field = strings.TrimSpace(field); field == "" {
			continue
		}
		item, err := read(field)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	if len(items) == 0 {
		return nil, errors.New("it lists nothing; give values separated by commas, or remove it")
	}
	return items, nil
}

func level(value string) (v1alpha1.Level, error) {
	parsed, err := topology.ParseLevel(value)
	if err != nil && !strings.HasPrefix(squeeze(value), v1alpha1.LevelLabelPrefix) {
		near := nearest(value, []string{"provider", "region", "zone", "cluster"})
		if word, key, keyed := strings.Cut(value, ":"); keyed && nearest(word, []string{"label"}) != "" {
			near = v1alpha1.LevelLabelPrefix + strings.TrimSpace(key)
		}
		return "", fmt.Errorf("%q is not a level; use provider, region, zone, cluster or label:<key>, separated by commas%s",
			value, suggestion(near))
	}
	return parsed, err
}

func majorityIn(value string) (*framework.MajorityIn, error) {
	name, domain, named := strings.Cut(value, "=")
	parsed, err := level(strings.TrimSpace(name))
	if err != nil {
		return nil, err
	}
	if domain = strings.TrimSpace(domain); named && (domain == "" || strings.ContainsAny(domain, ",= ")) {
		return nil, fmt.Errorf("name one domain, as in %s=east, or write %s alone for any one", parsed, parsed)
	}
	return &framework.MajorityIn{Level: parsed, Domain: domain}, nil
}

func count(value string) (int32, error) {
	number, err := strconv.ParseInt(value, 10, 32)
	if err != nil || number < 1 {
		return 0, errors.New("use a whole number of replicas, from 1 up")
	}
	return int32(number), nil
}

var (
	// Architectures are those that Kubernetes nodes can have.
	Architectures = []string{"amd64", "arm64", "arm", "386", "ppc64le", "ppc64", "s390x", "riscv64", "loong64", "mips64le"}
	archAliases   = map[string]string{"aarch64": "arm64", "x86": "amd64", "x86_64": "amd64", "x86-64": "amd64", "x64": "amd64"}
)

// Architecture returns Kubernetes' name for an architecture.
func Architecture(value string) (string, error) {
	name := squeeze(value)
	if canonical, isAlias := archAliases[name]; isAlias {
		return canonical, nil
	}
	if slices.Contains(Architectures, name) {
		return name, nil
	}
	return "", fmt.Errorf("%q is not an architecture; %s", value,
		advice(name, "", append(slices.Clone(Architectures), slices.Sorted(maps.Keys(archAliases))...)))
}

func clusterName(value string) (string, error) {
	name := strings.ToLower(value)
	if len(validation.IsDNS1123Label(name)) > 0 {
		return "", fmt.Errorf("%q cannot be a cluster's name; separate names with commas", value)
	}
	return name, nil
}

func wait(value string) (time.Duration, error) {
	if squeeze(value) == "never" {
		return Never, nil
	}
	duration, err := time.ParseDuration(squeeze(value))
	if err != nil || duration < 0 || duration > maxWait {
		return 0, errors.New("use a duration of at most a year with its unit, such as 0s, 90s or 10m, or never")
	}
	return duration, nil
}

func timeout(value string) (time.Duration, error) {
	duration, err := wait(value)
	if err != nil || duration < time.Second || duration == Never {
		return 0, errors.New("use a duration from a second to a year, such as 10m")
	}
	return duration, nil
}

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

func address(value string) (string, error) {
	for _, found := range placeholder.FindAllString(value, -1) {
		if !slices.Contains(model.AddressPlaceholders, found) {
			return "", fmt.Errorf("%s is not a placeholder; %s", found, advice(found, "", model.AddressPlaceholders))
		}
	}
	if strings.ContainsAny(placeholder.ReplaceAllString(value, ""), "{}") {
		return "", fmt.Errorf("it has a brace that is no part of %s", strings.Join(model.AddressPlaceholders, ", "))
	}
	if value == "" {
		return "", errors.New("it is empty; give a host name template, or remove it")
	}
	return value, nil
}
