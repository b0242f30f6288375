package chart

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"testing"

	"github.com/google/go-cmp/cmp"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func certificateOf(secret *corev1.Secret) *x509.Certificate {
	return must.Value(tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"])).Leaf
}

func TestTheCertificateCoversEveryAddress(t *testing.T) {
	for _, c := range []struct {
		values           string
		covered, foreign []string
	}{
		{
			"tls: {extraNames: [db.example.com, 192.0.2.1]}",
			[]string{
				"db-0.db.data.svc.cluster.local", "db-253.db.data.svc.cluster.local", "db.data.svc.cluster.local",
				"db-client", "db-client.data.svc", "db-client.data.svc.cluster.local", "db.example.com", "192.0.2.1",
			},
			[]string{"db-0.db.default.svc.cluster.local"},
		},
		{
			"{network: {type: clusterset}, placement: {clusterAffinities: [{affinityName: a, clusterNames: [east]}, {clusterNames: [west]}]}}",
			[]string{"db-0.east.db.data.svc.clusterset.local", "db-10.west.db.data.svc.clusterset.local", "db-client.data.svc.clusterset.local"},
			[]string{"db-20.north.db.data.svc.clusterset.local"},
		},
		{"network: {type: custom, address: '{name}-{cluster}.{workload}.example.com'}", []string{"db-9-any.db.example.com"}, nil},
		{"network: {type: custom, address: '192.0.2.{id}'}", []string{"192.0.2.1", "192.0.2.254"}, []string{"192.0.2.0"}},
		{"network: {type: custom, address: '192.0.2.{ordinal}'}", []string{"192.0.2.0", "192.0.2.253"}, []string{"192.0.2.254"}},
	} {
		objects := render(t, "db", "--namespace=data", "--set=system=etcd", valuesFile(t, c.values))
		certificate := certificateOf(get[corev1.Secret](t, objects, "Secret", "db"))
		for _, address := range c.covered {
			if err := certificate.VerifyHostname(address); err != nil {
				t.Errorf("%s: %v", c.values, err)
			}
		}
		for _, address := range c.foreign {
			if certificate.VerifyHostname(address) == nil {
				t.Errorf("%s: it covers %s", c.values, address)
			}
		}
	}
}

func TestThePolicyKeepsToTheCoveredClusters(t *testing.T) {
	objects := render(t, "db", "--set=system=etcd,network.type=clusterset", valuesFile(t,
		"placement: {clusterAffinities: [{affinityName: a, clusterNames: [east]}, {affinityName: b, clusterNames: [west]}, {affinityName: c}]}"))
	var got [][]string
	for _, term := range get[policyv1alpha1.PropagationPolicy](t, objects, "PropagationPolicy", "db").Spec.Placement.ClusterAffinities {
		got = append(got, term.ClusterNames)
	}
	if diff := cmp.Diff([][]string{{"east"}, {"west"}, {"east", "west"}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAClientCannotPassForAPeer(t *testing.T) {
	objects := render(t, "db", "--set=system=zookeeper")
	members, client := get[corev1.Secret](t, objects, "Secret", "db"), get[corev1.Secret](t, objects, "Secret", "db.client")
	passes := func(secret *corev1.Secret, authority []byte, usage x509.ExtKeyUsage) bool {
		options := x509.VerifyOptions{Roots: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{usage}}
		options.Roots.AppendCertsFromPEM(authority)
		_, err := certificateOf(secret).Verify(options)
		return err == nil
	}
	key, rest := pem.Decode(members.Data["tls-combined.pem"])
	_, keyErr := x509.ParsePKCS8PrivateKey(key.Bytes)
	for what, holds := range map[string]bool{
		"clients trust the members":       passes(members, client.Data["ca.crt"], x509.ExtKeyUsageServerAuth),
		"members trust each other":        passes(members, members.Data["ca.crt"], x509.ExtKeyUsageClientAuth),
		"the client port trusts clients":  passes(client, members.Data["client-ca.crt"], x509.ExtKeyUsageClientAuth),
		"the peer port does not":          !passes(client, members.Data["ca.crt"], x509.ExtKeyUsageClientAuth),
		"Java can read the key":           keyErr == nil && string(rest) == string(members.Data["tls.crt"]),
		"only members have the password":  len(members.Data["password"]) >= 32 && client.Data["password"] == nil,
		"only members have their own key": len(members.Data["member-key"]) >= 32 && client.Data["member-key"] == nil,
		"no authority's key is sent out":  len(members.Data) == 7 && len(client.Data) == 3,
	} {
		if !holds {
			t.Errorf("it is not so that %s", what)
		}
	}
}
