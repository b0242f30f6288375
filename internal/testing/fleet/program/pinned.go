// Package program builds the programs that the local fleet runs: the ones pinned by the modules
// under tools/, which are cached across runs, and this repository's own commands. It also fetches ZooKeeper.
package program

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

// tool is a main package that a module under tools/ pins.
type tool struct {
	module string
	pkg    string
	tags   string
}

// Karmada's estimator messages panic on first use without this tag. Every program on the
// same k8s.io packages takes it, so that they share the compiled ones.
const fleetTags = "kubernetes_protomessage_one_more_release"

const (
	karmada    = "github.com/karmada-io/karmada"
	kubernetes = "k8s.io/kubernetes"
	// ownMain is the package of a tool whose module has a main.go of its own.
	ownMain = "."
)

// tools names every pinned program. To add one, pin it with `go get -tool` and add a row.
var tools = map[string]tool{
	"coredns":                      {"coredns", ownMain, fleetTags},
	"etcd":                         {"fleet", "go.etcd.io/etcd/server/v3", fleetTags},
	"etcdutl":                      {"fleet", "go.etcd.io/etcd/etcdutl/v3", fleetTags},
	"helm":                         {"helm", "helm.sh/helm/v3/cmd/helm", fleetTags},
	"karmada-agent":                {"node", karmada + "/cmd/agent", fleetTags},
	"karmada-aggregated-apiserver": {"fleet", karmada + "/cmd/aggregated-apiserver", fleetTags},
	"karmada-controller-manager":   {"fleet", karmada + "/cmd/controller-manager", fleetTags},
	"karmada-descheduler":          {"fleet", karmada + "/cmd/descheduler", fleetTags},
	"karmada-scheduler":            {"fleet", karmada + "/cmd/scheduler", fleetTags},
	"karmada-scheduler-estimator":  {"fleet", karmada + "/cmd/scheduler-estimator", fleetTags},
	"karmada-search":               {"fleet", karmada + "/cmd/karmada-search", fleetTags},
	"karmada-webhook":              {"fleet", karmada + "/cmd/webhook", fleetTags},
	"karmadactl":                   {"fleet", karmada + "/cmd/karmadactl", fleetTags},
	"kube-apiserver":               {"fleet", kubernetes + "/cmd/kube-apiserver", fleetTags},
	"kube-controller-manager":      {"fleet", kubernetes + "/cmd/kube-controller-manager", fleetTags},
	"kube-proxy":                   {"node", kubernetes + "/cmd/kube-proxy", fleetTags},
	"kube-scheduler":               {"fleet", kubernetes + "/cmd/kube-scheduler", fleetTags},
	"kubectl":                      {"fleet", kubernetes + "/cmd/kubectl", fleetTags},
	"kubelet":                      {"node", kubernetes + "/cmd/kubelet", fleetTags},
	"kwok":                         {"kwok", "sigs.k8s.io/kwok/cmd/kwok", ""},
	"nats-server":                  {"nats", "github.com/nats-io/nats-server/v2", ""},
	"promtool":                     {"promtool", "github.com/prometheus/prometheus/cmd/promtool", fleetTags + ",remove_all_sd"},
}

// Names lists the pinned programs.
func Names() []string { return slices.Sorted(maps.Keys(tools)) }

// Pinned returns the paths of the named programs, by name. It builds those
// that are not in the cache yet, and says so on progress.
func Pinned(ctx context.Context, progress io.Writer, names ...string) (map[string]string, error) {
	paths := map[string]string{}
	var missing []build
	for _, name := range names {
		b, err := planBuild(name)
		if err != nil {
			return nil, err
		}
		paths[name] = b.output
		if !b.done() {
			missing = append(missing, b)
		}
	}
	if len(missing) > 1 {
		_, _ = fmt.Fprintf(progress,
			"Building %d programs from source, once. With an empty Go build cache this takes about 20 minutes of CPU time.\n", len(missing))
	}
	for i, b := range missing {
		label := fmt.Sprintf("[%d/%d] %s", i+1, len(missing), filepath.Base(b.output))
		if err := withProgress(progress, label, func() error { return b.once(ctx) }); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// build is one `go build` of a pinned program.
type build struct {
	dir    string
	flags  []string
	pkg    string
	output string
}

func planBuild(name string) (build, error) {
	t, ok := tools[name]
	if !ok {
		return build{}, fmt.Errorf("no pinned program is called %q: choose from %s", name, strings.Join(Names(), ", "))
	}
	root, cache, err := folders()
	if err != nil {
		return build{}, err
	}
	dir := filepath.Join(root, "tools", t.module)
	mod, modErr := os.ReadFile(filepath.Join(dir, "go.mod"))
	sum, sumErr := os.ReadFile(filepath.Join(dir, "go.sum"))
	if err := errors.Join(modErr, sumErr); err != nil {
		return build{}, err
	}
	if t.pkg == ownMain {
		source, err := os.ReadFile(filepath.Join(dir, "main.go"))
		if err != nil {
			return build{}, err
		}
		sum = append(sum, source...)
	}
	flags := []string{"-tags=" + t.tags, "-gcflags=all=-dwarf=false", "-ldflags=-s -w" + versionFlags(mod)}
	key := sha256.Sum256(fmt.Appendln(nil, string(mod), string(sum), flags, runtime.GOOS, runtime.GOARCH))
	output := filepath.Join(cache, fmt.Sprintf("%s-%x", t.module, key[:8]), name)
	return build{dir: dir, flags: flags, pkg: t.pkg, output: output}, nil
}

var requirement = regexp.MustCompile(`(?m)^\t(` + karmada + `|` + kubernetes + `) (v(\d+)\.(\d+)\S*)`)

// versionFlags stamps the versions that go.mod pins, without which Kubernetes calls itself v0.0.0.
func versionFlags(goMod []byte) string {
	var flags strings.Builder
	for _, match := range requirement.FindAllStringSubmatch(string(goMod), -1) {
		module, version, major, minor := match[1], match[2], match[3], match[4]
		if module == karmada {
			fmt.Fprintf(&flags, " -X %s/pkg/version.gitVersion=%s", karmada, version)
			continue
		}
		fmt.Fprintf(&flags, " -X %[1]s.gitVersion=%[2]s -X %[1]s.gitMajor=%[3]s -X %[1]s.gitMinor=%[4]s",
			"k8s.io/component-base/version", version, major, minor)
	}
	return flags.String()
}

func (b build) done() bool {
	_, err := os.Stat(b.output)
	return err == nil
}

// once builds the program, unless another process does so first.
func (b build) once(ctx context.Context) error {
	env := []string{"CGO_ENABLED=0", "GOWORK=off", "GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH}
	return makeOnce(ctx, b.output, func(partial string) error { return goBuild(ctx, b.dir, env, b.flags, b.pkg, partial) })
}

// withProgress prints whole lines only, so that it reads the same in a terminal and in a CI log.
func withProgress(progress io.Writer, label string, work func() error) error {
	_, _ = fmt.Fprintf(progress, "%s: building\n", label)
	start := time.Now()
	done := make(chan error, 1)
	go func() { done <- work() }()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(30 * time.Second):
			_, _ = fmt.Fprintf(progress, "%s: still building after %s\n", label, time.Since(start).Round(time.Second))
		}
	}
}
