package etcd

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
)

func TestConfigure(t *testing.T) {
	for name, test := range map[string]struct {
		mode     driver.Mode
		settings string
		want     []string
	}{
		"a founder": {driver.Found, "quota-backend-bytes: 8589934592", []string{
			"initial-cluster-state: new", "force-new-cluster: false", "quota-backend-bytes: 8589934592",
			"initial-cluster: member-1=http://a.example:2380,unknown-1=http://b.example:2380", "listen-peer-urls: http://0.0.0.0:2380",
		}},
		"a restart cannot found": {driver.Resume, "", []string{"initial-cluster-state: existing", "force-new-cluster: false"}},
		"a recovery":             {driver.Recover, "", []string{"force-new-cluster: true"}},
		"a managed setting":      {driver.Join, "force-new-cluster: true", []string{`sets "force-new-cluster"`}},
		"in other letters":       {driver.Join, "Force-New-Cluster: true", []string{`sets "Force-New-Cluster"`}},
		"state elsewhere":        {driver.Join, "wal-dir: /wal", []string{`sets "wal-dir"`}},
		"a setting given twice":  {driver.Join, "log-level: info\nlog-level: warn", []string{`"log-level" already set`}},
		"no YAML map":            {driver.Join, "- x", []string{"is no etcd configuration file"}},
	} {
		dir := t.TempDir()
		options := driver.Options{Address: "a.example", Ports: System.DefaultPorts, ConfigDir: dir, SettingsFile: filepath.Join(dir, "settings")}
		if err := os.WriteFile(options.SettingsFile, []byte(test.settings), 0o600); err != nil {
			t.Fatal(err)
		}
		servers := []driver.Server{{ID: 1, Address: "a.example"}, {Address: "b.example"}}
		err := System.New(options).Configure(driver.Start{Mode: test.mode, ID: 1, Servers: servers})
		config, _ := os.ReadFile(filepath.Join(dir, configFile))
		for _, want := range test.want {
			if got := fmt.Sprintf("%s%v", config, err); !strings.Contains(got, want) {
				t.Errorf("%s: %q is not in:\n%s", name, want, got)
			}
		}
	}
}

func TestMetricsAreServedOnlyOnRequest(t *testing.T) {
	for port, want := range map[int]string{0: "<nil>", 2381: "http://127.0.0.7:2381"} {
		d := &etcd{Options: driver.Options{Address: "127.0.0.7", Ports: driver.Ports{Metrics: port}, TLSDir: "tls"}}
		if got := fmt.Sprint(d.managed(driver.Start{})["listen-metrics-urls"]); got != want {
			t.Errorf("port %d: got %s, want %s", port, got, want)
		}
	}
}
