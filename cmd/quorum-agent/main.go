// Command quorum-agent keeps the member list of etcd, ZooKeeper or MongoDB in step with a workload's placement.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/quorum-scheduler/quorum-scheduler/framework/agent"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/etcd"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/mongodb"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/zookeeper"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := agent.NewCommand(etcd.System, zookeeper.System, mongodb.System).ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}
