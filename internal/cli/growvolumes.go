package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/volumes"
)

func (s *session) growVolumesCommand() *cobra.Command {
	var request volumes.Request
	var size string
	var timeout time.Duration
	var dry dryRun
	command := &cobra.Command{
		Use:   "grow-volumes [KIND/]NAME --size SIZE",
		Short: "Grow a StatefulSet's volumes, and those of its later members, with every pod running",
		Long: "Grow a StatefulSet's claims in every cluster, and give later members the same size. No pod restarts.\n" +
			"The steps are paused while each cluster's StatefulSet is created again. If the command is cut short, run it again.",
		Example:           "  kubectl quorum grow-volumes sts/etcd --size 16Gi",
		Args:              oneWorkload,
		ValidArgsFunction: s.completeOneWorkload,
	}
	contexts := s.addMemberContexts(command)
	command.RunE = func(command *cobra.Command, names []string) (err error) {
		if request.Size, err = resource.ParseQuantity(size); err != nil || request.Size.Sign() <= 0 {
			return fmt.Errorf("--size is %q: give the new size of each volume, such as 16Gi", size)
		}
		if timeout <= 0 {
			return errors.New("--timeout must be more than zero")
		}
		request.DryRun = bool(dry)
		// Ctrl-C must not leave the steps paused.
		ctx, stop := interruptible(command.Context())
		defer stop()
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		clusters, err := s.reachClusters(contexts)
		if err != nil {
			return err
		}
		h, binding, err := s.connectTo(ctx, names[0], request.DryRun)
		if err != nil {
			return err
		}
		utilruntime.Must(appsv1.AddToScheme(h.Client.Scheme()))
		grower := volumes.Grower{Hub: h, Clusters: clusters, Tell: func(line string) { say(s.ErrOut, "%s", line) }}
		claims, err := grower.Grow(ctx, binding, request)
		switch {
		case claims == nil && err != nil:
			return err
		case s.format != formatDrawing:
			return errors.Join(err, encode(s.Out, s.format, claims))
		}
		if err = errors.Join(err, printClaims(s.Out, claims)); err == nil {
			say(s.Out, "Grew the volumes of %s, and those of its later members, to %s%s.", names[0], &request.Size, dry.suffix())
		}
		return err
	}
	flags := command.Flags()
	flags.StringVar(&size, "size", "", "The new size of each volume, such as 16Gi")
	flags.StringVar(&request.Template, "template", "", "The claim template, if the StatefulSet has several")
	flags.DurationVar(&timeout, "timeout", 10*time.Minute, "How long to wait for the volumes")
	dry.addTo(flags)
	return command
}

func printClaims(out io.Writer, claims []volumes.Claim) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, _ = io.WriteString(table, "CLUSTER\tCLAIM\tBEFORE\tREQUESTED\tCAPACITY\tIN USE\n")
	for _, c := range claims {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%t\n", c.Cluster, c.Name, &c.Before, &c.Requested, &c.Capacity, c.InUse)
	}
	return table.Flush()
}
