package main

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/poll"
)

// suggestion is a line for the user to try.
type suggestion struct {
	line, comment string
	// prints is part of its output. It is "" for a line that the demo has run already, on another region.
	prints string
}

func killLine(region string) string   { return "demo kill " + region }
func reviveLine(region string) string { return "demo revive " + region }

// suggestions are about a region that has members, and the spare one.
func suggestions(region, spare string) []suggestion {
	return []suggestion{
		{"kubectl quorum status etcd", "where the members are; add --watch to follow", "Stable"},
		{"demo put greeting hello", "write to etcd", "OK"},
		{killLine(region), "lose a region; " + spare + " steps in", ""},
		{"demo get greeting", "still there", "hello"},
		{reviveLine(region), "it becomes the spare region", ""},
		{"kubectl quorum history etcd", "what has happened, and why", "a failover"},
		{"kubectl quorum explain etcd", "why the members are where they are", spare},
		{"kubectl --context " + region + " get pods", "each cluster has a context", "etcd-"},
		{"kubectl scale statefulset etcd --replicas=7", "grows one member at a time", "scaled"},
	}
}

// invite makes the lost region the spare one, and hands over to the user. Without one, it tries the lines itself.
func invite(ctx context.Context, o *outage, stay bool) error {
	if err := o.user.show(ctx, reviveLine(o.lost)); err != nil {
		return err
	}
	if err := poll.Until(ctx, patience, o.lostRegionIsEmpty); err != nil {
		return fmt.Errorf("making %s the spare region: %w", o.lost, err)
	}
	say("The old members' pods are gone from %s, and it is now the spare region.\n", o.lost)
	lines := suggestions(o.placement.Members[0].Cluster, o.lost)
	if stay {
		say("In another terminal:\n")
	} else {
		say("On a terminal, `make demo` leaves the fleet up at this point, for commands like these:\n")
	}
	say("%s", o.user.exports())
	for _, s := range lines {
		say("%-45s # %s", s.line, s.comment)
	}
	if stay {
		fmt.Println("\nPress Ctrl-C to stop the fleet.")
		<-ctx.Done()
		return nil
	}
	for _, s := range lines {
		if err := s.try(ctx, o.user); err != nil {
			return err
		}
	}
	return nil
}

func (o *outage) lostRegionIsEmpty(ctx context.Context) error {
	pods, err := o.Fleet.Cluster(o.lost).Clientset.CoreV1().Pods(ensemble.Namespace).List(ctx, metav1.ListOptions{})
	if err == nil && len(pods.Items) > 0 {
		return fmt.Errorf("it still has the pod %s", pods.Items[0].Name)
	}
	return err
}

func (s suggestion) try(ctx context.Context, user shell) error {
	if s.prints == "" {
		return nil
	}
	return poll.Until(ctx, patience, func(ctx context.Context) error {
		out, err := user.run(ctx, s.line)
		if err == nil && !strings.Contains(out, s.prints) {
			return fmt.Errorf("`%s` does not print %q:\n%s", s.line, s.prints, out)
		}
		return err
	})
}
