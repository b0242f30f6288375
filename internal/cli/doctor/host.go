package doctor

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// program is a container of a Deployment in the host cluster.
type program struct {
	object, image string
	words         []string
}

// programs finds containers by their image or command, since every installer has its own names for the Deployments.
func (e *examination) programs(name string) (found []program) {
	for _, deployment := range e.deployments {
		for _, container := range deployment.Spec.Template.Spec.Containers {
			// Some installers run the program through a shell.
			words := strings.Fields(strings.Join(slices.Concat(container.Command, container.Args), " "))
			repository, _ := splitImage(container.Image)
			if repository == name || slices.ContainsFunc(words, func(word string) bool { return word[0] != '-' && path.Base(word) == name }) {
				object := fmt.Sprintf("Deployment %s/%s", deployment.Namespace, deployment.Name)
				found = append(found, program{object: object, image: container.Image, words: words})
			}
		}
	}
	return found
}

// splitImage returns the last part of an image's repository, and its tag.
func splitImage(image string) (name, tag string) {
	image, _, _ = strings.Cut(image, "@")
	name, tag, _ = strings.Cut(path.Base(image), ":")
	return name, tag
}

// parse reads the flags that define declares, and passes over the rest.
func (p program) parse(define func(*pflag.FlagSet)) error {
	flags := pflag.NewFlagSet(p.object, pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	define(flags)
	if err := flags.Parse(p.words); err != nil {
		return err
	}
	var err error
	flags.Visit(func(flag *pflag.Flag) {
		if strings.Contains(flag.Value.String(), "$") {
			err = fmt.Errorf("--%s comes from a variable", flag.Name)
		}
	})
	return err
}
