package command

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/pod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/volume"
)

// variable names a flag in the environment, where `kubectl exec` finds it too.
func variable(flag string) string {
	return "QUORUM_AGENT_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// withConfig gives cmd the flags that describe a member, and runs it with their checked values.
func withConfig(cmd *cobra.Command, systems []driver.System, run func(pod.Config) error) *cobra.Command {
	var names []string
	for _, system := range systems {
		names = append(names, system.Name)
	}
	var (
		config                       pod.Config
		system, dir                  string
		client, peer, election, port uint16
		metrics                      uint16
	)
	flags := cmd.Flags()
	flags.StringVar(&system, "system", "", "the kind of server: "+strings.Join(names, " or "))
	flags.StringVar(&config.Name, "pod", "", "the pod's name")
	flags.StringVar(&dir, "volume", "", "where the member's persistent volume is mounted")
	flags.StringVar(&config.PlacementDir, "placement-dir", "", "where the ConfigMap <workload>-quorum is mounted")
	flags.StringVar(&config.Server.TLSDir, "tls-dir", "", "a folder with ca.crt, tls.crt and tls.key; without it nothing is encrypted")
	flags.StringVar(&config.Server.PasswordFile, "password-file", "", "a file with the password of the system's administrator, if it has one")
	flags.StringVar(&config.Server.SecretDir, "secret-dir", "", "a folder with the system's further credentials, if it needs any")
	flags.StringVar(&config.Server.SettingsFile, "settings-file", "", "a file with further server settings, in the server's own format")
	flags.Uint16Var(&client, "client-port", 0, "the server's port for clients (default: the system's usual one)")
	flags.Uint16Var(&peer, "peer-port", 0, "the server's port for its peers (default: the system's usual one)")
	flags.Uint16Var(&election, "election-port", 0,
		"the server's port for elections, if it has one (default: the system's usual one)")
	flags.Uint16Var(&metrics, "metrics-port", 0, "the port on which the server serves its Prometheus metrics, without TLS (default: none)")
	flags.Uint16Var(&port, "agent-port", 7790, "the port on which agents answer each other")
	flags.DurationVar(&config.Interval, "interval", 2*time.Second, "how often to look at the server and the other members")

	cmd.RunE = func(*cobra.Command, []string) error {
		if err := errors.Join(fromEnvironment(flags), required(flags, "system", "pod", "volume", "placement-dir")); err != nil {
			return err
		}
		i := slices.Index(names, system)
		switch {
		case i < 0:
			return fmt.Errorf("--system is %q: use %s", system, strings.Join(names, " or "))
		case config.Interval <= 0 || config.Interval > pod.MaxInterval:
			return fmt.Errorf("--interval is %s: it must be above zero and at most %s", config.Interval, pod.MaxInterval)
		case port == 0:
			return errors.New("--agent-port is 0: all members must know the port")
		}
		dir, err := filepath.Abs(dir)
		if err != nil {
			return err
		}
		usual := systems[i].DefaultPorts
		config.System, config.Volume, config.AgentPort = systems[i], volume.Volume(dir), int(port)
		config.Server.Ports = driver.Ports{
			Client: cmp.Or(int(client), usual.Client), Peer: cmp.Or(int(peer), usual.Peer), Election: cmp.Or(int(election), usual.Election),
			Metrics: int(metrics),
		}
		config.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)).With("agent", cmd.Name())
		return run(config)
	}
	return cmd
}

func fromEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		// Consent to lose data is given each time, never left standing.
		if value, set := os.LookupEnv(variable(flag.Name)); set && !flag.Changed && flag.Value.Type() != "bool" {
			if setErr := flag.Value.Set(value); setErr != nil {
				err = errors.Join(err, fmt.Errorf("%s is %q: %w", variable(flag.Name), value, setErr))
			}
		}
	})
	return err
}

func required(flags *pflag.FlagSet, names ...string) (err error) {
	for _, name := range names {
		if flags.Lookup(name).Value.String() == "" {
			err = errors.Join(err, fmt.Errorf("set --%s or %s", name, variable(name)))
		}
	}
	return err
}
