package zookeeper

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

func (d *zooKeeper) dataPath(name string) string { return filepath.Join(d.DataDir, "version-2", name) }

// dataFile is a snapshot or a log, which is named after a zxid.
type dataFile struct {
	name string
	zxid uint64
}

// files lists the snapshots or the logs, oldest first.
func (d *zooKeeper) files(prefix string) ([]dataFile, error) {
	entries, err := os.ReadDir(d.dataPath(""))
	if os.IsNotExist(err) {
		return nil, nil
	}
	var files []dataFile
	for _, entry := range entries {
		rest, found := strings.CutPrefix(entry.Name(), prefix)
		digits, _, _ := strings.Cut(rest, ".") // compressed snapshots have an extension
		if zxid, err := strconv.ParseUint(digits, 16, 64); found && err == nil {
			files = append(files, dataFile{entry.Name(), zxid})
		}
	}
	slices.SortFunc(files, func(a, b dataFile) int { return cmp.Compare(a.zxid, b.zxid) })
	return files, err
}

// newestSnapshot has no name if there is none.
func (d *zooKeeper) newestSnapshot() (name string, zxid uint64, err error) {
	files, err := d.files("snapshot.")
	if len(files) == 0 {
		return "", 0, err
	}
	return files[len(files)-1].name, files[len(files)-1].zxid, err
}

func (d *zooKeeper) HasData() (bool, error) {
	name, _, err := d.newestSnapshot()
	return name != "", err
}

func (d *zooKeeper) acceptedEpoch() (uint64, error) {
	text, err := os.ReadFile(d.dataPath("acceptedEpoch"))
	if err != nil {
		return 0, err
	}
	return strconv.ParseUint(strings.TrimSpace(string(text)), 10, 32)
}

// StoredPosition is the last zxid on the disk. A server without a quorum does not tell it.
func (d *zooKeeper) StoredPosition() (uint64, error) {
	snapshot, last, err := d.newestSnapshot()
	if err != nil {
		return 0, err
	}
	if snapshot == "" {
		return 0, fmt.Errorf("%s holds no snapshot", d.dataPath(""))
	}
	logged, err := d.lastLogged()
	return max(last, logged), err
}

// lastLogged is the zxid of the last transaction in the logs, or 0. A crash can leave the newest log empty.
func (d *zooKeeper) lastLogged() (uint64, error) {
	logs, err := d.files("log.")
	for _, file := range slices.Backward(logs) {
		log, err := os.Open(d.dataPath(file.name))
		if err != nil {
			return 0, err
		}
		zxid := lastInLog(bufio.NewReader(log))
		if err := log.Close(); err != nil || zxid > 0 {
			return zxid, err
		}
	}
	return 0, err
}

// lastInLog walks a transaction log up to its padding, or to a record that was cut short.
func lastInLog(log *bufio.Reader) (zxid uint64) {
	const fileHeader, transactionHeader, endOfRecord = 16, 20, 'B'
	if _, err := log.Discard(fileHeader); err != nil {
		return 0
	}
	for {
		var record struct {
			Checksum uint64
			Length   int32
			Session  uint64
			Request  uint32
			Zxid     uint64
		}
		if binary.Read(log, binary.BigEndian, &record) != nil {
			return zxid
		}
		if _, err := log.Discard(int(record.Length) - transactionHeader); err != nil {
			return zxid
		}
		if end, err := log.ReadByte(); err != nil || end != endOfRecord {
			return zxid
		}
		zxid = record.Zxid
	}
}
