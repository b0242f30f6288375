package etcd

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/archive"
	"github.com/quorum-scheduler/quorum-scheduler/internal/backup"
)

// snapshotFile is what `etcdctl snapshot save` writes: the database, and then its SHA-256.
const snapshotFile = "snapshot.db"

var errChecksum = errors.New("etcd's snapshot does not match its own checksum")

func (d *etcd) Snapshot(ctx context.Context, use func(archive.Snapshot) error) error {
	defer d.Close()
	// Its linearizable read returns once this server has applied all that was acknowledged.
	if seen, err := d.Observe(ctx); err != nil {
		return err
	} else if seen.View == nil {
		return errors.New("etcd is a learner, and may lack writes")
	}
	self, err := status(ctx, d.client)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := pb.NewMaintenanceClient(d.client.ActiveConnection()).Snapshot(ctx, &pb.SnapshotRequest{})
	if err != nil {
		return err
	}
	first, err := stream.Recv()
	if err != nil {
		return fmt.Errorf("asking etcd for a snapshot: %w", err)
	}
	size := int64(len(first.Blob)) + int64(first.RemainingBytes)
	blobs := &blobReader{stream: stream, blob: first.Blob}
	sum := sha256.New()
	content := io.MultiReader(io.TeeReader(io.LimitReader(blobs, size), sum), &checksumReader{from: blobs, want: sum})
	return use(archive.Snapshot{
		Through: fmt.Sprint("revision ", self.Header.Revision),
		Files:   []backup.File{{Name: snapshotFile, Size: size + sha256.Size, Reader: content}},
	})
}

type blobReader struct {
	stream pb.Maintenance_SnapshotClient
	blob   []byte
}

func (r *blobReader) Read(p []byte) (int, error) {
	for len(r.blob) == 0 {
		next, err := r.stream.Recv()
		if err != nil {
			return 0, err
		}
		r.blob = next.Blob
	}
	n := copy(p, r.blob)
	r.blob = r.blob[n:]
	return n, nil
}

// checksumReader passes on the end of a snapshot, unless that differs from the sum of what came before.
type checksumReader struct {
	from    io.Reader
	want    hash.Hash
	checked io.Reader
}

func (r *checksumReader) Read(p []byte) (int, error) {
	if r.checked == nil {
		got, err := io.ReadAll(io.LimitReader(r.from, sha256.Size+1))
		if err != nil {
			return 0, err
		}
		if !bytes.Equal(got, r.want.Sum(nil)) {
			return 0, errChecksum
		}
		r.checked = bytes.NewReader(got)
	}
	return r.checked.Read(p)
}

func (d *etcd) IsEmpty(ctx context.Context) (bool, error) {
	client, err := d.connect()
	if err != nil {
		return false, err
	}
	defer func() { _ = client.Close() }()
	all, err := client.Get(ctx, "\x00", clientv3.WithFromKey(), clientv3.WithCountOnly())
	if err != nil {
		return false, err
	}
	return all.Count == 0, nil
}
