// Package topology knows which failure domains a cluster is in, or might be in,
// and which losses a placement survives.
package topology

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// ParseLevel reads a level's name. It ignores letter case and spaces, except inside a label's key.
func ParseLevel(text string) (v1alpha1.Level, error) {
	word, key, hasKey := strings.Cut(text, ":")
	word = strings.ToLower(strings.Join(strings.Fields(word), ""))
	if hasKey && word+":" == v1alpha1.LevelLabelPrefix {
		key = strings.TrimSpace(key)
		if problems := validation.IsQualifiedName(key); len(problems) > 0 {
			return "", fmt.Errorf("%q is not a label key: %s", key, problems[0])
		}
		return v1alpha1.Level(v1alpha1.LevelLabelPrefix + key), nil
	}
	switch level := v1alpha1.Level(word); level {
	case v1alpha1.LevelProvider, v1alpha1.LevelRegion, v1alpha1.LevelZone, v1alpha1.LevelCluster:
		if !hasKey {
			return level, nil
		}
	}
	return "", fmt.Errorf("%q is not a level: use provider, region, zone, cluster or label:<key>", strings.TrimSpace(text))
}

// Domain returns a cluster's domain at a level, or "" when that is unknown. A
// cluster can be in several zones, so for that level it returns the region,
// which qualifies their names.
func Domain(level v1alpha1.Level, name string, location *framework.Location) string {
	switch {
	case level == v1alpha1.LevelCluster:
		return name
	case location == nil:
		return ""
	case level == v1alpha1.LevelRegion, level == v1alpha1.LevelZone:
		return location.Region
	case level == v1alpha1.LevelProvider:
		return location.Provider
	}
	return location.Labels[strings.TrimPrefix(string(level), v1alpha1.LevelLabelPrefix)]
}

// Zones returns a cluster's zones, without their region.
func Zones(location *framework.Location) []string {
	if location == nil {
		return nil
	}
	return location.Zones
}

// Domains returns the domains of a level that a cluster is known to be in. A
// zone is named east/z1, or z1 when the region is unknown.
func Domains(level v1alpha1.Level, name string, location *framework.Location) []string {
	domain := Domain(level, name, location)
	if level == v1alpha1.LevelZone {
		var zones []string
		for _, zone := range Zones(location) {
			zones = append(zones, zoneName(domain, zone))
		}
		return zones
	}
	if domain == "" {
		return nil
	}
	return []string{domain}
}

// Contains reports whether a cluster is known to be in a domain. A zone is named z1 or east/z1.
func Contains(level v1alpha1.Level, domain string, name string, location *framework.Location) bool {
	own := Domain(level, name, location)
	if level != v1alpha1.LevelZone {
		return own != "" && own == domain
	}
	zones := Zones(location)
	region, zone, qualified := strings.Cut(domain, "/")
	return slices.Contains(zones, domain) || qualified && own != "" && region == own && slices.Contains(zones, zone)
}

func zoneName(region, zone string) string {
	switch {
	case region == "":
		return zone
	case zone == "":
		return region + "/" + unknown
	}
	return region + "/" + zone
}
