package etcd

import (
	"fmt"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/release"
)

// risk is what etcd's changelog and source hold against a version, or empty.
func risk(text string) string {
	const fix = "upgrade to 3.6.11 or later"
	switch version, ok := release.ParseVersion(text); {
	case !ok:
	case version.Before(3, 6, 0):
		return fmt.Sprintf("etcd %s ignores skip-client-san-verification in a file, so it refuses peers behind a gateway: %s", version, fix)
	case version.Before(3, 6, 11):
		return fmt.Sprintf("etcd %s refuses to add a member while any voter is down: %s", version, fix)
	}
	return ""
}
