// Command fleet builds and runs the local fleet by hand. See docs/local-fleet.md.
package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
)

func main() {
	root := &cobra.Command{Use: "fleet", Short: "A Karmada control plane and its clusters, on loopback", SilenceUsage: true}
	root.CompletionOptions.DisableDefaultCmd = true
	root.AddCommand(buildCommand(), upCommand())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func buildCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "build [PROGRAM...]",
		Short: "Build pinned programs into the cache and print their paths (default: a fleet's, kubectl, helm and promtool)",
		RunE: func(cmd *cobra.Command, names []string) error {
			if len(names) == 0 {
				names = append(fleet.Options{}.Programs(), "kubectl", "helm", "promtool")
			}
			paths, err := program.Pinned(cmd.Context(), os.Stderr, names...)
			for _, name := range slices.Sorted(maps.Keys(paths)) {
				fmt.Println(paths[name])
			}
			return err
		},
	}
}

func upCommand() *cobra.Command {
	var options fleet.Options
	var clusters, nodes uint
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Run a fleet until Ctrl-C",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Clusters = clusterSpecs(int(clusters), int(nodes))
			return up(cmd.Context(), options)
		},
	}
	cmd.Flags().UintVar(&clusters, "clusters", 3, "number of clusters, dealt in turn to the regions east, west and north")
	cmd.Flags().UintVar(&nodes, "nodes", 4, "number of nodes in each cluster, amd64 and arm64 in turn")
	cmd.Flags().StringVar(&options.Dir, "dir", "", "new folder in which to keep kubeconfigs and logs (default: a temporary one)")
	cmd.Flags().BoolVar(&options.NoKarmada, "no-karmada", false, "run no Karmada")
	cmd.Flags().BoolVar(&options.Descheduler, "descheduler", false, "run karmada-descheduler too")
	cmd.Flags().BoolVar(&options.Search, "search", false, "run karmada-search too")
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(flagAliases[name], name))
	})
	return cmd
}

var flagAliases = map[string]string{"members": "clusters", "members-only": "no-karmada"}

func clusterSpecs(clusters, nodes int) []fleet.ClusterSpec {
	regions := []string{"east", "west", "north"}
	specs := make([]fleet.ClusterSpec, clusters)
	for i := range specs {
		region := regions[i%len(regions)]
		name := fmt.Sprintf("%s-%d", region, i/len(regions)+1)
		specs[i] = fleet.ClusterSpec{
			Name: name, Region: region, Zones: []string{name + "a"},
			Nodes: slices.Concat(fleet.Nodes(nodes-nodes/2, "amd64"), fleet.Nodes(nodes/2, "arm64")),
		}
	}
	return specs
}

func up(ctx context.Context, options fleet.Options) error {
	paths, err := program.Pinned(ctx, os.Stderr, append(options.Programs(), "kubectl")...)
	if err != nil {
		return err
	}
	f, err := fleet.Start(ctx, options)
	if err != nil {
		return err
	}
	fmt.Printf("\nkubectl:\n  %s\nKubeconfigs:\n", paths["kubectl"])
	if f.Hub != nil {
		fmt.Printf("  %s\n", f.Hub.Kubeconfig)
	}
	for _, cluster := range f.Clusters {
		fmt.Printf("  %s\n", cluster.Kubeconfig)
	}
	fmt.Println("\nThe fleet is ready. Press Ctrl-C to stop it.")
	<-ctx.Done()
	return f.Close()
}
