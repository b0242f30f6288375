package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

var contents = map[string]string{"snapshot.1": strings.Repeat("tree", 300), "log.2": "transactions"}

func written(t *testing.T) []byte {
	var files []File
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		files = append(files, File{Name: name, Size: int64(len(contents[name])), Reader: strings.NewReader(contents[name])})
	}
	var out bytes.Buffer
	must.Succeed(t, Write(&out, Manifest{System: "zookeeper", Through: "zxid 0x2"}, files))
	return out.Bytes()
}

func unpacked(file []byte) (map[string]string, error) {
	r, err := NewReader(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	got := map[string]string{}
	return got, r.Unpack(func(file File) error {
		text, err := io.ReadAll(file)
		got[file.Name] = string(text)
		return err
	})
}

// The sample stands for the files that users have. Never write it anew.
func TestBackupsOpenWhole(t *testing.T) {
	for name, file := range map[string][]byte{"today's": written(t), "format 1": must.Value(os.ReadFile("testdata/format-1.tar.gz"))} {
		manifest, err := Check(bytes.NewReader(file))
		got, unpackErr := unpacked(file)
		if err != nil || unpackErr != nil || manifest.System != "zookeeper" || manifest.Through != "zxid 0x2" || !maps.Equal(got, contents) {
			t.Errorf("%s gives %+v, %v and %v", name, manifest, got, errors.Join(err, unpackErr))
		}
	}
}

func TestNoDamagePassesForWhole(t *testing.T) {
	whole := written(t)
	for i := range whole {
		if _, err := Check(bytes.NewReader(whole[:i])); err == nil {
			t.Errorf("the first %d of %d bytes pass", i, len(whole))
		}
		for bit := range 8 {
			flipped := slices.Clone(whole)
			flipped[i] ^= 1 << bit
			// Some bits, such as those of gzip's time stamp, stand for nothing.
			if got, err := unpacked(flipped); err == nil && !maps.Equal(got, contents) {
				t.Errorf("a flip of bit %d in byte %d changes the contents unnoticed", bit, i)
			}
		}
	}
}

func TestAFailedWriteLeavesNoBackup(t *testing.T) {
	broken := io.MultiReader(strings.NewReader("all"), iotest.ErrReader(errors.New("bad checksum")))
	for name, reader := range map[string]io.Reader{"fails at its end": broken, "is short": strings.NewReader("a")} {
		var out bytes.Buffer
		err := Write(&out, Manifest{}, []File{{Name: "db", Size: 3, Reader: reader}})
		if _, checkErr := Check(&out); err == nil || checkErr == nil {
			t.Errorf("a file that %s gives %v, and then %v", name, err, checkErr)
		}
	}
}

func TestRefusals(t *testing.T) {
	archive := func(namesAndTexts ...string) []byte {
		var out bytes.Buffer
		compressed := gzip.NewWriter(&out)
		files := tar.NewWriter(compressed)
		for pair := range slices.Chunk(namesAndTexts, 2) {
			must.Succeed(t, files.WriteHeader(&tar.Header{Name: pair[0], Size: int64(len(pair[1]))}))
			must.Value(io.WriteString(files, pair[1]))
		}
		must.Succeed(t, errors.Join(files.Close(), compressed.Close()))
		return out.Bytes()
	}
	const foreign = "not a file that `kubectl quorum backup` wrote"
	for name, c := range map[string]struct {
		file []byte
		want string
	}{
		"nothing":              {nil, "empty"},
		"text":                 {[]byte("error: the server does not answer\n"), foreign},
		"another archive":      {archive("db", "x"), foreign},
		"a name that is a way": {archive(manifestName, `{"files": ["../stamp.json"]}`, "../stamp.json", "x"), foreign},
		"a missing file":       {archive(manifestName, `{"files": ["db"]}`), "lacks db"},
		"a later format":       {archive(manifestName, `{"format": 2, "files": ["db"]}`, "db", "x"), "later release"},
		"something appended":   {append(written(t), "Saved etcd through revision 1\n"...), "damaged"},
	} {
		if _, err := Check(bytes.NewReader(c.file)); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}
