package etcd

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
)

// configFile is what etcd's --config-file must name.
const configFile = "etcd.yaml"

// nameFormat puts the member's id into etcd's own member list.
const nameFormat = "member-%d"

// unsupported settings would keep state off the member's volume, or find members elsewhere.
var unsupported = []string{"wal-dir", "discovery", "discovery-srv", "discovery-config"}

func (d *etcd) Configure(start driver.Start) error {
	if d.PasswordFile != "" {
		// A learner lets nobody log in, so its agent could never see it catch up.
		return errors.New("the agent identifies itself to etcd by its certificate's common name: leave out --password-file")
	}
	text, err := d.Settings()
	if err != nil {
		return err
	}
	var settings map[string]any
	if err := yaml.UnmarshalStrict(text, &settings); err != nil {
		return fmt.Errorf("%s is no etcd configuration file: %w", d.SettingsFile, err)
	}
	owned := d.managed(start)
	if d.TLSDir != "" {
		if err := d.addTLS(owned); err != nil {
			return err
		}
	}
	config := maps.Clone(owned)
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		// etcd reads names in any case.
		if _, managed := owned[strings.ToLower(name)]; managed || slices.Contains(unsupported, strings.ToLower(name)) {
			return d.OwnedSetting(name)
		}
		config[name] = settings[name]
	}
	if start.Mode == driver.Recover {
		if err := d.commitWholeLog(); err != nil {
			return err
		}
		d.setUpRecovery(config)
	}
	if text, err = yaml.Marshal(config); err != nil {
		return err
	}
	return d.WriteConfig(configFile, text)
}

func (d *etcd) managed(start driver.Start) map[string]any {
	members := make([]string, len(start.Servers))
	for i, server := range start.Servers {
		name := fmt.Sprintf(nameFormat, server.ID)
		if server.ID == 0 {
			name = fmt.Sprint("unknown-", i)
		}
		members[i] = name + "=" + d.peerURL(server.Address)
	}
	// Only a founder may say "new": with "existing", a server whose data vanishes cannot found anything.
	clusterState := "existing"
	if start.Mode == driver.Found {
		clusterState = "new"
	}
	config := map[string]any{
		"name":                        fmt.Sprintf(nameFormat, start.ID),
		"data-dir":                    d.DataDir,
		"listen-client-urls":          d.url(d.Listen(d.Ports.Client)),
		"listen-peer-urls":            d.url(d.Listen(d.Ports.Peer)),
		"advertise-client-urls":       d.url(driver.HostPort(d.Address, d.Ports.Client)),
		"initial-advertise-peer-urls": d.peerURL(d.Address),
		"initial-cluster":             strings.Join(members, ","),
		"initial-cluster-state":       clusterState,
		"initial-cluster-token":       start.Token,
		"force-new-cluster":           start.Mode == driver.Recover,
		"strict-reconfig-check":       true,
	}
	if d.Ports.Metrics != 0 {
		config["listen-metrics-urls"] = "http://" + d.Listen(d.Ports.Metrics)
	}
	return config
}

func (d *etcd) addTLS(config map[string]any) error {
	clientAuthorities, err := d.ClientAuthorities()
	if err != nil {
		return err
	}
	trusting := func(authorities string) map[string]any {
		return map[string]any{
			"cert-file":        filepath.Join(d.TLSDir, driver.CertFile),
			"key-file":         filepath.Join(d.TLSDir, driver.KeyFile),
			"trusted-ca-file":  authorities,
			"client-cert-auth": true,
		}
	}
	peer := trusting(filepath.Join(d.TLSDir, driver.CAFile))
	// Between clusters a peer's source address is often a gateway's, which no certificate names.
	peer["skip-client-san-verification"] = true
	config["client-transport-security"], config["peer-transport-security"] = trusting(clientAuthorities), peer
	return nil
}

// setUpRecovery overrides even the user's settings, for the one run that sheds the other members.
func (d *etcd) setUpRecovery(config map[string]any) {
	// A client's write would get a used revision. A peer would be told that it was removed, and stop.
	config["listen-client-urls"], config["listen-peer-urls"] = d.url(d.Local(d.Ports.Client)), d.url(d.Local(0))
	maps.DeleteFunc(config, func(name string, _ any) bool { return strings.EqualFold(name, "snapshot-count") })
	config["snapshot-count"] = 1
}

func (d *etcd) peerURL(address string) string { return d.url(driver.HostPort(address, d.Ports.Peer)) }

func (d *etcd) url(hostPort string) string {
	if d.TLSDir != "" {
		return "https://" + hostPort
	}
	return "http://" + hostPort
}
