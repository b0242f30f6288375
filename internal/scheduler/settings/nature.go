package settings

import (
	"cmp"
	"strings"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Nature is what a kind of resource does with a second cluster. Karmada's hooks do not say: they read a
// Workflow's parallelism as its replicas, and nothing at all from a CronJob.
type Nature string

// The natures. A kind that the table lacks has none, and goes by whether Karmada can read its replicas.
const (
	// NatureEnsemble has members with identities.
	NatureEnsemble Nature = "ensemble"
	// NatureStateless has replicas that can stand in for each other.
	NatureStateless Nature = "stateless"
	// NatureWhole does all of its work in each cluster that has it, so it goes to one.
	NatureWhole Nature = "whole"
	// NatureRun is whole, and would start again from the beginning if it moved.
	NatureRun Nature = "run"
	// NaturePerCluster runs something that is meant for each cluster.
	NaturePerCluster Nature = "per cluster"
	// NatureFollower runs nothing.
	NatureFollower Nature = "follower"
)

// Natures has every kind that Karmada has an interpreter for. Tests compare it with Karmada's source, and with docs/kinds.md.
var Natures = byKind(map[Nature][]string{
	NatureEnsemble:  {"StatefulSet.apps", "StatefulSet.apps.kruise.io"},
	NatureStateless: {"Deployment.apps", "ReplicaSet.apps", "CloneSet.apps.kruise.io", "UnitedDeployment.apps.kruise.io"},
	NatureWhole: {
		"Pod", "CronJob.batch", "AdvancedCronJob.apps.kruise.io", "FlinkDeployment.flink.apache.org", "Notebook.kubeflow.org",
		"RayCluster.ray.io", "RayService.ray.io",
	},
	NatureRun: {
		"Job.batch", "Workflow.argoproj.io", "BroadcastJob.apps.kruise.io", "Job.batch.volcano.sh", "RayJob.ray.io",
		"SparkApplication.sparkoperator.k8s.io", "MPIJob.kubeflow.org", "PyTorchJob.kubeflow.org", "TFJob.kubeflow.org",
	},
	NaturePerCluster: {
		"DaemonSet.apps", "DaemonSet.apps.kruise.io", "HelmRelease.helm.toolkit.fluxcd.io", "Kustomization.kustomize.toolkit.fluxcd.io",
	},
	NatureFollower: {
		"Service", "ServiceAccount", "Secret", "PersistentVolume", "PersistentVolumeClaim", "Ingress.networking.k8s.io",
		"PodDisruptionBudget.policy", "HorizontalPodAutoscaler.autoscaling", "ServiceImport.multicluster.x-k8s.io",
		"SidecarSet.apps.kruise.io", "Policy.kyverno.io", "ClusterPolicy.kyverno.io", "Bucket.source.toolkit.fluxcd.io",
		"GitRepository.source.toolkit.fluxcd.io", "HelmChart.source.toolkit.fluxcd.io", "HelmRepository.source.toolkit.fluxcd.io",
		"OCIRepository.source.toolkit.fluxcd.io",
	},
})

// uninterpreted has well-known kinds that start work, and that Karmada copies as it would a ConfigMap.
var uninterpreted = byKind(map[Nature][]string{
	NatureWhole: {"CronWorkflow.argoproj.io", "ScheduledSparkApplication.sparkoperator.k8s.io", "ScaledJob.keda.sh"},
	NatureRun:   {"PipelineRun.tekton.dev", "TaskRun.tekton.dev", "JobSet.jobset.x-k8s.io"},
})

func byKind(lists map[Nature][]string) map[schema.GroupKind]Nature {
	natures := map[schema.GroupKind]Nature{}
	for nature, kinds := range lists {
		for _, kind := range kinds {
			natures[schema.ParseGroupKind(kind)] = nature
		}
	}
	return natures
}

// NatureOf returns "" for a kind that the tables lack.
func NatureOf(resource workv1alpha2.ObjectReference) Nature {
	kind := groupKindOf(resource)
	return cmp.Or(Natures[kind], uninterpreted[kind])
}

func groupKindOf(resource workv1alpha2.ObjectReference) schema.GroupKind {
	group, _, grouped := strings.Cut(resource.APIVersion, "/")
	if !grouped {
		group = ""
	}
	return schema.GroupKind{Group: group, Kind: resource.Kind}
}

// RunsOnce reports whether a copy in a second cluster would do the same work again.
func (n Nature) RunsOnce() bool { return n == NatureWhole || n == NatureRun }
