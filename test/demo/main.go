// Command demo shows quorum-scheduler on the local fleet: a placement beside Karmada's own,
// and then a real etcd that loses a region and heals. `make demo` runs it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"golang.org/x/term"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
)

func main() {
	exit := flag.Bool("exit", false, "end with the demo, even on a terminal")
	dir := flag.String("dir", "", "new folder in which to keep kubeconfigs and logs (default: a temporary one)")
	picture := flag.String("picture", "", "file in which to draw the outage, as SVG")
	socket := flag.String("send-to", "", "socket of a running demo, which is to carry out the arguments; its command named demo passes this")
	if flag.Parse(); *socket != "" {
		os.Exit(send(*socket, flag.Args()))
	} else if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	stay := !*exit && term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))

	// Kubernetes' clients would complain at length of the region that is killed.
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	ctrllog.SetLogger(klog.Background())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, *dir, *picture, stay)
	interrupted := ctx.Err() != nil
	stop()
	switch {
	case err == nil:
		fmt.Println("\nThe fleet is stopped.")
	case interrupted:
		fmt.Println("\nInterrupted. Nothing is left running.")
		os.Exit(130)
	default:
		fmt.Fprintf(os.Stderr, "\nThe demo failed: %v\n", err)
		if *dir == "" {
			fmt.Fprintln(os.Stderr, "To keep the logs, run: go run ./test/demo --dir NEW-FOLDER")
		}
		os.Exit(1)
	}
}

// regions have one cluster each. The first is by far the largest, as a home region often is.
var regions = []string{"east", "north", "south", "west"}

func run(ctx context.Context, dir, picture string, stay bool) (err error) {
	options := fleet.Options{Dir: dir, Progress: indented{os.Stdout}}
	// A revival restarts the controller-manager. If a region dies before that has read it, all its workers wait this long
	// for that region, and relay no report meanwhile. The default is two minutes.
	options.ControllerManagerFlags = []string{"--cluster-cache-sync-timeout=3s"}
	for i, region := range regions {
		nodes := fleet.Nodes(4, "amd64")
		if i == 0 {
			nodes = slices.Repeat([]fleet.NodeSpec{{CPU: "16", Memory: "128Gi"}}, 6)
		}
		options.Clusters = append(options.Clusters, fleet.ClusterSpec{Name: region, Region: region, Nodes: nodes})
	}

	heading("1. Starting Karmada and four clusters, one in each region, on this machine")
	tools, err := build(ctx, options)
	if err != nil {
		return err
	}
	f, err := fleet.Start(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	if _, err := f.StartScheduler(ctx, "quorum-scheduler"); err != nil {
		return err
	}

	heading("2. One StatefulSet of five replicas, placed three ways")
	if err := compare(ctx, f); err != nil {
		return err
	}

	heading("3. Real etcd, from deploy/examples/etcd, loses a region")
	e, err := ensemble.New(ctx, f, ensemble.Etcd)
	if err != nil {
		return err
	}
	controls, err := serve(ctx, playground{e}.obey)
	if err != nil {
		return err
	}
	defer controls.close()
	user, err := newShell(f, tools, controls.socket)
	if err != nil {
		return err
	}
	o := &outage{Ensemble: e, user: user, picture: picture}
	if err := o.show(ctx); err != nil {
		return err
	}

	heading("4. Your turn")
	return invite(ctx, o, stay)
}
