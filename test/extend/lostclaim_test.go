package extend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// loseClaim deletes the claim and the pod of the last member. An empty server under the old id would have
// forgotten its votes, so etcd must have dropped that id by the time that the operator makes the claim again.
func loseClaim(t *testing.T, p placed) {
	witness, victim := p.Members[0], p.Members[len(p.Members)-1]
	entry := func(ctx context.Context) (found *etcdserverpb.Member, err error) {
		err = withEtcd(ctx, witness, func(ctx context.Context, etcd *clientv3.Client) error {
			list, err := etcd.MemberList(ctx)
			if err != nil {
				return err
			}
			for _, server := range list.Members {
				if slices.Contains(server.PeerURLs, "http://"+victim.Address+":2380") {
					found = server
				}
			}
			return nil
		})
		return found, err
	}
	old := must.Value(entry(t.Context()))

	api := world.Cluster(victim.Cluster).Client
	lost := &corev1.PersistentVolumeClaim{}
	must.Succeed(t, api.Get(t.Context(), inDefault(old.Name), lost))
	must.Succeed(t, api.Delete(t.Context(), lost))
	must.Succeed(t, api.Delete(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: old.Name}}))

	must.Await(t, patience, "the member to vote again", func(ctx context.Context) error {
		var claim corev1.PersistentVolumeClaim
		if err := api.Get(ctx, inDefault(old.Name), &claim); err != nil || claim.UID == lost.UID {
			return errors.Join(errors.New("there is no new claim"), err)
		}
		now, err := entry(ctx)
		if now.GetID() == old.ID {
			t.Fatalf("%s has an empty claim, and etcd still lists it under the id %x", old.Name, old.ID)
		}
		if err == nil && (now == nil || now.IsLearner) {
			return fmt.Errorf("etcd lists it as %v", now)
		}
		return err
	})
	awaitWrite(t, victim)
}

// awaitWrite finds the test's first write in a member's own store.
func awaitWrite(t *testing.T, member v1alpha1.Member) {
	t.Helper()
	must.Await(t, patience, "the write on a newcomer", func(ctx context.Context) error {
		return withEtcd(ctx, member, func(ctx context.Context, etcd *clientv3.Client) error {
			found, err := etcd.Get(ctx, "written", clientv3.WithSerializable())
			if err == nil && found.Count != 1 {
				err = errors.New("it is missing")
			}
			return err
		})
	})
}
