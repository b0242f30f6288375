// Package fit counts how many more of a pod kube-scheduler would place in a cluster.
//
// When in doubt it counts low: a count that is too high leaves a replica Pending.
package fit

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/packing"
	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/snapshot"
)

// Request describes the pods to count.
type Request struct {
	Namespace      string
	Template       *corev1.PodTemplateSpec
	ClaimTemplates []corev1.PersistentVolumeClaim
	Owner          Owner
	// Limit caps every count. Zero asks for a full count.
	Limit int32
	// ByZone asks for the counts in each zone as well.
	ByZone bool
	// RequestsOnly means that the template is Karmada's summary of a pod. Its
	// lack of limits then says nothing about the real pod.
	RequestsOnly bool
	// Assumed are pods on their way to the cluster, which take their room first.
	Assumed []Assumed
}

// Owner is the workload that the pods belong to.
type Owner struct {
	Kind, Name string
	// Selector is nil if the pods are to be found by their owner references.
	Selector labels.Selector
}

// Assumed is a number of identical pods, as Karmada summarises them.
type Assumed struct {
	Namespace string
	Spec      *corev1.PodSpec
	Replicas  int32
}

// Result is a count, and what explains it.
type Result struct {
	Fits               int32
	FitsByArchitecture map[string]int32
	Architectures      []string
	Scheduled          int32
	Unschedulable      []*snapshot.Pod
	Refusals           []Refusal
	MissingClaims      []string
	NotModelled        []string
	// FitsByZone and ScheduledByZone have "" for the nodes without a zone.
	FitsByZone, ScheduledByZone map[string]int32
}

// Refusal is one reason, and the number of nodes that take no pod, or no more, because of it.
type Refusal struct {
	Reason string
	Nodes  int32
}

// Count answers a request. It fails only if the request is not valid.
func Count(s *snapshot.Snapshot, request *Request) (result Result, err error) {
	if err := request.Validate(); err != nil {
		return Result{}, err
	}
	s.Read(func() {
		c := newCounter(s, request)
		c.check()
		result = c.finish()
		if request.ByZone {
			result.FitsByZone, result.ScheduledByZone = countByZone(s, request)
		}
	})
	return result, nil
}

// check applies every rule.
func (c *counter) check() {
	c.findOwned()
	c.admit()
	c.checkNodes(c.assume())
	c.checkVolumes()
	if c.pod.Spec.NodeName == "" { // Only kube-scheduler applies these, and nodeName bypasses it.
		c.checkPodAffinity()
		c.checkSpread()
	}
	c.checkQuotas()
}

// counter is the state of one count. Each rule lowers the room of some nodes,
// or records how the new pods limit one another.
type counter struct {
	*Request
	s     *snapshot.Snapshot
	nodes []*snapshot.Node
	// pod and claims are what the API server would store for each replica.
	pod    *corev1.Pod
	claims []*corev1.PersistentVolumeClaim
	// pending is the owner's pods that exist and have no node; newest is the last created of all.
	pending int64
	newest  *snapshot.Pod

	room     []int32 // by node
	selected []bool  // by node: it matches the pod's selector and node affinity; nil if all do
	limits   []packing.Rule
	spreads  []spread
	// together holds partitions of the nodes. The first pod's part must take all the others.
	together [][]int32
	most     int64 // a bound on the whole count, for the reason mostWhy
	mostWhy  string
	attached map[string]*attachments // by CSI driver

	refusals map[string]int32
	result   Result
}

func newCounter(s *snapshot.Snapshot, request *Request) *counter {
	template := request.Template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace = request.Namespace
	return &counter{
		Request:  request,
		s:        s,
		nodes:    s.Nodes(),
		pod:      pod,
		room:     slices.Repeat([]int32{packing.Unbounded}, len(s.Nodes())),
		most:     packing.Unbounded,
		refusals: map[string]int32{},
	}
}

// keep rules out the nodes that fail a test. Each node is refused for one reason, the first.
func (c *counter) keep(reason string, passes func(node int) bool) {
	var refused int32
	for i, room := range c.room {
		if room > 0 && !passes(i) {
			c.room[i] = 0
			refused++
		}
	}
	if refused > 0 {
		c.refusals[reason] += refused
	}
}

func (c *counter) keepMatching(reason string, matches []bool) {
	c.keep(reason, func(node int) bool { return matches[node] })
}

// reject rules out every node.
func (c *counter) reject(format string, args ...any) {
	c.keep(fmt.Sprintf(format, args...), func(int) bool { return false })
}

// onePerNode records that the new pods cannot share a node, where applies says so.
func (c *counter) onePerNode(applies func(node int) bool) {
	for i, room := range c.room {
		if room > 1 && applies(i) {
			c.room[i] = 1
		}
	}
}

func (c *counter) atMost(pods int64, reason string) {
	if pods < c.most {
		c.most, c.mostWhy = max(pods, 0), reason
	}
}

func (c *counter) notModelled(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(c.result.NotModelled, note) {
		c.result.NotModelled = append(c.result.NotModelled, note)
	}
}

func (c *counter) limit() int64 {
	if c.Limit > 0 {
		return int64(c.Limit)
	}
	return packing.Unbounded
}

func (c *counter) finish() Result {
	limit, result := c.limit(), &c.result
	result.Fits = c.count(nil, limit)

	architectures := c.s.Column(corev1.LabelArchStable)
	result.FitsByArchitecture = make(map[string]int32, len(architectures.Values))
	for d, name := range architectures.Values {
		fits := result.Fits
		if len(architectures.Nodes[name]) < len(c.nodes) {
			fits = c.count(func(node int) bool { return architectures.Domain[node] == int32(d) }, limit)
		}
		result.FitsByArchitecture[name] = fits
	}
	result.Architectures = slices.Sorted(slices.Values(architectures.Values))

	if len(c.nodes) == 0 {
		c.refusals["the cluster has no nodes"] = 0
	}
	if fits := int64(result.Fits); fits < limit && fits == c.most {
		c.reject("%s", c.mostWhy)
	} else if fits == 0 {
		// Every other rule has already taken the room of the nodes that it refuses.
		c.reject("topology spread does not allow the node's domain")
	}
	for reason, nodes := range c.refusals {
		result.Refusals = append(result.Refusals, Refusal{reason, nodes})
	}
	slices.SortFunc(result.Refusals, func(a, b Refusal) int {
		return cmp.Or(cmp.Compare(b.Nodes, a.Nodes), cmp.Compare(a.Reason, b.Reason))
	})
	return *result
}

// count counts as if the pod's node affinity also required allowed, which may be nil.
func (c *counter) count(allowed func(node int) bool, limit int64) int32 {
	nodes := make([]packing.Node, 0, len(c.room))
	for i, room := range c.room {
		if room > 0 && (allowed == nil || allowed(i)) {
			nodes = append(nodes, packing.Node{Index: int32(i), Room: room})
		}
	}
	rules := slices.Clone(c.limits)
	for i := range c.spreads {
		nodes, rules = c.spreads[i].apply(nodes, rules, allowed)
	}

	// The first pod could start in any part that takes one, so the smallest such part decides.
	var least int64
	for _, part := range split(nodes, c.together) {
		pods, complete := packing.Least(part, rules, min(limit, c.most))
		if !complete {
			c.notModelled("every order of placement under topology rules that cross; the count is a lower bound")
		}
		if pods > 0 && (least == 0 || pods < least) {
			least = pods
		}
		if least == 1 {
			break
		}
	}
	return int32(least)
}

// split groups the nodes that are in the same part of every partition.
func split(nodes []packing.Node, partitions [][]int32) [][]packing.Node {
	if len(partitions) == 0 {
		return [][]packing.Node{nodes}
	}
	compare := func(a, b packing.Node) int {
		for _, part := range partitions {
			if order := cmp.Compare(part[a.Index], part[b.Index]); order != 0 {
				return order
			}
		}
		return 0
	}
	slices.SortFunc(nodes, compare)
	var parts [][]packing.Node
	for start, end := 0, 1; end <= len(nodes); end++ {
		if end == len(nodes) || compare(nodes[start], nodes[end]) != 0 {
			parts, start = append(parts, nodes[start:end]), end
		}
	}
	return parts
}
