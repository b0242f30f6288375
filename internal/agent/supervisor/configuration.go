package supervisor

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/durable"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

// files are those that the server reads only as it starts.
type files struct {
	decide.Sources
	settings []byte
	// public has the digests that may be reported, by file name.
	public map[string]string
}

func digest(text []byte) string { return fmt.Sprintf("%x", sha256.Sum256(text)) }

// readFiles takes a file that cannot be read for a missing one. The check says what is wrong with it.
func (s *supervisor) readFiles(settingsFile string) files {
	read := files{public: map[string]string{}}
	if text, err := os.ReadFile(settingsFile); err == nil {
		read.settings, read.Settings = text, digest(text)
		read.public[filepath.Base(s.Server.SettingsFile)] = read.Settings
	}
	if password, err := os.ReadFile(s.Server.PasswordFile); err == nil {
		read.Credentials = digest(password)
	}
	if s.Server.TLSDir == "" {
		return read
	}
	names := []string{driver.CAFile, driver.ClientCAFile}
	if !s.System.ReloadsCertificate {
		names = append(names, driver.CertFile)
	}
	for _, name := range names {
		if text, err := os.ReadFile(filepath.Join(s.Server.TLSDir, name)); err == nil {
			read.public[name] = digest(text)
			read.Credentials += name + read.public[name]
		}
	}
	return read
}

// check has the driver write a configuration from the mounted files, where no server reads it.
func (s *supervisor) check(mounted files) error {
	if s.checked != nil && *s.checked == mounted.Sources {
		return nil
	}
	options := s.Options("127.0.0.1")
	options.ConfigDir = filepath.Join(string(s.Volume), durable.TempPrefix+"check")
	options.DataDir = filepath.Join(options.ConfigDir, "data")
	if err := os.MkdirAll(options.ConfigDir, 0o700); err != nil {
		return err
	}
	_, certificateErr := options.CertificateExpiry()
	err := errors.Join(s.System.New(options).Configure(state.Start{Mode: state.Found, ID: 1}), os.RemoveAll(options.ConfigDir))
	if err == nil {
		err = certificateErr
	}
	if err == nil {
		s.checked = &mounted.Sources
	}
	return err
}

// configure writes the server's configuration. In place of settings that are refused, it takes the last that have served.
func (s *supervisor) configure(address string, write func(driver.Driver) error) error {
	options, from := s.Options(address), s.readFiles(s.Server.SettingsFile)
	if refusal := s.configuration.Refusal(from.Sources, s.check(from)); refusal != "" {
		if proven := s.readFiles(s.Volume.ProvenSettingsFile()); proven.Settings != "" {
			s.Log.Warn("starting the server with the last settings that have served", "because", refusal)
			options.SettingsFile, from = s.Volume.ProvenSettingsFile(), proven
		}
	}
	s.loaded = from
	s.configuration.NoteStart(from.Sources)
	return write(s.System.New(options))
}

// followConfiguration tells the sidecar whether the server should restart, and keeps the settings once they have served.
func (s *supervisor) followConfiguration(now decide.Situation) error {
	mounted := s.readFiles(s.Server.SettingsFile)
	run := s.configuration.Run(s.server != nil, mounted.Sources, s.check(mounted), rand.Text())
	if s.server != nil && len(s.loaded.public) > 0 {
		run.Loaded = s.loaded.public
	}
	s.refusal.Set(run.Refused)
	if !reflect.DeepEqual(run, now.Run) {
		if err := s.Volume.SetRun(run); err != nil {
			return err
		}
	}
	if s.server != nil && s.server.hasServed && s.loaded.Settings != "" && s.loaded.Settings != s.provenSettings() {
		return durable.WriteFile(s.Volume.ProvenSettingsFile(), s.loaded.settings, 0o600)
	}
	return nil
}

// provenSettings is their digest, or empty.
func (s *supervisor) provenSettings() string {
	text, err := os.ReadFile(s.Volume.ProvenSettingsFile())
	if err != nil {
		return ""
	}
	return digest(text)
}
