package volume

import (
	"encoding/json"
	"os"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/durable"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

const (
	runFile            = ".run.json"
	provenSettingsFile = ".proven-settings"
	replaceFile        = "replace"
)

// readUpkeep takes a file that cannot be parsed for none. One that cannot be read may hold a wish, which must not pass for withdrawn.
func (v Volume) readUpkeep(contents *state.Contents) error {
	var err error
	if contents.Run, err = readOptional[state.Run](v.top(runFile)); err != nil {
		return err
	}
	contents.Replacement, err = readOptional[state.Replacement](v.current(replaceFile))
	return err
}

func readOptional[T state.Run | state.Replacement](path string) (T, error) {
	var value, none T
	text, err := os.ReadFile(path)
	if err != nil && !os.IsNotExist(err) {
		return none, err
	}
	if parsed := json.Unmarshal(text, &value) == nil; !parsed {
		return none, nil
	}
	return value, nil
}

func writeJSON[T state.Run | state.Replacement](path string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return durable.WriteFile(path, text, 0o600)
}

// SetRun leaves the supervisor's word for the sidecar.
func (v Volume) SetRun(run state.Run) error { return writeJSON(v.top(runFile), run) }

// RequestReplacement has the member ask for a turn to be replaced.
func (v Volume) RequestReplacement(wish state.Replacement) error {
	return writeJSON(v.current(replaceFile), wish)
}

// WithdrawReplacement ends that wish, if there is one.
func (v Volume) WithdrawReplacement() error {
	if err := os.Remove(v.current(replaceFile)); !os.IsNotExist(err) {
		return err
	}
	return nil
}

// ProvenSettingsFile is where the last settings are kept with which a server here has taken part in a quorum.
func (v Volume) ProvenSettingsFile() string { return v.top(provenSettingsFile) }
