package doctor

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

const (
	// expiryNotice leaves the time to renew a certificate, and to restart the servers that read it only at their start.
	expiryNotice = 30 * 24 * time.Hour
	authorityKey = "ca.crt"

	renew = "issue it again, as make-secret.sh does with the ensemble's folder and without --new, and apply the Secret"
)

func (s *subject) checkCertificate(ctx context.Context) (findings []Finding) {
	const byHand = "compare its names with the members' addresses yourself"
	if s.objectErr != nil {
		return unread(s.name, s.objectErr)
	}
	if settings.KindOf(&s.binding.Spec, true) != settings.KindStatefulSet {
		return one(Unchecked, s.name, "only its operator knows which certificate its pods use", byHand)
	}
	template, err := workload.FromObject(settings.KindStatefulSet, s.object)
	if err != nil {
		return unread(s.name, err)
	}
	var secrets []*corev1.Secret
	for _, need := range template.Needs {
		if need.Kind != "Secret" {
			continue
		}
		secret, key := &corev1.Secret{}, client.ObjectKey{Namespace: s.doc.Workload.Namespace, Name: need.Name}
		switch err := s.Hub.Client.Get(ctx, key, secret); {
		case apierrors.IsNotFound(err):
			findings = append(findings, one(Unchecked, "Secret "+key.String(), "the pods need it, and the hub does not have it",
				"create it on the hub; if each cluster makes its own certificate, "+byHand)...)
		case err != nil:
			findings = append(findings, unread("Secret "+key.String(), err)...)
		case secret.Data[corev1.TLSCertKey] != nil:
			secrets = append(secrets, secret)
		}
	}
	if len(secrets)+len(findings) == 0 {
		return one(Unchecked, s.name, "its pods name no Secret with a tls.crt", "if the members use TLS, "+byHand)
	}
	// Of several certificates, the others may be a client's.
	if slices.ContainsFunc(secrets, s.namesAMember) {
		secrets = slices.DeleteFunc(secrets, func(secret *corev1.Secret) bool { return !s.namesAMember(secret) })
	}
	for _, secret := range secrets {
		findings = append(findings, s.checkSecret(ctx, secret, template)...)
	}
	return findings
}

func (s *subject) namesAMember(secret *corev1.Secret) bool {
	chain, err := certutil.ParseCertsPEM(secret.Data[corev1.TLSCertKey])
	return err == nil && slices.ContainsFunc(s.doc.Members, func(m v1alpha1.Member) bool { return chain[0].VerifyHostname(m.Address) == nil })
}

func (s *subject) checkSecret(ctx context.Context, secret *corev1.Secret, template *workload.Template) []Finding {
	object := "Secret " + client.ObjectKeyFromObject(secret).String()
	chain, err := certutil.ParseCertsPEM(secret.Data[corev1.TLSCertKey])
	if err == nil {
		_, err = tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	}
	if err != nil {
		return one(Failed, object, "its tls.crt and tls.key are no pair: "+err.Error(), renew)
	}
	leaf := chain[0]
	findings := s.checkValidity(object, chain, secret.Data[authorityKey])
	uncovered := func(addresses ...string) []string {
		return slices.DeleteFunc(addresses, func(address string) bool { return leaf.VerifyHostname(address) == nil })
	}
	for _, member := range s.doc.Members {
		if len(uncovered(member.Address)) > 0 {
			findings = append(findings, one(Failed, object,
				fmt.Sprintf("it does not cover %s, so the peers refuse %s in cluster %s", member.Address, member.Name, member.Cluster),
				renew+"; give the script that address")...)
		}
	}
	prospects, err := s.prospects(ctx, template)
	if err != nil {
		return append(findings, unread(object, fmt.Errorf("the spare clusters are unknown: %w", err))...)
	}
	for _, p := range prospects {
		if missing := uncovered(p.addresses...); len(missing) > 0 {
			findings = append(findings, one(Failed, object,
				fmt.Sprintf("it does not cover %s, so a move or a failover to cluster %s would stall", listed(missing), p.cluster),
				renew+"; give the script the cluster "+p.cluster+", or those addresses if the policy sets its own")...)
		}
	}
	return orPassed(findings, object, fmt.Sprintf("it covers the members and all %d clusters that the policy selects, until %s",
		len(prospects), leaf.NotAfter.Format(time.DateOnly)))
}

func (s *subject) checkValidity(object string, chain []*x509.Certificate, authorities []byte) []Finding {
	leaf := chain[0]
	if expiry := s.expiryOf(leaf); expiry != "" {
		return one(Failed, object, "its certificate "+expiry, renew)
	}
	if authorities == nil {
		return one(Unchecked, object, "it has no "+authorityKey+" to check the certificate against", "add the members' authority to it")
	}
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), CurrentTime: s.Now}
	options.Roots.AppendCertsFromPEM(authorities)
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	// Members call each other, so the one certificate serves both ends.
	for _, usage := range []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth} {
		options.KeyUsages = []x509.ExtKeyUsage{usage}
		verified, err := leaf.Verify(options)
		if err != nil {
			return one(Failed, object, "its "+authorityKey+" does not accept the certificate as a server's and a client's: "+err.Error(), renew)
		}
		for _, authority := range verified[0][1:] {
			if expiry := s.expiryOf(authority); expiry != "" {
				return one(Failed, object, "the authority of its certificate "+expiry, "rotate the authority, with make-secret.sh --rotate")
			}
		}
	}
	return nil
}

// expiryOf is "" for a certificate that has time left.
func (s *subject) expiryOf(certificate *x509.Certificate) string {
	switch left, when := certificate.NotAfter.Sub(s.Now), certificate.NotAfter.Format(time.RFC3339); {
	case left <= 0:
		return "expired at " + when
	case left < expiryNotice:
		return "expires at " + when
	}
	return ""
}
