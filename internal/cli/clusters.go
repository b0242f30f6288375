package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/inpod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/version"
)

// memberContexts is the value of --member-context.
type memberContexts []string

// addMemberContexts gives the flag to a command that reaches into the clusters.
func (s *session) addMemberContexts(command *cobra.Command) *memberContexts {
	var given memberContexts
	command.Flags().StringArrayVar((*[]string)(&given), "member-context", nil,
		"Reach a cluster through a context of the kubeconfig, not through Karmada's proxy: CLUSTER=CONTEXT. Repeat it for more clusters")
	utilruntime.Must(command.RegisterFlagCompletionFunc("member-context", s.completeMemberContexts))
	command.PreRunE = func(command *cobra.Command, _ []string) error {
		return s.checkMemberContexts(command.Context(), &given)
	}
	return &given
}

// checkMemberContexts keeps a command from acting on a namesake of the workload, as in production in place of staging.
func (s *session) checkMemberContexts(ctx context.Context, given *memberContexts) error {
	if len(*given) == 0 {
		return nil
	}
	clusters, err := s.reachClusters(given)
	if err != nil {
		return err
	}
	h, err := s.connect(true, false)
	if err != nil {
		return err
	}
	unknown, err := clusters.CheckContexts(ctx, h.Client)
	// A cluster that has left Karmada may still have a member.
	for _, name := range unknown {
		say(s.ErrOut, "Warning: --member-context names the cluster %s, which Karmada does not have: `kubectl get clusters` lists them.", name)
	}
	return err
}

// reachClusters returns the way into the clusters.
func (s *session) reachClusters(given *memberContexts) (*inpod.Clusters, error) {
	hubConfig, err := s.config.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig, which must point at Karmada's API server: %w", err)
	}
	loader := s.config.ToRawKubeConfigLoader()
	kubeconfig, err := loader.RawConfig()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	clusters := &inpod.Clusters{Hub: asOurClient(hubConfig), Contexts: map[string]*rest.Config{}}
	for _, pair := range *given {
		cluster, name, _ := strings.Cut(pair, "=")
		switch {
		case cluster == "" || name == "":
			return nil, fmt.Errorf("--member-context is %q: write CLUSTER=CONTEXT", pair)
		case clusters.Contexts[cluster] != nil:
			return nil, fmt.Errorf("--member-context names the cluster %s twice", cluster)
		case kubeconfig.Contexts[name] == nil:
			return nil, fmt.Errorf("--member-context %s: the kubeconfig has no context %q, only %s; "+
				"list several files in $KUBECONFIG to have the contexts of all", pair, name,
				strings.Join(slices.Sorted(maps.Keys(kubeconfig.Contexts)), ", "))
		}
		config, err := clientcmd.NewNonInteractiveClientConfig(kubeconfig, name, &clientcmd.ConfigOverrides{}, loader.ConfigAccess()).
			ClientConfig()
		if err != nil {
			return nil, fmt.Errorf("--member-context %s: %w", pair, err)
		}
		// Who passes --as must not act under their own, greater rights in a cluster.
		if *s.config.Impersonate != "" {
			config.Impersonate = hubConfig.Impersonate
		}
		config.Timeout = hubConfig.Timeout
		clusters.Contexts[cluster] = asOurClient(config)
	}
	return clusters, nil
}

func asOurClient(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.UserAgent, config.QPS, config.Burst = "kubectl-quorum/"+version.String(), 100, 200
	return config
}

func (s *session) completeMemberContexts(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var choices []string
	if cluster, _, hasCluster := strings.Cut(typed, "="); hasCluster {
		contexts, _ := s.completeContexts(command, nil, "")
		for _, name := range contexts {
			choices = append(choices, cluster+"="+name)
		}
		return offer(choices, typed)
	}
	if h, err := s.connect(true, false); err == nil {
		clusters, _ := h.Clusters(command.Context())
		for _, cluster := range clusters {
			choices = append(choices, cluster.Name+"=")
		}
	}
	choices, directive := offer(choices, typed)
	return choices, directive | cobra.ShellCompDirectiveNoSpace
}
