package doctor

import (
	"context"
	"errors"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/lookup"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/inpod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ca"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

const (
	namespace = "db"
	system    = "karmada-system"
	suffix    = ".etcd.db.svc.clusterset.local"
)

var storeKind = schema.GroupVersionKind{Group: "example.test", Version: "v1", Kind: "Store"}

// site is a sound installation, with the etcd example in three clusters and a spare one, for a test to break.
type site struct {
	now                time.Time
	clusters           []*clusterv1alpha1.Cluster
	karmada, scheduler *corev1.Container
	lease              *coordinationv1.Lease
	account            *corev1.ServiceAccount
	crd                *apiextensionsv1.CustomResourceDefinition
	crdBinding         *workv1alpha2.ClusterResourceBinding
	namespace          *corev1.Namespace
	set                *appsv1.StatefulSet
	policy             *policyv1alpha1.PropagationPolicy
	binding            *workv1alpha2.ResourceBinding
	doc                *document.Document
	authority          *ca.Authority
	secret             *corev1.Secret

	// more are further objects of the hub, and absent those that it lacks.
	more, absent []client.Object
	// forbidden names the Go type that the user may not read, and denied the resource that the scheduler may not.
	forbidden, denied string
	noHost            bool
	// unknown is a name that no pod resolves. closed is a cluster that the user may not enter, and silent one that does not answer.
	unknown, closed, silent string
}

func readManifest[T any](t *testing.T, path string) *T {
	text, err := os.ReadFile("../../../deploy/" + path)
	must.Succeed(t, err)
	object := new(T)
	must.Succeed(t, yaml.Unmarshal(text, object))
	return object
}

func newSite(t *testing.T) *site {
	own := metav1.ObjectMeta{Namespace: system, Name: v1alpha1.SchedulerName}
	s := &site{
		now:       time.Now(),
		karmada:   &corev1.Container{Image: "registry.test:5000/karmada/karmada-controller-manager:v1.18.2", Args: []string{"--v=2"}},
		scheduler: &corev1.Container{Image: "quorum-scheduler:dev"},
		lease: &coordinationv1.Lease{ObjectMeta: own, Spec: coordinationv1.LeaseSpec{
			HolderIdentity: ptr.To("pod-1"), LeaseDurationSeconds: ptr.To[int32](15), RenewTime: ptr.To(metav1.NowMicro()),
		}},
		account:    &corev1.ServiceAccount{ObjectMeta: own},
		crd:        readManifest[apiextensionsv1.CustomResourceDefinition](t, "crds/membershipreports.yaml"),
		crdBinding: &workv1alpha2.ClusterResourceBinding{ObjectMeta: metav1.ObjectMeta{Name: crdName + "-customresourcedefinition"}},
		set:        readManifest[appsv1.StatefulSet](t, "examples/etcd/statefulset.yaml"),
		policy:     readManifest[policyv1alpha1.PropagationPolicy](t, "examples/etcd/policy.yaml"),
		authority:  must.Value(ca.New("members")),
		secret:     &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "etcd"}},
	}
	s.set.Namespace, s.policy.Namespace = namespace, namespace
	s.namespace = &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace, Labels: s.set.Labels}}
	s.binding = &workv1alpha2.ResourceBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "etcd-statefulset", Annotations: map[string]string{
			policyv1alpha1.PropagationPolicyNamespaceAnnotation: namespace, policyv1alpha1.PropagationPolicyNameAnnotation: "etcd",
		}},
		Spec: workv1alpha2.ResourceBindingSpec{
			Resource:      workv1alpha2.ObjectReference{APIVersion: "apps/v1", Kind: "StatefulSet", Namespace: namespace, Name: "etcd"},
			SchedulerName: v1alpha1.SchedulerName, Replicas: 3, Placement: &s.policy.Spec.Placement,
		},
	}
	s.doc = &document.Document{Placement: v1alpha1.Placement{
		APIVersion: v1alpha1.APIVersion, EnsembleID: "e1", Epoch: 1, Phase: v1alpha1.PhaseStable, Bootstrapped: true,
		Workload: v1alpha1.Workload{APIVersion: "apps/v1", Kind: "StatefulSet", Namespace: namespace, Name: "etcd"},
		Mode:     v1alpha1.ModeQuorum, Gate: v1alpha1.GateReported, Replicas: 3, Quorum: 2,
	}}
	for block, name := range []string{"east", "north", "south", "west"} {
		s.addCluster(name)
		if name != "west" {
			s.addMember(name, int32(block))
		}
	}
	s.issue(time.Time{}, "*.east"+suffix, "*.north"+suffix, "*.south"+suffix, "*.west"+suffix)
	return s
}

func (s *site) addCluster(name string) {
	s.clusters = append(s.clusters, &clusterv1alpha1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: clusterv1alpha1.ClusterSpec{Region: name, SyncMode: clusterv1alpha1.Push},
		Status: clusterv1alpha1.ClusterStatus{
			KubernetesVersion: "v1.35.0", APIEnablements: []clusterv1alpha1.APIEnablement{{GroupVersion: v1alpha1.APIVersion}},
			Conditions: []metav1.Condition{{Type: clusterv1alpha1.ClusterConditionReady, Status: metav1.ConditionTrue}},
		},
	})
	s.crdBinding.Spec.Clusters = append(s.crdBinding.Spec.Clusters, workv1alpha2.TargetCluster{Name: name})
}

func (s *site) addMember(cluster string, block int32) {
	name := []string{"etcd-0", "etcd-10", "etcd-20"}[block]
	s.doc.Members = append(s.doc.Members, v1alpha1.Member{
		ID: 10*block + 1, Name: name, Cluster: cluster, Address: name + "." + cluster + suffix, State: v1alpha1.MemberActive, Since: 1,
	})
	s.doc.Clusters = append(s.doc.Clusters, v1alpha1.Cluster{Name: cluster, Replicas: 1, OrdinalStart: 10 * block})
	memory := &s.doc.Memory
	memory.Hosts = append(memory.Hosts, steps.Host{Name: cluster, ClusterID: cluster, Block: block, OrdinalStart: 10 * block, Used: 1})
	memory.Spent = append(memory.Spent, block)
	s.binding.Spec.Clusters = append(s.binding.Spec.Clusters, workv1alpha2.TargetCluster{Name: cluster, Replicas: 1})
	status := &s.binding.Status
	status.AggregatedStatus = append(status.AggregatedStatus, workv1alpha2.AggregatedStatusItem{ClusterName: cluster, Applied: true})
}

func (s *site) issue(notAfter time.Time, hosts ...string) {
	issued := must.Value(s.authority.Issue(ca.Request{Name: "member", Hosts: hosts, NotAfter: notAfter}))
	s.secret.Data = map[string][]byte{"tls.crt": issued.CertPEM, "tls.key": issued.KeyPEM, "ca.crt": issued.CAPEM}
}

func (s *site) west() *clusterv1alpha1.Cluster { return s.clusters[3] }

func (s *site) examine(t *testing.T) []Finding {
	s.binding.Annotations[v1alpha1.AnnotationPlacement] += s.doc.Encode()
	objects := append([]client.Object{s.lease, s.account, s.crd, s.crdBinding, s.namespace, s.set, s.policy, s.binding, s.secret}, s.more...)
	for _, cluster := range s.clusters {
		objects = append(objects, cluster)
	}
	objects = slices.DeleteFunc(objects, func(object client.Object) bool { return slices.Contains(s.absent, object) })
	d := &Doctor{
		Hub:           &live.Hub{Client: s.serve(t, objects...), Namespace: namespace, SchedulerName: v1alpha1.SchedulerName},
		HostNamespace: system, HubNamespace: system, Now: s.now, Resolve: s.resolve, MayExec: s.mayExec,
	}
	if !s.noHost {
		d.Host = s.serve(t, deploymentOf("controllers", s.karmada), deploymentOf("scheduler", s.scheduler))
	}
	return d.Examine(t.Context(), s.binding)
}

func deploymentOf(name string, container *corev1.Container) *appsv1.Deployment {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: system, Name: name}}
	deployment.Spec.Template.Spec.Containers = []corev1.Container{*container}
	return deployment
}

func (s *site) serve(t *testing.T, objects ...client.Object) client.Client {
	scheme := hub.NewScheme()
	must.Succeed(t, errors.Join(AddToScheme(scheme), coordinationv1.AddToScheme(scheme)))
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(storeKind, meta.RESTScopeNamespace)
	refuse := func(pointer reflect.Type) error {
		if name := pointer.Elem().Name(); name == s.forbidden {
			return apierrors.NewForbidden(schema.GroupResource{Resource: name}, "", errors.New("no right"))
		}
		return nil
	}
	return fake.NewClientBuilder().WithScheme(scheme).WithRESTMapper(mapper).WithObjects(objects...).WithInterceptorFuncs(interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
			if err := refuse(reflect.TypeOf(object)); err != nil {
				return err
			}
			return c.Get(ctx, key, object)
		},
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
			if err := refuse(reflect.TypeOf(list)); err != nil {
				return err
			}
			return c.List(ctx, list, options...)
		},
		Create: func(_ context.Context, _ client.WithWatch, object client.Object, _ ...client.CreateOption) error {
			review := object.(*authorizationv1.SubjectAccessReview)
			review.Status.Allowed = review.Spec.ResourceAttributes.Resource != s.denied
			return refuse(reflect.TypeOf(object))
		},
	}).Build()
}

func (s *site) resolve(_ context.Context, pod inpod.Pod, names []string) (results []lookup.Result, err error) {
	if pod.Cluster == s.silent {
		return nil, errors.New("the cluster does not answer")
	}
	for _, name := range names {
		if name == s.unknown {
			results = append(results, lookup.Result{Name: name, Error: "no such host"})
		} else {
			results = append(results, lookup.Result{Name: name, Addresses: []string{"127.0.0.1"}})
		}
	}
	return results, nil
}

func (s *site) mayExec(_ context.Context, cluster, _ string) (bool, error) {
	if cluster == s.silent {
		return false, errors.New("the cluster does not answer")
	}
	return cluster != s.closed, nil
}
