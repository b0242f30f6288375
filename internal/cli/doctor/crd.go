package doctor

import (
	"context"
	"reflect"
	"slices"
	"strings"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	"github.com/karmada-io/karmada/pkg/util/names"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
)

const (
	crdName   = "membershipreports." + v1alpha1.Group
	crdObject = "CustomResourceDefinition " + crdName
	applyCRDs = "run `kubectl apply -f deploy/crds` on the hub, from this release"
)

func (e *examination) checkCRD(ctx context.Context) []Finding {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := e.Hub.Client.Get(ctx, client.ObjectKey{Name: crdName}, crd); apierrors.IsNotFound(err) {
		return one(Failed, crdObject, "the hub lacks it, so no step under gate Reported can end", applyCRDs)
	} else if err != nil {
		return unread(crdObject, err)
	}
	var status apiextensionsv1.JSONSchemaProps
	for _, version := range crd.Spec.Versions {
		if version.Name == v1alpha1.SchemeGroupVersion.Version && version.Served && version.Schema != nil {
			status = version.Schema.OpenAPIV3Schema.Properties["status"]
		}
	}
	if missing := missingFields(reflect.TypeFor[v1alpha1.MembershipStatus](), status, "status"); len(missing) > 0 {
		return one(Failed, crdObject, "it is older than this release, so the clusters drop a report's "+listed(missing), applyCRDs)
	}
	return orPassed(e.checkCRDInClusters(ctx), crdObject, "the hub and every cluster have this release's")
}

// missingFields returns the paths of a type's JSON fields that a schema lacks.
func missingFields(of reflect.Type, schema apiextensionsv1.JSONSchemaProps, path string) (missing []string) {
	switch {
	case of.Kind() == reflect.Pointer:
		return missingFields(of.Elem(), schema, path)
	case of.Kind() == reflect.Slice && schema.Items != nil && schema.Items.Schema != nil:
		return missingFields(of.Elem(), *schema.Items.Schema, path)
	// Another package's struct, such as a time, has a form of its own.
	case of.Kind() != reflect.Struct || of.PkgPath() != reflect.TypeFor[v1alpha1.MembershipStatus]().PkgPath():
		return nil
	}
	for field := range of.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if property, found := schema.Properties[name]; found {
			missing = append(missing, missingFields(field.Type, property, path+"."+name)...)
		} else {
			missing = append(missing, path+"."+name)
		}
	}
	return missing
}

func (e *examination) checkCRDInClusters(ctx context.Context) (findings []Finding) {
	if e.fleetErr != nil {
		return unread(crdObject, e.fleetErr)
	}
	binding, err := hub.GetBinding(ctx, e.Hub.Client, client.ObjectKey{Name: names.GenerateBindingName("CustomResourceDefinition", crdName)})
	if apierrors.IsNotFound(err) {
		return one(Failed, crdObject, "no policy sends it to the clusters", applyCRDs)
	} else if err != nil {
		return unread(crdObject, err)
	}
	refusals := refusalsOf(binding)
	var lacking, down []string
	for _, c := range e.fleet {
		switch {
		case !c.Ready:
			down = append(down, c.Name)
		case refusals[c.Name] != "":
			findings = append(findings, one(Failed, clustersNamed(c.Name), "Karmada cannot apply the CRD there: "+refusals[c.Name],
				"mend that cause; if the cluster has a copy of its own, set conflictResolution to Overwrite in the CRD's policy")...)
		case !binding.Spec.TargetContains(c.Name) || !slices.ContainsFunc(c.Object.Status.APIEnablements, servesReports):
			lacking = append(lacking, c.Name)
		}
	}
	if len(lacking) > 0 {
		findings = append(findings, one(Failed, clustersNamed(lacking...), "the CRD has not arrived, so no member there can report",
			applyCRDs+"; the scheduler must run, since it places the CRD too")...)
	}
	if len(down) > 0 {
		findings = append(findings, one(Unchecked, clustersNamed(down...), "what a cluster serves is unknown while it is not ready",
			"run this again once it is back")...)
	}
	return findings
}

func servesReports(api clusterv1alpha1.APIEnablement) bool {
	return api.GroupVersion == v1alpha1.APIVersion
}
