package fleet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Apply applies YAML or JSON documents in order, on the server's side. An object that needs a namespace and
// names none goes to "default". The kind of a CustomResourceDefinition is served by the time Apply returns.
func (c *ControlPlane) Apply(ctx context.Context, manifests []byte) error {
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifests))
	for {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("read a manifest for %s: %w", c.Name, err)
		}
		if object == nil || len(object.Object) == 0 {
			continue
		}
		if err := c.applyObject(ctx, object); err != nil {
			return fmt.Errorf("apply %s %s to %s: %w", object.GetKind(), object.GetName(), c.Name, err)
		}
	}
}

// ApplyPath applies files, and the .yaml, .yml and .json files under folders, in lexical order.
// For a kustomization, use Kubectl.
func (c *ControlPlane) ApplyPath(ctx context.Context, paths ...string) error {
	for _, root := range paths {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			if path != root && !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)) {
				return nil
			}
			manifests, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			if err := c.Apply(ctx, manifests); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *ControlPlane) applyObject(ctx context.Context, object *unstructured.Unstructured) error {
	namespaced, err := c.Client.IsObjectNamespaced(object)
	if err != nil {
		return err
	}
	if namespaced && object.GetNamespace() == "" {
		object.SetNamespace(metav1.NamespaceDefault)
	}
	err = c.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("local-fleet"), client.ForceOwnership)
	if err != nil || object.GroupVersionKind().GroupKind() != apiextensionsv1.Kind("CustomResourceDefinition") {
		return err
	}
	group, _, _ := unstructured.NestedString(object.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(object.Object, "spec", "names", "kind")
	return wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		_, err := c.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: group, Kind: kind})
		return err == nil, nil
	})
}

// Kubectl runs kubectl against the cluster and returns its standard output. An error carries its standard error.
func (c *ControlPlane) Kubectl(ctx context.Context, args ...string) (string, error) {
	kubectl, err := Program(ctx, "kubectl")
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, kubectl, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+filepath.Join(c.Dir, "kubectl-cache"))
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("kubectl %s in %s: %w\n%s", strings.Join(args, " "), c.Name, err, &stderr)
	}
	return string(out), err
}
