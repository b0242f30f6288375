package server

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/spf13/pflag"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/mtls"
	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/tunnel"
)

// Options configures Run. AddFlags describes the fields and sets their defaults.
type Options struct {
	ClusterName        string
	Kubeconfig, Master string
	QPS                float32
	Burst              int
	StaleAfter         time.Duration
	Parallelism        int

	BindAddress                     string
	Port                            int
	MetricsAddress, ProbeAddress    string
	CertFile, KeyFile, ClientCAFile string
	SkipClientVerify, Insecure      bool

	schedulerAddress string
}

// AddFlags binds the options to flags, under the names of Karmada's estimator where it has them.
func (o *Options) AddFlags(fs *pflag.FlagSet) {
	fs.StringVar(&o.ClusterName, "cluster-name", "", "The cluster's name in Karmada. Required.")
	fs.StringVar(&o.Kubeconfig, "kubeconfig", "", "The cluster's kubeconfig. Without it, the pod's own credentials are used.")
	fs.StringVar(&o.Master, "master", "", "The address of the cluster's API server, in place of the kubeconfig's.")
	fs.Float32Var(&o.QPS, "kube-api-qps", 20, "Requests per second to the cluster's API server.")
	fs.IntVar(&o.Burst, "kube-api-burst", 30, "The largest burst of requests to the cluster's API server.")
	fs.DurationVar(&o.StaleAfter, "stale-after", 30*time.Second, "How long a watch may be broken before the estimator stops answering.")
	fs.IntVar(&o.Parallelism, "parallelism", 16, "How many requests are worked on at once.")
	fs.StringVar(&o.BindAddress, "bind-address", "", "The IP address on which to serve gRPC. Empty means all.")
	fs.IntVar(&o.Port, "server-port", 10352, "The port on which to serve gRPC.")
	fs.StringVar(&o.schedulerAddress, "connect", "",
		"The scheduler's host:port. The estimator dials it and answers on that connection, in place of serving a gRPC port.")
	fs.StringVar(&o.MetricsAddress, "metrics-bind-address", ":8080", `The address of /metrics, or "0" for none.`)
	fs.StringVar(&o.ProbeAddress, "health-probe-bind-address", ":10351", `The address of /healthz, /livez and /readyz, or "0" for none.`)
	fs.StringVar(&o.CertFile, "grpc-auth-cert-file", "", "The estimator's certificate. All three TLS files may change while it runs.")
	fs.StringVar(&o.KeyFile, "grpc-auth-key-file", "", "The private key of that certificate.")
	fs.StringVar(&o.ClientCAFile, "grpc-client-ca-file", "", "The authority that signs schedulers' certificates.")
	fs.BoolVar(&o.SkipClientVerify, "insecure-skip-grpc-client-verify", false, "Use TLS, but let any client connect.")
	fs.BoolVar(&o.Insecure, "insecure", false, "Serve without TLS, to any client.")
}

func (o *Options) validate() error {
	switch {
	case o.ClusterName == "":
		return errors.New("--cluster-name is required: give the cluster's name in Karmada")
	case o.Port < 1 || o.Port > 65535:
		return fmt.Errorf("--server-port %d is not between 1 and 65535", o.Port)
	case o.StaleAfter <= 0:
		return errors.New("--stale-after must be positive")
	case o.Parallelism < 1:
		return errors.New("--parallelism must be at least 1")
	}
	return nil
}

// transport checks the certificates. It returns how to get the scheduler's connections, and how gRPC is to treat them.
func (o *Options) transport() (listen func() (net.Listener, error), _ []grpc.ServerOption, _ error) {
	if o.schedulerAddress != "" {
		listener, err := o.dialOut()
		return func() (net.Listener, error) { return listener, nil }, tunnel.ServerOptions(), err
	}
	creds, err := o.credentials()
	address := net.JoinHostPort(o.BindAddress, strconv.Itoa(o.Port))
	return func() (net.Listener, error) { return net.Listen("tcp", address) }, []grpc.ServerOption{grpc.Creds(creds)}, err
}

func (o *Options) dialOut() (net.Listener, error) {
	if o.Insecure || o.SkipClientVerify || o.CertFile == "" || o.KeyFile == "" || o.ClientCAFile == "" {
		return nil, errors.New("--connect works only with mutual TLS: give --grpc-auth-cert-file, --grpc-auth-key-file and " +
			"--grpc-client-ca-file, and neither --insecure nor --insecure-skip-grpc-client-verify")
	}
	source, err := mtls.NewSource(mtls.Files{Cert: o.CertFile, Key: o.KeyFile, CA: o.ClientCAFile})
	if err != nil {
		return nil, err
	}
	return tunnel.DialOut(o.schedulerAddress, o.ClusterName, source)
}

func (o *Options) credentials() (credentials.TransportCredentials, error) {
	switch {
	case o.Insecure && o.CertFile+o.KeyFile+o.ClientCAFile != "":
		return nil, errors.New("--insecure turns TLS off: leave out either it or the certificate files")
	case o.Insecure:
		return insecure.NewCredentials(), nil
	case o.CertFile == "" || o.KeyFile == "" || (o.ClientCAFile == "" && !o.SkipClientVerify):
		return nil, errors.New("mutual TLS needs --grpc-auth-cert-file, --grpc-auth-key-file and --grpc-client-ca-file; " +
			"to serve without it, give --insecure")
	}
	return mtls.New(mtls.Files{Cert: o.CertFile, Key: o.KeyFile, CA: o.ClientCAFile, SkipVerify: o.SkipClientVerify})
}
