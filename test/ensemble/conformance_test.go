package ensemble_test

import (
	"context"
	"path/filepath"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/framework/driver/conformance"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/etcd"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/mongodb"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/zookeeper"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestConformance(t *testing.T) {
	const quickEtcd = "heartbeat-interval: 100\nelection-timeout: 1000\n"
	for name, c := range map[string]struct {
		example            ensemble.System
		system             driver.System
		arguments          []string
		file               string
		settings, password string
	}{
		"etcd":        {ensemble.Etcd, etcd.System, []string{"--config-file"}, "etcd.yaml", quickEtcd, ""},
		"no learners": {ensemble.Etcd, etcdWithoutLearners(), []string{"--config-file"}, "etcd.yaml", quickEtcd, ""},
		"zookeeper": {
			ensemble.ZooKeeper, zookeeper.System, []string{"start-foreground"}, "zoo.cfg", "tickTime=1000\ninitLimit=30\nsyncLimit=5\n", "hunter2",
		},
		"mongodb": {
			ensemble.MongoDB, mongodb.System, []string{"--config"}, "mongod.conf",
			"setParameter: {shutdownTimeoutMillisForSignaledShutdown: 1000}\n", "p@ss wörd",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path, env, err := c.example.Server(t.Context())
			must.Succeed(t, err)
			use := func(server driver.Options, work func(ensemble.Client) error) error {
				config := must.Value(server.TLS())
				config.ServerName = ""
				client, err := c.example.Connect(server.Address, ensemble.Access{TLS: config, Password: c.password})
				if err != nil {
					return err
				}
				defer client.Close()
				return work(client)
			}
			conformance.Run(t, conformance.Subject{
				System: c.system, Env: append(env, "ZOO_LOG_DIR="+t.TempDir()), Settings: c.settings, Password: c.password,
				Command: func(server driver.Options) []string {
					return append(append([]string{path}, c.arguments...), filepath.Join(server.ConfigDir, c.file))
				},
				Write: func(ctx context.Context, leader driver.Options, key string) error {
					return use(leader, func(client ensemble.Client) error { return client.Put(ctx, key, key) })
				},
				Keys: func(ctx context.Context, server driver.Options) (keys []string, err error) {
					err = use(server, func(client ensemble.Client) (err error) {
						keys, err = client.Keys(ctx)
						return err
					})
					return keys, err
				},
			})
		})
	}
}

// etcdWithoutLearners stands for a system whose members vote as soon as they are added.
func etcdWithoutLearners() driver.System {
	system := etcd.System
	system.Capabilities = driver.Capabilities{HandOver: true}
	system.New = func(options driver.Options) driver.Driver { return votesAtOnce{etcd.System.New(options), options} }
	return system
}

type votesAtOnce struct {
	driver.Driver
	options driver.Options
}

func (d votesAtOnce) Add(ctx context.Context, _ *driver.View, server driver.Server) error {
	own := "https://" + d.options.Local(d.options.Ports.Client)
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{own}, TLS: must.Value(d.options.TLS()), Logger: zap.NewNop()})
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	_, err = client.MemberAdd(ctx, []string{"https://" + driver.HostPort(server.Address, d.options.Ports.Peer)})
	return err
}
