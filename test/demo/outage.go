package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/poll"
)

// failoverAfter is the policy's setting, cut short for the demo.
const failoverAfter = 5 * time.Second

// outage is the etcd example, and the clients that write to it.
type outage struct {
	*ensemble.Ensemble
	user shell
	// picture is the file to draw in, or "".
	picture string

	writer *ensemble.Writer
	// placement is the last one seen.
	placement *v1alpha1.Placement
	began     time.Time
	// lost is the region that was killed.
	lost string
}

// show runs the etcd example through the loss of a region.
func (o *outage) show(ctx context.Context) error {
	say("Starting five members with mutual TLS, and clients that keep writing")
	if err := o.Deploy(ctx, map[string]string{v1alpha1.SettingFailoverAfter: failoverAfter.String()}); err != nil {
		return err
	}
	o.writer = o.Write(ctx, o.Placement)
	defer o.writer.Stop()
	return o.loseRegion(ctx)
}

// loseRegion kills the leader's region, follows the repair, and checks every acknowledged write.
func (o *outage) loseRegion(ctx context.Context) error {
	var leader v1alpha1.Member
	err := poll.Until(ctx, patience, func(ctx context.Context) (err error) {
		if o.placement, err = o.Settled(ctx); err != nil {
			return err
		}
		if len(o.writer.Writes()) == 0 {
			return errors.New("no write is acknowledged")
		}
		leader, err = o.Leader(ctx, o.placement.Members)
		return err
	})
	if err != nil {
		return fmt.Errorf("starting etcd: %w", err)
	}
	if err := o.user.show(ctx, "kubectl quorum status "+o.Workload); err != nil {
		return err
	}

	recorder := record(ctx, o.Placement)
	defer recorder.stop()
	o.linger(ctx)
	o.began, o.lost = time.Now(), leader.Cluster
	o.note("%s is killed, with the leader %s", leader.Cluster, leader.Name)
	if _, err := o.user.run(ctx, killLine(leader.Cluster)); err != nil {
		return err
	}
	if err := o.heal(ctx, leader.Cluster); err != nil {
		return fmt.Errorf("replacing the members in %s: %w", leader.Cluster, err)
	}
	o.linger(ctx)
	pause := o.writer.LongestPause(o.began)
	seen := timeline{samples: recorder.stop(), killed: o.began, lost: o.lost, pause: pause}
	o.writer.Stop()
	if err := o.user.show(ctx, "kubectl quorum status "+o.Workload); err != nil {
		return err
	}
	if err := o.checkWrites(ctx); err != nil {
		return err
	}
	say("All %d acknowledged writes are on all %d members. The longest pause in writes was %.1fs.",
		len(o.writer.Writes()), len(o.placement.Members), pause.Seconds())
	if o.picture == "" {
		return nil
	}
	for _, write := range o.writer.Writes() {
		seen.writes = append(seen.writes, write.At)
	}
	return os.WriteFile(o.picture, []byte(draw(seen)), 0o644)
}

// linger gives a picture some calm on both sides of the outage.
func (o *outage) linger(ctx context.Context) {
	if o.picture != "" {
		select {
		case <-ctx.Done():
		case <-time.After(4 * time.Second):
		}
	}
}

func (o *outage) note(format string, args ...any) {
	say("%4.0fs %5d writes   %s", time.Since(o.began).Seconds(), len(o.writer.Writes()), fmt.Sprintf(format, args...))
}

// heal tells of each change of the members, until etcd itself lists a full set outside the lost cluster.
func (o *outage) heal(ctx context.Context, lost string) error {
	err := poll.Until(ctx, patience, func(ctx context.Context) error {
		placement, err := o.Placement(ctx)
		if err != nil {
			return err
		}
		if placement.NotBefore != nil && o.placement.NotBefore == nil {
			o.note("the scheduler gives it %s to return (failover-after)", failoverAfter)
		}
		if news := changes(o.placement.Members, placement.Members); len(news) > 0 {
			o.note("%s", strings.Join(news, "; "))
		}
		if o.placement = placement; len(placement.MembersIn(lost)) > 0 {
			return fmt.Errorf("it still has members: %s", placement.Message)
		}
		if placement.Phase != v1alpha1.PhaseStable {
			return fmt.Errorf("the placement is %s: %s", placement.Phase, placement.Message)
		}
		_, err = o.Leader(ctx, placement.Members)
		return err
	})
	if err == nil {
		o.note("healed: etcd's own member list equals the placement")
	}
	return err
}

// changes words the differences between two lists of members.
func changes(before, after []v1alpha1.Member) (news []string) {
	for _, member := range before {
		if !slices.ContainsFunc(after, func(m v1alpha1.Member) bool { return m.ID == member.ID }) {
			news = append(news, member.Name+" is removed")
		}
	}
	for _, member := range after {
		switch {
		case slices.Contains(before, member):
		case member.State == v1alpha1.MemberJoining:
			news = append(news, fmt.Sprintf("%s joins in %s", member.Name, member.Cluster))
		case member.State == v1alpha1.MemberActive:
			news = append(news, member.Name+" has caught up, and votes")
		}
	}
	return news
}

func (o *outage) checkWrites(ctx context.Context) error {
	if strangers := o.writer.Strangers(); len(strangers) > 0 {
		return fmt.Errorf("a second ensemble served at %v", strangers)
	}
	for _, member := range o.placement.Members {
		var missing []ensemble.Write
		err := poll.Until(ctx, patience, func(ctx context.Context) (err error) {
			missing, err = o.writer.Missing(ctx, member.Address)
			return err
		})
		if err != nil {
			return fmt.Errorf("reading from %s: %w", member.Name, err)
		}
		if len(missing) > 0 {
			return fmt.Errorf("%s lacks %d acknowledged writes, the first being %s", member.Name, len(missing), missing[0].Key)
		}
	}
	return nil
}
