package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/tunnel"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

var errNoService = errors.New("the cluster has no estimator Service")

// address finds a cluster's estimator: by its annotation, else as Karmada's scheduler does.
func (c *Client) address(ctx context.Context, cluster, annotation string) (string, error) {
	if annotation != "" {
		if !tunnel.IsAddress(annotation) {
			return "", fmt.Errorf("the Cluster's annotation %s is %q, but must be host:port or %s",
				v1alpha1.AnnotationEstimator, annotation, connects)
		}
		return annotation, nil
	}

	name, namespace := c.options.ServicePrefix+"-"+cluster, c.options.ServiceNamespace
	service, err := c.hub.CoreV1().Services(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return c.addressInHostCluster(ctx, name+"."+namespace+".svc")
	}
	if err != nil {
		return "", fmt.Errorf("reading Service %s/%s: %w", namespace, name, err)
	}
	// The hub runs no pods, so only a Service that points elsewhere means anything there.
	if service.Spec.Type != corev1.ServiceTypeExternalName {
		return "", fmt.Errorf("the hub's Service %s/%s must be of type ExternalName", namespace, name)
	}
	for _, port := range service.Spec.Ports {
		if target := port.TargetPort.IntVal; int(port.Port) == c.options.Port && target > 0 {
			return net.JoinHostPort(service.Spec.ExternalName, strconv.Itoa(int(target))), nil
		}
	}
	return "", fmt.Errorf("the hub's Service %s/%s needs port %d, with a number as its targetPort", namespace, name, c.options.Port)
}

// addressInHostCluster looks for the Service in the cluster that runs the scheduler, where only DNS shows it.
func (c *Client) addressInHostCluster(ctx context.Context, service string) (string, error) {
	failure := errNoService
	for _, host := range []string{service + ".cluster.local", service} {
		_, err := c.lookupHost(ctx, host)
		if err == nil {
			return net.JoinHostPort(host, strconv.Itoa(c.options.Port)), nil
		}
		// A resolver that is down does not show that there is no estimator.
		if dns := (*net.DNSError)(nil); !errors.As(err, &dns) || !dns.IsNotFound {
			failure = err
		}
	}
	return "", failure
}
