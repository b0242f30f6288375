package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/manifest"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/offline"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

var validations = map[string]offline.Validation{
	"strict": offline.ValidateStrict, "true": offline.ValidateStrict, "warn": offline.ValidateWarn,
	"ignore": offline.ValidateIgnore, "false": offline.ValidateIgnore,
}

type planFlags struct {
	files              resource.FilenameOptions
	members, outages   []string
	validate, loseEach string
	explain, strict    bool
}

func (s *session) planCommand() *cobra.Command {
	var f planFlags
	command := &cobra.Command{
		Use:   "plan -f FILE...",
		Short: "Show where workloads would go, without a cluster",
		Long: "Plan reads Clusters, policies and workloads, and shows what the scheduler would do with them.\n" +
			"A ResourceBinding among the files is the running placement.\n\n" +
			"It exits 0, or 1 when a workload is Held or --strict finds a warning, or 2 when the input cannot be read.",
		Example: "  kubectl quorum plan -f fleet.yaml -f zookeeper/\n" +
			"  kubectl quorum plan -f fleet.yaml -f zookeeper/ --lose region=east\n" +
			"  kubectl quorum plan -f fleet.yaml -f zookeeper/ --lose-each region --strict\n" +
			"  kubectl get clusters,statefulsets,resourcebindings -o yaml | kubectl quorum plan -f - -f new-policy.yaml",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("plan takes no arguments; write -f %s", args[0])
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			// An unset variable in a pipeline must not switch the check off.
			if command.Flags().Changed("lose-each") && f.loseEach == "" {
				return errors.New("--lose-each names no level; give one, such as region")
			}
			return s.plan(command.Context(), &f)
		},
	}
	flags := command.Flags()
	flags.StringSliceVarP(&f.files.Filenames, "filename", "f", nil, "A file, a folder or a URL of manifests, or - for standard input")
	flags.BoolVarP(&f.files.Recursive, "recursive", "R", false, "Read the folders inside folders too")
	flags.StringVarP(&f.files.Kustomize, "kustomize", "k", "", "A kustomization's folder, read after the files")
	flags.StringArrayVar(&f.members, "member", nil, "A cluster's Nodes, Pods and so on, as `NAME=FILE`, for an exact count of its room")
	flags.StringArrayVar(&f.outages, "lose", nil, "Show the outage of a domain and its repair, as `LEVEL=DOMAIN`")
	flags.StringVar(&f.loseEach, "lose-each", "", "Try the outage of every domain of a `LEVEL` in turn, and print a table")
	flags.BoolVar(&f.strict, "strict", false, "Exit 1 on any warning, and on an outage that leaves too few replicas")
	flags.StringVar(&f.validate, "validate", "strict", "What an unknown field leads to: strict, warn or ignore")
	flags.Lookup("validate").NoOptDefVal = "strict"
	flags.BoolVar(&f.explain, "explain", false, "Say why each cluster is or is not chosen")
	utilruntime.Must(errors.Join(
		command.MarkFlagFilename("filename", "yaml", "yml", "json"),
		command.MarkFlagDirname("kustomize"),
		command.RegisterFlagCompletionFunc("validate",
			cobra.FixedCompletions([]string{"strict", "warn", "ignore"}, cobra.ShellCompDirectiveNoFileComp)),
		command.RegisterFlagCompletionFunc("lose", cobra.FixedCompletions([]string{"provider=", "region=", "zone=", "cluster=", "label:"},
			cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveNoSpace)),
		command.RegisterFlagCompletionFunc("lose-each",
			cobra.FixedCompletions([]string{"provider", "region", "zone", "cluster"}, cobra.ShellCompDirectiveNoFileComp)),
	))
	return command
}

func (s *session) plan(ctx context.Context, f *planFlags) error {
	if len(f.files.Filenames) == 0 && f.files.Kustomize == "" {
		return errors.New("plan needs manifests; give it Clusters, policies and workloads with -f")
	}
	reader := &manifest.Reader{Stdin: s.In}
	options, err := s.planOptions(ctx, f, reader)
	if err != nil {
		return err
	}
	objects, err := reader.Read(ctx, f.files)
	if err != nil {
		return err
	}
	if len(objects) == 0 {
		return errors.New("the files hold no object; give plan Clusters, policies and workloads")
	}
	if f.loseEach != "" {
		return s.planEachOutage(ctx, f, objects, options)
	}
	result, err := offline.Plan(ctx, objects, options)
	if err != nil {
		return err
	}
	s.warnOfInput(result)
	if err := s.print(view.NewPainter(result.Clusters), result.Reports); err != nil {
		return err
	}
	if f.strict {
		return errors.Join(refuseHeld(result.Reports), strictPlan(result, nil))
	}
	return refuseHeld(result.Reports)
}

func (s *session) planEachOutage(ctx context.Context, f *planFlags, objects []manifest.Object, options offline.Options) error {
	level, err := topology.ParseLevel(f.loseEach)
	if err != nil {
		return fmt.Errorf("--lose-each: %w", err)
	}
	if f.explain && s.format == formatDrawing {
		return errors.New("the table of --lose-each has no place for --explain; use --lose for one domain, or -o json")
	}
	before, reports, err := offline.PlanEachOutage(ctx, objects, options, level)
	if err != nil {
		return err
	}
	s.warnOfInput(before)
	for i := range before.Reports {
		for _, warning := range before.Reports[i].Warnings {
			say(s.ErrOut, "warning: %s: %s", before.Reports[i].Name(), warning)
		}
	}
	if s.format == formatDrawing {
		_, err = io.WriteString(s.Out, view.Outages(reports))
	} else {
		err = encode(s.Out, s.format, reports)
	}
	if err != nil {
		return err
	}
	held := cmp.Or(refuseHeld(before.Reports), refuseHeld(reports))
	if f.strict {
		return errors.Join(held, strictPlan(before, reports))
	}
	return held
}

// warnOfInput prints a plan's notes, after adding one if it has nothing to show.
func (s *session) warnOfInput(result *offline.Result) {
	if len(result.Reports) == 0 {
		result.Notes = append(result.Notes, "the files have no workload that a policy selects")
	}
	for _, note := range result.Notes {
		say(s.ErrOut, "warning: %s", note)
	}
}

func (s *session) planOptions(ctx context.Context, f *planFlags, reader *manifest.Reader) (offline.Options, error) {
	// The kubeconfig's namespace is left out, so that a plan depends on its arguments alone.
	options := offline.Options{
		SchedulerName: s.schedulerName, Namespace: *s.config.Namespace, Explain: f.explain, Members: map[string][]manifest.Object{},
	}
	var known bool
	if options.Validation, known = validations[strings.ToLower(f.validate)]; !known {
		return options, fmt.Errorf("--validate is %q; use strict, warn or ignore", f.validate)
	}
	for _, text := range f.outages {
		outage, err := offline.ParseOutage(text)
		if err != nil {
			return options, fmt.Errorf("--lose: %w", err)
		}
		options.Outages = append(options.Outages, outage)
	}
	for _, text := range f.members {
		name, file, _ := strings.Cut(text, "=")
		if name == "" || file == "" {
			return options, fmt.Errorf("--member is %q; write NAME=FILE", text)
		}
		objects, err := reader.Read(ctx, resource.FilenameOptions{Filenames: []string{file}, Recursive: f.files.Recursive})
		if err != nil {
			return options, fmt.Errorf("--member %s: %w", name, err)
		}
		if len(objects) == 0 {
			return options, fmt.Errorf("--member %s: %s holds no object; export the cluster's Nodes and Pods again", name, file)
		}
		options.Members[name] = append(options.Members[name], objects...)
	}
	var err error
	options.Plugins, err = plugins()
	return options, err
}
