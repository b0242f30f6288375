package podrunner

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
)

// Subnet is the first three numbers of a block of loopback addresses, such as "127.77.1".
type Subnet string

// NewSubnet returns a subnet that no other fleet on the machine has.
func NewSubnet() (Subnet, error) {
	unique, err := fleet.FreePort()
	return Subnet(fmt.Sprintf("127.%d.%d", unique>>8, unique&0xff)), err
}

// AddressSetting is the value of the scheduler's `address` setting that agrees with Address.
func (s Subnet) AddressSetting() string { return string(s) + ".{id}" }

// Address numbers a StatefulSet's pod by its ordinal plus one. All other pods share the number 254.
func (s Subnet) Address(pod string) string {
	ordinal, err := strconv.ParseUint(pod[strings.LastIndexByte(pod, '-')+1:], 10, 8)
	if err != nil {
		return string(s) + ".254"
	}
	return fmt.Sprintf("%s.%d", s, ordinal+1)
}
