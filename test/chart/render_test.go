// Package chart tests what deploy/charts/quorum-ensemble renders, without a cluster. test/ensemble installs it.
package chart

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

const (
	root  = "../.."
	chart = root + "/deploy/charts/quorum-ensemble"
)

// systems are the values of system.
func systems() (names []string) {
	for _, file := range must.Value(os.ReadDir(chart + "/systems")) {
		names = append(names, strings.TrimSuffix(file.Name(), ".yaml"))
	}
	return names
}

// helm runs the pinned Helm with no cluster and none of the user's settings. An error has its standard error.
func helm(t *testing.T, args ...string) (string, error) {
	t.Helper()
	programs, err := program.Pinned(t.Context(), os.Stderr, "helm")
	must.Succeed(t, err)
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), programs["helm"], args...)
	command.Env, command.Stderr = []string{"HOME=" + t.TempDir()}, &stderr
	out, err := command.Output()
	if err != nil {
		err = errors.New(stderr.String())
	}
	return string(out), err
}

type object struct {
	metav1.PartialObjectMetadata
	json []byte
}

type rendering []object

func render(t *testing.T, release string, flags ...string) (objects rendering) {
	t.Helper()
	manifests, err := helm(t, append([]string{"template", release, chart}, flags...)...)
	must.Succeed(t, err)
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		var raw runtime.RawExtension
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return objects
		}
		must.Succeed(t, err)
		found := object{json: raw.Raw}
		must.Succeed(t, json.Unmarshal(raw.Raw, &found.PartialObjectMetadata))
		objects = append(objects, found)
	}
}

// get decodes one object as strictly as an API server: a number or a boolean does not pass for text.
func get[T any](t *testing.T, objects rendering, kind, name string) *T {
	t.Helper()
	for _, o := range objects {
		if o.Kind == kind && o.Name == name {
			decoder, typed := json.NewDecoder(bytes.NewReader(o.json)), new(T)
			decoder.DisallowUnknownFields()
			must.Succeed(t, decoder.Decode(typed))
			return typed
		}
	}
	t.Fatalf("there is no %s %s", kind, name)
	return nil
}

func valuesFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "values.yaml")
	must.Succeed(t, os.WriteFile(path, []byte(text), 0o600))
	return "--values=" + path
}
