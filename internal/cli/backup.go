package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/data"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
)

// standardOutput is the file name that stands for it.
const standardOutput = "-"

type backupResult struct {
	File string `json:"file"`
	// From is the member that was asked, or that would be.
	From string `json:"from"`
	// Backup is absent from a dry run.
	Backup *data.Saved `json:"backup,omitempty"`
}

func (s *session) backupCommand() *cobra.Command {
	var members []string
	var dry dryRun
	command := &cobra.Command{
		Use:   "backup [KIND/]NAME FILE",
		Short: "Save a consistent snapshot of an ensemble to a file",
		Long: "Save a snapshot with every write that was acknowledged before, while the ensemble serves.\n" +
			"FILE must not exist, and appears only once it is whole. Write - for standard output.",
		Example:           "  kubectl quorum backup etcd etcd.tar.gz",
		Args:              workloadAndFile,
		ValidArgsFunction: s.completeWorkloadAndFile,
	}
	contexts := s.addMemberContexts(command)
	command.Flags().StringSliceVar(&members, "member", nil, "The member to take the snapshot from (default: any voter, the leader last)")
	utilruntime.Must(command.RegisterFlagCompletionFunc("member", s.completeMemberFlag))
	dry.addTo(command.Flags())
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, stop := interruptible(command.Context())
		defer stop()
		result := backupResult{File: args[1]}
		if err := s.checkBackupFile(result.File); err != nil {
			return err
		}
		ensemble, err := s.openEnsemble(ctx, args[0], contexts)
		if err != nil {
			return err
		}
		sources, err := ensemble.BackupSources(ctx, members...)
		if err != nil {
			return err
		}
		if result.From = sources[0].Name; !dry {
			saved, err := s.saveBackup(ctx, ensemble, sources, result.File)
			if err != nil {
				return err
			}
			result.From, result.Backup = saved.Member, &saved
		}
		return s.printBackup(result)
	}
	return command
}

func (s *session) checkBackupFile(path string) error {
	if path == standardOutput {
		if file, isFile := s.Out.(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
			return errors.New("standard output is a terminal: name a file, or use a pipe")
		}
		return nil
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("the folder for the backup: %w", err)
	}
	return refuseToOverwrite(path)
}

func refuseToOverwrite(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return live.Refusal(path + " exists, and no backup is overwritten: name a new file")
	}
	return nil
}

// saveBackup goes on to the next member if one fails, unless the output has left the program.
func (s *session) saveBackup(ctx context.Context, ensemble *data.Ensemble, sources []v1alpha1.Member, path string) (data.Saved, error) {
	if path == standardOutput {
		return ensemble.Backup(ctx, sources[0], s.Out)
	}
	for i := 0; ; i++ {
		saved, err := saveToFile(ctx, ensemble, sources[i], path)
		if err == nil || i == len(sources)-1 || ctx.Err() != nil || errors.Is(err, data.ErrOutput) {
			return saved, err
		}
		say(s.ErrOut, "Trying %s, since %s failed: %v", sources[i+1].Name, sources[i].Name, err)
	}
}

func saveToFile(ctx context.Context, ensemble *data.Ensemble, source v1alpha1.Member, path string) (data.Saved, error) {
	partial, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".partial-")
	if err != nil {
		return data.Saved{}, fmt.Errorf("%w: %w", data.ErrOutput, err)
	}
	defer func() { _, _ = partial.Close(), os.Remove(partial.Name()) }()
	saved, err := ensemble.Backup(ctx, source, partial)
	if err != nil {
		return saved, err
	}
	// Another backup may have taken the name during the copy.
	if err = errors.Join(partial.Sync(), partial.Close(), refuseToOverwrite(path)); err == nil {
		err = os.Rename(partial.Name(), path)
	}
	if err != nil {
		return saved, fmt.Errorf("%w: %w", data.ErrOutput, err)
	}
	// The new name reaches the disk with its folder, which not every system lets a program flush.
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
	return saved, nil
}

func (s *session) printBackup(result backupResult) error {
	out := s.Out
	if result.File == standardOutput {
		out = s.ErrOut
	}
	switch saved := result.Backup; {
	case s.format != formatDrawing:
		return encode(out, s.format, result)
	case saved == nil:
		say(out, "A backup would be saved from %s to %s (dry run).", result.From, result.File)
	default:
		say(out, "Saved %s through %s, from %s, to %s (%s).", saved.Workload.Name, saved.Through, result.From, result.File, byteSize(saved.Bytes))
	}
	return nil
}
