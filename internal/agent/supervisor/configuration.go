package supervisor

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/certificate"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/durable"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

// files are what a server starts from. Its Sources leave out what it takes up while it runs.
type files struct {
	decide.Sources
	settings    []byte
	credentials credentials
	// public has the digests that may be reported, by file name.
	public map[string]string
}

func digest(text []byte) string { return fmt.Sprintf("%x", sha256.Sum256(text)) }

// readFiles takes a file that cannot be read for a missing one. The check says what is wrong with it.
func (s *supervisor) readFiles(settingsFile string) files {
	read := files{public: map[string]string{}, credentials: readCredentials(s.Server.TLSDir, s.System)}
	if text, err := os.ReadFile(settingsFile); err == nil {
		read.settings, read.Settings = text, digest(text)
		read.public[filepath.Base(s.Server.SettingsFile)] = read.Settings
	}
	if password, err := os.ReadFile(s.Server.PasswordFile); err == nil {
		read.Credentials = digest(password)
	}
	for _, name := range s.System.Credentials {
		if text, err := os.ReadFile(filepath.Join(s.Server.SecretDir, name)); err == nil {
			read.public[name] = digest(text)
			read.Credentials += name + read.public[name]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(read.credentials)) {
		isOwn := name == driver.CertFile || name == driver.KeyFile
		if !isOwn || !s.System.ReloadsCertificate {
			read.Credentials += name + digest(read.credentials[name])
		}
		if name != driver.KeyFile && name != s.System.KeyStoreFile {
			read.public[name] = digest(read.credentials[name])
		}
	}
	return read
}

// check has the driver write a configuration from the mounted files, where no server reads it.
func (s *supervisor) check(mounted files) error {
	if reflect.DeepEqual(s.checked, mounted) {
		return nil
	}
	options := s.Options("127.0.0.1")
	options.ConfigDir = filepath.Join(string(s.Volume), durable.TempPrefix+"check")
	options.DataDir = filepath.Join(options.ConfigDir, "data")
	if err := os.MkdirAll(options.ConfigDir, 0o700); err != nil {
		return err
	}
	_, certificateErr := certificate.Expiry(options)
	err := errors.Join(s.System.New(options).Configure(driver.Start{Mode: driver.Found, ID: 1}), os.RemoveAll(options.ConfigDir))
	if err = cmp.Or(err, certificateErr, mounted.credentials.checkKeyStore(s.System.KeyStoreFile)); err == nil {
		s.checked = mounted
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

// judge is the word for the sidecar on the mounted files.
func (s *supervisor) judge(mounted files, takesPart bool) state.Run {
	fault := s.check(mounted)
	if s.server == nil {
		return s.configuration.Run(false, mounted.Sources, fault, "")
	}
	// A server that has missed a stage is cut off already, and a restart is its cure.
	if takesPart {
		fault = cmp.Or(fault, s.loaded.credentials.checkSuccessor(mounted.credentials, s.System))
	}
	run := s.configuration.Run(true, mounted.Sources, fault, rand.Text())
	run.CertificateExpires = s.loaded.credentials.expiry(mounted.credentials, s.System)
	if len(s.loaded.public) > 0 {
		run.Loaded = maps.Clone(s.loaded.public)
		if s.System.ReloadsCertificate && mounted.public[driver.CertFile] != "" {
			run.Loaded[driver.CertFile] = mounted.public[driver.CertFile]
		}
	}
	return run
}

// followConfiguration tells the sidecar whether the server should restart, and keeps the settings once they have served.
func (s *supervisor) followConfiguration(now decide.Situation) error {
	run := s.judge(s.readFiles(s.Server.SettingsFile), now.TakesPart())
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
