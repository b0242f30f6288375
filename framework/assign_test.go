package framework_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	karmada "github.com/karmada-io/karmada/pkg/scheduler/framework"
	"github.com/karmada-io/karmada/pkg/scheduler/framework/runtime"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pluginset"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
	"github.com/quorum-scheduler/quorum-scheduler/plugins/quorum"
)

// plainPods is a hub whose workloads ask for nothing.
type plainPods struct{ scheduler.Hub }

func (plainPods) Template(context.Context, settings.Kind, workv1alpha2.ObjectReference) (*workload.Template, error) {
	return workload.FromRequirements(nil), nil
}

type assigner func(*framework.Request) ([]int32, error)

func (assigner) Name() string { return "Mine" }

func (a assigner) Assign(request *framework.Request) ([]int32, error) { return a(request) }

func always(counts ...int32) assigner {
	return func(*framework.Request) ([]int32, error) { return counts, nil }
}

// capFirst adjusts the built-in rules, as docs/plugins.md describes.
func capFirst(request *framework.Request) ([]int32, error) {
	builtIn, err := quorum.New()
	if err != nil {
		return nil, err
	}
	capped := *request
	capped.Candidates = slices.Clone(request.Candidates)
	capped.Candidates[0].Max = 1
	return builtIn.(framework.AssignPlugin).Assign(&capped)
}

func TestAnotherAssignPlugin(t *testing.T) {
	var objects []*clusterv1alpha1.Cluster
	for _, name := range []string{"a", "b"} {
		objects = append(objects, &clusterv1alpha1.Cluster{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: clusterv1alpha1.ClusterSpec{Region: name},
		})
	}
	decide := func(mine assigner, selection ...string) string {
		plugins, err := pluginset.New(selection, runtime.Registry{mine.Name(): func() (karmada.Plugin, error) { return mine, nil }})
		if err != nil {
			return err.Error()
		}
		decision, err := scheduler.NewPreview(scheduler.Options{Plugins: plugins}).Decide(t.Context(), scheduler.Input{
			Hub:   plainPods{},
			Fleet: clusters.NewFleet(objects...), Now: time.Now(), Binding: &workv1alpha2.ResourceBinding{Spec: workv1alpha2.ResourceBindingSpec{
				Resource: workv1alpha2.ObjectReference{APIVersion: "apps/v1", Kind: "Deployment",
					Name: "web"}, Replicas: 4, Placement: &policyv1alpha1.Placement{},
			}},
		})
		switch {
		case err != nil:
			return err.Error()
		case decision.Held != nil:
			return "held: " + decision.Held.Message
		}
		return fmt.Sprintf("{%v %v}", decision.Document.Target.Clusters, decision.Document.Target.Survives)
	}
	refuses := func(*framework.Request) ([]int32, error) {
		return nil, &framework.Refusal{Reason: v1alpha1.ReasonUnsatisfiable, Message: "not on a Friday"}
	}
	for _, c := range []struct{ got, want string }{
		{decide(capFirst, "Quorum"), "{[{a 2} {b 2}] [region zone cluster]}"},
		{decide(capFirst, "Mine"), "{[{a 1} {b 3}] [region zone cluster]}"},
		{decide(always(4, 0), "Mine"), "{[{a 4}] []}"},
		{decide(refuses, "Mine"), "held: not on a Friday"},
		{decide(always(2, 3), "Mine"), "plugin Mine assigned"},
		{decide(always(5, -1), "Mine"), "plugin Mine assigned"},
		{decide(always(4), "Mine"), "plugin Mine assigned"},
		{decide(capFirst, "*"), "exactly one Assign plugin"},
	} {
		if !strings.HasPrefix(c.got, c.want) {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
