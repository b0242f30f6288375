// Package doctor checks an installation, and a workload on it. It changes nothing.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/lookup"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/inpod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
)

// AddToScheme adds the types that the checks read, beyond those of the other commands.
func AddToScheme(scheme *runtime.Scheme) error {
	builder := runtime.NewSchemeBuilder(appsv1.AddToScheme, authorizationv1.AddToScheme, apiextensionsv1.AddToScheme)
	return builder.AddToScheme(scheme)
}

// Doctor has the ways to an installation.
type Doctor struct {
	Hub *live.Hub
	// Host reads the cluster that runs the pods of Karmada and of the scheduler. It may be nil.
	Host client.Reader
	// HostNamespace has those pods, and HubNamespace the scheduler's lease and ServiceAccount.
	HostNamespace, HubNamespace string
	// Resolve looks names up in a pod.
	Resolve func(ctx context.Context, pod inpod.Pod, names []string) ([]lookup.Result, error)
	// MayExec asks a cluster whether the user may run a command in the pods of a namespace.
	MayExec func(ctx context.Context, cluster, namespace string) (bool, error)
	Now     time.Time
}

// examination is what several checks need. What could not be read has its error beside it.
type examination struct {
	*Doctor
	fleet    []*clusters.Cluster
	fleetErr error
	// bindings are the scheduler's, in all namespaces, and documents those of them that can be read.
	bindings    []*workv1alpha2.ResourceBinding
	documents   []*document.Document
	bindingsErr error
	deployments []appsv1.Deployment
	hostErr     error
}

// Examine checks the installation, and the workload too unless its binding is nil.
func (d *Doctor) Examine(ctx context.Context, binding *workv1alpha2.ResourceBinding) []Finding {
	e := d.gather(ctx)
	findings := slices.Concat(
		of("karmada-version", e.checkVersion()),
		of("karmada-flags", e.checkFlags()),
		of("scheduler", e.checkScheduler(ctx)),
		of("crd", e.checkCRD(ctx)),
		of("rights", e.checkRights(ctx)),
		of("clusters", e.checkClusters()),
		of("access", e.checkAccess(ctx)),
		of("regions", e.checkRegions()),
		of("estimators", e.checkEstimators(ctx)),
	)
	if binding != nil {
		findings = append(findings, e.examineWorkload(ctx, binding)...)
	}
	return findings
}

func (d *Doctor) gather(ctx context.Context) *examination {
	e := &examination{Doctor: d}
	objects, err := d.Hub.Clusters(ctx)
	e.fleet, e.fleetErr = clusters.NewFleet(objects...).All(), err

	all, err := hub.ListBindings(ctx, d.Hub.Client)
	if err != nil {
		e.bindingsErr = fmt.Errorf("listing the bindings of all namespaces: %w", err)
	}
	e.bindings = slices.DeleteFunc(all, func(binding *workv1alpha2.ResourceBinding) bool { return !d.Hub.IsOurs(binding) })
	for _, binding := range e.bindings {
		if doc, err := document.Decode(binding.Annotations[v1alpha1.AnnotationPlacement]); err == nil {
			e.documents = append(e.documents, doc)
		}
	}

	if d.Host != nil {
		var list appsv1.DeploymentList
		if err := d.Host.List(ctx, &list, client.InNamespace(d.HostNamespace)); err != nil {
			e.hostErr = fmt.Errorf("listing the host cluster's Deployments: %w", err)
		}
		e.deployments = list.Items
	}
	return e
}
