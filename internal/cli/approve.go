package cli

import (
	"errors"
	"strconv"
	"strings"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// dryRun takes kubectl's spellings. Either kind asks the server, which stores nothing.
type dryRun bool

func (d *dryRun) addTo(flags *pflag.FlagSet) {
	flags.Var(d, "dry-run", "Show what would be done, and change nothing")
	flags.Lookup("dry-run").NoOptDefVal = "true"
}

func (d *dryRun) String() string { return strconv.FormatBool(bool(*d)) }

func (d *dryRun) Type() string { return "bool" }

func (d *dryRun) Set(value string) error {
	switch strings.ToLower(value) {
	case "true", "server", "client":
		*d = true
	case "false", "none":
		*d = false
	default:
		return errors.New("use server, client or none")
	}
	return nil
}

func (d *dryRun) suffix() string {
	if *d {
		return " (dry run)"
	}
	return ""
}

func (s *session) approveCommand() *cobra.Command {
	var digest string
	var dry dryRun
	command := &cobra.Command{
		Use:   "approve [KIND/]NAME",
		Short: "Release the target or the step that awaits approval",
		Example: "  kubectl quorum approve sts/zk\n" +
			"  kubectl quorum approve sts/zk --digest 3f9c1a07be",
		Args:              oneWorkload,
		ValidArgsFunction: s.completeOneWorkload,
		RunE: func(command *cobra.Command, names []string) error {
			ctx := command.Context()
			if digest == "" && command.Flags().Changed("digest") {
				return errors.New("--digest is empty; give it the document's `awaiting`, or leave it out")
			}
			h, binding, err := s.connectTo(ctx, names[0], bool(dry))
			if err != nil {
				return err
			}
			clusters, err := h.Clusters(ctx)
			if err != nil && !apierrors.IsForbidden(err) {
				return err
			}
			reports := h.Status([]*workv1alpha2.ResourceBinding{binding}, clusters)
			if err := h.Approve(ctx, binding, &reports[0], digest); err != nil {
				return err
			}
			if s.format != formatDrawing {
				return encode(s.Out, s.format, reports)
			}
			// Its message asks for what has just been done.
			reports[0].Message = ""
			err = livePainter(clusters).Print(s.Out, reports)
			say(s.Out, "Approved %s%s.", reports[0].Awaiting, dry.suffix())
			return err
		},
	}
	command.Flags().StringVar(&digest, "digest", "", "Approve only if this is still what awaits, as the document's field awaiting gives it")
	dry.addTo(command.Flags())
	return command
}
