package zookeeper

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func summedLog(zxids ...uint64) []byte {
	log := make([]byte, logHeaderSize)
	for _, zxid := range zxids {
		body := append(binary.BigEndian.AppendUint64(make([]byte, 12), zxid), "a write"...)
		log = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(log, uint64(adler32.Checksum(body))), uint32(len(body)))
		log = append(append(log, body...), 'B')
	}
	return log
}

func withFiles(t *testing.T, files map[string][]byte) *zooKeeper {
	d := &zooKeeper{Options: driver.Options{DataDir: t.TempDir()}}
	must.Succeed(t, os.Mkdir(d.dataPath(""), 0o700))
	for name, content := range files {
		must.Succeed(t, os.WriteFile(d.dataPath(name), content, 0o600))
	}
	return d
}

func TestTransactionsAreCutAndChecked(t *testing.T) {
	const next = 1 << 32
	padded := func(log []byte) []byte { return append(log, make([]byte, 100)...) }
	damaged := summedLog(1, 2, 3)
	damaged[len(damaged)-3] ^= 1
	type logs = map[string][]byte
	for name, c := range map[string]struct {
		logs           logs
		after, through uint64
		want           string
	}{
		"proposals are left out": {logs{"log.1": padded(summedLog(1, 2, 3, 4, 5))}, 1, 3, "log.2 [2 3]"},
		"several logs":           {logs{"log.1": summedLog(1), "log.2": padded(summedLog(2, 3)), "log.4": summedLog(4)}, 2, 4, "log.3 [3 4]"},
		"a crash and an election": {
			logs{"log.1": summedLog(1, 2, 3)[:120], "log.100000001": summedLog(next + 1)}, 0, next + 1, "log.1 [1 2 100000001]",
		},
		"a log that trails":         {logs{"log.1": padded(summedLog(1, 2))}, 0, 3, "end early"},
		"no log":                    {logs{}, 0, 3, "end early"},
		"a gap":                     {logs{"log.1": summedLog(1), "log.5": summedLog(5)}, 0, 5, "between zxid 0x1 and 0x5 are missing"},
		"a gap after the snapshot":  {logs{"log.5": summedLog(5)}, 2, 5, "are missing"},
		"damage before an election": {logs{"log.1": damaged, "log.100000001": summedLog(next + 1)}, 0, next + 1, "does not match its checksum"},
	} {
		var got string
		err := withFiles(t, c.logs).withTransactions(c.after, c.through, func(run transactions) error {
			file := run.file()
			content := must.Value(io.ReadAll(file))
			var zxids []uint64
			for log := bufio.NewReader(bytes.NewReader(content[logHeaderSize:])); ; {
				zxid, _, err := readTransaction(log)
				if err != nil {
					break
				}
				zxids = append(zxids, zxid)
			}
			if got = fmt.Sprintf("%s %x", file.Name, zxids); !bytes.Equal(content, summedLog(zxids...)) || file.Size != int64(len(content)) {
				return errors.New("the log has more than its transactions")
			}
			return nil
		})
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheNewestSoundSnapshotIsTaken(t *testing.T) {
	tree := bytes.Repeat([]byte("node"), 50_000)
	sealed := append(binary.BigEndian.AppendUint64(slices.Clone(tree), uint64(adler32.Checksum(tree))), 0, 0, 0, 1, '/')
	damaged := slices.Clone(sealed)
	damaged[70_000] ^= 1
	var gzipped bytes.Buffer
	compressor := gzip.NewWriter(&gzipped)
	must.Value(compressor.Write(sealed))
	must.Succeed(t, compressor.Close())
	for want, files := range map[string]map[string][]byte{
		"snapshot.a":                      {"snapshot.9": sealed, "snapshot.a": sealed},
		"snapshot.1":                      {"snapshot.1": sealed, "snapshot.2": damaged, "snapshot.3": tree, "snapshot.4": nil},
		"snapshot.2.gz":                   {"snapshot.1": sealed, "snapshot.2.gz": gzipped.Bytes()},
		"has no sound snapshot":           {"snapshot.1": damaged},
		"set snapshot.compression.method": {"snapshot.1": sealed, "snapshot.2.snappy": sealed},
	} {
		snapshot, err := withFiles(t, files).openSoundSnapshot()
		if err == nil {
			must.Succeed(t, snapshot.Close())
		}
		if isName := !strings.Contains(want, " "); isName && snapshot.name != want || !isName && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %q and %v, want %q", snapshot.name, err, want)
		}
	}
}
