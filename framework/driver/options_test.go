package driver

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, test := range map[string]struct {
		encoding        encoding.Encoding
		isText, isPlain bool
	}{
		"UTF-8":                 {unicode.UTF8, true, true},
		"UTF-8 with a mark":     {unicode.UTF8BOM, true, false},
		"UTF-16, little-endian": {unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), true, false},
		"UTF-16, big-endian":    {unicode.UTF16(unicode.BigEndian, unicode.UseBOM), true, false},
		"UTF-16 without a mark": {unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), false, false},
	} {
		t.Run(name, func(t *testing.T) {
			const text = "name=välue\r\n"
			saved, err := test.encoding.NewEncoder().Bytes([]byte(text))
			if err != nil {
				t.Fatal(err)
			}
			dir := t.TempDir()
			path := filepath.Join(dir, CAFile)
			if err := os.WriteFile(path, saved, 0o600); err != nil {
				t.Fatal(err)
			}
			options := Options{TLSDir: dir, SettingsFile: path, PasswordFile: path, SecretDir: dir}
			expect := func(what, got string, err error, readable bool, want string) {
				t.Helper()
				if readable && (err != nil || got != want) {
					t.Errorf("%s: got %q (%v), want %q", what, got, err, want)
				} else if !readable && (err == nil || !strings.Contains(err.Error(), "byte-order mark")) {
					t.Errorf("%s: got %q (%v), want an error that names the encoding", what, got, err)
				}
			}
			settings, err := options.Settings()
			expect("settings", string(settings), err, test.isText, text)
			password, err := options.Password()
			expect("password", password, err, test.isText, "name=välue")
			credential, err := options.Credential(CAFile)
			expect("credential", credential, err, test.isText, "name=välue")
			pem, err := options.PEM(CAFile)
			expect("PEM", string(pem), err, test.isPlain, text)
		})
	}
}
