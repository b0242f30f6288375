package program

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/process"
)

// ZooKeeper returns a folder with bin/zkServer.sh, which runs the ZooKeeper that tools/zookeeper pins.
// Maven fetches the jars on first use, and they are then cached.
func ZooKeeper(ctx context.Context) (string, error) {
	root, cache, err := folders()
	if err != nil {
		return "", err
	}
	if _, err := exec.LookPath("java"); err != nil {
		return "", fmt.Errorf("ZooKeeper needs Java 11 or later: %w", err)
	}
	pomPath := filepath.Join(root, "tools", "zookeeper", "pom.xml")
	pom, pomErr := os.ReadFile(pomPath)
	sums, sumsErr := os.ReadFile(filepath.Join(root, "tools", "zookeeper", "SHA256SUMS"))
	script, scriptErr := os.ReadFile(filepath.Join(root, "tools", "zookeeper", "zkServer.sh"))
	if err := errors.Join(pomErr, sumsErr, scriptErr); err != nil {
		return "", err
	}
	key := sha256.Sum256(fmt.Appendln(nil, pom, sums, script))
	home := filepath.Join(cache, fmt.Sprintf("zookeeper-%x", key[:8]), "home")
	return home, makeOnce(ctx, home, func(partial string) error {
		lib, bin := filepath.Join(partial, "lib"), filepath.Join(partial, "bin")
		if err := fetchJars(ctx, pomPath, lib, partial+".log"); err != nil {
			return err
		}
		if err := verifyJars(lib, string(sums)); err != nil {
			return err
		}
		if err := os.Mkdir(bin, 0o755); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(bin, "zkServer.sh"), script, 0o755)
	})
}

func fetchJars(ctx context.Context, pom, folder, log string) error {
	maven, err := exec.LookPath("mvn")
	if err != nil {
		return fmt.Errorf("%w: install Maven, or set ZOOKEEPER_HOME to an unpacked release of ZooKeeper", err)
	}
	defer func() { _ = os.Remove(log) }() // an error carries its tail
	return process.Run(ctx, process.Spec{Name: "fetch ZooKeeper with Maven", Path: maven, LogPath: log, Args: []string{
		"--batch-mode", "--quiet", "--strict-checksums", "--file", pom, "dependency:copy-dependencies", "-DoutputDirectory=" + folder,
	}})
}

// verifyJars checks that the folder holds exactly the files that sums lists, in the format of sha256sum.
func verifyJars(folder, sums string) error {
	jars, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	var found strings.Builder
	for _, jar := range jars {
		contents, err := os.ReadFile(filepath.Join(folder, jar.Name()))
		if err != nil {
			return err
		}
		fmt.Fprintf(&found, "%x  %s\n", sha256.Sum256(contents), jar.Name())
	}
	if found.String() != sums {
		return fmt.Errorf("the jars that Maven fetched differ from tools/zookeeper/SHA256SUMS. "+
			"If you changed pom.xml, that file should read as follows; if you did not, distrust the jars.\n%s", &found)
	}
	return nil
}
