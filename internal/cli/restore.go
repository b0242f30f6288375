package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"time"

	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/quorum-scheduler/quorum-scheduler/internal/backup"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/data"
)

func (s *session) restoreCommand() *cobra.Command {
	var options data.RestoreOptions
	var replicas int32
	var dry dryRun
	command := &cobra.Command{
		Use:   "restore [KIND/]NAME FILE",
		Short: "Load a backup into an ensemble that is new or scaled to zero, and start it",
		Long: "Load a backup into an ensemble that is new or scaled to zero, and start it.\n" +
			"The file is checked before anything changes. The old data is set aside on each volume, and not deleted.",
		Example: "  kubectl quorum restore etcd etcd.tar.gz --dry-run\n" +
			"  kubectl scale statefulset etcd --replicas 0\n" +
			"  kubectl quorum restore etcd etcd.tar.gz",
		Args:              workloadAndFile,
		ValidArgsFunction: s.completeWorkloadAndFile,
	}
	contexts, flags := s.addMemberContexts(command), command.Flags()
	flags.StringSliceVar(&options.Without, "without", nil, "A member whose volume is out of reach, and whose pod you know to be stopped")
	flags.Int32Var(&replicas, "replicas", 0, "The count to start with; 0 leaves it stopped (default: its own, or the last that it had)")
	flags.DurationVar(&options.Timeout, "timeout", 10*time.Minute, "How long to wait for the members to stop, and again for them to serve")
	flags.BoolVar(&options.Force, "force", false, "Take over from a restore that was killed, whose pods are still there")
	utilruntime.Must(command.RegisterFlagCompletionFunc("without", s.completeMemberFlag))
	dry.addTo(flags)
	command.RunE = func(command *cobra.Command, args []string) error {
		if replicas < 0 || options.Timeout <= 0 {
			return errors.New("--replicas must not be negative, and --timeout must be more than zero")
		}
		if options.DryRun = bool(dry); flags.Changed("replicas") {
			options.Replicas = &replicas
		}
		file, manifest, err := openBackup(args[1])
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		say(s.ErrOut, "%s is whole: %s %s of %s, through %s, from %s.", args[1], manifest.System, manifest.Version,
			path.Join(manifest.Workload.Namespace, manifest.Workload.Name), manifest.Through, manifest.Time.Format(time.RFC3339))

		ctx, stop := interruptible(command.Context())
		defer stop()
		ensemble, err := s.openEnsemble(ctx, args[0], contexts)
		if err != nil {
			return err
		}
		restored, err := ensemble.Restore(ctx, manifest, file, options)
		if err != nil {
			return err
		}
		return s.printRestored(args[0], restored, dry)
	}
	return command
}

// openBackup reads the file through once, and returns it at its start.
func openBackup(name string) (*os.File, backup.Manifest, error) {
	if info, err := os.Stat(name); name == standardOutput || err == nil && !info.Mode().IsRegular() {
		return nil, backup.Manifest{}, fmt.Errorf("%s is no plain file: a backup is read twice, to check it before anything changes", name)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, backup.Manifest{}, err
	}
	manifest, err := backup.Check(file)
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, manifest, errors.Join(fmt.Errorf("%s cannot be restored, and nothing was changed: %w", name, err), file.Close())
	}
	return file, manifest, nil
}

func (s *session) printRestored(name string, restored *data.Restored, dry dryRun) error {
	members := strings.Join(restored.SetAside, ", ")
	switch {
	case s.format != formatDrawing:
		return encode(s.Out, s.format, restored)
	case bool(dry):
		say(s.Out, "The old data of %s would be set aside, the backup loaded into %s, and %s scaled to %d%s.",
			members, restored.Into, name, restored.Replicas, dry.suffix())
	case restored.Replicas == 0:
		say(s.Out, "Restored into %s, and set aside the old data of %s. It serves once you scale %s up.", restored.Into, members, name)
	default:
		say(s.Out, "%s serves the backup, and the old data of %s is set aside. Restart the clients.", name, members)
	}
	return nil
}
