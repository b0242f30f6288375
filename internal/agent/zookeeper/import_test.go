package zookeeper

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func stored(texts ...string) (encoded []byte) {
	for _, text := range texts {
		encoded = append(binary.BigEndian.AppendUint32(encoded, uint32(len(text))), text...)
	}
	return encoded
}

func memberList(voters int) []byte {
	return stored("/zookeeper/config", strings.Repeat("server.1=a:1:2:participant\n", voters)+"server.9=b:1:2:observer\nversion=0")
}

// logOf has one transaction.
func logOf(zxid uint64, body []byte) []byte {
	header := binary.BigEndian.AppendUint64(make([]byte, 12), zxid)
	return slices.Concat(make([]byte, 16+8), stored(string(header)+string(body)), []byte("B"))
}

func TestCheckImport(t *testing.T) {
	type files = map[string][]byte
	// The list lies across the end of the first window that is searched.
	large := slices.Concat(make([]byte, 2*maxMessage-30), memberList(5), make([]byte, maxMessage))
	for name, test := range map[string]struct {
		files  files
		stated int
		want   string
	}{
		"no logs":                 {files{"snapshot.0": memberList(3)}, 3, "lacks the transaction logs"},
		"older logs":              {files{"snapshot.9": memberList(3), "log.1": logOf(5, nil)}, 3, "lacks the transaction logs"},
		"a new leader's snapshot": {files{"snapshot.200000000": memberList(3), "log.1": logOf(5, nil)}, 0, "3 <nil>"},
		"an empty last log":       {files{"snapshot.0": memberList(3), "log.1": logOf(5, nil), "log.6": nil}, 0, "3 <nil>"},
		"a large snapshot":        {files{"snapshot.0": large, "log.1": logOf(5, nil)}, 0, "5 <nil>"},
		"a later reconfig":        {files{"snapshot.3": memberList(3), "log.1": logOf(5, memberList(5))}, 0, "5 <nil>"},
		"an earlier one":          {files{"snapshot.7": memberList(3), "log.1": logOf(5, memberList(5)), "log.6": logOf(8, nil)}, 0, "3 <nil>"},
		"more are stated":         {files{"snapshot.0": memberList(3), "log.1": logOf(5, nil)}, 5, "5 <nil>"},
		"fewer are not believed":  {files{"snapshot.0": memberList(5), "log.1": logOf(5, nil)}, 3, "5 <nil>"},
		"no list":                 {files{"snapshot.0.gz": nil, "log.1": logOf(5, nil)}, 0, "--old-voters"},
	} {
		d := &zooKeeper{Options: driver.Options{DataDir: t.TempDir()}}
		must.Succeed(t, os.Mkdir(d.dataPath(""), 0o700))
		for file, content := range test.files {
			must.Succeed(t, os.WriteFile(d.dataPath(file), content, 0o600))
		}
		if got := fmt.Sprintln(d.CheckImport(test.stated)); !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
