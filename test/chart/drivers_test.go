package chart

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/etcd"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/mongodb"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/zookeeper"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// configuration is what the agent's driver gives the server, from the release's Secret, ports and settings.
func configuration(t *testing.T, system driver.System, values string) (written, settings string) {
	t.Helper()
	objects, mounts := render(t, "db", "--set=system="+system.Name, valuesFile(t, values)), t.TempDir()
	for name, data := range get[corev1.Secret](t, objects, "Secret", "db").Data {
		must.Succeed(t, os.WriteFile(filepath.Join(mounts, name), data, 0o600))
	}
	ports := map[string]int{}
	for _, port := range get[appsv1.StatefulSet](t, objects, "StatefulSet", "db").Spec.Template.Spec.Containers[0].Ports {
		ports[port.Name] = int(port.ContainerPort)
	}
	flags := get[corev1.ConfigMap](t, objects, "ConfigMap", "db-agent").Data
	file := filepath.Base(flags["QUORUM_AGENT_SETTINGS_FILE"])
	options := driver.Options{
		Address: "db-0.db.default.svc.cluster.local", ConfigDir: t.TempDir(), DataDir: t.TempDir(),
		TLSDir: mounts, SettingsFile: filepath.Join(mounts, file),
		Ports: driver.Ports{Client: ports["client"], Peer: ports["peer"], Election: ports["election"]},
	}
	if options.Ports != system.DefaultPorts {
		t.Errorf("the pod has the ports %v, and the agent uses %+v", ports, system.DefaultPorts)
	}
	options.Ports.Metrics = ports["metrics"]
	if path, set := flags["QUORUM_AGENT_PASSWORD_FILE"]; set {
		options.PasswordFile = filepath.Join(mounts, filepath.Base(path))
	}
	if _, set := flags["QUORUM_AGENT_SECRET_DIR"]; set {
		options.SecretDir = mounts
	}
	settings = get[corev1.ConfigMap](t, objects, "ConfigMap", "db-settings").Data[file]
	must.Succeed(t, os.WriteFile(options.SettingsFile, []byte(settings), 0o600))
	must.Succeed(t, system.New(options).Configure(driver.Start{Mode: driver.Found, ID: 1}))
	return string(must.Value(os.ReadFile(filepath.Join(options.ConfigDir, file)))), settings
}

func TestServerSettingsReachTheServer(t *testing.T) {
	for _, c := range []struct {
		system driver.System
		values string
		want   []string
	}{
		{etcd.System, `serverSettings: {election-timeout: 5000, quota-backend-bytes: 8589934592, log-outputs: [stderr], log-level: "a: #b\nc"}`,
			[]string{
				"heartbeat-interval: 200", "election-timeout: 5000", "quota-backend-bytes: 8589934592", "log-outputs:\n- stderr",
				"log-level: |-\n  a: #b\n  c", "listen-metrics-urls: http://0.0.0.0:2381",
			}},
		{etcd.System, "{metrics: false, serverSettings: {listen-metrics-urls: 'https://0.0.0.0:9379', election-timeout: null}}",
			[]string{"listen-metrics-urls: https://0.0.0.0:9379", "election-timeout: 2000"}},
		{zookeeper.System, `serverSettings: {syncLimit: 9, jute.maxbuffer: 8589934592, localSessionsEnabled: false, note: 'a: "b" #c {{ . }}'}`,
			[]string{
				"tickTime=2000", "syncLimit=9", "jute.maxbuffer=8589934592", "localSessionsEnabled=false", `note=a: "b" #c {{ . }}`,
				"metricsProvider.httpHost=0.0.0.0", "metricsProvider.httpPort=7000",
			}},
		{mongodb.System, `serverSettings: {replication.oplogSizeMB: 9000000, operationProfiling: {mode: slowOp}, setParameter: {a: b}}`,
			[]string{"cacheSizeGB: 0.5", "oplogSizeMB: 9000000\n  replSetName: quorum", "mode: slowOp", "setParameter:\n  a: b"}},
		{mongodb.System, `serverSettings: {storage.wiredTiger: {engineConfig: {cacheSizeGB: 4}},
  setParameter: {shutdownTimeoutMillisForSignaledShutdown: 0}}`, []string{"cacheSizeGB: 4", "shutdownTimeoutMillisForSignaledShutdown: 0"}},
		{mongodb.System, "serverSettings: {storage.wiredTiger.engineConfig.cacheSizePct: 0.4}",
			[]string{"engineConfig:\n      cacheSizePct: 0.4"}},
	} {
		written, _ := configuration(t, c.system, c.values)
		for _, want := range c.want {
			if !strings.Contains(written, want+"\n") {
				t.Errorf("%s: %q is not in:\n%s", c.values, want, written)
			}
		}
	}
}

func TestTheChartRefusesWhatTheAgentManages(t *testing.T) {
	// ZooKeeper's driver has defaults of its own, which a user may change.
	const overridable = "admin.enableServer 4lw.commands.whitelist leader.maxTimeToWaitForEpoch"
	for _, system := range []driver.System{etcd.System, zookeeper.System, mongodb.System} {
		written, settings := configuration(t, system, "")
		for _, match := range regexp.MustCompile(`(?m)^([\w.-]+)[:=]`).FindAllStringSubmatch(written, -1) {
			if strings.Contains(settings, match[0]) || strings.Contains(settings, match[1]+".") || strings.Contains(overridable, match[1]) {
				continue
			}
			_, err := helm(t, "template", "db", chart, "--set=system="+system.Name, valuesFile(t, "serverSettings: {"+match[1]+": x}"))
			if err == nil || !strings.Contains(err.Error(), "which the agent manages") {
				t.Errorf("systems/%s.yaml does not list %s as managed: %v", system.Name, match[1], err)
			}
		}
	}
}
