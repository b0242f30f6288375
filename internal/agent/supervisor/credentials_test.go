package supervisor

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/etcd"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/pod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/volume"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/zookeeper"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ca"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func secretOf(signer *ca.Authority, expires time.Time, trusted ...*ca.Authority) credentials {
	issued := must.Value(signer.Issue(ca.Request{Name: "member", NotAfter: expires}))
	secret := credentials{driver.CertFile: issued.CertPEM, driver.KeyFile: issued.KeyPEM, "password": []byte("secret")}
	secret[zookeeper.System.KeyStoreFile] = slices.Concat(issued.KeyPEM, issued.CertPEM)
	for _, authority := range trusted {
		secret[driver.CAFile] = append(secret[driver.CAFile], authority.PEM...)
	}
	return secret
}

func (c credentials) with(name string, from credentials) credentials {
	c[name] = from[name]
	return c
}

func (c credentials) mount(t *testing.T, dir string) {
	for name, text := range c {
		must.Succeed(t, os.WriteFile(filepath.Join(dir, name), text, 0o600))
	}
}

// runningOn is a supervisor whose server has started from a Secret.
func runningOn(t *testing.T, system driver.System, secret credentials) *supervisor {
	dir := t.TempDir()
	secret.mount(t, dir)
	config := pod.Config{System: system, Volume: volume.Volume(t.TempDir()), Server: driver.Options{TLSDir: dir, Ports: system.DefaultPorts}}
	if system.Name == zookeeper.System.Name {
		config.Server.PasswordFile = filepath.Join(dir, "password")
	}
	s := &supervisor{Pod: &pod.Pod{Config: config}, server: &server{}}
	must.Succeed(t, s.configure("127.0.0.1", func(driver.Driver) error { return nil }))
	return s
}

func TestAChangedSecret(t *testing.T) {
	old, next := must.Value(ca.New("old")), must.Value(ca.New("next"))
	soon, later := time.Now().AddDate(0, 0, 3).Truncate(time.Second), time.Now().AddDate(0, 6, 0).Truncate(time.Second)
	first, trusting, switched := secretOf(old, soon, old), secretOf(old, soon, old, next), secretOf(next, soon, old, next)
	const restarts, nothing, inOneGo = "restarts", "nothing", "in one go"
	for name, test := range map[string]struct {
		from, to        credentials
		etcd, zooKeeper string
	}{
		"the same":                 {first, first, nothing, nothing},
		"a renewal":                {first, secretOf(old, later, old), nothing, restarts},
		"the stage trust":          {first, trusting, restarts, restarts},
		"the stage switch":         {trusting, switched, nothing, restarts},
		"the stage finish":         {switched, secretOf(next, later, next), restarts, restarts},
		"trust left out":           {first, switched, inOneGo, inOneGo},
		"switch left out":          {trusting, secretOf(next, later, next), restarts, inOneGo},
		"a stranger's certificate": {first, secretOf(next, later, old), "does not pass", "does not pass"},
		"another key":              {first, secretOf(old, later, old).with(driver.KeyFile, first), "does not match", "does not match"},
		"an old key store":         {first, secretOf(old, later, old).with(zookeeper.System.KeyStoreFile, first), nothing, "renew both"},
	} {
		for want, system := range map[*string]driver.System{&test.etcd: etcd.System, &test.zooKeeper: zookeeper.System} {
			s := runningOn(t, system, test.from)
			test.to.mount(t, s.Server.TLSDir)
			run := s.judge(s.readFiles(""), true)
			got := run.Refused
			if run.RestartTicket != "" {
				got = restarts
			} else if got == "" {
				got = nothing
			}
			if !strings.Contains(got, *want) {
				t.Errorf("%s, for %s: got %q, want %q", name, system.Name, got, *want)
			}
			if *want == inOneGo && s.judge(s.readFiles(""), false).RestartTicket == "" {
				t.Errorf("%s, for %s: a server that is cut off does not ask to restart", name, system.Name)
			}
			isLoaded := run.Loaded[driver.CertFile] == digest(test.to[driver.CertFile])
			if name == "a renewal" && (isLoaded != system.ReloadsCertificate || run.CertificateExpires.Equal(later) != system.ReloadsCertificate) {
				t.Errorf("after a renewal, %s reports %+v", system.Name, run)
			}
			if run.Loaded[driver.KeyFile] != "" || run.Loaded[zookeeper.System.KeyStoreFile] != "" {
				t.Errorf("the digest of a key is reported: %v", run.Loaded)
			}
		}
	}
}
