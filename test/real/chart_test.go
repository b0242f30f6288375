package real_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"flag"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/manual"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

var charts = flag.String("charts", "", "the systems to install with the chart, between commas, in place of the usual ones")

// releases has a chapter for each of the named systems, which installs it with the README's command.
func (e *ensembles) releases(t *testing.T, names string) (chapters []chapter) {
	systems := map[string]ensemble.System{"etcd": ensemble.Etcd, "zookeeper": ensemble.ZooKeeper, "mongodb": ensemble.MongoDB}
	for name := range strings.SplitSeq(names, ",") {
		system, known := systems[name]
		if !known {
			t.Fatalf("-charts names %q: use etcd, zookeeper or mongodb", name)
		}
		chapters = append(chapters, chapter{"helm installs " + name, func(t *testing.T) { e.installChart(t, system) }})
	}
	return chapters
}

func (e *ensembles) installChart(t *testing.T, system ensemble.System) {
	began := time.Now()
	must.Succeed(t, e.ResolveThrough(t.Context(), e.Regions[0]))
	command := manual.Blocks(t, "README.md", "quorum-scheduler", "sh")[0]
	notes := e.install(t, strings.NewReplacer(" db", " "+system.Workload, "system=etcd", "system="+system.Name).Replace(command))

	var secret corev1.Secret
	must.Succeed(t, e.Hub.Client.Get(t.Context(), client.ObjectKey{Namespace: ensemble.Namespace, Name: system.Workload + ".client"}, &secret))
	access := ensemble.Access{Password: string(secret.Data["password"]), TLS: &tls.Config{
		Certificates: []tls.Certificate{must.Value(tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"]))},
		RootCAs:      x509.NewCertPool(), MinVersion: tls.VersionTLS12,
	}}
	access.TLS.RootCAs.AppendCertsFromPEM(secret.Data["ca.crt"])
	release := e.writeTo(e.story, system, access)
	e.all = append(e.all, release)
	release.settle(t, began, "2/2/1")
	if system.Name == ensemble.MongoDB.Name {
		writeByConnectionString(t, regexp.MustCompile(`mongodb://\S+`).FindString(notes), access)
	}
}

func writeByConnectionString(t *testing.T, uri string, access ensemble.Access) {
	login := options.Credential{Username: "root", Password: access.Password}
	set, err := mongo.Connect(options.Client().ApplyURI(uri).SetTLSConfig(access.TLS).SetAuth(login))
	must.Succeed(t, err)
	defer func() { _ = set.Disconnect(t.Context()) }()
	must.Await(t, patience, "a write through "+uri, func(ctx context.Context) error {
		_, err := set.Database("test").Collection("found").InsertOne(ctx, bson.M{"through": uri})
		return err
	})
}
