package topology

import (
	"math"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
)

// SpreadOf returns how a cluster's pods are spread over its zones, or nil if nothing spreads them.
func SpreadOf(location *framework.Location) *framework.ZoneSpread {
	if location == nil {
		return nil
	}
	return location.Spread
}

// MostInOneZone is how many of a cluster's replicas the loss of one zone can take. Without a set, that is all of them.
func MostInOneZone(spread *framework.ZoneSpread, replicas int32) int32 {
	if spread == nil || spread.Open {
		return replicas
	}
	// kube-scheduler adds a pod to a zone only while no other is more than the skew behind.
	zones, skew := int64(len(spread.Zones)), int64(max(1, spread.Skew))
	fullest := (int64(replicas) + (zones-1)*skew) / zones
	return int32(min(int64(replicas), max(fullest, int64(spread.Crowd))))
}

// InEachZone returns a site as the loss of a zone sees it: in the zones of its set, with the most replicas that one can hold.
func InEachZone(site Site) Site {
	spread := SpreadOf(site.Location)
	if spread == nil {
		return site
	}
	return Site{
		Name: site.Name, Replicas: MostInOneZone(spread, site.Replicas),
		Location: &framework.Location{Region: site.Location.Region, Zones: spread.Zones},
	}
}

// RoomInZones is how many replicas a cluster's zones can hold: under its set, or under the best one if that is open.
func RoomInZones(spread *framework.ZoneSpread) int32 {
	if spread == nil || spread.Room == nil {
		return math.MaxInt32
	}
	rooms := slices.Sorted(slices.Values(spread.Room))
	most := evenRoom(rooms)
	for ; spread.Open && len(rooms) > 0; rooms = rooms[1:] {
		most = max(most, evenRoom(rooms))
	}
	return most
}

// evenRoom is how many pods an even spread places. Once the smallest zone is full, each of the others takes just one more.
func evenRoom(rooms []int32) int32 {
	var total int64
	least := int64(slices.Min(rooms))
	for _, room := range rooms {
		total += min(int64(room), least+1)
	}
	return int32(min(total, math.MaxInt32))
}
