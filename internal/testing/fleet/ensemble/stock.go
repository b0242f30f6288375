package ensemble

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/podrunner"
)

// Stock is a file of deploy/examples/peers: a stock image, with no agent and no TLS.
type Stock struct {
	// Name is that of the file, its workload, its container and its image.
	Name    string
	Image   func(context.Context) (podrunner.Image, error)
	Connect func(address string) (Client, error)
	// OnLoopback replaces texts of the example, so that each server listens on its pod's address alone.
	OnLoopback map[string]string
	// Secret is what the example's README has the user make.
	Secret string
}

// StockZooKeeper has the server of ZooKeeper, behind a stand-in for the image's entrypoint.
var StockZooKeeper = Stock{
	Name: "zookeeper", Image: stockZooKeeperImage,
	Connect:    func(address string) (Client, error) { return connectZooKeeper(address, Access{}) },
	OnLoopback: map[string]string{";2181": ";{address}:2181", "quorumListenOnAllIPs=true": "quorumListenOnAllIPs=false"},
}

// Deploy makes the fleet able to run the example's pods, and applies the example to the hub.
func (s Stock) Deploy(ctx context.Context, f *fleet.Fleet) (*Ensemble, error) {
	connect := func(address string, _ Access) (Client, error) { return s.Connect(address) }
	e := &Ensemble{System: System{Name: s.Name, Workload: s.Name, connect: connect}, Fleet: f}
	manifests, err := s.manifests()
	if err != nil {
		return nil, err
	}
	image, err := s.Image(ctx)
	if err != nil {
		return nil, err
	}
	if e.Subnet, err = podrunner.NewSubnet(); err != nil {
		return nil, err
	}
	options := podrunner.Options{Address: e.Subnet.Address, Images: map[string]podrunner.Image{s.Name: image}}
	if e.Runner, err = podrunner.Start(ctx, f, options); err != nil {
		return nil, err
	}
	return e, e.deploy(ctx, manifests, nil)
}

func (s Stock) manifests() ([]byte, error) {
	root, err := program.Root()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(root, "deploy", "examples", "peers", s.Name+".yaml")
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text := string(file)
	for old, replacement := range s.OnLoopback {
		if !strings.Contains(text, old) {
			return nil, fmt.Errorf("%s no longer has %q, so its servers might listen on every address", path, old)
		}
		text = strings.ReplaceAll(text, old, replacement)
	}
	return []byte(s.Secret + text), nil
}

func stockZooKeeperImage(ctx context.Context) (podrunner.Image, error) {
	image, err := zooKeeperImage(ctx)
	if err != nil {
		return image, err
	}
	root, err := program.Root()
	if err != nil {
		return image, err
	}
	image.Files["/docker-entrypoint.sh"] = filepath.Join(root, "tools", "zookeeper", "entrypoint.sh")
	image.Folders = append(image.Folders, "/conf", "/data", "/datalog")
	maps.Copy(image.Env, map[string]string{"ZOO_CONF_DIR": "/conf", "ZOO_DATA_DIR": "/data", "ZOO_DATA_LOG_DIR": "/datalog"})
	image.Entrypoint, image.Cmd = []string{"/docker-entrypoint.sh"}, []string{"zkServer.sh", "start-foreground", "/conf/zoo.cfg"}
	image.Files["/usr/bin/bash"], err = exec.LookPath("bash")
	return image, err
}
