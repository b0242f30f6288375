package podrunner

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestRewrite(t *testing.T) {
	paths := pathMap{"/data": "/a/data", "/data/logs": "/b"}
	for text, want := range map[string]string{
		"/data":                   "/a/data",
		"--dir=/data/x":           "--dir=/a/data/x",
		"/data/logs/1:/data/":     "/b/1:/a/data/",
		`cat "/data/logs2"`:       `cat "/a/data/logs2"`,
		"/database /var/data":     "/database /var/data",
		"http://data/x host/data": "http://data/x host/data",
		"http://host:80/data":     "http://host:80/data",
	} {
		if got := paths.rewrite(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestExpand(t *testing.T) {
	known := variables{"A": {value: "$(B)"}, "B": {value: "b"}}
	for text, want := range map[string]string{
		"$(A)-$(B)":  "$(B)-b",
		"$$(B) $$$$": "$(B) $$",
		"$$$(B)":     "$b",
		"$(C) $B $(": "$(C) $B $(",
	} {
		if got := known.expand(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestCommandLine(t *testing.T) {
	image := Image{Entrypoint: []string{"entrypoint"}, Cmd: []string{"cmd"}}
	command, args := []string{"command"}, []string{"args"}
	for _, test := range []struct{ command, args, want []string }{
		{nil, nil, []string{"entrypoint", "cmd"}},
		{nil, args, []string{"entrypoint", "args"}},
		{command, nil, []string{"command"}},
		{command, args, []string{"command", "args"}},
	} {
		if got := commandLine(corev1.Container{Command: test.command, Args: test.args}, image, nil); !slices.Equal(got, test.want) {
			t.Errorf("command %q and args %q gave %q, want %q", test.command, test.args, got, test.want)
		}
	}
}

func TestPublishReplacesEveryFile(t *testing.T) {
	dir := t.TempDir()
	second := payload{"kept": {data: "2"}, "deep/new": {data: "3"}}
	if err := errors.Join(payload{"kept": {data: "1"}, "old": {data: "1"}}.publish(dir), second.publish(dir)); err != nil {
		t.Fatal(err)
	}
	for name, want := range second {
		if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != want.data {
			t.Errorf("%s holds %q (%v), want %q", name, got, err, want.data)
		}
	}
	if _, err := os.Lstat(filepath.Join(dir, "old")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a removed key is still there: %v", err)
	}
}
