package mongodb

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
)

const (
	// keyCredential has the secret by which members know each other or, while it is rotated, two on a line each.
	keyCredential = "member-key"
	keyFile       = "member-keys.yaml"
	// shortestSecret is too long to be found from its digest, if it is random.
	shortestSecret = 24
)

// writeKeys derives the server's keys from the credential and the generation.
//
// MongoDB heeds whichever member list has the later term. A lost majority that came back could therefore
// roll a recovered set back to its own history, if its servers could still log in.
func (d *mongoDB) writeKeys(start driver.Start) error {
	credential, err := d.Credential(keyCredential)
	if err != nil {
		return err
	}
	secrets := strings.Fields(credential)
	isShort := func(secret string) bool { return len(secret) < shortestSecret }
	if len(secrets) == 0 || len(secrets) > 2 || slices.ContainsFunc(secrets, isShort) {
		return fmt.Errorf("%s must hold one key of %d characters or more, or two while you replace it: make one with `openssl rand -hex 24`",
			filepath.Join(d.SecretDir, keyCredential), shortestSecret)
	}
	if start.Mode == driver.Recover {
		secrets = []string{rand.Text()}
	}
	var keys []string
	for _, secret := range secrets {
		derived := hmac.New(sha256.New, []byte(secret))
		derived.Write([]byte(start.Generation))
		keys = append(keys, base64.StdEncoding.EncodeToString(derived.Sum(nil)))
	}
	text, err := yaml.Marshal(keys)
	if err != nil {
		return err
	}
	return d.WriteConfig(keyFile, text)
}

// keysInUse are those that the server started with, whatever the Secret holds by now.
func (d *mongoDB) keysInUse() (keys []string, err error) {
	text, err := os.ReadFile(filepath.Join(d.ConfigDir, keyFile))
	if err != nil {
		return nil, err
	}
	if err := yaml.Unmarshal(text, &keys); err != nil || len(keys) == 0 {
		return nil, fmt.Errorf("%s is damaged: restart the pod, which writes it anew", filepath.Join(d.ConfigDir, keyFile))
	}
	return keys, nil
}
