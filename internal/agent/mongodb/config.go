package mongodb

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	yaml12 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
)

const (
	// configFile is what mongod's --config must name.
	configFile = "mongod.conf"
	// keyStoreFile holds the key and the certificate together, as MongoDB wants them.
	keyStoreFile = "tls-combined.pem"
	// setName is the same for every ensemble, so that a connection string can be written before the ensemble exists.
	setName = "quorum"
)

// unsupported settings would keep state off the member's volume, hide the server from its agent, or let strangers in.
var unsupported = []string{
	"net.bindIpAll", "net.ssl", "processManagement.fork", "replication.replSet", "security.authorization", "security.clusterAuthMode",
	"security.transitionToAuth", "sharding", "storage.engine",
}

// settings are mongod's, by their dotted names.
type settings map[string]any

func (d *mongoDB) Configure(start driver.Start) error {
	switch {
	case d.PasswordFile == "":
		return errors.New("MongoDB needs a password for its first user: set --password-file")
	case d.Ports.Peer != 0 || d.Ports.Election != 0 || d.Ports.Metrics != 0:
		return errors.New("MongoDB has one port for everything, and no Prometheus metrics: set only --client-port")
	}
	if _, err := d.Password(); err != nil {
		return err
	}
	managed, err := d.managed()
	if err != nil {
		return err
	}
	config, err := d.userSettings(slices.AppendSeq(slices.Clone(unsupported), maps.Keys(managed)))
	if err != nil {
		return err
	}
	maps.Copy(config, managed)
	if start.Mode == driver.Recover {
		d.shutClientsOut(config)
	}
	text, err := yaml.Marshal(config.nested())
	if err != nil {
		return err
	}
	if err := errors.Join(d.writeKeys(start), os.MkdirAll(d.DataDir, 0o700)); err != nil {
		return err
	}
	return d.WriteConfig(configFile, text)
}

func (d *mongoDB) managed() (settings, error) {
	host, _, err := net.SplitHostPort(d.Listen(d.Ports.Client))
	if err != nil {
		return nil, err
	}
	config := settings{
		"net.bindIp": host, "net.port": d.Ports.Client, "net.unixDomainSocket.enabled": false,
		"storage.dbPath": d.DataDir, "replication.replSetName": setName, "security.keyFile": filepath.Join(d.ConfigDir, keyFile),
		"net.tls.mode": "disabled",
	}
	if d.TLSDir == "" {
		return config, nil
	}
	if _, err := d.PEM(keyStoreFile); err != nil {
		return nil, fmt.Errorf("MongoDB needs its key and its certificate in one file: %w", err)
	}
	callers, err := d.ClientAuthorities()
	maps.Copy(config, settings{
		"net.tls.mode": "requireTLS", "net.tls.certificateKeyFile": filepath.Join(d.TLSDir, keyStoreFile),
		// Despite their names, the first checks the servers that this one calls, and the second all who call it.
		"net.tls.CAFile": filepath.Join(d.TLSDir, driver.CAFile), "net.tls.clusterCAFile": callers,
	})
	return config, err
}

// shutClientsOut is for a recovery, which may be undone with all that clients have written. The members' key logs in under any mechanism.
func (d *mongoDB) shutClientsOut(config settings) {
	config["setParameter.authenticationMechanisms"] = "MONGODB-X509"
	if d.TLSDir != "" {
		config["net.tls.clusterCAFile"] = config["net.tls.CAFile"]
	}
}

func (d *mongoDB) userSettings(refused []string) (settings, error) {
	text, err := d.Settings()
	if err != nil {
		return nil, err
	}
	var written map[string]any
	config := settings{}
	// To mongod, as in YAML 1.2, "off" is a word and not false.
	if err = yaml12.Unmarshal(text, &written); err == nil {
		err = config.add("", written)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is no MongoDB configuration file: %w", d.SettingsFile, err)
	}
	for _, name := range slices.Sorted(maps.Keys(config)) {
		if slices.ContainsFunc(refused, func(other string) bool { return overlap(name, other) }) {
			return nil, d.OwnedSetting(name)
		}
	}
	return config, nil
}

// overlap reports whether two settings are the same, or one is a section around the other.
func overlap(a, b string) bool {
	return strings.HasPrefix(a+".", b+".") || strings.HasPrefix(b+".", a+".")
}

// add takes sections and dotted names alike, as mongod does.
func (s settings) add(prefix string, section map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(section)) {
		if inner, isSection := section[name].(map[string]any); isSection {
			if err := s.add(prefix+name+".", inner); err != nil {
				return err
			}
			continue
		}
		// A section whose lines are all comments has no value.
		if section[name] == nil {
			continue
		}
		for earlier := range s {
			if overlap(earlier, prefix+name) {
				return fmt.Errorf("it sets %s twice", prefix+name)
			}
		}
		s[prefix+name] = section[name]
	}
	return nil
}

// nested needs names that do not overlap. mongod takes setParameter only as a section.
func (s settings) nested() map[string]any {
	root := map[string]any{}
	for name, value := range s {
		section, path := root, strings.Split(name, ".")
		for _, step := range path[:len(path)-1] {
			inner, exists := section[step].(map[string]any)
			if !exists {
				inner = map[string]any{}
				section[step] = inner
			}
			section = inner
		}
		section[path[len(path)-1]] = value
	}
	return root
}
