package mongodb

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

const oldKey, newKey = "0123456789abcdef0123456789", "9876543210fedcba9876543210"

func newDriver(t *testing.T, settings, key string) *mongoDB {
	dir := t.TempDir()
	for name, text := range map[string]string{"settings": settings, "password": "hunter2", keyCredential: key} {
		must.Succeed(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return &mongoDB{Options: driver.Options{
		Address: "a.example", Ports: System.DefaultPorts, ConfigDir: dir, DataDir: filepath.Join(dir, "data"), SecretDir: dir,
		SettingsFile: filepath.Join(dir, "settings"), PasswordFile: filepath.Join(dir, "password"),
	}}
}

func TestSettings(t *testing.T) {
	for settings, want := range map[string]string{
		"":                                   "replSetName: quorum",
		"replication:\n  # oplogSizeMB: 1\n": "replSetName: quorum",
		"replication:\r\n  oplogSizeMB: 9000\r\n": "oplogSizeMB: 9000\n  replSetName: quorum",
		"replication.oplogSizeMB: 9000000":        "oplogSizeMB: 9000000\n  replSetName: quorum",
		"setParameter.a: \"b\\nnet: c\"":          "a: |-\n    b\n    net: c",
		"operationProfiling: {mode: off}":         `mode: "off"`,
		"a: 1\na: 2":                              "is no MongoDB configuration file",
		"net: {port: 1}":                          `sets "net.port", which the agent manages`,
		"net.port: 1":                             `sets "net.port"`,
		"net: 1":                                  `sets "net"`,
		"security: {authorization: disabled}":     `sets "security.authorization"`,
		"sharding: {clusterRole: shardsvr}":       `sets "sharding.clusterRole"`,
		"a: {b: 1}\na.b: 2":                       "it sets a.b twice",
		"a: 1\na.b: 2":                            "it sets a.b twice",
		"port = 1":                                "is no MongoDB configuration file",
	} {
		d := newDriver(t, settings, oldKey)
		err := d.Configure(driver.Start{Mode: driver.Found, ID: 1})
		written, _ := os.ReadFile(filepath.Join(d.ConfigDir, configFile))
		if got := fmt.Sprint(string(written), err); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %q", settings, got, want)
		}
	}
}

func TestOnlyTheSameSecretAndGenerationGiveTheSameKey(t *testing.T) {
	keys := func(secret string, start driver.Start) []string {
		d := newDriver(t, "", secret)
		must.Succeed(t, d.Configure(start))
		return must.Value(d.keysInUse())
	}
	first := keys(oldKey, driver.Start{Mode: driver.Found})[0]
	for name, test := range map[string]struct {
		secret string
		start  driver.Start
		want   bool
	}{
		"a joiner":          {oldKey + "\r\n", driver.Start{Mode: driver.Join}, true},
		"during a rotation": {newKey + "\r\n" + oldKey + "\r\n", driver.Start{Mode: driver.Resume}, true},
		"after it":          {newKey, driver.Start{Mode: driver.Resume}, false},
		"during a recovery": {oldKey, driver.Start{Mode: driver.Recover}, false},
		"after a recovery":  {oldKey, driver.Start{Mode: driver.Resume, Generation: "later"}, false},
	} {
		if got := slices.Contains(keys(test.secret, test.start), first); got != test.want {
			t.Errorf("%s: has the founders' key: %t", name, got)
		}
	}
	for _, bad := range []string{" ", "short", strings.Repeat(oldKey+"\n", 3)} {
		if err := newDriver(t, "", bad).Configure(driver.Start{}); err == nil || !strings.Contains(err.Error(), "must hold one key") {
			t.Errorf("%q: got %v", bad, err)
		}
	}
}

// This driver is the proof that one can be written outside this repository.
func TestNeedsOnlyThePublicAPI(t *testing.T) {
	imports := must.Value(exec.CommandContext(t.Context(), "go", "list", "-f", `{{join .Imports " "}}`, ".").Output())
	ours := slices.DeleteFunc(strings.Fields(string(imports)), func(name string) bool { return !strings.Contains(name, "quorum-scheduler") })
	if len(ours) != 1 || !strings.HasSuffix(ours[0], "/framework/driver") {
		t.Errorf("of this module it imports %v", ours)
	}
}
