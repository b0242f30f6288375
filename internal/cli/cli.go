// Package cli is the command line of kubectl-quorum.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pluginset"
	"github.com/quorum-scheduler/quorum-scheduler/internal/version"
)

// The exit codes.
const (
	ExitOK = 0
	// ExitHeld is for a plan with a held workload, for what --strict finds, and for a request that is refused as things stand.
	ExitHeld = 1
	// ExitUnreadable is for input, arguments or a hub that cannot be read.
	ExitUnreadable = 2
)

// plugins are built once, since Karmada's runtime starts a goroutine that never ends.
var plugins = sync.OnceValues(func() (*pluginset.Set, error) { return pluginset.New([]string{"*"}, nil) })

// session is what all commands share.
type session struct {
	genericiooptions.IOStreams
	config        *genericclioptions.ConfigFlags
	schedulerName string
	format        format
}

// Run executes one command line, prints any error, and returns the exit code.
func Run(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	command := NewCommand(streams)
	command.SetArgs(append([]string{}, args...))
	err := command.ExecuteContext(ctx)
	if err == nil {
		return ExitOK
	}
	for line := range strings.Lines("error: " + err.Error()) {
		say(streams.ErrOut, "%s", strings.TrimRight(line, "\n"))
	}
	if refusal := live.Refusal(""); errors.As(err, &refusal) {
		return ExitHeld
	}
	return ExitUnreadable
}

// NewCommand returns `kubectl quorum`. It prints no error itself.
func NewCommand(streams genericiooptions.IOStreams) *cobra.Command {
	s := &session{IOStreams: streams, config: genericclioptions.NewConfigFlags(true)}
	command := &cobra.Command{
		Use:           "kubectl-quorum",
		Short:         "Preview, inspect and approve quorum-scheduler's placements",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl quorum"},
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	command.SetIn(streams.In)
	command.SetOut(streams.Out)
	command.SetErr(streams.ErrOut)
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	flags := command.PersistentFlags()
	s.config.AddFlags(flags)
	flags.StringVar(&s.schedulerName, "scheduler-name", v1alpha1.SchedulerName, "The name that the scheduler runs under")
	flags.VarP(&s.format, "output", "o", "Print json or yaml in place of a drawing")
	s.addCompletions(command)
	command.AddCommand(
		s.planCommand(), s.statusCommand(), s.explainCommand(), s.historyCommand(), s.waitCommand(),
		s.approveCommand(), s.pauseCommand(), s.resumeCommand(), s.uninstallCommand(),
		s.doctorCommand(), s.growVolumesCommand(), s.replaceCommand(),
	)
	command.AddCommand(s.dataCommands()...)
	return command
}

// connect returns the hub, seen from the chosen namespace or from all.
func (s *session) connect(allNamespaces, dryRun bool) (*live.Hub, error) {
	config, err := s.config.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig, which must point at Karmada's API server: %w", err)
	}
	config = asOurClient(config)
	config.WarningHandler = rest.NewWarningWriter(s.ErrOut, rest.WarningWriterOptions{Deduplicate: true})
	mapper, err := s.config.ToRESTMapper()
	if err != nil {
		return nil, err
	}
	scheme := hub.NewScheme()
	utilruntime.Must(errors.Join(appsv1.AddToScheme(scheme), coordinationv1.AddToScheme(scheme)))
	h := &live.Hub{SchedulerName: s.schedulerName}
	if h.Client, err = client.New(config, client.Options{Scheme: scheme, Mapper: mapper, DryRun: &dryRun}); err != nil {
		return nil, err
	}
	if !allNamespaces {
		h.Namespace, _, err = s.config.ToRawKubeConfigLoader().Namespace()
	}
	return h, err
}

// connectTo returns the hub, and the binding of the workload with that name.
func (s *session) connectTo(ctx context.Context, name string, dryRun bool) (*live.Hub, *workv1alpha2.ResourceBinding, error) {
	h, err := s.connect(false, dryRun)
	if err != nil {
		return nil, nil, err
	}
	bindings, err := h.Workloads(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	return h, bindings[0], nil
}

// say prints a line that is no part of the result, so that failing to is no error.
func say(out io.Writer, format string, args ...any) {
	_, _ = fmt.Fprintln(out, view.Printable(fmt.Sprintf(format, args...)))
}
