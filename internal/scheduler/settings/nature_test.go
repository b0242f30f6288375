package settings

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
	configv1alpha1 "github.com/karmada-io/karmada/pkg/apis/config/v1alpha1"
	"github.com/karmada-io/karmada/pkg/resourceinterpreter/default/native"
	"github.com/karmada-io/karmada/pkg/resourceinterpreter/default/thirdparty/resourcecustomizations"
	"github.com/karmada-io/karmada/pkg/util/gclient"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

// interpretedKinds asks Karmada's own interpreter about every type that Karmada knows, and reads the hooks that it ships for others.
func interpretedKinds(t *testing.T) map[schema.GroupKind]bool {
	kinds, builtIn := map[schema.GroupKind]bool{}, native.NewDefaultInterpreter()
	// InterpretStatus is left out, since every kind has it.
	operations := []configv1alpha1.InterpreterOperation{
		configv1alpha1.InterpreterOperationInterpretReplica, configv1alpha1.InterpreterOperationInterpretComponent,
		configv1alpha1.InterpreterOperationReviseReplica, configv1alpha1.InterpreterOperationRetain,
		configv1alpha1.InterpreterOperationAggregateStatus, configv1alpha1.InterpreterOperationInterpretHealth,
		configv1alpha1.InterpreterOperationInterpretDependency,
	}
	for kind := range gclient.NewSchema().AllKnownTypes() {
		for _, operation := range operations {
			if builtIn.HookEnabled(kind, operation) {
				kinds[kind.GroupKind()] = true
			}
		}
	}
	err := fs.WalkDir(resourcecustomizations.Embedded, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Base(name) != "customizations.yaml" {
			return err
		}
		text, err := resourcecustomizations.Embedded.ReadFile(name)
		if err != nil {
			return err
		}
		var customization configv1alpha1.ResourceInterpreterCustomization
		err = yaml.Unmarshal(text, &customization)
		kinds[schema.FromAPIVersionAndKind(customization.Spec.Target.APIVersion, customization.Spec.Target.Kind).GroupKind()] = true
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return kinds
}

func TestEveryKindThatKarmadaInterpretsHasANature(t *testing.T) {
	interpreted := interpretedKinds(t)
	for kind := range interpreted {
		if Natures[kind] == "" {
			t.Errorf("Karmada interprets %s; give its nature in nature.go and in docs/kinds.md", kind)
		}
	}
	for kind := range maps.Keys(Natures) {
		if !interpreted[kind] {
			t.Errorf("%s has a nature, and Karmada has no interpreter for it; check the spelling", kind)
		}
	}
}

func TestTheManualHasEveryNature(t *testing.T) {
	page, err := os.ReadFile("../../../docs/kinds.md")
	if err != nil {
		t.Fatal(err)
	}
	documented, name := map[schema.GroupKind]Nature{}, regexp.MustCompile("`([^`]+)`")
	for _, row := range regexp.MustCompile("(?m)^\\| ([a-z ]+) \\| (`.*`) \\|$").FindAllStringSubmatch(string(page), -1) {
		for _, kind := range name.FindAllStringSubmatch(row[2], -1) {
			documented[schema.ParseGroupKind(kind[1])] = Nature(row[1])
		}
	}
	known := maps.Clone(Natures)
	maps.Copy(known, uninterpreted)
	if diff := cmp.Diff(known, documented); diff != "" {
		t.Errorf("(-nature.go +docs/kinds.md):\n%s", diff)
	}
}
