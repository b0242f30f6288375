package mtls

import (
	"crypto/x509"
	"strings"
)

// Roles are told by common names. Host names would not do: the estimators beside the hub
// share a certificate for *.NAMESPACE.svc, which also covers the scheduler's Service.
const (
	// SchedulerName is the common name of a scheduler that estimators connect to.
	SchedulerName = "quorum-scheduler"

	// estimatorPrefix leaves room for Karmada's longest name, of 48 characters, in a common name's 64.
	estimatorPrefix = "estimator:"
)

// EstimatorName is the common name with which an estimator can speak for a cluster.
func EstimatorName(cluster string) string { return estimatorPrefix + cluster }

// ClusterOf returns the cluster that a certificate's holder can speak for, if any.
func ClusterOf(certificate *x509.Certificate) (string, bool) {
	cluster, found := strings.CutPrefix(certificate.Subject.CommonName, estimatorPrefix)
	return cluster, found && cluster != ""
}
