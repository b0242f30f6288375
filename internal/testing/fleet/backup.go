package fleet

import (
	"context"

	clientv3 "go.etcd.io/etcd/client/v3"
)

const hubPrefix = "/" + hubName + "/"

// HubBackup is all that the hub's API server stores, by key.
type HubBackup map[string]string

// BackUpHub copies the hub's objects at one instant.
func (f *Fleet) BackUpHub(ctx context.Context) (HubBackup, error) {
	etcd, err := clientv3.NewFromURL(f.etcdURL)
	if err != nil {
		return nil, err
	}
	defer func() { _ = etcd.Close() }()
	stored, err := etcd.Get(ctx, hubPrefix, clientv3.WithPrefix())
	if err != nil {
		return nil, err
	}
	backup := HubBackup{}
	for _, pair := range stored.Kvs {
		backup[string(pair.Key)] = string(pair.Value)
	}
	return backup, nil
}

// RestoreHub puts a backup in place of the hub's objects, and starts all of the hub again but karmada-controller-manager.
func (f *Fleet) RestoreHub(ctx context.Context, backup HubBackup) error {
	f.Hub.Stop()
	etcd, err := clientv3.NewFromURL(f.etcdURL)
	if err != nil {
		return err
	}
	defer func() { _ = etcd.Close() }()
	if _, err := etcd.Delete(ctx, hubPrefix, clientv3.WithPrefix()); err != nil {
		return err
	}
	for key, value := range backup {
		if _, err := etcd.Put(ctx, key, value); err != nil {
			return err
		}
	}
	return f.Hub.startExcept(ctx, "karmada-controller-manager")
}
