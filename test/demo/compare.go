package main

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/poll"
)

//go:embed workload.yaml
var workload string

// replicas is the count in workload.yaml.
const replicas = 5

// contender is one way to place the workload, in a namespace of its own.
type contender struct{ title, namespace, scheduler, placement string }

var contenders = []contender{
	{"Karmada, equal shares", "equal-shares", "default-scheduler",
		"{replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Weighted}}"},
	{"Karmada, by free room", "free-room", "default-scheduler",
		"{replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Weighted, " +
			"weightPreference: {dynamicWeight: AvailableReplicas}}}"},
	{"quorum-scheduler", "quorum", v1alpha1.SchedulerName, "{}"},
}

// pods are the names of the pods in each region.
type pods map[string][]string

// compare shows the pods that each contender really brings about.
func compare(ctx context.Context, f *fleet.Fleet) error {
	for _, c := range contenders {
		manifests := strings.NewReplacer("$NAMESPACE", c.namespace, "$SCHEDULER", c.scheduler, "$PLACEMENT", c.placement).Replace(workload)
		if err := f.Hub.Apply(ctx, []byte(manifests)); err != nil {
			return err
		}
	}
	rows := slices.Concat([]string{""}, regions, []string{"pod names", "a region's loss"})
	rows[1] += " (large)"
	for _, c := range contenders {
		var found pods
		err := poll.Until(ctx, patience, func(ctx context.Context) (err error) {
			found, err = listPods(ctx, f, c.namespace)
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", c.title, err)
		}
		for i, cell := range slices.Concat([]string{c.title}, found.cells(), []string{found.names(), found.survival()}) {
			rows[i] += "\t" + cell
		}
	}

	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprint(table, strings.Join(rows, "\n"))
	_ = table.Flush() // a Builder cannot fail
	say("%s\n\nThe last policy says only `schedulerName: %s`.", &text, v1alpha1.SchedulerName)
	return nil
}

// listPods fails until every replica has its pod.
func listPods(ctx context.Context, f *fleet.Fleet, namespace string) (pods, error) {
	found, total := pods{}, 0
	for _, cluster := range f.Clusters {
		list, err := cluster.Clientset.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, pod := range list.Items {
			found[cluster.Spec.Region] = append(found[cluster.Spec.Region], pod.Name)
			total++
		}
	}
	if total != replicas {
		return nil, fmt.Errorf("%d of %d pods exist", total, replicas)
	}
	return found, nil
}

func (p pods) cells() []string {
	cells := make([]string, len(regions))
	for i, region := range regions {
		if cells[i] = strings.Join(p[region], " "); cells[i] == "" {
			cells[i] = "-"
		}
	}
	return cells
}

// names says whether a pod's name can serve as a member's identity.
func (p pods) names() string {
	all := slices.Concat(slices.Collect(maps.Values(p))...)
	slices.Sort(all)
	counts, commonest := map[string]int{}, ""
	for _, name := range all {
		if counts[name]++; counts[name] > counts[commonest] {
			commonest = name
		}
	}
	if counts[commonest] > 1 {
		return fmt.Sprintf("clash: %d are %s", counts[commonest], commonest)
	}
	return "unique"
}

// survival says whether a majority is left after the worst loss of one region.
func (p pods) survival() string {
	left := replicas
	for _, names := range p {
		left = min(left, replicas-len(names))
	}
	if left > replicas/2 {
		return fmt.Sprintf("survived: %d of %d left", left, replicas)
	}
	return fmt.Sprintf("FATAL: %d of %d left", left, replicas)
}
