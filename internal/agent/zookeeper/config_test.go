package zookeeper

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
)

func write(t *testing.T, path, text string) string {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestConfigure(t *testing.T) {
	for name, test := range map[string]struct {
		mode     driver.Mode
		settings string
		want     []string
	}{
		"a founder votes at once": {driver.Found, "tickTime = 500\n# note\n4lw.commands.whitelist=ruok", []string{
			"may vote empty: true", "tickTime=500\n", "db.autocreate=false", "whitelist=conf,mntr,srvr,ruok\n", "quorumListenOnAllIPs=true",
			"server.1=a.example:2888:3888:observer;0.0.0.0:2181\n",
		}},
		"a joiner does not": {driver.Join, "", []string{"may vote empty: false", "zoo.cfg.dynamic\n"}},
		"a restart keeps its own list": {
			driver.Resume, "", []string{"may vote empty: false", "zoo.cfg.dynamic.200000005\n", "server.1=a.example:its own"},
		},
		"a leader soon gives up on a voter that has left it": {driver.Join, "", []string{"leader.maxTimeToWaitForEpoch=2000\n"}},
		"a recovery outranks it":                             {driver.Recover, "", []string{"zoo.cfg.dynamic.3ffffffff\n", "server.1="}},
		"a managed setting":                                  {driver.Join, "db.autocreate=true", []string{`sets "db.autocreate"`}},
		"one saved on Windows":                               {driver.Join, "\ufeffdataLogDir=/log\r\n", []string{`sets "dataLogDir"`}},
		"a member":                                           {driver.Join, "server.9=x:1:2", []string{`sets "server.9"`}},
		"another separator":                                  {driver.Join, "dataDir:/x=y", []string{"write name=value"}},
		"a continued line":                                   {driver.Join, `a=b\`, []string{"backslash"}},
	} {
		dir := t.TempDir()
		options := driver.Options{
			Address: "a.example", Ports: System.DefaultPorts, ConfigDir: dir, DataDir: filepath.Join(dir, "data"),
			SettingsFile: write(t, filepath.Join(dir, "settings"), test.settings),
			PasswordFile: write(t, filepath.Join(dir, "password"), "hunter2\n"),
		}
		kept := write(t, filepath.Join(dir, membersFile+".200000005"), "server.1=a.example:its own")
		write(t, filepath.Join(dir, configFile), membersKey+"="+kept)
		write(t, filepath.Join(options.DataDir, "version-2", "acceptedEpoch"), "3")

		err := System.New(options).Configure(driver.Start{Mode: test.mode, ID: 1, Servers: []driver.Server{{ID: 1, Address: "a.example"}}})
		config, _ := os.ReadFile(filepath.Join(dir, configFile))
		members, _ := os.ReadFile(properties(string(config), "=")[membersKey])
		_, unmarked := os.Stat(filepath.Join(options.DataDir, "initialize"))
		got := fmt.Sprintf("%s%s\nmay vote empty: %t\n%v", config, members, unmarked == nil, err)
		for _, want := range test.want {
			if !strings.Contains(got, want) {
				t.Errorf("%s: %q is not in:\n%s", name, want, got)
			}
		}
		if strings.Contains(got, "hunter2") {
			t.Errorf("%s: the password is on the volume", name)
		}
	}
}

func TestALearnerCanRestart(t *testing.T) {
	d := &zooKeeper{Options: driver.Options{Address: "b.example", Ports: System.DefaultPorts, ConfigDir: t.TempDir(), TLSDir: "tls"}}
	path, err := d.keptMembers(write(t, filepath.Join(d.ConfigDir, membersFile+".100000000"), "server.1=a"), 2)
	got, _ := os.ReadFile(path)
	want := "server.1=a\nserver.2=b.example:2888:3888:observer;127.0.0.1:2182\n"
	if string(got) != want || filepath.Base(path) != membersFile {
		t.Errorf("%s holds %q (%v), want %q in a file without a version", path, got, err, want)
	}
}

func TestLastLoggedStopsAtPaddingOrATornRecord(t *testing.T) {
	log := make([]byte, 16)
	var ends []int
	for zxid := uint64(1); zxid <= 3; zxid++ {
		log = binary.BigEndian.AppendUint32(append(log, make([]byte, 8)...), 32)
		log = binary.BigEndian.AppendUint64(append(log, make([]byte, 12)...), zxid)
		log = append(append(log, make([]byte, 12)...), 'B')
		ends = append(ends, len(log))
	}
	log = append(log, make([]byte, 100)...)
	for size := range len(log) {
		var want uint64
		for _, end := range ends {
			if end <= size {
				want++
			}
		}
		if got := lastInLog(bufio.NewReader(bytes.NewReader(log[:size]))); got != want {
			t.Errorf("the first %d bytes end at zxid %d, want %d", size, got, want)
		}
	}
}

func TestMetricsAreServedOnlyOnRequest(t *testing.T) {
	password := write(t, filepath.Join(t.TempDir(), "password"), "hunter2")
	for port, want := range map[int]string{0: ":", 7000: "127.0.0.7:7000"} {
		d := &zooKeeper{Options: driver.Options{Address: "127.0.0.7", Ports: driver.Ports{Metrics: port}, PasswordFile: password}}
		config, err := d.managed()
		if got := config["metricsProvider.httpHost"] + ":" + config["metricsProvider.httpPort"]; err != nil || got != want {
			t.Errorf("port %d: got %s and %v, want %s", port, got, err, want)
		}
	}
}
