package fleet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
)

// chartNamespace is where the charts are installed, in the hub and in clusters.
const chartNamespace = "karmada-system"

// Helm runs helm against the cluster, from the repository's root, and returns its standard output.
// An error carries its standard error.
func (c *ControlPlane) Helm(ctx context.Context, args ...string) (string, error) {
	helm, err := Program(ctx, "helm")
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, helm, args...)
	if cmd.Dir, err = program.Root(); err != nil {
		return "", err
	}
	// The user's own Helm settings and plugins stay out of it.
	cmd.Env, cmd.Stderr = []string{"HOME=" + c.Dir, "PATH=" + os.Getenv("PATH"), "KUBECONFIG=" + c.Kubeconfig}, &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("helm %s in %s: %w\n%s", strings.Join(args, " "), c.Name, err, &stderr)
	}
	return string(out), err
}

// chart is one of deploy/charts with its values, each as KEY=VALUE.
type chart struct {
	release program.Release
	name    string
	values  []string
}

func (c *ControlPlane) render(ctx context.Context, chart chart, installMode string) (string, error) {
	source, err := chart.release.Source(ctx)
	if err != nil {
		return "", err
	}
	folder := filepath.Join(source, "deploy", "charts", chart.name)
	args := []string{"template", chart.name, folder, "--namespace=" + chartNamespace, "--set=installMode=" + installMode}
	for _, value := range chart.values {
		args = append(args, "--set-string="+value)
	}
	return c.Helm(ctx, args...)
}

// grant applies the chart's RBAC, and returns a kubeconfig with those rights alone.
func (c *ControlPlane) grant(ctx context.Context, chart chart, account string) (string, error) {
	rbac, err := c.render(ctx, chart, "rbac")
	if err != nil {
		return "", err
	}
	if err := c.CreateNamespace(ctx, chartNamespace); err != nil {
		return "", err
	}
	if err := c.Apply(ctx, []byte(rbac)); err != nil {
		return "", err
	}
	return c.KubeconfigForServiceAccount(ctx, chartNamespace, account)
}

// chartArguments returns the arguments of the chart's pod. Each of the local flags, which
// are paths, ports and addresses, takes the place of the chart's flag of the same name.
func (c *ControlPlane) chartArguments(ctx context.Context, chart chart, local ...string) ([]string, error) {
	manifests, err := c.render(ctx, chart, "host")
	if err != nil {
		return nil, err
	}
	var deployment appsv1.Deployment
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); deployment.Kind != "Deployment"; {
		deployment = appsv1.Deployment{}
		if err := decoder.Decode(&deployment); errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("the chart %s has no Deployment", chart.name)
		} else if err != nil {
			return nil, fmt.Errorf("read the chart %s: %w", chart.name, err)
		}
	}
	args := deployment.Spec.Template.Spec.Containers[0].Args
	for _, flag := range local {
		name, _, _ := strings.Cut(flag, "=")
		i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, name+"=") })
		if i < 0 {
			return nil, fmt.Errorf("the chart %s does not pass %s", chart.name, name)
		}
		args[i] = flag
	}
	return args, nil
}
