// Command record saves a sample of each format that outlives a process: it takes the ZooKeeper
// example through its phases on the local fleet, and copies what the scheduler and the agents store.
//
//	go run ./test/formats/record test/formats/testdata/NAME
//
// Record a new folder when a format gains a field. Never edit or delete an old one.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/poll"
)

const patience = 5 * time.Minute

const stateless = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "web:1"}]}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: web
  annotations: {quorum-scheduler.io/arch: x86, quorum-scheduler.io/failover-after: 0s}
spec:
  schedulerName: quorum-scheduler
  placement: {}
  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, name: web}]
`

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: go run ./test/formats/record NEW-FOLDER")
		os.Exit(2)
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

type recorder struct {
	*ensemble.Ensemble
	dir string
	// joining is a document in the middle of a step.
	joining *document.Document
}

func run(ctx context.Context, dir string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return fmt.Errorf("samples go in a new folder: %w", err)
	}
	options := fleet.Options{NoDefaultScheduler: true}
	for i, region := range []string{"east", "west", "north", "south"} {
		options.Clusters = append(options.Clusters, fleet.ClusterSpec{
			Name: string(rune('a' + i)), Provider: "local", Region: region, Zones: []string{"z1"},
			Labels: map[string]string{"kubernetes.io/arch": "amd64"}, Nodes: fleet.Nodes(2, "amd64"),
		})
	}
	f, err := fleet.Start(ctx, options)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	r := &recorder{dir: dir}
	if r.Ensemble, err = ensemble.New(ctx, f, ensemble.ZooKeeper); err != nil {
		return err
	}
	if _, err := f.StartScheduler(ctx, "quorum-scheduler"); err != nil {
		return err
	}
	return r.story(ctx)
}

func (r *recorder) story(ctx context.Context) error {
	bindings, err := r.Fleet.Hub.Client.Watch(ctx, &workv1alpha2.ResourceBindingList{})
	if err != nil {
		return err
	}
	defer bindings.Stop()
	// until saves each document as it passes, and returns at one of the ensemble's that is wanted.
	until := func(wanted func(*document.Document) bool) error {
		for {
			select {
			case <-time.After(patience):
				return errors.New("the ensemble has come to rest too early")
			case event := <-bindings.ResultChan():
				binding, is := event.Object.(*workv1alpha2.ResourceBinding)
				if !is {
					return fmt.Errorf("watching bindings: %v", event)
				}
				if doc, err := r.saveDocument(binding); err != nil || doc != nil && doc.Workload.Name == r.Workload && wanted(doc) {
					return err
				}
			}
		}
	}
	in := func(phase v1alpha1.Phase) func(*document.Document) bool {
		return func(doc *document.Document) bool { return doc.Phase == phase }
	}
	policy := &policyv1alpha1.PropagationPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: ensemble.Namespace, Name: r.Workload}}
	set := func(setting, value string) error {
		return r.Fleet.Hub.Client.Patch(ctx, policy,
			client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, setting, value)))
	}

	for _, step := range []func() error{
		func() error { return errors.Join(r.Deploy(ctx, nil), r.Fleet.Hub.Apply(ctx, []byte(stateless))) },
		func() error { return until(in(v1alpha1.PhaseStable)) },
		func() error { return set(v1alpha1.SettingApproval, "Target") },
		func() error {
			placement, err := r.Placement(ctx)
			if err == nil {
				r.Kill(placement.Members[0].Cluster)
			}
			return err
		},
		func() error { return until(func(doc *document.Document) bool { return doc.NotBefore != nil }) },
		func() error { return set(v1alpha1.SettingFailoverAfter, "0s") },
		func() error { return until(func(doc *document.Document) bool { return doc.Awaiting != "" }) },
		func() error { return set(v1alpha1.SettingApproval, "None") },
		func() error { return until(in(v1alpha1.PhaseStable)) },
		func() error { return poll.Until(ctx, patience, r.saveObjects) },
		func() error { return set(v1alpha1.SettingSpread, "wide") },
		func() error { return until(in(v1alpha1.PhaseHeld)) },
		r.saveEveryField,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// saveDocument keeps the latest document of each sort.
func (r *recorder) saveDocument(binding *workv1alpha2.ResourceBinding) (*document.Document, error) {
	text, placed := binding.Annotations[v1alpha1.AnnotationPlacement]
	if !placed {
		return nil, nil
	}
	doc, err := document.Decode(text)
	if err != nil {
		return nil, err
	}
	sort := []string{doc.Workload.Name, string(doc.Phase)}
	if doc.Awaiting != "" {
		sort = append(sort, "awaiting")
	}
	for _, member := range doc.Members {
		if member.State != v1alpha1.MemberActive {
			sort = append(sort, string(member.State))
		}
		if member.State == v1alpha1.MemberJoining {
			r.joining = doc
		}
	}
	return doc, r.save("documents/"+strings.ToLower(strings.Join(sort, "-"))+".json", []byte(text))
}
