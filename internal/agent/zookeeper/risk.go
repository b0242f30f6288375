package zookeeper

import (
	"fmt"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/release"
)

// risk is what ZooKeeper's release notes hold against a version, or empty.
func risk(version release.Version) string {
	switch {
	case version.Before(3, 8, 5), !version.Before(3, 9, 0) && version.Before(3, 9, 2):
		return fmt.Sprintf("ZooKeeper %s can lose transactions (ZOOKEEPER-4785): upgrade to 3.8.5, or to 3.9.4 or later", version)
	case version == release.Version{3, 9, 3}:
		return fmt.Sprintf("ZooKeeper %s can lose transactions (ZOOKEEPER-4925): upgrade to 3.9.4 or later", version)
	}
	return ""
}
