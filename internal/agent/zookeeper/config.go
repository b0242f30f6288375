package zookeeper

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/durable"
)

const (
	// configFile is what the server's command must name. ZooKeeper keeps its member lists beside it.
	configFile  = "zoo.cfg"
	membersFile = configFile + ".dynamic"
	membersKey  = "dynamicConfigFile"
	wordsKey    = "4lw.commands.whitelist"
	// keyStoreFile holds the key and the certificate together, as ZooKeeper wants them. The name is cert-manager's.
	keyStoreFile = "tls-combined.pem"
	superUser    = "super"
)

// unsupported settings would keep state off the member's volume, or contradict the member list.
var unsupported = []string{"dataLogDir", "clientPort", "peerType", "server.", "group.", "weight.", "oraclePath"}

func (d *zooKeeper) Configure(start driver.Start) error {
	return d.configure(start, start.Mode == driver.Recover)
}

// FinishRecovery replaces the member list of the recovery with one that has this server's real address.
func (d *zooKeeper) FinishRecovery(resume driver.Start) error { return d.configure(resume, true) }

// configure writes the files. With overrule, the start's member list replaces whichever the servers have.
func (d *zooKeeper) configure(start driver.Start, overrule bool) error {
	config, err := d.settings()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(d.DataDir, 0o700); err != nil {
		return err
	}
	if err := durable.WriteFile(filepath.Join(d.DataDir, "myid"), fmt.Appendln(nil, start.ID), 0o600); err != nil {
		return err
	}
	if config[membersKey], err = d.members(start, overrule); err != nil {
		return err
	}
	if start.Mode == driver.Recover {
		config["quorumListenOnAllIPs"] = "false"
		if d.TLSDir != "" {
			config["secureClientPortAddress"] = d.LocalHost()
		}
	}
	if start.Mode == driver.Found {
		// Only with this marker does an empty server vote. ZooKeeper removes it as it starts.
		if err := durable.WriteFile(filepath.Join(d.DataDir, "initialize"), nil, 0o600); err != nil {
			return err
		}
	}
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(config)) {
		// ZooKeeper rewrites this file without escapes, so none can be used.
		if strings.ContainsAny(name+config[name], "\\\r\n") {
			return fmt.Errorf("the ZooKeeper setting %q has a backslash or a line break, which %s cannot hold", name, configFile)
		}
		text = fmt.Appendf(text, "%s=%s\n", name, config[name])
	}
	return d.WriteConfig(configFile, text)
}

// members returns the path of the member list to start from, and writes one if need be.
func (d *zooKeeper) members(start driver.Start, overrule bool) (string, error) {
	path := filepath.Join(d.ConfigDir, membersFile)
	switch {
	case overrule:
		// The list with the highest version wins an election, and a file's name gives its
		// version. This one follows all of the last epoch, and precedes all of the next.
		epoch, err := d.acceptedEpoch()
		if err != nil {
			return "", err
		}
		if err := os.Remove(path + ".next"); err != nil && !os.IsNotExist(err) {
			return "", err
		}
		path += fmt.Sprintf(".%x", epoch<<32|0xffffffff)
	case start.Mode == driver.Resume:
		previous, err := os.ReadFile(filepath.Join(d.ConfigDir, configFile))
		if err != nil && !os.IsNotExist(err) {
			return "", err
		}
		if kept := properties(string(previous), "=")[membersKey]; kept != "" {
			return d.keptMembers(filepath.Join(d.ConfigDir, filepath.Base(kept)), start.ID)
		}
	}
	if start.Mode == driver.Recover {
		return path, durable.WriteFile(path, fmt.Appendln(nil, d.hiddenEntry(start.ID)), 0o600)
	}
	var text []byte
	for _, server := range start.Servers {
		text = fmt.Appendln(text, d.entry(server))
	}
	return path, durable.WriteFile(path, text, 0o600)
}

// keptMembers makes sure that the server's own list names it, at its address. A learner's
// does not, and ZooKeeper would not start. Nor does that of data which was adopted at a new address.
func (d *zooKeeper) keptMembers(path string, self int32) (string, error) {
	text, err := os.ReadFile(path)
	name := fmt.Sprint("server.", self)
	own := properties(string(text), "=")[name]
	if err != nil || strings.HasPrefix(own, d.Address+":") {
		return path, err
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, name+"=") })
	lines = append(lines, d.entry(driver.Server{ID: self, Address: d.Address, Voter: strings.Contains(own, ":participant")}))
	path = filepath.Join(d.ConfigDir, membersFile)
	return path, durable.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600)
}

// entry is a server's line in a member list. A learner is an observer only in the list that it starts
// from, so that it can elect nobody. That list has no version, and the first peer that it meets replaces it.
func (d *zooKeeper) entry(server driver.Server) string {
	role := "observer"
	if server.Voter {
		role = "participant"
	}
	host := driver.Options{Address: server.Address}
	plain := host.Listen(d.plainPort())
	if d.TLSDir != "" {
		plain = host.Local(d.plainPort())
	}
	return fmt.Sprintf("server.%d=%s:%d:%d:%s;%s", server.ID, server.Address, d.Ports.Peer, d.Ports.Election, role, plain)
}

// hiddenEntry is where no peer looks for the server. A peer that found it would take
// over its member list and its history, and the recovery could not be undone.
func (d *zooKeeper) hiddenEntry(id int32) string {
	return fmt.Sprintf("server.%d=%s:%d:%d:participant;%s", id, d.LocalHost(), d.Ports.Peer+1, d.Ports.Election+1, d.Local(d.plainPort()))
}

// settings lays the user's settings over the defaults, and adds those that the agent manages.
func (d *zooKeeper) settings() (map[string]string, error) {
	managed, err := d.managed()
	if err != nil {
		return nil, err
	}
	text, err := d.Settings()
	if err != nil {
		return nil, err
	}
	config := map[string]string{
		"tickTime": "2000", "initLimit": "10", "syncLimit": "5", "admin.enableServer": "false",
		// A new leader whose one voter failed to connect would wait out initLimit, with the ensemble stopped.
		"leader.maxTimeToWaitForEpoch": "2000",
	}
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		name, value, found := strings.Cut(line, "=")
		if name = strings.TrimSpace(name); !found || strings.ContainsAny(name, ": \t") {
			return nil, fmt.Errorf("%s has the line %q: write name=value", d.SettingsFile, line)
		}
		_, owned := managed[name]
		if owned || slices.ContainsFunc(unsupported, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			return nil, d.OwnedSetting(name)
		}
		config[name] = strings.TrimSpace(value)
	}
	config[wordsKey] = strings.TrimSuffix("conf,mntr,srvr,"+config[wordsKey], ",")
	maps.Copy(config, managed)
	return config, nil
}

func (d *zooKeeper) managed() (map[string]string, error) {
	password, err := d.Password()
	if err != nil {
		return nil, err
	}
	if password == "" {
		return nil, errors.New("ZooKeeper lets only its super user change the members: set --password-file")
	}
	config := map[string]string{
		"dataDir":              d.DataDir,
		membersKey:             "",
		"reconfigEnabled":      "true",
		"standaloneEnabled":    "false",
		"db.autocreate":        "false",
		"quorumListenOnAllIPs": strconv.FormatBool(!d.OnLoopback()),

		"DigestAuthenticationProvider.superDigest": zk.DigestACL(zk.PermAll, superUser, password)[0].ID,
	}
	host, port, err := net.SplitHostPort(d.Listen(d.Ports.Client))
	if err != nil {
		return nil, err
	}
	if d.Ports.Metrics != 0 {
		config["metricsProvider.className"] = "org.apache.zookeeper.metrics.prometheus.PrometheusMetricsProvider"
		config["metricsProvider.httpHost"], config["metricsProvider.httpPort"] = host, strconv.Itoa(d.Ports.Metrics)
	}
	if d.TLSDir == "" {
		return config, nil
	}
	keyStore := filepath.Join(d.TLSDir, keyStoreFile)
	if _, err := d.PEM(keyStoreFile); err != nil {
		return nil, fmt.Errorf("ZooKeeper needs its PKCS #8 key and its certificate in one file: %w", err)
	}
	config["secureClientPortAddress"], config["secureClientPort"] = host, port
	config["serverCnxnFactory"] = "org.apache.zookeeper.server.NettyServerCnxnFactory"
	config["sslQuorum"] = "true"
	// Between clusters a peer's source address is often a gateway's, which no certificate names.
	config["ssl.quorum.hostnameVerification"] = "false"
	clientAuthorities, err := d.ClientAuthorities()
	if err != nil {
		return nil, err
	}
	for prefix, authorities := range map[string]string{"ssl.": clientAuthorities, "ssl.quorum.": filepath.Join(d.TLSDir, driver.CAFile)} {
		config[prefix+"keyStore.location"], config[prefix+"keyStore.type"] = keyStore, "PEM"
		config[prefix+"trustStore.location"], config[prefix+"trustStore.type"] = authorities, "PEM"
	}
	return config, nil
}

// properties reads the lines of a text that ZooKeeper wrote, each a name, a separator and a value.
func properties(text, separator string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		if name, value, found := strings.Cut(line, separator); found {
			values[name] = strings.TrimSpace(value)
		}
	}
	return values
}
