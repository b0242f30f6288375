package live

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	"github.com/karmada-io/karmada/pkg/util"
	"github.com/karmada-io/karmada/pkg/util/names"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

const cannotTell = "cannot tell whether the members have loaded the latest settings and certificates: "

// digests are those of the files that a pod can mount, by name. Two objects may have the same key.
type digests map[string][]string

func (d digests) add(kind string, manifest []byte) error {
	var configMap corev1.ConfigMap
	var secret corev1.Secret
	if kind == "Secret" {
		if err := json.Unmarshal(manifest, &secret); err != nil {
			return err
		}
	} else if err := json.Unmarshal(manifest, &configMap); err != nil {
		return err
	}
	files := map[string][]byte{}
	maps.Copy(files, secret.Data)
	maps.Copy(files, configMap.BinaryData)
	for name, text := range configMap.Data {
		files[name] = []byte(text)
	}
	for name, text := range files {
		d[name] = append(d[name], fmt.Sprintf("%x", sha256.Sum256(text)))
	}
	return nil
}

// outdated names a loaded file that differs from every file of its name, or returns "".
func (d digests) outdated(loaded map[string]string) string {
	for _, name := range slices.Sorted(maps.Keys(loaded)) {
		if len(d[name]) > 0 && !slices.Contains(d[name], loaded[name]) {
			return name
		}
	}
	return ""
}

// checkConfiguration compares what the servers have loaded with the hub's ConfigMaps and Secrets.
// The phase stays Stable until a kubelet has mounted an edit, which can take over a minute.
func (h *Hub) checkConfiguration(ctx context.Context, progress *Progress, object *unstructured.Unstructured) error {
	report := &progress.Report
	if report.Workload.Kind != "StatefulSet" {
		return nil
	}
	template, err := workload.FromObject(settings.KindStatefulSet, object)
	if err != nil {
		return err
	}
	for _, cluster := range report.Clusters {
		statuses, err := h.reportedIn(ctx, report.Workload, cluster.Name)
		if err != nil {
			return err
		}
		latest, err := h.filesFor(ctx, cluster.Name, report.Workload.Namespace, template.Needs)
		if err != nil {
			return err
		}
		progress.compare(report.MembersIn(cluster.Name), statuses, latest)
	}
	return nil
}

func (p *Progress) compare(members []v1alpha1.Member, statuses map[int32]v1alpha1.MemberStatus, latest digests) {
	for _, member := range members {
		loaded := statuses[member.ID].Loaded
		if file := latest.outdated(loaded); file != "" && p.Lacks == "" {
			p.Lacks = fmt.Sprintf("%s in cluster %s has yet to load the latest %s", member.Name, member.Cluster, file)
		}
		if len(loaded) == 0 && len(latest) > 0 && p.Unchecked == "" {
			p.Unchecked = fmt.Sprintf("%sno report says what %s in cluster %s has loaded; "+
				"with the agent, upgrade it and the MembershipReport CRD", cannotTell, member.Name, member.Cluster)
		}
	}
}

// reportedIn is what a cluster's report says of the members, by id. An earlier agent or CRD says nothing.
func (h *Hub) reportedIn(ctx context.Context, of v1alpha1.Workload, cluster string) (map[int32]v1alpha1.MemberStatus, error) {
	var work workv1alpha1.Work
	if err := h.Client.Get(ctx, delivery.WorkKey(of, delivery.ReportWork, cluster), &work); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	statuses := map[int32]v1alpha1.MemberStatus{}
	if generated := delivery.ReadGeneratedWork(&work); generated != nil && generated.Report != nil {
		for _, member := range generated.Report.Members {
			statuses[member.ID] = member
		}
	}
	return statuses, nil
}

// filesFor goes by the hub's objects, and by a cluster's Work where an override changes one.
func (h *Hub) filesFor(ctx context.Context, cluster, namespace string, needs []workload.Need) (digests, error) {
	files := digests{}
	for _, need := range needs {
		if need.Kind != "ConfigMap" && need.Kind != "Secret" {
			continue
		}
		object, work := &unstructured.Unstructured{}, &workv1alpha1.Work{}
		object.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(need.Kind))
		workName := names.GenerateWorkName(need.Kind, need.Name, namespace)
		workKey := client.ObjectKey{Namespace: names.GenerateExecutionSpaceName(cluster), Name: workName}
		for key, into := range map[client.ObjectKey]client.Object{{Namespace: namespace, Name: need.Name}: object, workKey: work} {
			if err := h.Client.Get(ctx, key, into); client.IgnoreNotFound(err) != nil {
				return nil, err
			}
		}
		manifest, err := json.Marshal(object.Object)
		isOverridden := work.Annotations[util.AppliedOverrides] != "" || work.Annotations[util.AppliedClusterOverrides] != ""
		if manifests := work.Spec.Workload.Manifests; isOverridden && len(manifests) == 1 {
			manifest = manifests[0].Raw
		}
		if err == nil {
			err = files.add(need.Kind, manifest)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the %s %s: %w", need.Kind, need.Name, err)
		}
	}
	return files, nil
}
