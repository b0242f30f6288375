// Package inpod runs quorum-agent in a member's pod, with the user's own rights.
package inpod

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
)

// requestTimeout keeps a cluster that has fallen silent from holding up a command about all of them.
const requestTimeout = 15 * time.Second

// Clusters reaches the clusters' API servers, through Karmada's cluster proxy unless the user has given a context.
type Clusters struct {
	Hub *rest.Config
	// Contexts are those of --member-context, by cluster.
	Contexts map[string]*rest.Config
}

// Config is for requests to one cluster. Pass their errors through Explain.
func (c *Clusters) Config(cluster string) *rest.Config {
	config, direct := c.Contexts[cluster]
	if direct {
		config = rest.CopyConfig(config)
	} else {
		config = rest.CopyConfig(c.Hub)
		config.Host = fmt.Sprintf("%s/apis/%s/clusters/%s/proxy",
			strings.TrimSuffix(config.Host, "/"), clusterv1alpha1.GroupVersion, url.PathEscape(cluster))
	}
	if config.Timeout == 0 {
		config.Timeout = requestTimeout
	}
	return config
}

// Core is a client for one cluster's pods and claims.
func (c *Clusters) Core(cluster string) (*corev1client.CoreV1Client, error) {
	return corev1client.NewForConfig(c.Config(cluster))
}

// Explain turns the error of a request to a cluster into one that names the cause and the fix.
// Needs is the right that the request takes there, such as "get pods in the namespace default".
func (c *Clusters) Explain(cluster, needs string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	_, direct := c.Contexts[cluster]
	orDirect := fmt.Sprintf("or go there directly with --member-context %s=CONTEXT", cluster)
	refuse := func(format string, args ...any) error { return live.Refusal(fmt.Sprintf(format, args...)) }
	// An upgraded connection and Karmada's proxy tell their causes in text alone.
	has := func(text string) bool { return strings.Contains(err.Error(), text) }
	switch forbidden := apierrors.IsForbidden(err) || has("is forbidden"); {
	case forbidden && has(`"clusters/proxy"`):
		return refuse("you may not use Karmada's proxy to cluster %s: ask for the rights to get and create clusters/proxy on the hub, %s",
			cluster, orDirect)
	case forbidden && !direct && has("cannot impersonate"):
		return refuse("Karmada may not act as you in cluster %s, which takes a ClusterRoleBinding to clusters/proxy on the hub "+
			"for you and for each of your groups: ask for that, %s (%v)", cluster, orDirect, err)
	case forbidden && has(" cannot "):
		return refuse("you lack a right in cluster %s: ask for the right to %s there (%v)", cluster, needs, err)
	case forbidden || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsConflict(err):
		return refuse("cluster %s refuses: %v", cluster, err)
	case direct:
		return fmt.Errorf("asking cluster %s through its --member-context: %w", cluster, err)
	case has("API endpoint of cluster") || has("impersonatorSecretRef"):
		return refuse("Karmada has no proxy to cluster %s, as is usual in pull mode: start its karmada-agent with "+
			"--cluster-api-endpoint and with KubeImpersonator in --report-secrets, %s", cluster, orDirect)
	}
	return fmt.Errorf("cluster %s does not answer through Karmada's proxy: bring it back, %s: %w", cluster, orDirect, err)
}
