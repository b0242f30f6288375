package process

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func shell(t *testing.T, script string, args ...string) *Process {
	t.Helper()
	p, err := Start(Spec{
		Name: "script", Path: "/bin/sh", Args: append([]string{"-c", script}, args...), LogPath: filepath.Join(t.TempDir(), "log"),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Kill)
	return p
}

func awaitLog(t *testing.T, p *Process, want string) {
	t.Helper()
	err := p.Await(t.Context(), func(context.Context) error {
		if p.LogTail() != want {
			return errors.New("the log differs")
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestStopAndRestart(t *testing.T) {
	p := shell(t, `trap "echo bye; exit 0" TERM; echo hello; sleep 1000 & wait`)
	awaitLog(t, p, "hello")
	if err := p.Stop(); err != nil || p.Running() {
		t.Fatalf("Stop gave %v, running %t", err, p.Running())
	}
	if err := p.Restart(); err != nil {
		t.Fatal(err)
	}
	awaitLog(t, p, "hello\nbye\nhello")
	if p.Kill(); p.Err() == nil {
		t.Error("a killed program ended without an error")
	}
}

func TestChildrenEndWithTheProgram(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	p := shell(t, `(sleep 30; echo survived) > "$0" & wait`, fifo)
	child, err := os.Open(fifo) // returns once the child holds the other end
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = child.Close() }()
	p.Kill()
	if out, err := io.ReadAll(child); err != nil || len(out) > 0 {
		t.Errorf("the child wrote %q (%v) after its parent was killed", out, err)
	}
}

func TestAwaitExplainsAnEarlyExit(t *testing.T) {
	p := shell(t, "echo no such flag; exit 2")
	err := p.Await(t.Context(), func(context.Context) error { return errors.New("not yet") })
	for _, want := range []string{"script", "exit status 2", "no such flag"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
