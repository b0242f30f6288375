package cli

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
)

// lookTimeout keeps a hub that hangs from passing for one on which nothing changes.
const lookTimeout = 30 * time.Second

type statusFlags struct {
	allNamespaces, audit, watch, strict bool
	interval                            time.Duration
}

// snapshot is the workloads at one moment.
type snapshot struct {
	reports []view.Report
	painter *view.Painter
	// hidden counts those that only --audit would show.
	hidden int
}

func (s *session) statusCommand() *cobra.Command {
	var f statusFlags
	command := &cobra.Command{
		Use:   "status [[KIND/]NAME...]",
		Short: "Show where replicas run, and what they survive",
		Example: "  kubectl quorum status\n" +
			"  kubectl quorum status sts/zk --watch\n" +
			"  kubectl quorum status --audit -A",
		ValidArgsFunction: s.completeWorkloads,
		RunE: func(command *cobra.Command, names []string) error {
			if f.interval <= 0 {
				return errors.New("--interval must be more than zero")
			}
			if f.strict && f.watch {
				return errors.New("--strict judges one look, and --watch never ends; leave one of them out")
			}
			h, err := s.connect(f.allNamespaces, false)
			if err != nil {
				return err
			}
			take := func(ctx context.Context) (*snapshot, error) { return takeSnapshot(ctx, h, names, f.audit) }
			first, err := take(command.Context())
			if err != nil {
				return err
			}
			if len(first.reports) == 0 && first.hidden > 0 {
				say(s.ErrOut, "No workload in %s is placed by %s. --audit shows the %d that others placed.",
					h.Where(), h.SchedulerName, first.hidden)
			} else if len(first.reports) == 0 {
				say(s.ErrOut, "No workload has a binding in %s.", h.Where())
			}
			if f.watch {
				return s.watch(command.Context(), f.interval, first, take)
			}
			if err := s.print(first.painter, first.reports); err != nil || !f.strict {
				return err
			}
			return strictStatus(first.reports, f.audit)
		},
	}
	flags := command.Flags()
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "Show every namespace, and cluster-scoped workloads")
	flags.BoolVar(&f.audit, "audit", false, "Also judge the workloads that other schedulers placed")
	flags.BoolVar(&f.strict, "strict", false, "Exit 1 unless every workload is Stable and, with --audit, survives any one outage")
	flags.BoolVarP(&f.watch, "watch", "w", false, "Print each workload again whenever it changes")
	flags.DurationVar(&f.interval, "interval", time.Second, "How long --watch waits between two looks")
	return command
}

func takeSnapshot(ctx context.Context, h *live.Hub, names []string, audit bool) (*snapshot, error) {
	bindings, err := h.Workloads(ctx, names...)
	if err != nil {
		return nil, err
	}
	total := len(bindings)
	isOthers := func(binding *workv1alpha2.ResourceBinding) bool { return !h.IsOurs(binding) }
	if !audit && len(names) == 0 {
		bindings = slices.DeleteFunc(bindings, isOthers)
	}
	// Our documents say where their clusters are, so a user who may see only one namespace can do without them.
	clusters, err := h.Clusters(ctx)
	if err != nil && (!apierrors.IsForbidden(err) || slices.ContainsFunc(bindings, isOthers)) {
		return nil, err
	}
	reports := h.Status(bindings, clusters)
	h.AddReported(ctx, reports, clusters, time.Now())
	return &snapshot{reports: reports, painter: livePainter(clusters), hidden: total - len(bindings)}, nil
}

func livePainter(clusters []*clusterv1alpha1.Cluster) *view.Painter {
	painter := view.NewPainter(clusters)
	painter.Live = true
	return painter
}

// watch asks again and again, where an informer would go on showing its last view of a hub that is down.
func (s *session) watch(
	ctx context.Context, interval time.Duration, current *snapshot, take func(context.Context) (*snapshot, error),
) error {
	shown, failing := map[string]string{}, false
	for {
		var err error
		if shown, err = s.printChanges(current, shown); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(interval):
		}
		look, cancel := context.WithTimeout(ctx, lookTimeout)
		next, err := take(look)
		cancel()
		switch {
		case err == nil:
			// After a gap, everything is shown again.
			if current = next; failing {
				failing = false
				for name := range shown {
					shown[name] = ""
				}
			}
		case !failing && ctx.Err() == nil:
			failing = true
			say(s.ErrOut, "warning: what is shown may be out of date, and this will be tried again: %v", err)
		}
	}
}

// printChanges prints the workloads whose drawing differs from the one shown, and returns all the drawings.
func (s *session) printChanges(current *snapshot, shown map[string]string) (map[string]string, error) {
	drawings := make(map[string]string, len(current.reports))
	for i := range current.reports {
		report := &current.reports[i]
		drawing := current.painter.Draw(report)
		if drawings[report.Name()] = drawing; drawing == shown[report.Name()] {
			continue
		}
		var err error
		switch s.format {
		case formatDrawing:
			_, err = io.WriteString(s.Out, time.Now().Format(time.TimeOnly)+" "+drawing+"\n")
		case formatYAML:
			_, err = io.WriteString(s.Out, "---\n")
			err = errors.Join(err, encode(s.Out, s.format, report))
		case formatJSON:
			err = encode(s.Out, s.format, report)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(shown)) {
		if _, present := drawings[name]; !present {
			say(s.ErrOut, "%s is gone, or no longer ours.", name)
		}
	}
	return drawings, nil
}
