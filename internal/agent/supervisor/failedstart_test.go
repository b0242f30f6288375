package supervisor

import "testing"

func TestOnlyDamagedDataCountsAsDamage(t *testing.T) {
	const sign = "Unable to load database on disk"
	for output, want := range map[string]bool{
		"ERROR " + sign + "\njava.io.IOException: No snapshot found, but there are log entries":         true,
		"ERROR " + sign + "\njava.io.FileNotFoundException: version-2/currentEpoch (Permission denied)": false,
		"ERROR " + sign + "\njava.io.IOException: No space left on device":                              false,
		"ERROR Invalid config, exiting abnormally":                                                      false,
	} {
		if got := showsDamage(output, []string{sign}); got != want {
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
