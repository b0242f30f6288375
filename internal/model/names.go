package model

import (
	"slices"
	"strconv"
	"strings"
)

var (
	// AddressPlaceholders are all that an address template may use.
	AddressPlaceholders = []string{"{name}", "{cluster}", "{service}", "{namespace}", "{id}", "{ordinal}", "{workload}"}
	// PeerPlaceholders are all that the template of a peer list may use.
	PeerPlaceholders = append(slices.Clip(AddressPlaceholders), "{address}")
)

// Identity is what the placeholders stand for, for one member.
type Identity struct {
	ID                                                   int32
	Name, Cluster, Service, Namespace, Workload, Address string
}

// Fill replaces the placeholders in one pass, and leaves all other text as it is.
// Every decision does so for every member, which is too often to build a strings.Replacer.
func (m Identity) Fill(template string) string {
	// These are in the order of PeerPlaceholders.
	values := [...]string{
		m.Name, m.Cluster, m.Service, m.Namespace, strconv.Itoa(int(m.ID)), strconv.Itoa(int(Ordinal(m.Name))), m.Workload, m.Address,
	}
	text := make([]byte, 0, 128)
	for rest := template; rest != ""; {
		i := -1
		if rest[0] == '{' {
			i = slices.IndexFunc(PeerPlaceholders, func(name string) bool { return strings.HasPrefix(rest, name) })
		}
		if i < 0 {
			text, rest = append(text, rest[0]), rest[1:]
		} else {
			text, rest = append(text, values[i]...), rest[len(PeerPlaceholders[i]):]
		}
	}
	return string(text)
}

// Ordinal is the number at the end of a pod's name, or -1.
func Ordinal(name string) int32 {
	ordinal, err := strconv.ParseInt(name[strings.LastIndexByte(name, '-')+1:], 10, 32)
	if err != nil {
		return -1
	}
	return int32(ordinal)
}
