package ensemble_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// running has, for each cluster and by name, the facts that a restart or a new pod template would change.
type running map[string]map[string]string

func (u *upgrade) running(t *testing.T) running {
	all := running{}
	for _, member := range u.placement.Members {
		api, facts := u.Fleet.Cluster(member.Cluster).Client, all[member.Cluster]
		if facts == nil {
			var set appsv1.StatefulSet
			must.Succeed(t, api.Get(t.Context(), client.ObjectKey{Namespace: ensemble.Namespace, Name: u.Workload}, &set))
			facts = map[string]string{"the pod template": encode(t, set.Spec.Template)}
			all[member.Cluster] = facts
		}
		var pod corev1.Pod
		must.Succeed(t, api.Get(t.Context(), client.ObjectKey{Namespace: ensemble.Namespace, Name: member.Name}, &pod))
		facts["the uid of "+member.Name] = string(pod.UID)
		if member.State == v1alpha1.MemberJoining {
			continue
		}
		for _, container := range []string{u.Name, ensemble.Sidecar} {
			process, err := u.Runner.Machines(member.Cluster).Container(ensemble.Namespace, member.Name, container)
			must.Succeed(t, err)
			facts[fmt.Sprintf("the process of %s in %s", container, member.Name)] = fmt.Sprint(process.PID())
		}
	}
	return all
}

func (before running) stillHolds(t *testing.T, after running, drained string) {
	for cluster, facts := range before {
		for name, was := range facts {
			if now := after[cluster][name]; cluster != drained && now != was {
				t.Errorf("in cluster %s, %s was %s and is %s", cluster, name, was, now)
			}
		}
	}
}

// upgradeAgents gives the first release's StatefulSet today's image, for all but the lowest pods of each cluster.
func (u *upgrade) upgradeAgents(t *testing.T, podsLeftOut, wantNew int) {
	patch := fmt.Appendf(nil, `{"spec":{
		"updateStrategy":{"rollingUpdate":{"partition":%d}},
		"template":{"spec":{
			"initContainers":[{"name":"install-agent","image":%[2]q}],
			"containers":[{"name":"agent","image":%[2]q}]}}}}`, podsLeftOut, ensemble.AgentRepository(program.Current)+":next")
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: ensemble.Namespace, Name: u.Workload}}
	must.Succeed(t, u.Fleet.Hub.Client.Patch(t.Context(), set, client.RawPatch(types.StrategicMergePatchType, patch)))
	members := u.placement.Members
	must.Eventually(t, patience, func(ctx context.Context) error {
		if stopped := u.stoppedServers(); len(stopped) > 1 {
			t.Fatalf("the servers of %v are stopped at once, so writes may stop too", stopped)
		}
		_, upgraded, err := u.agentsByRelease(ctx)
		if err == nil && len(upgraded) != wantNew {
			return fmt.Errorf("the new agents are %+v, and should be %d", upgraded, wantNew)
		}
		return err
	})
	u.settle(t, "2/2/1")
	if !slices.Equal(u.placement.Members, members) {
		t.Errorf("the members were %+v, and are %+v: an upgraded agent should keep its member", members, u.placement.Members)
	}
	for _, member := range members {
		if kept, _ := os.ReadDir(u.volume(member)); slices.ContainsFunc(kept, isSetAside) {
			t.Errorf("%s has set its data aside", member.Name)
		}
	}
}

func (u *upgrade) stoppedServers() (names []string) {
	for _, member := range u.placement.Members {
		if _, err := u.Runner.Machines(member.Cluster).Container(ensemble.Namespace, member.Name, u.Name); err != nil {
			names = append(names, member.Name)
		}
	}
	return names
}

func isSetAside(entry os.DirEntry) bool { return strings.HasPrefix(entry.Name(), "set-aside-") }

// agentsByRelease sorts the members by the program that each one's sidecar really runs.
func (u *upgrade) agentsByRelease(ctx context.Context) (old, upgraded []v1alpha1.Member, err error) {
	firstAgent, err := program.First.Command(ctx, "./cmd/quorum-agent")
	if err != nil {
		return nil, nil, err
	}
	for _, member := range u.placement.Members {
		sidecar, err := u.Runner.Machines(member.Cluster).Container(ensemble.Namespace, member.Name, ensemble.Sidecar)
		if err != nil {
			return nil, nil, err
		}
		commandLine, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", sidecar.PID()))
		if err != nil || len(commandLine) == 0 {
			return nil, nil, errors.Join(fmt.Errorf("the sidecar of %s has ended", member.Name), err)
		}
		if strings.HasPrefix(string(commandLine), firstAgent+"\x00") {
			old = append(old, member)
		} else {
			upgraded = append(upgraded, member)
		}
	}
	return old, upgraded, nil
}

// mix requires old and new agents to run at this moment.
func (u *upgrade) mix(t *testing.T) (old, upgraded []v1alpha1.Member) {
	t.Helper()
	old, upgraded, err := u.agentsByRelease(t.Context())
	must.Succeed(t, err)
	if len(old) == 0 || len(upgraded) == 0 {
		t.Fatalf("the old agents are %+v and the new ones %+v, and there should be both", old, upgraded)
	}
	return old, upgraded
}

// moveUnderOldLeader drains the cluster that has one member. Its successor's StatefulSet is new, and so has today's image.
func (u *upgrade) moveUnderOldLeader(t *testing.T) {
	drained := u.clusterWith(t, 1)
	old, _ := u.mix(t)
	old = slices.DeleteFunc(old, func(member v1alpha1.Member) bool { return member.Cluster == drained })
	u.makeLeader(t, old[0])
	must.Succeed(t, u.Exclude(t.Context(), drained))
	u.approveUntil(t, "a joiner", hasMembers(6))
	u.settle(t, "2/2/1", drained)
	if left, _ := u.mix(t); !slices.Equal(left, old) {
		t.Errorf("the old agents are %+v, and should be %+v", left, old)
	}
}

func (u *upgrade) wipeUnderNewLeader(t *testing.T) {
	old, upgraded := u.mix(t)
	u.makeLeader(t, upgraded[0])
	u.wipe(t, old[0])
	u.awaitLog(t, u.Name, "has run before and lost its data", old[0])
	u.settle(t, "2/2/1")
	if left, _ := u.mix(t); !slices.Equal(left, old) {
		t.Errorf("the old agents are %+v, and should be %+v", left, old)
	}
}
