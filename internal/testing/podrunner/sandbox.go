package podrunner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/process"
)

const serviceAccountMount = "/var/run/secrets/kubernetes.io/serviceaccount"

// sandbox is the machine as one start of a container sees it. It never changes.
type sandbox struct {
	image Image
	paths pathMap
	env   []string
	// root stands for the container's own writable layer.
	root       string
	workingDir string
	// command has its variables expanded, and its paths not yet rewritten.
	command []string
	// group is the group id by which the fleet's network knows the pod.
	group uint32
}

func (c *container) newSandbox() (*sandbox, error) {
	p := c.pod
	image, known := p.machines.options.Images[repository(c.spec.Image)]
	if !known {
		return nil, fmt.Errorf("the image %s is unknown: add it to Options.Images", c.spec.Image)
	}
	variables, err := c.variables()
	if err != nil {
		return nil, err
	}
	box := &sandbox{
		image: image, root: filepath.Join(p.dir, "containers", c.spec.Name),
		command: commandLine(c.spec, image, variables), group: p.group,
	}
	if err := emptyFolder(box.root); err != nil {
		return nil, err
	}
	if box.paths, err = c.mount(image, box.root, variables); err != nil {
		return nil, err
	}
	if box.workingDir = box.paths.rewrite(c.spec.WorkingDir); box.workingDir == c.spec.WorkingDir {
		box.workingDir = box.root
	}

	// Later entries win.
	box.env = []string{"HOME=" + box.root, "HOSTNAME=" + p.object.Name, "PATH=" + image.searchPath()}
	if _, mounted := box.paths[serviceAccountMount]; mounted || ptr.Deref(p.object.Spec.AutomountServiceAccountToken, true) {
		box.env = append(box.env, "KUBECONFIG="+p.kubeconfig)
	}
	for name, value := range image.Env {
		box.env = append(box.env, name+"="+box.paths.rewrite(value))
	}
	for name, v := range variables {
		if !v.secret {
			v.value = box.paths.rewrite(v.value)
		}
		box.env = append(box.env, name+"="+v.value)
	}
	return box, nil
}

// commandLine combines the container's command and arguments with the image's, by Kubernetes' rules.
func commandLine(spec corev1.Container, image Image, variables variables) []string {
	command, args := variables.expandAll(spec.Command), variables.expandAll(spec.Args)
	if len(command) == 0 {
		command = image.Entrypoint
		if len(args) == 0 {
			args = image.Cmd
		}
	}
	return slices.Concat(command, args)
}

// mount maps the image's paths, and over them the container's mounts, to local ones.
func (c *container) mount(image Image, root string, variables variables) (pathMap, error) {
	paths := pathMap{}
	maps.Copy(paths, image.Files)
	var writable []string
	for _, folder := range image.Folders {
		paths[path.Clean(folder)] = filepath.Join(root, folder)
		writable = append(writable, filepath.Join(root, folder))
	}
	volumes := c.pod.object.Spec.Volumes
	for _, mount := range c.spec.VolumeMounts {
		// The API server has checked that the volume exists, and that only one kind of sub-path is set.
		volume := volumes[slices.IndexFunc(volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		subPath := mount.SubPath + variables.expand(mount.SubPathExpr)
		if subPath != "" && !filepath.IsLocal(subPath) {
			return nil, fmt.Errorf("the sub-path %q leaves the volume %s", subPath, volume.Name)
		}
		local := filepath.Join(c.pod.volumeDir(volume), subPath)
		paths[path.Clean(mount.MountPath)] = local
		writable = append(writable, local)
	}
	for _, folder := range writable {
		if _, err := os.Stat(folder); err == nil {
			continue // a sub-path may name a file
		}
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// spec translates a command of the container into a local one.
func (s *sandbox) spec(command []string, logPath string) (process.Spec, error) {
	if len(command) == 0 {
		return process.Spec{}, errors.New("there is no command: give the container one, or the image an Entrypoint")
	}
	program, err := s.image.program(command[0], s.paths)
	spec := process.Spec{Name: command[0], Path: program, Env: s.env, Dir: s.workingDir, LogPath: logPath, Group: s.group}
	for _, arg := range command[1:] {
		spec.Args = append(spec.Args, s.paths.rewrite(arg))
	}
	return spec, err
}

// exec runs one more command in the container, to its end, and returns its output.
func (s *sandbox) exec(ctx context.Context, command []string) (string, error) {
	log, err := os.CreateTemp(filepath.Dir(s.root), "exec.*.log")
	if err != nil {
		return "", err
	}
	defer func() { _, _ = log.Close(), os.Remove(log.Name()) }()
	spec, err := s.spec(command, log.Name())
	if err != nil {
		return "", err
	}
	runErr := process.Run(ctx, spec)
	output, err := os.ReadFile(log.Name())
	return string(output), errors.Join(runErr, err)
}
