package program

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestTheStockExamplesRunThePinnedServers(t *testing.T) {
	read := func(path string) string {
		return string(must.Value(os.ReadFile(filepath.Join(must.Value(Root()), path))))
	}
	for image, pin := range map[string]struct{ file, pattern string }{
		"zookeeper": {"tools/zookeeper/pom.xml", `<artifactId>zookeeper</artifactId>\s*<version>(.+)</version>`},
		"nats":      {"tools/nats/go.mod", `nats-server/v2 v(\S+)`},
	} {
		version := regexp.MustCompile(pin.pattern).FindStringSubmatch(read(pin.file))[1]
		if path := "deploy/examples/peers/" + image + ".yaml"; !strings.Contains(read(path), "image: "+image+":"+version+"\n") {
			t.Errorf("%s does not run version %s, which %s pins", path, version, pin.file)
		}
	}
}
