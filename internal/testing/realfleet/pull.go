package realfleet

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/network"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/poll"
)

// register runs karmada-agent in a cluster from Karmada's own manifests, as its hack/deploy-karmada-agent.sh does.
func (f *Fleet) register(ctx context.Context, cluster *fleet.Cluster) error {
	if err := f.Links.Firewall(ctx, network.Link{From: HubSite, To: site(cluster.Name)}); err != nil {
		return err
	}
	source, err := program.KarmadaSource(ctx)
	if err != nil {
		return err
	}
	blanks := strings.NewReplacer(
		"{{image_pull_policy}}", "IfNotPresent", "{{karmada_context}}", f.Hub.Name, "{{member_cluster_name}}", cluster.Name,
		"{{member_cluster_api_endpoint}}", cluster.Config.Host, "--v=4", "--cluster-region="+cluster.Spec.Region)
	for _, file := range []string{"namespace", "serviceaccount", "clusterrole", "clusterrolebinding", "karmada-agent"} {
		manifest, err := os.ReadFile(filepath.Join(source, "artifacts", "agent", file+".yaml"))
		if err != nil {
			return err
		}
		if err := cluster.Apply(ctx, []byte(blanks.Replace(string(manifest)))); err != nil {
			return err
		}
	}
	kubeconfig, err := os.ReadFile(f.Hub.Kubeconfig)
	if err != nil {
		return err
	}
	err = cluster.Client.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "karmada-system", Name: "karmada-agent-config"},
		Data:       map[string][]byte{"karmada.config": kubeconfig},
	})
	if err != nil {
		return err
	}
	return poll.Until(ctx, patience, func(ctx context.Context) error { return f.Schedulable(ctx, cluster) })
}
