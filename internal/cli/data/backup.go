package data

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/backup"
)

// Saved is a backup that has been read back whole.
type Saved struct {
	backup.Manifest
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
}

// BackupSources lists the members that a backup may be taken from, the best first. Names narrow the choice.
func (e *Ensemble) BackupSources(ctx context.Context, names ...string) ([]v1alpha1.Member, error) {
	members, err := e.namedOrAll(names...)
	if err != nil {
		return nil, err
	}
	if e.Placement.Replicas == 0 {
		return nil, refuse("%s is scaled to zero, and a backup is taken from a server in a quorum: scale it up", e.name())
	}
	return chooseSources(askAll[state.Inspection](ctx, e, members, "inspect"), len(names) > 0)
}

// chooseSources spares the leader. Where the members' data may differ, only the user can choose.
func chooseSources(replies []reply[state.Inspection], chosenByUser bool) ([]v1alpha1.Member, error) {
	var recoveries int32
	for _, r := range replies {
		if !r.answer.Foreign && !r.answer.Identity.AwaitsQuorum {
			recoveries = max(recoveries, r.answer.Identity.Recovery.Count)
		}
	}
	// A majority that was given up for lost can still be running, with obsolete data.
	voters := slices.DeleteFunc(slices.Clone(replies), func(r reply[state.Inspection]) bool {
		return !r.answer.Votes || r.answer.Identity.Recovery.Count < recoveries
	})
	if len(voters) == 0 {
		return nil, refuse("no member that was asked is a voter in a quorum, so none is known to have every write: "+
			"see `kubectl quorum status`%s", causes(replies))
	}
	var followers, leaders []v1alpha1.Member
	for _, r := range voters {
		switch {
		case chosenByUser:
		case slices.Contains(r.answer.Alarms, v1alpha1.AlarmCorrupt):
			return nil, refuse("the alarm CORRUPT says that the members' data differ: back up each, with --member")
		case r.answer.ApplicationID != voters[0].answer.ApplicationID:
			return nil, refuse("the ensemble has split, and %s and %s have different data: back up each, with --member",
				voters[0].member.Name, r.member.Name)
		}
		if r.answer.Leading {
			leaders = append(leaders, r.member)
		} else {
			followers = append(followers, r.member)
		}
	}
	return append(followers, leaders...), nil
}

// ErrOutput marks a failure on the user's side, which another member would not cure.
var ErrOutput = errors.New("writing the backup")

// Backup streams a backup from one member to out, and checks it on the way.
func (e *Ensemble) Backup(ctx context.Context, member v1alpha1.Member, out io.Writer) (Saved, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	received, sent := io.Pipe()
	ran := make(chan error, 1)
	go func() {
		err := e.Clusters.Run(ctx, e.pod(member), nil, sent, "backup")
		ran <- err
		sent.CloseWithError(err)
	}()
	sum, counted := sha256.New(), &countingWriter{to: out}
	manifest, err := backup.Check(io.TeeReader(received, io.MultiWriter(counted, sum)))
	_ = received.Close()
	var runErr error
	select {
	case runErr = <-ran:
	default:
	}
	switch {
	case counted.err != nil:
		return Saved{}, fmt.Errorf("%w: %w", ErrOutput, counted.err)
	case err != nil:
		return Saved{}, cmp.Or(runErr, fmt.Errorf("the backup from %s did not arrive whole: %w", e.pod(member), err))
	}
	return Saved{Manifest: manifest, Bytes: counted.bytes, SHA256: hex.EncodeToString(sum.Sum(nil))}, nil
}

type countingWriter struct {
	to    io.Writer
	bytes int64
	err   error
}

func (w *countingWriter) Write(p []byte) (int, error) {
	n, err := w.to.Write(p)
	w.bytes, w.err = w.bytes+int64(n), cmp.Or(w.err, err)
	return n, err
}
