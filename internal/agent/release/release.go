// Package release compares the versions of servers.
package release

import (
	"fmt"
	"slices"
)

// Version is a server's major, minor and patch number.
type Version [3]int

// ParseVersion reads the numbers at the start of a text such as "3.9.4-7246445".
func ParseVersion(text string) (version Version, ok bool) {
	_, err := fmt.Sscanf(text, "%d.%d.%d", &version[0], &version[1], &version[2])
	return version, err == nil
}

// Before reports whether v is an earlier release than the given one.
func (v Version) Before(major, minor, patch int) bool {
	return slices.Compare(v[:], []int{major, minor, patch}) < 0
}

func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]) }
