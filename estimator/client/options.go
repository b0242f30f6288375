package client

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/mtls"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// Options configures a Client. AddFlags describes the fields and sets their defaults.
type Options struct {
	Discover, SkipPullClusters      bool
	ServiceNamespace, ServicePrefix string
	Port                            int
	Timeout                         time.Duration
	CertFile, KeyFile, CAFile       string
	SkipVerify, Insecure            bool

	listenAddress string
	listenFiles   mtls.Files
}

// AddFlags binds the options to flags, under the names of Karmada's scheduler where it has them.
func (o *Options) AddFlags(fs *pflag.FlagSet) {
	fs.BoolVar(&o.Discover, "enable-scheduler-estimator", false,
		"Look for each cluster's estimator by its Service name. A Cluster's annotation "+
			v1alpha1.AnnotationEstimator+" works without this.")
	fs.BoolVar(&o.SkipPullClusters, "disable-scheduler-estimator-in-pull-mode", false,
		"Do not look for the Service of a cluster in Pull mode.")
	fs.StringVar(&o.ServiceNamespace, "scheduler-estimator-service-namespace", "karmada-system",
		"The namespace of the estimators' Services.")
	fs.StringVar(&o.ServicePrefix, "scheduler-estimator-service-prefix", "karmada-scheduler-estimator",
		"An estimator's Service is named PREFIX-CLUSTER.")
	fs.IntVar(&o.Port, "scheduler-estimator-port", 10352, "The port of the estimators' Services.")
	fs.DurationVar(&o.Timeout, "scheduler-estimator-timeout", 3*time.Second,
		"How long to wait for the estimators, which are asked together.")
	fs.StringVar(&o.CertFile, "scheduler-estimator-cert-file", "",
		"The certificate to show to estimators. All three TLS files may change while the scheduler runs.")
	fs.StringVar(&o.KeyFile, "scheduler-estimator-key-file", "", "The private key of that certificate.")
	fs.StringVar(&o.CAFile, "scheduler-estimator-ca-file", "", "The authority that signs the estimators' certificates.")
	fs.BoolVar(&o.SkipVerify, "insecure-skip-estimator-verify", false, "Use TLS, but accept any estimator's certificate.")
	fs.BoolVar(&o.Insecure, "scheduler-estimator-insecure", false, "Talk to estimators without TLS.")
	fs.StringVar(&o.listenAddress, "estimator-listen-address", "",
		"The address, such as :10353, at which to accept estimators that run with --connect. Empty means none.")
	fs.StringVar(&o.listenFiles.Cert, "estimator-listen-cert-file", "",
		"The certificate to show to them. It names the host that they dial, and its common name is "+mtls.SchedulerName+".")
	fs.StringVar(&o.listenFiles.Key, "estimator-listen-key-file", "", "The private key of that certificate.")
	fs.StringVar(&o.listenFiles.CA, "estimator-listen-ca-file", "",
		"The authority that signs their certificates, whose common names are "+mtls.EstimatorName("CLUSTER")+".")
}

func (o *Options) validate() error {
	listen := []string{o.listenAddress, o.listenFiles.Cert, o.listenFiles.Key, o.listenFiles.CA}
	switch {
	case o.Timeout <= 0:
		return errors.New("--scheduler-estimator-timeout must be positive")
	case o.Discover && (o.Port < 1 || o.Port > 65535):
		return fmt.Errorf("--scheduler-estimator-port %d is not between 1 and 65535", o.Port)
	case o.Insecure && (o.SkipVerify || o.CertFile+o.KeyFile+o.CAFile != ""):
		return errors.New("--scheduler-estimator-insecure turns TLS off: leave out either it or the TLS flags")
	case (o.CertFile == "") != (o.KeyFile == ""):
		return errors.New("--scheduler-estimator-cert-file and --scheduler-estimator-key-file go together")
	case slices.Contains(listen, "") && strings.Join(listen, "") != "":
		return errors.New("--estimator-listen-address, --estimator-listen-cert-file, --estimator-listen-key-file and " +
			"--estimator-listen-ca-file go together: estimators connect only with mutual TLS")
	}
	return nil
}

func (o *Options) credentials() (credentials.TransportCredentials, error) {
	if o.Insecure {
		return insecure.NewCredentials(), nil
	}
	return mtls.New(mtls.Files{Cert: o.CertFile, Key: o.KeyFile, CA: o.CAFile, SkipVerify: o.SkipVerify})
}
