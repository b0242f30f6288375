package realfleet

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"text/template"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ca"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/realfleet/sandbox"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/realfleet/wan"
)

var (
	//go:embed node
	nodeFiles     embed.FS
	nodeTemplates = template.Must(template.ParseFS(nodeFiles, "node/*"))
)

type node struct {
	host wan.Host
	// boot is the node's process 1.
	boot *fleet.Process
}

// node returns the node of that name. It panics if there is none.
func (i *infrastructure) node(name string) node {
	i.mu.Lock()
	defer i.mu.Unlock()
	found, exists := i.nodes[name]
	if !exists {
		panic(fmt.Sprintf("the fleet has no node %q", name))
	}
	return found
}

// nodeSettings fill the templates in node/.
type nodeSettings struct {
	// Dir holds the filled templates and the credentials.
	Dir                     string
	PodRange, Registry, DNS string
	ProxyMode               string
	Serving                 ca.Files
}

// startNode starts containerd, a kubelet and kube-proxy on a host of their own, and waits until the node is ready.
func (i *infrastructure) startNode(ctx context.Context, f *fleet.Fleet, cluster *fleet.Cluster, name string) error {
	host, err := i.network.AddHost(ctx, site(cluster.Name), name)
	if err != nil {
		return err
	}
	settings := nodeSettings{Dir: filepath.Join(cluster.Dir, name), PodRange: host.PodRange, Registry: i.registryURL, DNS: dnsServiceIP}
	kubelet, proxy := i.programs["kubelet"], i.programs["kube-proxy"]
	settings.ProxyMode = "nftables"
	if other := cluster.Spec.Kubernetes; other != "" {
		// Every version has this mode.
		kubelet, proxy, settings.ProxyMode = filepath.Join(other, "kubelet"), filepath.Join(other, "kube-proxy"), "iptables"
	}
	if settings.Serving, err = f.CA.IssueFiles(settings.Dir, ca.Request{Name: name, Hosts: []string{host.IP}}); err != nil {
		return err
	}
	state, logs := filepath.Join(stateDir, "nodes", name), filepath.Join(f.Dir, "logs", name)
	machine, machineErr := sandbox.Machine(name)
	err = errors.Join(machineErr, settings.write(cluster, name), os.MkdirAll(logs, 0o755))
	if err != nil {
		return err
	}
	command := slices.Concat(host.Launcher, machine, []string{
		"env", "--ignore-environment", "--chdir=" + settings.Dir, "PATH=/usr/sbin:/usr/bin:/sbin:/bin",
		"sh", "-eu", "boot.sh", name, state, pool(cluster), logs, kubelet, proxy,
	})
	boot, err := f.Run(name, command[0], command[1:]...)
	if err != nil {
		return err
	}
	i.mu.Lock()
	i.nodes[name] = node{host: host, boot: boot}
	i.mu.Unlock()
	return boot.Await(ctx, func(ctx context.Context) error {
		var node corev1.Node
		if err := cluster.Client.Get(ctx, client.ObjectKey{Name: name}, &node); err != nil {
			return fmt.Errorf("see %s: %w", logs, err)
		}
		// A node is born with the taint not-ready.
		if len(node.Spec.Taints) > 0 {
			return fmt.Errorf("see %s: the node has the taints %v", logs, node.Spec.Taints)
		}
		return nil
	})
}

func (s nodeSettings) write(cluster *fleet.Cluster, node string) error {
	for _, file := range nodeTemplates.Templates() {
		var text bytes.Buffer
		if err := file.Execute(&text, s); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(s.Dir, file.Name()), text.Bytes(), 0o600); err != nil {
			return err
		}
	}
	kubelet, kubeletErr := cluster.KubeconfigForUser("system:node:"+node, "system:nodes")
	proxy, proxyErr := cluster.KubeconfigForUser("system:kube-proxy")
	return errors.Join(kubeletErr, proxyErr,
		os.Rename(kubelet, filepath.Join(s.Dir, "kubelet.kubeconfig")), os.Rename(proxy, filepath.Join(s.Dir, "kube-proxy.kubeconfig")))
}
