// Package pluginset builds the enabled plugins and runs them. It knows a plugin only by its interfaces and its traits.
package pluginset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	karmada "github.com/karmada-io/karmada/pkg/scheduler/framework"
	"github.com/karmada-io/karmada/pkg/scheduler/framework/runtime"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
)

// filterStages are in the order in which they run.
var filterStages = [...]framework.FilterStage{framework.FilterRemembered, framework.FilterBeforeEstimators, framework.FilterAfterEstimators}

// Set is the enabled plugins. Karmada's runtime starts a goroutine that never ends, so build it once.
type Set struct {
	// stages is indexed by framework.FilterStage.
	stages   [len(filterStages)]stage
	scorers  []scorer
	assigner framework.AssignPlugin
	// extended says that some plugin is not built in.
	extended bool
}

type scorer struct {
	karmada.ScorePlugin
	traits framework.Traits
}

// New builds the built-in plugins and the extra ones, as --plugins selects them.
func New(selection []string, extra runtime.Registry) (*Set, error) {
	registry := builtIn()
	if err := registry.Merge(extra); err != nil {
		return nil, err
	}
	names, err := selectPlugins(registry.FactoryNames(), selection)
	if err != nil {
		return nil, err
	}

	set := &Set{}
	var assigners []string
	for _, name := range names {
		plugin, err := registry[name]()
		if err == nil {
			err = set.add(plugin)
		}
		if err != nil {
			return nil, fmt.Errorf("starting plugin %s: %w", name, err)
		}
		set.extended = set.extended || extra[name] != nil
		if assigner, is := plugin.(framework.AssignPlugin); is {
			set.assigner, assigners = assigner, append(assigners, name)
		}
	}
	if len(assigners) != 1 {
		return nil, fmt.Errorf("exactly one Assign plugin must be enabled, and --plugins enables %d %v; write -NAME to disable one",
			len(assigners), assigners)
	}
	for i := range set.stages {
		if err := set.stages[i].start(); err != nil {
			return nil, err
		}
	}
	return set, nil
}

// add takes in a plugin's Filter and Score.
func (s *Set) add(plugin karmada.Plugin) error {
	var traits framework.Traits
	if declared, has := plugin.(framework.PluginWithTraits); has {
		traits = declared.Traits()
	}
	_, filters := plugin.(karmada.FilterPlugin)
	switch {
	// Such a plugin would be asked about no cluster, and nothing would say so.
	case !filters && traits.FilterStage != framework.FilterBeforeEstimators:
		return errors.New("its traits have a FilterStage, and it has no method Filter; add one, as framework.FilterResult describes")
	case !slices.Contains(filterStages[:], traits.FilterStage):
		return fmt.Errorf("its FilterStage is %d; use one of package framework's", traits.FilterStage)
	case traits.FilterStage == framework.FilterRemembered && traits.Filters != nil:
		return errors.New("its traits have Filters, and remembered verdicts are shared between workloads; remove that or FilterRemembered")
	}
	if plugin, is := plugin.(karmada.FilterPlugin); is {
		stage := &s.stages[traits.FilterStage]
		stage.filters = append(stage.filters, filter{name: plugin.Name(), traits: traits, object: objectionsOf(plugin)})
		slices.SortStableFunc(stage.filters, func(a, b filter) int { return cmp.Compare(b.traits.FilterPriority, a.traits.FilterPriority) })
	}
	if plugin, is := plugin.(karmada.ScorePlugin); is {
		s.scorers = append(s.scorers, scorer{plugin, traits})
	}
	return nil
}

// IsExtended reports whether a plugin is enabled that is not built in.
func (s *Set) IsExtended() bool { return s.extended }

// Assigner returns the one Assign plugin.
func (s *Set) Assigner() framework.AssignPlugin { return s.assigner }

// selectPlugins follows Karmada's syntax, and refuses a name that it would pass over.
func selectPlugins(known, selection []string) ([]string, error) {
	for _, item := range selection {
		if item != "*" && !slices.Contains(known, strings.TrimPrefix(item, "-")) {
			return nil, fmt.Errorf("--plugins names %q, and the plugins are %s", item, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(known, func(name string) bool {
		return slices.Contains(selection, "-"+name) || !slices.Contains(selection, "*") && !slices.Contains(selection, name)
	}), nil
}
