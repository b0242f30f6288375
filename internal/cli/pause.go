package cli

import (
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/spf13/cobra"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
)

func (s *session) pauseCommand() *cobra.Command {
	return s.stepsCommand("pause", "Let no new step begin, failovers included", true)
}

func (s *session) resumeCommand() *cobra.Command {
	return s.stepsCommand("resume", "Let steps begin again", false)
}

func (s *session) stepsCommand(name, short string, paused bool) *cobra.Command {
	var dry dryRun
	command := &cobra.Command{
		Use:               name + " [KIND/]NAME",
		Short:             short,
		Example:           "  kubectl quorum " + name + " sts/zk",
		Args:              oneWorkload,
		ValidArgsFunction: s.completeOneWorkload,
		RunE: func(command *cobra.Command, names []string) error {
			ctx := command.Context()
			h, binding, err := s.connectTo(ctx, names[0], bool(dry))
			if err != nil {
				return err
			}
			stored, err := h.SetStepsPaused(ctx, binding, paused)
			if err != nil {
				return err
			}
			reports := h.Status([]*workv1alpha2.ResourceBinding{stored}, nil)
			if s.format != formatDrawing {
				return encode(s.Out, s.format, reports)
			}
			switch workload := reports[0].Name(); {
			case paused:
				say(s.Out, "Paused the steps of %s%s. No member is replaced until you resume them, even if it is lost.", workload, dry.suffix())
				s.tellOfStepsUnderway(stored)
			case observe.StepsPaused(binding):
				say(s.Out, "Resumed the steps of %s%s. Steps that were waiting: %d.", workload, dry.suffix(), len(reports[0].Steps))
			default:
				say(s.Out, "The steps of %s were not paused.", workload)
			}
			return nil
		},
	}
	dry.addTo(command.Flags())
	return command
}

func (s *session) tellOfStepsUnderway(binding *workv1alpha2.ResourceBinding) {
	doc, err := document.Decode(binding.Annotations[v1alpha1.AnnotationPlacement])
	if err != nil {
		return
	}
	for _, member := range doc.Members {
		if member.State != v1alpha1.MemberActive {
			say(s.Out, "%s in cluster %s is %s already, and that goes on.", member.Name, member.Cluster, member.State)
		}
	}
	for _, host := range doc.Memory.Hosts {
		if !host.Updating.IsZero() {
			say(s.Out, "The pods in cluster %s are being updated already, and that goes on.", host.Name)
		}
	}
}
