package doctor

import (
	"context"
	"fmt"
	"net"
	"strconv"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	estimator "github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
)

// checkEstimators goes by what the scheduler has recorded, since a terminal has neither its network nor its certificate.
func (e *examination) checkEstimators(ctx context.Context) (findings []Finding) {
	for _, err := range []error{e.fleetErr, e.bindingsErr} {
		if err != nil {
			return unread("the estimators", err)
		}
	}
	answered, silent := map[string]bool{}, map[string]bool{}
	for _, doc := range e.documents {
		for _, estimate := range doc.Memory.Estimates {
			answered[estimate.Cluster], silent[estimate.Cluster] = true, silent[estimate.Cluster] || estimate.Silent
		}
	}
	options := e.estimatorOptions()
	var sound, unused, unknown []string
	for _, c := range e.fleet {
		object, address := clustersNamed(c.Name), c.Object.Annotations[v1alpha1.AnnotationEstimator]
		switch {
		case address != "" && !isEstimatorAddress(address):
			findings = append(findings, one(Failed, object, fmt.Sprintf("its annotation %s is %q", v1alpha1.AnnotationEstimator, address),
				"write HOST:PORT, or connect")...)
		case silent[c.Name]:
			findings = append(findings, one(Failed, object, "its estimator did not answer the scheduler, so its room is a guess",
				"read the logs of the scheduler and of that estimator, which name the address or the certificate at fault")...)
		case answered[c.Name]:
			sound = append(sound, c.Name)
		case address != "" || options == nil:
			unknown = append(unknown, c.Name)
		case !isSought(c, options):
			unused = append(unused, c.Name)
		default:
			if missing := e.checkEstimatorService(ctx, c.Name, options); missing != nil {
				findings = append(findings, missing...)
			} else {
				unknown = append(unknown, c.Name)
			}
		}
	}
	if len(sound) > 0 {
		findings = append(findings, one(Passed, clustersNamed(sound...), "the scheduler's last question got an answer", "")...)
	}
	if len(unused) > 0 {
		findings = append(findings, one(Passed, clustersNamed(unused...), "no estimator is set up, so room is read from a summary", "")...)
	}
	if len(unknown) > 0 {
		findings = append(findings, one(Unchecked, clustersNamed(unknown...), "no placement records an estimator's answer",
			"if you run estimators, place a workload that may use these clusters; --host-context shows whether any is set up")...)
	}
	if len(findings) == 0 {
		return one(Unchecked, "the estimators", "there is no cluster", "join one")
	}
	return findings
}

func isEstimatorAddress(text string) bool {
	host, port, err := net.SplitHostPort(text)
	number, portErr := strconv.ParseUint(port, 10, 16)
	return text == "connect" || err == nil && portErr == nil && host != "" && number > 0
}

func isSought(c *clusters.Cluster, options *estimator.Options) bool {
	return options.Discover && (!options.SkipPullClusters || c.Object.Spec.SyncMode != clusterv1alpha1.Pull)
}

// estimatorOptions returns nil if the scheduler's flags cannot be seen.
func (e *examination) estimatorOptions() *estimator.Options {
	for _, p := range e.programs(v1alpha1.SchedulerName) {
		var options estimator.Options
		var name string
		err := p.parse(func(flags *pflag.FlagSet) {
			options.AddFlags(flags)
			flags.StringVar(&name, "scheduler-name", v1alpha1.SchedulerName, "")
		})
		if err == nil && name == e.Hub.SchedulerName {
			return &options
		}
	}
	return nil
}

// checkEstimatorService returns nil if there is one. The scheduler takes a cluster without it to have no estimator, and says nothing.
func (e *examination) checkEstimatorService(ctx context.Context, cluster string, options *estimator.Options) []Finding {
	key := client.ObjectKey{Namespace: options.ServiceNamespace, Name: options.ServicePrefix + "-" + cluster}
	for _, reader := range []client.Reader{e.Host, e.Hub.Client} {
		if err := reader.Get(ctx, key, &corev1.Service{}); err == nil {
			return nil
		} else if !apierrors.IsNotFound(err) {
			return unread(clustersNamed(cluster), err)
		}
	}
	return one(Warning, clustersNamed(cluster), "the scheduler looks for its estimator at the Service "+key.String()+", and there is none",
		"add the cluster to `clusters` in the estimator's chart")
}
