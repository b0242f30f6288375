package doctor

import (
	"fmt"
	"slices"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	"github.com/karmada-io/karmada/pkg/util"
	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
)

const (
	controllerManager = "karmada-controller-manager"
	// heartbeatSeconds is how often each cluster of an ensemble reports while that ensemble is not at rest.
	heartbeatSeconds = 5
)

var testedKarmada = version.MajorMinor(1, 18)

// eachControllerManager is needed because Karmada's API server tells neither Karmada's version nor its flags.
func (e *examination) eachControllerManager(check func(program) []Finding) (findings []Finding) {
	switch {
	case e.Host == nil:
		return one(Unchecked, controllerManager, "only the cluster that runs Karmada's pods shows this",
			"name that cluster's context with --host-context")
	case e.hostErr != nil:
		return unread(controllerManager, e.hostErr)
	}
	for _, p := range e.programs(controllerManager) {
		findings = append(findings, check(p)...)
	}
	if len(findings) == 0 {
		return one(Unchecked, controllerManager, "no Deployment in the host cluster's namespace "+e.HostNamespace+" runs it",
			"check --host-context, and name Karmada's namespace with --host-namespace")
	}
	return findings
}

func (e *examination) checkVersion() []Finding {
	return e.eachControllerManager(func(p program) []Finding {
		_, tag := splitImage(p.image)
		running, err := version.ParseGeneric(tag)
		if err != nil {
			return one(Unchecked, p.object, "the image "+p.image+" names no version",
				fmt.Sprintf("run `%s version` in its pod, and compare that with v%s", controllerManager, testedKarmada))
		}
		switch minor := version.MajorMinor(running.Major(), running.Minor()); {
		case minor.LessThan(testedKarmada):
			return one(Failed, p.object, fmt.Sprintf("Karmada is %s, and the scheduler needs v%s", tag, testedKarmada), "upgrade Karmada")
		case minor.GreaterThan(testedKarmada):
			return one(Warning, p.object, fmt.Sprintf("Karmada is %s, and the scheduler is tested only with v%s", tag, testedKarmada),
				"try a move and a failover on a workload that you can lose, or use a scheduler that is built for this Karmada")
		}
		return one(Passed, p.object, "Karmada is "+tag, "")
	})
}

func (e *examination) checkFlags() []Finding {
	return e.eachControllerManager(func(p program) []Finding {
		var controllers []string
		var skipped string
		var rate float64
		err := p.parse(func(flags *pflag.FlagSet) {
			flags.StringSliceVar(&controllers, "controllers", []string{"*"}, "")
			flags.StringVar(&skipped, "skipped-propagating-apis", "", "")
			flags.Float64Var(&rate, "kube-api-qps", 40, "")
		})
		if err != nil {
			return one(Unchecked, p.object, "its flags cannot be read: "+err.Error(), "write the value itself in the Deployment")
		}
		findings := slices.Concat(e.checkControllers(p, controllers), checkSkipped(p, skipped), e.checkRate(p, rate))
		return orPassed(findings, p.object, "the controllers that are needed run, no needed API is skipped, and its rate carries the reports")
	})
}

func (e *examination) checkControllers(p program, given []string) []Finding {
	needed := []string{"cluster", "binding", "bindingStatus"}
	// For a cluster in pull mode, its karmada-agent runs these.
	isPushed := func(c *clusters.Cluster) bool { return c.Object.Spec.SyncMode != clusterv1alpha1.Pull }
	if e.fleetErr != nil || slices.ContainsFunc(e.fleet, isPushed) {
		needed = append(needed, "clusterStatus", "execution", "workStatus")
	}
	off := slices.DeleteFunc(needed, func(name string) bool {
		// As in Karmada, the first entry that names a controller decides.
		if i := slices.IndexFunc(given, func(entry string) bool { return entry == name || entry == "-"+name }); i >= 0 {
			return given[i] == name
		}
		return slices.Contains(given, "*")
	})
	if len(off) == 0 {
		return nil
	}
	return one(Failed, p.object, "--controllers turns off "+listed(off)+", so no placement arrives, or no status comes back",
		"turn on "+listed(off)+" in --controllers")
}

func checkSkipped(p program, value string) (findings []Finding) {
	skipped := util.NewSkippedResourceConfig()
	if err := skipped.Parse(value); err != nil {
		return one(Failed, p.object, err.Error(), "correct --skipped-propagating-apis")
	}
	for _, kind := range []schema.GroupVersionKind{
		apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"), appsv1.SchemeGroupVersion.WithKind("StatefulSet"),
		{Version: "v1", Kind: "ConfigMap"}, {Version: "v1", Kind: "Service"},
	} {
		if skipped.GroupDisabled(kind.Group) || skipped.GroupVersionDisabled(kind.GroupVersion()) || skipped.GroupVersionKindDisabled(kind) {
			findings = append(findings, one(Failed, p.object, "--skipped-propagating-apis keeps every "+kind.Kind+" from the clusters",
				"take "+kind.Kind+", or its group, out of that flag")...)
		}
	}
	return findings
}

// checkRate goes by an outage, in which every cluster reports, and a late report delays the failover.
func (e *examination) checkRate(p program, rate float64) []Finding {
	if e.bindingsErr != nil {
		return unread(p.object, fmt.Errorf("--kube-api-qps cannot be compared with the number of ensembles: %w", e.bindingsErr))
	}
	var reports float64
	for _, doc := range e.documents {
		if doc.Gate == v1alpha1.GateReported {
			reports += float64(len(doc.Clusters))
		}
	}
	if load := reports / heartbeatSeconds; rate > 0 && load > rate {
		return one(Warning, p.object, fmt.Sprintf("in an outage the reports take %.1f requests a second, and --kube-api-qps is %g", load, rate),
			fmt.Sprintf("raise --kube-api-qps and --kube-api-burst to %.0f or more", 2*load+1))
	}
	return nil
}
