package images

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
)

// Prepare builds and downloads all that Build needs.
func Prepare(ctx context.Context) error {
	_, err := standIns(ctx)
	for _, name := range ours {
		_, buildErr := program.Current.Command(ctx, "./cmd/"+name)
		err = errors.Join(err, buildErr)
	}
	return err
}

func standIns(ctx context.Context) ([]standIn, error) {
	pinned, pinnedErr := program.Pinned(ctx, os.Stderr, "etcd", "coredns", "karmada-agent")
	busybox, busyboxErr := exec.LookPath("busybox")
	zooKeeper, zooKeeperErr := zooKeeperStandIn(ctx, busybox)
	mongoDB, mongoDBErr := program.MongoDB(ctx)
	if err := errors.Join(pinnedErr, busyboxErr, zooKeeperErr, mongoDBErr); err != nil {
		return nil, err
	}
	return []standIn{
		{name: "pause", files: map[string]string{"/bin/sleep": busybox}, instructions: []string{`ENTRYPOINT ["/bin/sleep", "inf"]`}},
		{name: "busybox", files: applets(busybox, "sh", "sleep", "date", "cat", "tar", "test", "nc", "nslookup"), folders: []string{"/tmp"}},
		// The install page's first workload only has to run.
		{name: "nginx", files: applets(busybox, "httpd"), instructions: []string{`CMD ["/bin/httpd", "-f"]`}},
		{name: "coredns", files: map[string]string{"/coredns": pinned["coredns"]}, instructions: []string{`ENTRYPOINT ["/coredns"]`}},
		{name: "karmada-agent", files: map[string]string{"/bin/karmada-agent": pinned["karmada-agent"]}},
		// Like the stock image, it has no shell.
		{name: "etcd", files: map[string]string{"/usr/local/bin/etcd": pinned["etcd"]}, instructions: []string{`CMD ["/usr/local/bin/etcd"]`}},
		zooKeeper,
		{
			name: "mongo", files: map[string]string{"/usr/bin/mongod": filepath.Join(mongoDB, "bin", "mongod")},
			instructions: []string{"ENV PATH=/usr/bin LD_LIBRARY_PATH=" + filepath.Join(mongoDB, "lib")},
		},
	}, nil
}

func applets(busybox string, names ...string) map[string]string {
	files := map[string]string{}
	for _, name := range names {
		files["/bin/"+name] = busybox
	}
	return files
}

func zooKeeperStandIn(ctx context.Context, busybox string) (standIn, error) {
	home, err := program.ZooKeeper(ctx)
	if err != nil {
		return standIn{}, err
	}
	java, err := exec.LookPath("java")
	if err == nil {
		java, err = filepath.EvalSymlinks(java)
	}
	if err != nil {
		return standIn{}, err
	}
	const zooKeeperHome, javaHome = "/apache-zookeeper-bin", "/opt/java/openjdk"
	files := applets(busybox, "sh", "dirname")
	files[zooKeeperHome] = home
	for _, part := range []string{"bin/java", "conf", "lib"} {
		files[filepath.Join(javaHome, part)] = filepath.Join(filepath.Dir(filepath.Dir(java)), part)
	}
	return standIn{
		name: "zookeeper", files: files, folders: []string{"/tmp", "/data", "/datalog", "/logs"},
		texts: map[string]string{"/etc/passwd": "zookeeper:x:1000:1000::/home/zookeeper:/bin/sh\n", "/etc/group": "zookeeper:x:1000:\n"},
		instructions: []string{
			fmt.Sprintf("ENV PATH=%s/bin:/bin:%s/bin", javaHome, zooKeeperHome), "WORKDIR " + zooKeeperHome,
			// Up to seven of these start on the same few cores.
			`ENV JVMFLAGS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"`,
		},
	}, nil
}
