package solver

// filling puts replicas on the nodes of one layer without leaving the intervals.
// It holds back what a node still needs for its least load, so that any order of
// adding ends in a placement.
type filling struct {
	*state
	layer *layer
	// load is indexed by node. Above the layer it includes what is held back for the children.
	load []int32
	// left is how many replicas have no node yet.
	left int32
}

func newFilling(s *state, l *layer) filling {
	return filling{state: s, layer: l, load: make([]int32, l.to)}
}

// reset gives every node of the layer its least load.
func (f *filling) reset() {
	clear(f.load[:f.layer.from])
	f.left = f.replicas
	for v := f.layer.to - 1; v > 0; v-- {
		lo := f.bounds[v].lo
		if v >= f.layer.from {
			f.load[v] = lo
			f.left -= lo
		}
		f.load[f.parent[v]] += lo
	}
}

// room is how many more replicas v can take.
func (f *filling) room(v int32) int32 {
	room := f.bounds[v].hi - f.load[v]
	var heldBack int32
	for v != 0 && room > 0 {
		v = f.parent[v]
		room = min(room, heldBack+f.bounds[v].hi-f.load[v])
		heldBack += max(0, f.bounds[v].lo-f.load[v])
	}
	return room
}

// add changes v's load, up or down.
func (f *filling) add(v, replicas int32) {
	f.left -= replicas
	for ; replicas != 0; v = f.parent[v] {
		lo := f.bounds[v].lo
		before := max(f.load[v], lo)
		f.load[v] += replicas
		if v == 0 {
			return
		}
		replicas = max(f.load[v], lo) - before
	}
}
