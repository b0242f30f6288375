package cli

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

func (s *session) addCompletions(root *cobra.Command) {
	utilruntime.Must(errors.Join(
		root.RegisterFlagCompletionFunc("output",
			cobra.FixedCompletions([]string{string(formatJSON), string(formatYAML)}, cobra.ShellCompDirectiveNoFileComp)),
		root.RegisterFlagCompletionFunc("context", s.completeContexts),
		root.RegisterFlagCompletionFunc("namespace", s.completeNamespaces),
	))
}

// offer completes from choices. A completion that fails offers nothing, since a shell has nowhere to show why.
func offer(choices []string, typed string) ([]string, cobra.ShellCompDirective) {
	slices.Sort(choices)
	matching := slices.DeleteFunc(slices.Compact(choices), func(choice string) bool { return !strings.HasPrefix(choice, typed) })
	return matching, cobra.ShellCompDirectiveNoFileComp
}

func (s *session) completeContexts(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	config, _ := s.config.ToRawKubeConfigLoader().RawConfig()
	return offer(slices.Collect(maps.Keys(config.Contexts)), typed)
}

func (s *session) completeNamespaces(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	var list corev1.NamespaceList
	if h, err := s.connect(true, false); err == nil && h.Client.List(command.Context(), &list) == nil {
		for _, namespace := range list.Items {
			names = append(names, namespace.Name)
		}
	}
	return offer(names, typed)
}

func (s *session) completeWorkloads(command *cobra.Command, given []string, typed string) ([]string, cobra.ShellCompDirective) {
	h, err := s.connect(false, false)
	if err != nil {
		return offer(nil, typed)
	}
	var names []string
	bindings, _ := h.Workloads(command.Context())
	for _, binding := range bindings {
		name := binding.Spec.Resource.Name
		if kind, _, hasKind := strings.Cut(typed, "/"); hasKind {
			name = kind + "/" + name
		}
		if !slices.Contains(given, name) {
			names = append(names, name)
		}
	}
	return offer(names, typed)
}

func (s *session) completeOneWorkload(command *cobra.Command, given []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(given) > 0 {
		return offer(nil, typed)
	}
	return s.completeWorkloads(command, given, typed)
}
