// Package manifest reads users' files as kubectl does.
package manifest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"
)

// Object is a manifest, and where it came from.
type Object struct {
	*unstructured.Unstructured
	Source string
}

func (o Object) String() string {
	return fmt.Sprintf("%s %s in %s", o.GetKind(), o.GetName(), o.Source)
}

// Reader reads files, folders, kustomizations and standard input.
type Reader struct {
	// Stdin is what the file name "-" stands for.
	Stdin     io.Reader
	stdinRead bool
	// aliased is the size of what all YAML aliases so far stand for.
	aliased int
}

// Read returns the objects in the order given, with Lists flattened.
func (r *Reader) Read(ctx context.Context, options resource.FilenameOptions) ([]Object, error) {
	var all []source
	for _, name := range options.Filenames {
		read, err := r.sources(ctx, name, options.Recursive)
		if err != nil {
			return nil, err
		}
		all = append(all, read...)
	}
	if options.Kustomize != "" {
		built, err := r.kustomize(options.Kustomize)
		if err != nil {
			return nil, err
		}
		all = append(all, built)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s has no file whose name ends in %s; -R reads the folders inside too",
			strings.Join(options.Filenames, ", "), strings.Join(resource.FileExtensions, ", "))
	}
	return decode(all)
}

func decode(sources []source) ([]Object, error) {
	builder := resource.NewLocalBuilder().Unstructured().Flatten()
	for _, each := range sources {
		builder.Stream(bytes.NewReader(each.text), each.name)
	}
	var objects []Object
	err := builder.Do().Visit(func(info *resource.Info, err error) error {
		if err != nil {
			return err
		}
		content, is := info.Object.(*unstructured.Unstructured)
		switch {
		case !is:
			return fmt.Errorf("%s holds something that is no Kubernetes object", info.Source)
		case content.GetKind() == "Kustomization" && content.GetName() == "":
			return fmt.Errorf("%s is a kustomization; give its folder to -k", info.Source)
		case content.GetName() == "":
			return fmt.Errorf("a %s in %s has no metadata.name; give it one", content.GetKind(), info.Source)
		case content.GetAPIVersion() == "":
			return fmt.Errorf("%s %s in %s has no apiVersion; give it one", content.GetKind(), content.GetName(), info.Source)
		}
		objects = append(objects, Object{Unstructured: content, Source: info.Source})
		return nil
	})
	if err == nil {
		return objects, nil
	}
	// The decoder would go on to quote the whole manifest, which can be a Secret, or a List of thousands.
	if where, _, kindless := strings.Cut(err.Error(), "Object 'Kind' is missing"); kindless {
		return nil, errors.New(where + "an object has no kind; give it one, or leave out the files that are no manifests")
	}
	return nil, err
}
