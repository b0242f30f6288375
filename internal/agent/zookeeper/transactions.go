package zookeeper

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"io"
	"os"

	"github.com/quorum-scheduler/quorum-scheduler/internal/backup"
)

const logHeaderSize = 16

// errLogTrails may pass, since the server is writing the last log as it is read.
var errLogTrails = errors.New("ZooKeeper's logs end early, or are damaged")

// transactions is an unbroken run of them, as parts of open logs that together make one log.
type transactions struct {
	first, last uint64
	parts       []*io.SectionReader
}

func (t transactions) file() backup.File {
	file := backup.File{Name: fmt.Sprintf("log.%x", t.first)}
	var parts []io.Reader
	for _, part := range t.parts {
		file.Size, parts = file.Size+part.Size(), append(parts, part)
	}
	file.Reader = io.MultiReader(parts...)
	return file
}

// withTransactions passes to use all those after one zxid and up to another. It fails if any is missing or damaged.
func (d *zooKeeper) withTransactions(after, through uint64, use func(transactions) error) error {
	logs, err := d.files("log.")
	if err != nil {
		return err
	}
	// A log is named after its first transaction, so the last one that begins before the snapshot goes on after it.
	for len(logs) > 1 && logs[1].zxid <= after {
		logs = logs[1:]
	}
	run := transactions{last: after}
	for _, log := range logs {
		file, err := os.Open(d.dataPath(log.name))
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		if err := run.extend(file, through); err != nil {
			return fmt.Errorf("%s: %w", log.name, err)
		}
	}
	if run.last != through || run.first == 0 {
		return fmt.Errorf("%w: they go to zxid %#x, and not to %#x", errLogTrails, run.last, through)
	}
	return use(run)
}

func (t *transactions) extend(log *os.File, through uint64) error {
	reader := bufio.NewReader(log)
	_, _ = reader.Discard(logHeaderSize) // a log that a crash left shorter has no record either
	var begin, end int64
	for offset := int64(logHeaderSize); t.last < through; {
		zxid, size, err := readTransaction(reader)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if offset += size; zxid <= t.last {
			continue
		}
		if beginsEpoch := uint32(zxid) == 1; zxid != t.last+1 && !beginsEpoch {
			return fmt.Errorf("the transactions between zxid %#x and %#x are missing", t.last, zxid)
		}
		if t.first == 0 {
			t.first, t.parts = zxid, []*io.SectionReader{io.NewSectionReader(log, 0, logHeaderSize)}
		}
		if begin == 0 {
			begin = offset - size
		}
		t.last, end = zxid, offset
	}
	if begin > 0 {
		t.parts = append(t.parts, io.NewSectionReader(log, begin, end-begin))
	}
	return nil
}

// readTransaction returns io.EOF at a log's padding, and for a record that is half written.
func readTransaction(log *bufio.Reader) (zxid uint64, size int64, err error) {
	// A record is a checksum, a length, that many bytes and a mark. Those bytes begin with a session, a request and the zxid.
	const prefix, zxidAt, header, endOfRecord = 12, 12, 20, 'B'
	start, err := log.Peek(prefix + header)
	if err != nil {
		return 0, 0, err
	}
	checksum, length := binary.BigEndian.Uint64(start), int64(binary.BigEndian.Uint32(start[8:]))
	zxid = binary.BigEndian.Uint64(start[prefix+zxidAt:])
	_, _ = log.Discard(prefix) // they were peeked
	sum := adler32.New()
	if _, err := io.CopyN(sum, log, length); err != nil {
		return 0, 0, err
	}
	if end, err := log.ReadByte(); err != nil || end != endOfRecord {
		return 0, 0, cmp.Or(err, io.EOF)
	}
	if uint64(sum.Sum32()) != checksum {
		return 0, 0, fmt.Errorf("%w: the transaction %#x does not match its checksum", errLogTrails, zxid)
	}
	return zxid, prefix + length + 1, nil
}
