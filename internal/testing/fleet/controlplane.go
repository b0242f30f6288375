package fleet

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	appsv1alpha1 "github.com/karmada-io/karmada/pkg/apis/apps/v1alpha1"
	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	configv1alpha1 "github.com/karmada-io/karmada/pkg/apis/config/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	searchv1alpha1 "github.com/karmada-io/karmada/pkg/apis/search/v1alpha1"
	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ca"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/network"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/process"
)

const (
	// ServiceRange holds the addresses of each cluster's Services.
	ServiceRange = "10.96.0.0/16"
	// apiServiceIP is the address of the Service "kubernetes", at which pods reach their API server.
	apiServiceIP = "10.96.0.1"
	// noEndpoints leaves that Service without endpoints, which may not be on loopback.
	noEndpoints = "--endpoint-reconciler-type=none"
)

// ControlPlane is the hub's or a cluster's API server and controllers. Its clients and kubeconfig have all rights.
type ControlPlane struct {
	Name string
	// Dir holds the cluster's kubeconfigs and certificates.
	Dir string
	// Kubeconfig is a file's path.
	Kubeconfig string
	// Config has no rate limit.
	Config *rest.Config
	// Client reads from the API server, not from a cache. It knows the types
	// of Kubernetes and Karmada, and CustomResourceDefinitions.
	Client    client.WithWatch
	Clientset kubernetes.Interface

	fleet   *Fleet
	host    Host
	port    int
	serving ca.Files
	// otherPrograms is ClusterSpec.Kubernetes.
	otherPrograms string
	// group is the group id by which the fleet's network knows the processes.
	group uint32

	mu         sync.Mutex
	components []component
	stopped    bool
}

// component is one program of a control plane.
type component struct {
	program string
	process *Process
	ready   check
}

var scheme = func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme,
		appsv1alpha1.Install, clusterv1alpha1.Install, configv1alpha1.Install, policyv1alpha1.Install,
		searchv1alpha1.Install, workv1alpha1.Install, workv1alpha2.Install, v1alpha1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}()

// newControlPlane prepares credentials and clients, and starts nothing.
func (f *Fleet) newControlPlane(name string, hosts ...string) (*ControlPlane, error) {
	c := &ControlPlane{Name: name, Dir: filepath.Join(f.Dir, name), fleet: f, host: loopbackHost}
	if f.options.Infrastructure != nil {
		c.host = f.options.Infrastructure.Host(name)
	}
	var err error
	if c.port, err = FreePort(); err != nil {
		return nil, err
	}
	if c.group, err = f.Network.Group(f.background, c.Endpoint()); err != nil {
		return nil, err
	}
	c.listensAt(c.port)
	request := ca.Request{Name: name, Hosts: append(hosts, c.host.IP, "localhost")}
	if c.serving, err = f.CA.IssueFiles(filepath.Join(c.Dir, "serving"), request); err != nil {
		return nil, err
	}
	c.Kubeconfig = filepath.Join(c.Dir, "kubeconfig")
	if err := c.writeUserKubeconfig(c.Kubeconfig, "admin", "system:masters"); err != nil {
		return nil, err
	}
	if c.Config, err = clientcmd.BuildConfigFromFlags("", c.Kubeconfig); err != nil {
		return nil, err
	}
	c.Config.QPS = -1
	c.Config.WarningHandler = rest.NoWarnings{}
	if c.Clientset, err = kubernetes.NewForConfig(c.Config); err != nil {
		return nil, err
	}
	c.Client, err = client.NewWithWatch(c.Config, client.Options{Scheme: scheme})
	return c, err
}

// Endpoint names the control plane in Fleet.Network. The hub's takes in the schedulers, and a cluster's its estimator.
func (c *ControlPlane) Endpoint() network.Endpoint { return network.Endpoint(c.Name) }

func (c *ControlPlane) listensAt(port int) {
	c.fleet.Network.Listens(c.Endpoint(), netip.MustParseAddrPort(loopback(port)))
}

// run starts a program on the control plane's side of any link that is cut.
func (c *ControlPlane) run(spec process.Spec) (*Process, error) {
	spec.Group = c.group
	return c.fleet.run(c.host.launch(spec))
}

func (c *ControlPlane) startAPIServer(ctx context.Context, flags ...string) error {
	return c.add(ctx, "kube-apiserver", c.serves("/readyz", "/api/v1/namespaces/default"), append([]string{
		"--bind-address=" + c.host.IP, "--secure-port=" + strconv.Itoa(c.port),
		"--advertise-address=" + c.host.IP,
		"--etcd-servers=" + c.fleet.etcdURL, "--etcd-prefix=/" + c.Name,
		"--tls-cert-file=" + c.serving.Cert, "--tls-private-key-file=" + c.serving.Key,
		"--client-ca-file=" + c.serving.CA, "--authorization-mode=RBAC",
		"--service-account-issuer=https://" + c.Name + ".fleet.test",
		"--service-account-key-file=" + c.serving.Cert, "--service-account-signing-key-file=" + c.serving.Key,
		"--service-cluster-ip-range=" + ServiceRange, "--allow-privileged",
		"--enable-priority-and-fairness=false", "--profiling=false",
		"--etcd-count-metric-poll-period=0", "--etcd-db-metric-poll-interval=0",
		// The default two seconds would make a healthy cluster unready on a loaded machine.
		"--etcd-healthcheck-timeout=30s", "--etcd-readycheck-timeout=30s",
	}, flags...)...)
}

var liftedRateLimit = []string{"--kube-api-qps=1000", "--kube-api-burst=2000"}

// clientFlags are the flags that all controllers and schedulers share.
func (c *ControlPlane) clientFlags(more ...string) []string {
	return slices.Concat([]string{"--kubeconfig=" + c.Kubeconfig, "--leader-elect=false"}, c.fleet.onLoopback(liftedRateLimit...), more)
}

func (c *ControlPlane) controllerManagerFlags(more ...string) []string {
	return append(c.clientFlags("--secure-port=0", "--service-account-private-key-file="+c.serving.Key, "--root-ca-file="+c.serving.CA),
		more...)
}

// add starts a component, and waits for it if ready is not nil.
func (c *ControlPlane) add(ctx context.Context, program string, ready check, args ...string) error {
	// The environment is the fleet's own, so that the user's proxies and configuration stay out of it.
	// A lazier garbage collector trades spare memory for scarce CPU.
	env := []string{"HOME=" + c.Dir, "PATH=" + os.Getenv("PATH"), "GOGC=200"}
	path := c.fleet.programs[program]
	if c.otherPrograms != "" {
		path = filepath.Join(c.otherPrograms, program)
	}
	p, err := c.run(process.Spec{Name: c.Name + "-" + program, Path: path, Args: args, Env: env, Dir: c.Dir})
	if err != nil {
		return err
	}
	c.components = append(c.components, component{program: program, process: p, ready: ready})
	if ready == nil {
		return nil
	}
	return c.await(ctx, p, ready)
}

// await waits for something that p is to bring about. It gives up as soon as any
// component has died, since that one's log explains the wait better.
func (c *ControlPlane) await(ctx context.Context, p *Process, ready check) error {
	var dead error
	err := p.Await(ctx, func(ctx context.Context) error {
		if dead = c.deadComponent(); dead != nil {
			return nil
		}
		return ready(ctx)
	})
	return errors.Join(err, dead)
}

func (c *ControlPlane) deadComponent() error {
	for _, component := range append([]component{{process: c.fleet.etcd}}, c.components...) {
		if p := component.process; !p.Running() {
			return p.Explain(errors.Join(errors.New("exited"), p.Err()))
		}
	}
	return nil
}

// Component returns the process of one of the cluster's programs, such as
// "karmada-scheduler" or "kube-apiserver", or nil if the cluster does not run it.
func (c *ControlPlane) Component(program string) *Process {
	for _, component := range c.components {
		if component.program == program {
			return component.process
		}
	}
	return nil
}

// Stop kills the control plane: the API server and the controllers around it. Its data stays.
func (c *ControlPlane) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopped = true
	for _, component := range slices.Backward(c.components) {
		component.process.Kill()
	}
}

// Start brings a stopped control plane back, on the same port and with the same data,
// and returns once it serves. Karmada sees a cluster ready a few seconds later.
func (c *ControlPlane) Start(ctx context.Context) error { return c.startExcept(ctx, "") }

func (c *ControlPlane) startExcept(ctx context.Context, program string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fleet.background.Err() != nil {
		return fmt.Errorf("start %s: the fleet is closed", c.Name)
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for _, component := range c.components {
		if component.process.Running() || component.program == program {
			continue
		}
		if err := component.process.Restart(); err != nil {
			return err
		}
		if component.ready == nil {
			continue
		}
		if err := component.process.Await(ctx, component.ready); err != nil {
			return err
		}
	}
	c.stopped = false
	return nil
}

// CreateNamespace creates a namespace, unless it exists.
func (c *ControlPlane) CreateNamespace(ctx context.Context, name string) error {
	namespace := &corev1.Namespace{}
	namespace.Name = name
	return client.IgnoreAlreadyExists(c.Client.Create(ctx, namespace))
}
