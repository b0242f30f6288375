package supervisor

import (
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/etcd"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/zookeeper"
)

func TestOnlyDamagedDataCountsAsDamage(t *testing.T) {
	const sign = "Unable to load database on disk"
	for output, want := range map[string]bool{
		"ERROR " + sign + "\njava.io.IOException: No snapshot found, but there are log entries":         true,
		"ERROR " + sign + "\njava.io.FileNotFoundException: version-2/currentEpoch (Permission denied)": false,
		"ERROR " + sign + "\njava.io.IOException: No space left on device":                              false,
		"ERROR Invalid config, exiting abnormally":                                                      false,
	} {
		if got := showsDamage(output, zookeeper.System.SignsOfDamage); got != want {
			t.Errorf("%q: got %t", output, got)
		}
	}
	for output, want := range map[string]bool{
		"panic: cannot use none as id": true,
		"fatal error: fault\n[signal SIGBUS: bus error]\n\ngoroutine 9:\ngo.etcd.io/bbolt.(*Tx).page()": true,
		"fatal error: fault\n[signal SIGBUS: bus error]\n\ngoroutine 9:\nruntime.memmove()":             false,
		"go.etcd.io/bbolt: timeout": false,
	} {
		if got := showsDamage(output, etcd.System.SignsOfDamage); got != want {
			t.Errorf("%q: got %t", output, got)
		}
	}
}

func TestLastWords(t *testing.T) {
	for output, want := range map[string]string{
		"INFO reading\nCaused by: NumberFormatException: many\n\tat Error.java\nERROR Exiting JVM\n": "Caused by: NumberFormatException: many",
		"one\ntwo\n": "two",
		"":           "",
	} {
		if got := lastWords(output); got != want {
			t.Errorf("%q: got %q", output, got)
		}
	}
}
