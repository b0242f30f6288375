package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/data"
)

var itemKinds = []data.ItemKind{data.KindSetAside, data.KindClaim, data.KindRecord}

func (s *session) pruneCommand() *cobra.Command {
	var options data.PruneOptions
	var only []string
	var confirm bool
	var dry dryRun
	command := &cobra.Command{
		Use:   "prune [NAME]",
		Short: "List or remove set-aside data, retired members' claims and deleted workloads' records",
		Long: "List set-aside data, the claims of retired members and the records of deleted workloads, and remove them under --confirm.\n" +
			"Without a name it covers the namespace. The newest copy stays unless forced, and whatever is in use always does.",
		Example: "  kubectl quorum prune\n" +
			"  kubectl quorum prune etcd --confirm",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: s.completePrunable,
	}
	contexts, flags := s.addMemberContexts(command), command.Flags()
	flags.BoolVar(&confirm, "confirm", false, "Remove, instead of only listing")
	flags.BoolVar(&options.Force, "force", false, "Include what may be the newest copy. It takes a workload's name")
	flags.StringSliceVar(&only, "only", nil, "Look only at one kind: SetAside, Claim or Record. Repeat it for more")
	utilruntime.Must(command.RegisterFlagCompletionFunc("only", cobra.FixedCompletions(
		[]string{string(data.KindSetAside), string(data.KindClaim), string(data.KindRecord)}, cobra.ShellCompDirectiveNoFileComp)))
	dry.addTo(flags)
	command.RunE = func(command *cobra.Command, names []string) error {
		for _, kind := range only {
			i := slices.IndexFunc(itemKinds, func(known data.ItemKind) bool { return strings.EqualFold(string(known), kind) })
			if i < 0 {
				return fmt.Errorf("--only is %q: use SetAside, Claim or Record", kind)
			}
			options.Only = append(options.Only, itemKinds[i])
		}
		if len(names) > 0 {
			var err error
			if options.Workload, err = statefulSetName(names[0]); err != nil {
				return err
			}
		} else if options.Force {
			return errors.New("--force can remove the only copy of a workload's data, so it takes that workload's name")
		}
		fleet, err := s.openFleet(contexts)
		if err != nil {
			return err
		}
		options.Act = confirm && !bool(dry)
		items, err := fleet.Prune(command.Context(), options)
		if items == nil {
			return err
		}
		return errors.Join(err, s.printItems(items))
	}
	return command
}

// statefulSetName reads [KIND/]NAME without the hub, which may have only a record of the workload.
func statefulSetName(argument string) (string, error) {
	kind, name, hasKind := strings.Cut(argument, "/")
	if !hasKind {
		kind, name = "sts", argument
	}
	switch {
	// An unset variable in a script must not stand for every workload.
	case name == "":
		return "", errors.New("the workload's name is empty")
	// Who writes staging/etcd does not mean the etcd of this namespace.
	case !slices.Contains([]string{"sts", "statefulset", "statefulsets"}, strings.TrimSuffix(strings.ToLower(kind), ".apps")):
		return "", fmt.Errorf("%s names no StatefulSet: write NAME or sts/NAME, and give a namespace with -n", argument)
	}
	return name, nil
}

func (s *session) printItems(items []data.Item) error {
	if s.format != formatDrawing {
		return encode(s.Out, s.format, items)
	}
	if len(items) == 0 {
		say(s.Out, "Nothing is left over.")
		return nil
	}
	rows := [][]string{{"KIND", "WORKLOAD", "CLUSTER", "MEMBER", "NAME", "SIZE", "OUTCOME", "WHY"}}
	var removable, forceable bool
	for _, item := range items {
		size := "-"
		if item.Bytes > 0 {
			size = byteSize(item.Bytes)
		}
		rows = append(rows, []string{
			string(item.Kind), item.Workload, cmp.Or(item.Cluster, "-"), cmp.Or(item.Member, "-"), item.Name, size,
			string(item.Outcome), item.Reason,
		})
		removable = removable || item.Outcome == data.OutcomeRemovable
		forceable = forceable || item.Outcome == data.OutcomeKept && !item.InUse
	}
	err := printRows(s.Out, rows)
	if removable {
		say(s.Out, "Nothing was removed. --confirm removes what is Removable, for good.")
	}
	if forceable {
		say(s.Out, "--force, with a workload's name, includes what is kept and not in use, even the only copy. --only narrows it.")
	}
	return err
}

func (s *session) completePrunable(command *cobra.Command, given []string, typed string) ([]string, cobra.ShellCompDirective) {
	names, _ := s.completeOneWorkload(command, given, typed)
	if h, err := s.connect(false, false); err == nil && len(given) == 0 {
		deleted, _ := (&data.Fleet{Hub: h, Tell: func(string) {}}).DeletedWorkloads(command.Context())
		names = append(names, deleted...)
	}
	return offer(names, typed)
}
