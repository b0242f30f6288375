package program

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/process"
)

const (
	mongoDBVersion    = "8.3.7"
	mongoToolsVersion = "100.13.0"
)

// MongoDB returns a folder with mongod, mongodump and mongorestore in bin: $MONGODB_HOME, or else conda-forge's pinned builds.
// micromamba installs those on first use, and they are then cached.
func MongoDB(ctx context.Context) (string, error) {
	if home := os.Getenv("MONGODB_HOME"); home != "" {
		if _, err := os.Stat(filepath.Join(home, "bin", "mongod")); err != nil {
			return "", fmt.Errorf("%w: set MONGODB_HOME to an unpacked release of MongoDB, or unset it", err)
		}
		return home, nil
	}
	_, cache, err := folders()
	if err != nil {
		return "", err
	}
	home := filepath.Join(cache, "mongodb-"+mongoDBVersion+"-"+mongoToolsVersion, "home")
	return home, makeOnce(ctx, home, func(partial string) error {
		micromamba, err := exec.LookPath("micromamba")
		if err != nil {
			return fmt.Errorf("%w: install micromamba, or set MONGODB_HOME to an unpacked release of MongoDB", err)
		}
		log := partial + ".log"
		defer func() { _ = os.Remove(log) }() // an error carries its tail
		return process.Run(ctx, process.Spec{Name: "install MongoDB with micromamba", Path: micromamba, LogPath: log, Args: []string{
			"create", "--yes", "--quiet", "--prefix", partial, "--override-channels", "--channel", "conda-forge",
			"mongodb=" + mongoDBVersion, "mongo-tools=" + mongoToolsVersion,
		}})
	})
}
