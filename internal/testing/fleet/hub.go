package fleet

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ca"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
)

const hubName = "hub"

// hub starts Karmada's components on a ControlPlane.
type hub struct {
	*ControlPlane
	// source is the folder of Karmada's module.
	source string
}

func (f *Fleet) startHub(ctx context.Context) (*ControlPlane, error) {
	source, err := program.KarmadaSource(ctx)
	if err != nil {
		return nil, err
	}
	plane, err := f.newControlPlane(hubName, "*.karmada-system.svc", "*.karmada-system.svc.cluster.local")
	if err != nil {
		return nil, err
	}
	h := hub{ControlPlane: plane, source: source}
	for _, step := range []func(context.Context) error{
		h.startAggregator, h.installAPIs, h.startAggregatedServers, h.startWebhook, h.startControllers, h.startSchedulers,
	} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	f.report("Karmada is up")
	return plane, nil
}

// startAggregator starts an API server that can pass requests on to Karmada's own.
func (h hub) startAggregator(ctx context.Context) error {
	authority, err := ca.New("front-proxy")
	if err != nil {
		return err
	}
	proxy, err := authority.IssueFiles(filepath.Join(h.Dir, "front-proxy"), ca.Request{Name: "front-proxy"})
	if err != nil {
		return err
	}
	return h.startAPIServer(ctx, noEndpoints,
		"--disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection",
		"--proxy-client-cert-file="+proxy.Cert, "--proxy-client-key-file="+proxy.Key,
		"--requestheader-client-ca-file="+proxy.CA, "--requestheader-allowed-names=front-proxy",
		"--requestheader-username-headers=X-Remote-User", "--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-")
}

// proxyRights is what Karmada's installers give their administrator. The proxy acts only for those whom a binding names.
const proxyRights = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: cluster-proxy-admin}
rules: [{apiGroups: [cluster.karmada.io], resources: [clusters/proxy], verbs: ["*"]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cluster-proxy-admin}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-proxy-admin}
subjects: [{kind: User, name: admin}]
`

func (h hub) installAPIs(ctx context.Context) error {
	return errors.Join(
		h.Apply(ctx, []byte(proxyRights)),
		h.CreateNamespace(ctx, "karmada-system"),
		h.CreateNamespace(ctx, "karmada-cluster"),
		h.ApplyPath(ctx, filepath.Join(h.source, "charts", "karmada", "_crds", "bases")),
	)
}

func (h hub) startAggregatedServers(ctx context.Context) error {
	err := h.startAggregated(ctx, "karmada-aggregated-apiserver", "cluster.karmada.io", "clusters")
	if err != nil || !h.fleet.options.Search {
		return err
	}
	return h.startAggregated(ctx, "karmada-search", "search.karmada.io", "resourceregistries")
}

const apiServiceManifest = `
apiVersion: v1
kind: Service
metadata: {name: %[1]s, namespace: karmada-system}
spec: {type: ExternalName, externalName: "%[5]s"}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1alpha1.%[2]s}
spec:
  group: %[2]s
  version: v1alpha1
  groupPriorityMinimum: 2000
  versionPriority: 10
  service: {name: %[1]s, namespace: karmada-system, port: %[3]d}
  caBundle: %[4]s
`

func (h hub) startAggregated(ctx context.Context, name, group, resource string) error {
	port, err := FreePort()
	if err != nil {
		return err
	}
	ready := func(ctx context.Context) error {
		if err := listens(h.host.address(port))(ctx); err != nil {
			return err
		}
		// Registered only now, because the hub backs off from a server that is not there yet.
		if err := h.Apply(ctx, fmt.Appendf(nil, apiServiceManifest, name, group, port, h.caBundle(), h.host.dnsName())); err != nil {
			return err
		}
		if err := h.serves("/apis/" + group + "/v1alpha1/" + resource)(ctx); err != nil {
			return err
		}
		// Clients find the API through the hub's discovery document, which lags behind.
		_, lists, _ := h.Clientset.Discovery().ServerGroupsAndResources()
		for _, list := range lists {
			if list.GroupVersion == group+"/v1alpha1" && len(list.APIResources) > 0 {
				return nil
			}
		}
		return fmt.Errorf("%s is missing from discovery", group)
	}
	return h.add(ctx, name, ready,
		"--kubeconfig="+h.Kubeconfig, "--authentication-kubeconfig="+h.Kubeconfig, "--authorization-kubeconfig="+h.Kubeconfig,
		"--bind-address="+h.host.IP, "--secure-port="+strconv.Itoa(port),
		"--tls-cert-file="+h.serving.Cert, "--tls-private-key-file="+h.serving.Key,
		"--etcd-servers="+h.fleet.etcdURL, "--etcd-prefix=/hub.aggregated", "--enable-priority-and-fairness=false")
}

func (h hub) startWebhook(ctx context.Context) error {
	port, err := FreePort()
	if err != nil {
		return err
	}
	err = h.add(ctx, "karmada-webhook", listens(h.host.address(port)), slices.Concat([]string{
		"--kubeconfig=" + h.Kubeconfig,
		"--bind-address=" + h.host.IP, "--secure-port=" + strconv.Itoa(port), "--cert-dir=" + filepath.Dir(h.serving.Cert),
		"--metrics-bind-address=0", "--health-probe-bind-address=0",
	}, h.fleet.onLoopback(liftedRateLimit...), h.fleet.onLoopback("--allow-no-execute-taint-policy"), h.fleet.options.WebhookFlags)...)
	if err != nil {
		return err
	}
	manifests, err := os.ReadFile(filepath.Join(h.source, "artifacts", "deploy", "webhook-configuration.yaml"))
	if err != nil {
		return err
	}
	return h.Apply(ctx, []byte(strings.NewReplacer(
		"karmada-webhook.karmada-system.svc:443", h.host.address(port),
		"{{caBundle}}", h.caBundle(),
		"timeoutSeconds: 3\n", "timeoutSeconds: 30\n",
	).Replace(string(manifests))))
}

func (h hub) startControllers(ctx context.Context) error {
	err := h.add(ctx, "karmada-controller-manager", nil, slices.Concat(h.clientFlags(
		"--metrics-bind-address=0", "--health-probe-bind-address=0",
	), h.fleet.onLoopback(
		"--feature-gates=Failover=true", "--enable-no-execute-taint-eviction", "--resource-eviction-rate=100",
		"--cluster-api-qps=1000", "--cluster-api-burst=2000",
		"--rate-limiter-qps=1000", "--rate-limiter-bucket-size=2000", "--rate-limiter-max-delay=3s",
		// Health checks wait long for a slow answer, so load does not trip these; a stopped cluster refuses at once.
		"--cluster-status-update-frequency=1s", "--cluster-failure-threshold=3s", "--cluster-success-threshold=1s",
	), h.fleet.options.ControllerManagerFlags)...)
	if err != nil {
		return err
	}
	controllers := "namespace,garbagecollector,clusterrole-aggregation"
	if h.fleet.options.Infrastructure != nil {
		// The install page needs this one, which every installer of Karmada runs.
		controllers += ",serviceaccount-token"
	}
	return h.add(ctx, "kube-controller-manager", nil, h.controllerManagerFlags("--controllers="+controllers)...)
}

func (h hub) startSchedulers(ctx context.Context) error {
	options := h.fleet.options
	if !options.NoDefaultScheduler {
		if err := h.startProbed(ctx, "karmada-scheduler", options.DefaultSchedulerFlags); err != nil {
			return err
		}
	}
	if options.Descheduler {
		return h.startProbed(ctx, "karmada-descheduler", options.DeschedulerFlags)
	}
	return nil
}

func (h hub) startProbed(ctx context.Context, name string, flags []string) error {
	port, err := FreePort()
	if err != nil {
		return err
	}
	address := h.host.address(port)
	return h.add(ctx, name, answers("http://"+address+"/healthz"),
		slices.Concat(h.clientFlags("--metrics-bind-address="+address, "--health-probe-bind-address="+address), flags)...)
}

func (h hub) caBundle() string { return base64.StdEncoding.EncodeToString(h.fleet.CA.PEM) }
