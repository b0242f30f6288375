package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	karmada "github.com/karmada-io/karmada/pkg/scheduler/framework"
	"github.com/karmada-io/karmada/pkg/scheduler/framework/runtime"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pluginset"
)

// refuser is a third party's filter, written as for the first release. It refuses a cluster for which it returns a reason.
type refuser func(workload *framework.Workload, cluster string, holds bool) string

func (refuser) Name() string { return "Mine" }

func (r refuser) Filter(
	ctx context.Context, spec *workv1alpha2.ResourceBindingSpec, _ *workv1alpha2.ResourceBindingStatus, c *clusterv1alpha1.Cluster,
) *karmada.Result {
	if reason := r(framework.WorkloadFrom(ctx), c.Name, spec.TargetContains(c.Name)); reason != "" {
		return karmada.NewResult(karmada.Unschedulable, reason)
	}
	return nil
}

type withTraits struct {
	refuser
	traits framework.Traits
}

func (w withTraits) Traits() framework.Traits { return w.traits }

func inStage(stage framework.FilterStage, r refuser) withTraits {
	return withTraits{r, framework.Traits{FilterStage: stage}}
}

// objector gives every refusal one fix.
type objector struct {
	refuser
	fix string
}

func (o objector) Object(q *karmada.FilterContext) (*framework.Objection, error) {
	if reason := o.refuser(framework.WorkloadFrom(q.Context), q.Cluster.Name, false); reason != "" {
		return &framework.Objection{Reason: reason, Fix: o.fix}, nil
	}
	return nil, nil
}

func pluginsWith(plugin karmada.Plugin) (*pluginset.Set, error) {
	return pluginset.New([]string{"*"}, runtime.Registry{plugin.Name(): func() (karmada.Plugin, error) { return plugin, nil }})
}

func (s *story) runs(plugin karmada.Plugin) {
	plugins, err := pluginsWith(plugin)
	if err != nil {
		s.Fatal(err)
	}
	s.scheduler = scheduler.New(scheduler.Options{Plugins: plugins})
}

func refusesB(reason string) refuser {
	return func(_ *framework.Workload, cluster string, _ bool) string {
		return map[string]string{"b": reason}[cluster]
	}
}

func TestOnlyALateFilterSeesTheEstimators(t *testing.T) {
	for stage, want := range map[framework.FilterStage]string{
		framework.FilterBeforeEstimators: "a1 b1", framework.FilterAfterEstimators: "a2",
	} {
		s := newStory(t, 2)
		s.runs(inStage(stage, func(workload *framework.Workload, cluster string, holds bool) string {
			if estimate, asked := workload.Estimate(cluster); asked && estimate.Fits < 5 && !holds {
				return "it is nearly full"
			}
			return ""
		}))
		s.scheduler.Estimator = fixedAnswers{"a": {Source: client.SourceQuorum, Fits: 10}, "b": {Source: client.SourceQuorum, Fits: 4}}
		s.input.Hub = plainPods{}
		s.after(0, want)
	}
}

func TestALateFilterLearnsThatAnEstimatorIsSilent(t *testing.T) {
	s := newStory(t, 2)
	s.runs(inStage(framework.FilterAfterEstimators, func(workload *framework.Workload, cluster string, _ bool) string {
		estimate, asked := workload.Estimate(cluster)
		return fmt.Sprintf("asked %t, silent %t", asked, estimate.Silent)
	}))
	s.scheduler.Estimator, s.input.Hub = fixedAnswers{"a": {Err: errors.New("connection refused")}}, plainPods{}
	s.after(0, "")
	want := "b (Mine: asked false, silent false); a (Mine: asked true, silent true)"
	if !strings.HasSuffix(s.last.Held.Message, want) {
		t.Errorf("the message is %q, want it to end in %q", s.last.Held.Message, want)
	}
}

// The first question is asked without the ledger's lock, and the second with it.
func TestAFilterCountsOtherMembersInBothQuestions(t *testing.T) {
	alone := refuser(func(workload *framework.Workload, cluster string, _ bool) string {
		if workload.Mode == v1alpha1.ModeStateless && workload.Fleet.OtherMembers(cluster) > 0 {
			return "an ensemble is in it"
		}
		return ""
	})
	for _, plugin := range []karmada.Plugin{alone, inStage(framework.FilterAfterEstimators, alone)} {
		web := newStory(t, 2)
		web.runs(plugin)
		web.after(0, "a1 b1")

		store := web.another("store")
		store.input.Hub, store.input.Binding.Spec.Replicas = anyTemplate{}, 1
		store.input.Annotations[v1alpha1.SettingMode] = string(v1alpha1.ModeQuorum)
		store.decide()
		web.after(0, map[string]string{"a": "b2", "b": "a2"}[store.last.Document.Members[0].Cluster])
	}
}

func TestFiltersCountOtherMembersWhileOthersDecide(t *testing.T) {
	const ensembles = 16
	var mutex sync.Mutex
	counted := map[string]int32{}
	first := newStory(t, 1)
	first.runs(refuser(func(workload *framework.Workload, cluster string, _ bool) string {
		members := workload.Fleet.OtherMembers(cluster)
		mutex.Lock()
		defer mutex.Unlock()
		counted[cluster] = members
		return ""
	}))
	first.input.Hub, first.input.Annotations[v1alpha1.SettingMode] = anyTemplate{}, string(v1alpha1.ModeQuorum)
	var group sync.WaitGroup
	for i := range ensembles {
		input := first.another(fmt.Sprint("store", i)).input
		group.Go(func() {
			if _, err := first.scheduler.Decide(t.Context(), input); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	first.decide()
	if counted["a"]+counted["b"] != ensembles {
		t.Errorf("the filter counted %v, want %d members in all", counted, ensembles)
	}
}

func TestARememberedFilterIsAskedAgainOnlyWhenAClusterChanges(t *testing.T) {
	s, questions := newStory(t, 2), 0
	s.runs(inStage(framework.FilterRemembered, func(*framework.Workload, string, bool) string {
		questions++
		return ""
	}))
	s.after(0, "a1 b1")
	s.another("second").after(0, "a1 b1")
	if questions != 2 {
		t.Errorf("it was asked %d times about two clusters", questions)
	}
	s.editCluster("a", func(c *clusterv1alpha1.Cluster) { c.Labels = map[string]string{"tier": "gold"} })
	s.after(0, "a1 b1")
	if questions == 2 {
		t.Error("it was not asked again after a label changed")
	}
}

func TestAFilterThatWaitsIsAskedAgainWhenItsTimeComes(t *testing.T) {
	stages := []framework.FilterStage{framework.FilterRemembered, framework.FilterBeforeEstimators, framework.FilterAfterEstimators}
	for _, stage := range stages {
		for replicas, want := range map[int32]string{2: "a1 b1", 0: "a0 b0"} {
			s := newStory(t, replicas)
			if replicas == 0 {
				s.input.Binding.Spec.Resource = workv1alpha2.ObjectReference{APIVersion: "v1", Kind: "Secret", Name: "web"}
				for name := range s.clusters {
					s.editCluster(name, func(c *clusterv1alpha1.Cluster) {
						secrets := []clusterv1alpha1.APIResource{{Kind: "Secret"}}
						c.Status.APIEnablements = []clusterv1alpha1.APIEnablement{{GroupVersion: "v1", Resources: secrets}}
					})
				}
			}
			opens := s.input.Now.Add(time.Hour)
			s.runs(inStage(stage, func(workload *framework.Workload, _ string, _ bool) string {
				return map[bool]string{false: "it opens later"}[workload.Fleet.IsPast(opens)]
			}))
			s.after(0, "")
			s.wakesAfter(time.Hour)
			s.after(time.Hour, want)
		}
	}
}

func TestAdviceComesFromThePluginAndNotFromItsWords(t *testing.T) {
	const reason = "it has a taint, and it is not ready"
	for want, plugin := range map[string]karmada.Plugin{"": refusesB(reason), "ask the owner": objector{refusesB(reason), "ask the owner"}} {
		s := newStory(t, 2)
		s.runs(plugin)
		s.input.Explain = true
		s.after(0, "a2")
		if verdict := s.last.Verdicts[1]; verdict.Why != "Mine: "+reason || verdict.Fix != want {
			t.Errorf("the verdict is %+v, and its fix should be %q", verdict, want)
		}
	}
}

func TestTheFilterWithTheHighestPriorityGivesTheReason(t *testing.T) {
	for priority, want := range map[int]string{-1: "TaintToleration: ", 1: "Mine: "} {
		s := newStory(t, 2)
		s.runs(withTraits{refusesB("no"), framework.Traits{FilterStage: framework.FilterRemembered, FilterPriority: priority}})
		s.taint("b", "old", "NoSchedule")
		s.input.Explain = true
		s.after(0, "a2")
		if refusal := s.last.Verdicts[1].Refusal; !strings.HasPrefix(refusal, want) {
			t.Errorf("at priority %d the refusal is %q, want that of %q", priority, refusal, want)
		}
	}
}

func TestAFilterIsSparedTheWorkloadsThatItDeclines(t *testing.T) {
	for applies, want := range map[bool]string{true: "a2", false: "a1 b1"} {
		s := newStory(t, 2)
		s.runs(withTraits{refusesB("no"), framework.Traits{Filters: func(*framework.Workload) bool { return applies }}})
		s.after(0, want)
	}
}

func TestTraitsThatCannotBeKeptStopTheStart(t *testing.T) {
	always := func(*framework.Workload) bool { return true }
	for want, traits := range map[string]framework.Traits{
		"its FilterStage is 7":     {FilterStage: 7},
		"shared between workloads": {FilterStage: framework.FilterRemembered, Filters: always},
	} {
		if _, err := pluginsWith(withTraits{traits: traits}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// lacksFilter asks for a stage, and is no FilterPlugin.
type lacksFilter struct{}

func (lacksFilter) Name() string { return "Mine" }

func (lacksFilter) Traits() framework.Traits {
	return framework.Traits{FilterStage: framework.FilterAfterEstimators}
}

func TestAStageWithoutAFilterStopsTheStart(t *testing.T) {
	if _, err := pluginsWith(lacksFilter{}); err == nil || !strings.Contains(err.Error(), "no method Filter") {
		t.Errorf("got %v, want a refusal that names the missing method", err)
	}
}
