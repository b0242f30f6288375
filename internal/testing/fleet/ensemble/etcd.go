package ensemble

import (
	"context"
	"net/url"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/podrunner"
)

// Etcd is deploy/examples/etcd, with the pinned etcd.
var Etcd = System{
	Name: "etcd", Workload: "etcd", Linearizable: true,
	imageName:   "gcr.io/etcd-development/etcd",
	quickTimers: []string{"heartbeat-interval: 200", "heartbeat-interval: 100", "election-timeout: 2000", "election-timeout: 1000"},
	image: func(ctx context.Context) (podrunner.Image, error) {
		path, err := fleet.Program(ctx, "etcd")
		return podrunner.Image{Files: map[string]string{"/usr/local/bin/etcd": path}}, err
	},
	connect: func(address string, access Access) (Client, error) {
		endpoints := []string{"https://" + address + ":2379"}
		client, err := clientv3.New(clientv3.Config{Endpoints: endpoints, TLS: access.TLS, Logger: zap.NewNop()})
		return etcdClient{client}, err
	},
}

type etcdClient struct{ client *clientv3.Client }

func (c etcdClient) Put(ctx context.Context, key, value string) error {
	_, err := c.client.Put(ctx, key, value)
	return err
}

func (c etcdClient) Get(ctx context.Context, key string) (string, error) {
	found, err := c.client.Get(ctx, key)
	if err != nil || len(found.Kvs) == 0 {
		return "", err
	}
	return string(found.Kvs[0].Value), nil
}

func (c etcdClient) Keys(ctx context.Context) ([]string, error) {
	found, err := c.client.Get(ctx, "", clientv3.WithPrefix(), clientv3.WithKeysOnly())
	if err != nil {
		return nil, err
	}
	keys := make([]string, len(found.Kvs))
	for i, pair := range found.Kvs {
		keys[i] = string(pair.Key)
	}
	return keys, nil
}

func (c etcdClient) Membership(ctx context.Context) (Membership, error) {
	list, err := c.client.MemberList(ctx)
	if err != nil {
		return Membership{}, err
	}
	status, err := c.client.Status(ctx, c.client.Endpoints()[0])
	if err != nil {
		return Membership{}, err
	}
	membership := Membership{Leading: status.Leader == status.Header.MemberId}
	for _, member := range list.Members {
		peer, err := url.Parse(member.PeerURLs[0])
		if err != nil {
			return Membership{}, err
		}
		if member.IsLearner {
			membership.Learners = append(membership.Learners, peer.Hostname())
		} else {
			membership.Voters = append(membership.Voters, peer.Hostname())
		}
	}
	return membership, nil
}

func (c etcdClient) Close() { _ = c.client.Close() }
