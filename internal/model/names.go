package model

import (
	"strconv"
	"strings"
)

// AddressPlaceholders are all that an address template may use.
var AddressPlaceholders = []string{"{name}", "{cluster}", "{service}", "{namespace}", "{id}", "{ordinal}", "{workload}"}

// Ordinal is the number at the end of a pod's name, or -1.
func Ordinal(name string) int32 {
	ordinal, err := strconv.ParseInt(name[strings.LastIndexByte(name, '-')+1:], 10, 32)
	if err != nil {
		return -1
	}
	return int32(ordinal)
}
