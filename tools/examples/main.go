// Command examples generates a folder of deploy/examples for each system of the chart quorum-ensemble.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
)

const (
	chart  = "deploy/charts/quorum-ensemble"
	header = "# Generated from " + chart + " by `go run ./tools/examples`.\n"
)

// notes are for those who apply a file without Helm.
var notes = map[string]string{
	"rbac.yaml":        "# In another namespace, replace \"default\" throughout this file.\n",
	"statefulset.yaml": "# The hub refuses to delete what has the label deletion-protected. ../README.md tells how to lift that.\n",
}

var (
	source = regexp.MustCompile(`(?m)^---\n# Source: .*/(.+)\n`)
	// helmOnly matches the annotation by which Helm keeps an object.
	helmOnly = regexp.MustCompile(`(?m)^.*helm\.sh/resource-policy: keep.*\n`)
)

func main() {
	to := flag.String("to", "", "the folder to write into, in place of deploy/examples")
	flag.Parse()
	if err := generate(context.Background(), *to); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func generate(ctx context.Context, to string) error {
	root, err := program.Root()
	if err != nil {
		return err
	}
	if to == "" {
		to = filepath.Join(root, "deploy", "examples")
	}
	programs, err := program.Pinned(ctx, os.Stderr, "helm")
	if err != nil {
		return err
	}
	releases, err := releases(filepath.Join(root, chart, "systems"))
	if err != nil {
		return err
	}
	for system, release := range releases {
		// The examples take their Secret from make-secret.sh.
		helm := exec.CommandContext(ctx, programs["helm"], "template", release, filepath.Join(root, chart), "--namespace=default",
			"--set=network.type=clusterset,metrics=false,system="+system+",tls.secretName="+release)
		helm.Stderr = os.Stderr
		manifests, err := helm.Output()
		if err != nil {
			return fmt.Errorf("render %s: %w", system, err)
		}
		if err := write(filepath.Join(to, system), string(manifests)); err != nil {
			return err
		}
	}
	return nil
}

// releases returns the name of each example's workload, by its system.
func releases(folder string) (map[string]string, error) {
	files, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	names := map[string]string{}
	for _, file := range files {
		path := filepath.Join(folder, file.Name())
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var system struct{ Example string }
		if err := yaml.Unmarshal(text, &system); err != nil {
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
		if system.Example == "" {
			return nil, fmt.Errorf("%s has no key example: set it to the name of the example's workload", path)
		}
		names[strings.TrimSuffix(file.Name(), ".yaml")] = system.Example
	}
	return names, nil
}

// write puts each object into a file with the name of its template.
func write(folder, manifests string) error {
	files := map[string][]string{}
	documents := source.Split(helmOnly.ReplaceAllString(manifests, ""), -1)[1:]
	for i, match := range source.FindAllStringSubmatch(manifests, -1) {
		files[match[1]] = append(files[match[1]], documents[i])
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	for name, documents := range files {
		text := header + notes[name] + "\n" + strings.Join(documents, "---\n")
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
