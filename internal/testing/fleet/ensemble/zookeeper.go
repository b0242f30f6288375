package ensemble

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/podrunner"
)

// ZooKeeper is deploy/examples/zookeeper, with the installation in $ZOOKEEPER_HOME or else the pinned one.
var ZooKeeper = System{
	Name: "zookeeper", Workload: "zk",
	imageName:   "zookeeper",
	image:       zooKeeperImage,
	quickTimers: []string{"tickTime=2000", "tickTime=1000"},
	connect:     connectZooKeeper,
}

func zooKeeperImage(ctx context.Context) (podrunner.Image, error) {
	// Up to eight of these share the machine.
	flags := "-Xmx128m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Xshare:auto"
	home := os.Getenv("ZOOKEEPER_HOME")
	if home == "" {
		var err error
		if home, err = program.ZooKeeper(ctx); err != nil {
			return podrunner.Image{}, err
		}
	}
	script := filepath.Join(home, "bin", "zkServer.sh")
	if _, err := os.Stat(script); err != nil {
		return podrunner.Image{}, fmt.Errorf("%w: set ZOOKEEPER_HOME to an unpacked release of ZooKeeper, or unset it", err)
	}
	return podrunner.Image{
		Files:   map[string]string{"/apache-zookeeper-bin/bin/zkServer.sh": script},
		Folders: []string{"/logs"},
		Env:     map[string]string{"JVMFLAGS": flags, "ZOO_LOG_DIR": "/logs"},
	}, nil
}

type zooKeeperClient struct {
	conn *zk.Conn
	dial func() (net.Conn, error)
}

func connectZooKeeper(address string, access Access) (Client, error) {
	address += ":2181"
	c := zooKeeperClient{dial: func() (net.Conn, error) {
		if access.TLS == nil {
			return net.DialTimeout("tcp", address, longestCall)
		}
		return tls.DialWithDialer(&net.Dialer{Timeout: longestCall}, "tcp", address, access.TLS)
	}}
	var err error
	c.conn, _, err = zk.Connect([]string{address}, 20*time.Second, zk.WithLogger(log.New(io.Discard, "", 0)),
		zk.WithDialer(func(string, string, time.Duration) (net.Conn, error) { return c.dial() }))
	return c, err
}

func (c zooKeeperClient) Put(ctx context.Context, key, value string) error {
	defer context.AfterFunc(ctx, c.conn.Close)()
	_, err := c.conn.Create("/"+key, []byte(value), zk.FlagPersistent, zk.WorldACL(zk.PermAll))
	if errors.Is(err, zk.ErrNodeExists) {
		_, err = c.conn.Set("/"+key, []byte(value), -1)
	}
	return err
}

func (c zooKeeperClient) Get(ctx context.Context, key string) (string, error) {
	defer context.AfterFunc(ctx, c.conn.Close)()
	if _, err := c.conn.Sync("/"); err != nil {
		return "", err
	}
	value, _, err := c.conn.Get("/" + key)
	if errors.Is(err, zk.ErrNoNode) {
		return "", nil
	}
	return string(value), err
}

func (c zooKeeperClient) Keys(ctx context.Context) ([]string, error) {
	defer context.AfterFunc(ctx, c.conn.Close)()
	if _, err := c.conn.Sync("/"); err != nil {
		return nil, err
	}
	keys, _, err := c.conn.Children("/")
	return keys, err
}

var zooKeeperServer = regexp.MustCompile(`(?m)^server\.\d+=([^:]+):\d+:\d+:(\w+)`)

func (c zooKeeperClient) Membership(ctx context.Context) (Membership, error) {
	stats, err := c.ask(ctx, "srvr")
	if err != nil {
		return Membership{}, err
	}
	conf, err := c.ask(ctx, "conf")
	if err != nil {
		return Membership{}, err
	}
	membership := Membership{Leading: strings.Contains(stats, "Mode: leader")}
	for _, server := range zooKeeperServer.FindAllStringSubmatch(conf, -1) {
		if server[2] == "participant" {
			membership.Voters = append(membership.Voters, server[1])
		} else {
			membership.Learners = append(membership.Learners, server[1])
		}
	}
	if len(membership.Voters) == 0 {
		return Membership{}, fmt.Errorf("the server says %q", conf)
	}
	return membership, nil
}

func (c zooKeeperClient) ask(ctx context.Context, word string) (string, error) {
	conn, err := c.dial()
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if _, err := io.WriteString(conn, word); err != nil {
		return "", err
	}
	answer, err := io.ReadAll(conn)
	return string(answer), err
}

// Close does not wait the second that the client gives a dead server.
func (c zooKeeperClient) Close() { go c.conn.Close() }
