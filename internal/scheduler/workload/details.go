package workload

import (
	"regexp"
	"slices"
	"strings"

	"github.com/karmada-io/karmada/pkg/util"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// Need is an object of the core group, in the workload's namespace.
type Need struct{ Kind, Name string }

// Peer is a pod's name, where the template has it.
type Peer struct {
	Pod string
	// Where is such as "the variable PEERS".
	Where string
}

// readDetails finds what the warnings need once for each version of a manifest, so that no decision searches its text.
func (t *Template) readDetails(kind settings.Kind, object *unstructured.Unstructured) {
	t.Needs = t.needs()
	completion, _, _ := unstructured.NestedString(object.Object, "spec", "completionMode")
	t.Indexed = completion == string(batchv1.IndexedCompletion)
	// Karmada honours the label on no other kind.
	t.RetainsReplicas = object.GetKind() == util.DeploymentKind && object.GetLabels()[util.RetainReplicasLabel] == util.RetainReplicasValue
	if kind != settings.KindStatefulSet {
		return
	}
	reserved, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "reserveOrdinals")
	list, _ := reserved.([]any)
	t.ReservesOrdinals = len(list) > 0
	t.Peers = t.peers(object.GetName())
	t.RunsAgent = slices.ContainsFunc(t.containers(), func(c corev1.Container) bool {
		return strings.Contains(strings.Join(slices.Concat([]string{c.Image}, c.Command, c.Args), " "), "quorum-agent")
	})
}

func (t *Template) containers() []corev1.Container {
	return slices.Concat(t.Pod.Spec.InitContainers, t.Pod.Spec.Containers)
}

// needs leaves out what is optional, and image pull secrets, without which a pod may start all the same.
func (t *Template) needs() (needs []Need) {
	add := func(kind, name string, optional *bool) {
		if need := (Need{kind, name}); name != "" && !ptr.Deref(optional, false) && !slices.Contains(needs, need) {
			needs = append(needs, need)
		}
	}
	for _, volume := range t.Pod.Spec.Volumes {
		switch {
		case volume.ConfigMap != nil:
			add("ConfigMap", volume.ConfigMap.Name, volume.ConfigMap.Optional)
		case volume.Secret != nil:
			add("Secret", volume.Secret.SecretName, volume.Secret.Optional)
		case volume.PersistentVolumeClaim != nil:
			// A claim template takes the place of the volume that has its name.
			if !slices.ContainsFunc(t.Claims, func(c corev1.PersistentVolumeClaim) bool { return c.Name == volume.Name }) {
				add("PersistentVolumeClaim", volume.PersistentVolumeClaim.ClaimName, nil)
			}
		case volume.Projected != nil:
			for _, source := range volume.Projected.Sources {
				if source.ConfigMap != nil {
					add("ConfigMap", source.ConfigMap.Name, source.ConfigMap.Optional)
				}
				if source.Secret != nil {
					add("Secret", source.Secret.Name, source.Secret.Optional)
				}
			}
		}
	}
	for _, container := range t.containers() {
		for _, source := range container.EnvFrom {
			if source.ConfigMapRef != nil {
				add("ConfigMap", source.ConfigMapRef.Name, source.ConfigMapRef.Optional)
			}
			if source.SecretRef != nil {
				add("Secret", source.SecretRef.Name, source.SecretRef.Optional)
			}
		}
		for _, variable := range container.Env {
			from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
			if from.ConfigMapKeyRef != nil {
				add("ConfigMap", from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Optional)
			}
			if from.SecretKeyRef != nil {
				add("Secret", from.SecretKeyRef.Name, from.SecretKeyRef.Optional)
			}
		}
	}
	if account := t.Pod.Spec.ServiceAccountName; account != "default" {
		add("ServiceAccount", account, nil)
	}
	add("Service", t.Service, nil)
	return needs
}

// KeysNeededOf lists the keys of a ConfigMap that a variable or a volume names, unless it is optional.
func (t *Template) KeysNeededOf(configMap string) (keys []string) {
	add := func(name string, optional *bool, items ...corev1.KeyToPath) {
		for _, item := range items {
			if name == configMap && !ptr.Deref(optional, false) && !slices.Contains(keys, item.Key) {
				keys = append(keys, item.Key)
			}
		}
	}
	for _, container := range t.containers() {
		for _, variable := range container.Env {
			if from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{}).ConfigMapKeyRef; from != nil {
				add(from.Name, from.Optional, corev1.KeyToPath{Key: from.Key})
			}
		}
	}
	for _, volume := range t.Pod.Spec.Volumes {
		if from := volume.ConfigMap; from != nil {
			add(from.Name, from.Optional, from.Items...)
		}
		for _, source := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
			if from := source.ConfigMap; from != nil {
				add(from.Name, from.Optional, from.Items...)
			}
		}
	}
	return keys
}

// hostLabel matches one label of a host name.
var hostLabel = regexp.MustCompile(`[A-Za-z0-9_-]+`)

func (t *Template) peers(workload string) (peers []Peer) {
	search := func(where string, texts ...string) {
		for _, label := range hostLabel.FindAllString(strings.Join(texts, " "), -1) {
			ordinal, named := strings.CutPrefix(label, workload+"-")
			isPod := named && ordinal != "" && strings.Trim(ordinal, "0123456789") == ""
			if peer := (Peer{Pod: label, Where: where}); isPod && !slices.Contains(peers, peer) {
				peers = append(peers, peer)
			}
		}
	}
	for _, container := range t.containers() {
		for _, variable := range container.Env {
			search("the variable "+variable.Name, variable.Value)
		}
		search("the command of the container "+container.Name, slices.Concat(container.Command, container.Args)...)
	}
	return peers
}
