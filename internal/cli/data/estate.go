package data

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
)

// record is what is left on the hub of a deleted ensemble.
type record struct {
	metav1.ObjectMeta
	last *v1alpha1.Placement
}

// findOwners returns the ensembles and the records with that name, or all, and the hub's part of the estate.
func (f *Fleet) findOwners(ctx context.Context, name string) (ensembles []*Ensemble, records []record, e estate, err error) {
	var sets appsv1.StatefulSetList
	if err := f.Hub.Client.List(ctx, &sets, client.InNamespace(f.Hub.Namespace)); err != nil {
		return nil, nil, e, fmt.Errorf("listing the StatefulSets: %w", err)
	}
	e.sets = sets.Items
	bindings, err := f.Hub.Workloads(ctx)
	if err != nil {
		return nil, nil, e, err
	}
	for _, binding := range bindings {
		resource := binding.Spec.Resource
		if set := e.set(resource.Name); set == nil || set.UID != resource.UID || name != "" && name != resource.Name {
			continue
		}
		if ensemble, err := f.ensembleOf(binding); err == nil && ensemble.isOurs {
			ensembles = append(ensembles, ensemble)
		} else if name != "" {
			return nil, nil, e, cmp.Or(err, refuse("%s is placed by another scheduler, so its members are unknown", name))
		}
	}
	if records, err = f.records(ctx); err != nil {
		return nil, nil, e, err
	}
	for _, r := range records {
		e.deleted = append(e.deleted, r.last.Workload.Name)
	}
	// A StatefulSet of that name uses the record, whichever scheduler places it.
	records = slices.DeleteFunc(records, func(r record) bool {
		return e.set(r.last.Workload.Name) != nil || name != "" && name != r.last.Workload.Name
	})
	if name != "" && len(ensembles)+len(records) == 0 {
		return nil, nil, e, fmt.Errorf("%s has no placed StatefulSet %s, and no record of a deleted one; check the name", f.Hub.Where(), name)
	}
	return ensembles, records, e, nil
}

func (f *Fleet) records(ctx context.Context) (records []record, err error) {
	var policies policyv1alpha1.OverridePolicyList
	if err := f.Hub.Client.List(ctx, &policies, client.InNamespace(f.Hub.Namespace), client.HasLabels{delivery.LabelGenerated}); err != nil {
		return nil, fmt.Errorf("listing the OverridePolicies: %w", err)
	}
	for _, policy := range policies.Items {
		if override := delivery.ReadOverride(&policy); override != nil && override.Record {
			last, err := document.Decode(override.Recovery)
			if err != nil {
				f.Tell(fmt.Sprintf("Warning: the record %s is left out, because it is damaged: %v", policy.Name, err))
				continue
			}
			records = append(records, record{ObjectMeta: policy.ObjectMeta, last: &last.Placement})
		}
	}
	return records, nil
}

// DeletedWorkloads names those that have left a record.
func (f *Fleet) DeletedWorkloads(ctx context.Context) (names []string, err error) {
	records, err := f.records(ctx)
	for _, r := range records {
		names = append(names, r.last.Workload.Name)
	}
	return names, err
}

// takeStock reads every cluster, since nothing remembers which ones a member has left.
func (f *Fleet) takeStock(ctx context.Context, e *estate) error {
	clusters, err := f.Hub.Clusters(ctx)
	if err != nil {
		return err
	}
	replies := make([]reply[stock], len(clusters))
	inParallel(clusters, func(i int, cluster *clusterv1alpha1.Cluster) {
		replies[i].answer, replies[i].err = f.stockOf(ctx, cluster.Name)
	})
	e.stocks = map[string]stock{}
	for i, r := range replies {
		if name := clusters[i].Name; r.err == nil {
			e.stocks[name] = r.answer
		} else {
			e.unseen = append(e.unseen, name)
			f.Tell(fmt.Sprintf("Warning: the claims in cluster %s are left out: %v", name, r.err))
		}
	}
	return nil
}

func (f *Fleet) stockOf(ctx context.Context, cluster string) (stock, error) {
	namespace := f.Hub.Namespace
	explain := func(err error) error {
		return f.Clusters.Explain(cluster, "list persistentvolumeclaims, pods and statefulsets in the namespace "+namespace, err)
	}
	api, err := kubernetes.NewForConfig(f.Clusters.Config(cluster))
	if err != nil {
		return stock{}, err
	}
	claims, err := api.CoreV1().PersistentVolumeClaims(namespace).List(ctx, metav1.ListOptions{})
	if err != nil || len(claims.Items) == 0 {
		return stock{}, explain(err)
	}
	pods, err := api.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return stock{}, explain(err)
	}
	sets, err := api.AppsV1().StatefulSets(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return stock{}, explain(err)
	}
	return stock{claims: claims.Items, pods: pods.Items, sets: sets.Items}, nil
}
