package zookeeper

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
)

// CheckImport refuses a snapshot without the logs that hold the writes after it.
// The member list is not part of what servers resume from, so their old majority must be checked here.
func (d *zooKeeper) CheckImport(statedVoters int) (int, error) {
	_, snapshot, err := d.newestSnapshot()
	if err != nil {
		return 0, err
	}
	logged, err := d.lastLogged()
	if err != nil {
		return 0, err
	}
	// A new leader names a snapshot after its epoch, before any transaction of that epoch.
	beginsEpoch := uint32(snapshot) == 0
	if logged == 0 || logged < snapshot && !beginsEpoch {
		return 0, fmt.Errorf("%s lacks the transaction logs that follow its snapshot: copy the stopped server's log.* files there, "+
			"from version-2 in its dataLogDir, which is /datalog in the official image", d.dataPath(""))
	}
	recorded, err := d.recordedVoters()
	if err == nil && max(recorded, statedVoters) < 1 {
		err = errors.New("cannot find the old member list in the data: state how many voters the ensemble had, with --old-voters")
	}
	return max(recorded, statedVoters), err
}

// recordedVoters counts the voters in the last value of /zookeeper/config, in the newest snapshot
// or a log after it. It finds none in a compressed snapshot, or in that of a standalone server.
func (d *zooKeeper) recordedVoters() (int, error) {
	snapshot, from, err := d.newestSnapshot()
	if err != nil {
		return 0, err
	}
	logs, err := d.files("log.")
	if err != nil {
		return 0, err
	}
	// A log is named after its first transaction, so the last one that begins before the snapshot goes on after it.
	for len(logs) > 1 && logs[1].zxid <= from {
		logs = logs[1:]
	}
	voters := 0
	for _, file := range append([]dataFile{{name: snapshot}}, logs...) {
		list, err := lastMemberList(d.dataPath(file.name))
		if err != nil {
			return 0, err
		}
		if list != nil {
			voters = bytes.Count(list, []byte(":participant"))
		}
	}
	return voters, nil
}

// lastMemberList finds the node's path as ZooKeeper stores it, in a snapshot and in a transaction alike:
// after its length, and followed by the length of the node's data and that data. The file may not fit in memory.
func lastMemberList(path string) ([]byte, error) {
	const node = "/zookeeper/config"
	marker := append(binary.BigEndian.AppendUint32(nil, uint32(len(node))), node...)
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var list []byte
	reader := bufio.NewReaderSize(file, 2*maxMessage)
	for {
		// Whatever starts in the first half of the window ends inside it.
		window, err := reader.Peek(2 * maxMessage)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		for _, after := range bytes.Split(window, marker)[1:] {
			if len(after) < 4 {
				continue
			}
			length, data := int64(binary.BigEndian.Uint32(after)), after[4:]
			if length <= int64(len(data)) && bytes.Contains(data[:length], []byte("server.")) {
				list = bytes.Clone(data[:length])
			}
		}
		if err != nil {
			return list, nil
		}
		_, _ = reader.Discard(maxMessage) // they were peeked
	}
}
