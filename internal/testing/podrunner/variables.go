package podrunner

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
)

// variables is the environment that a container's spec declares.
type variables map[string]variable

type variable struct {
	value  string
	secret bool
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand replaces $(NAME) as Kubernetes does: $$ is a dollar sign, and an unknown name is left as written.
func (v variables) expand(text string) string {
	return reference.ReplaceAllStringFunc(text, func(found string) string {
		if found == "$$" {
			return "$"
		}
		if known, ok := v[found[2:len(found)-1]]; ok {
			return known.value
		}
		return found
	})
}

func (v variables) expandAll(texts []string) []string {
	expanded := make([]string, len(texts))
	for i, text := range texts {
		expanded[i] = v.expand(text)
	}
	return expanded
}

func (c *container) variables() (variables, error) {
	all := variables{}
	for _, from := range c.spec.EnvFrom {
		var data map[string]string
		var err error
		if ref := from.SecretRef; ref != nil {
			data, err = c.pod.secret(ref.Name, ref.Optional)
		} else {
			data, err = c.pod.configMap(from.ConfigMapRef.Name, from.ConfigMapRef.Optional)
		}
		if err != nil {
			return nil, err
		}
		for key, value := range data {
			all[from.Prefix+key] = variable{value: value, secret: from.SecretRef != nil}
		}
	}
	for _, env := range c.spec.Env {
		if env.ValueFrom == nil {
			all[env.Name] = variable{value: all.expand(env.Value)}
			continue
		}
		value, found, err := c.lookUp(env.ValueFrom)
		if err != nil {
			return nil, fmt.Errorf("variable %s: %w", env.Name, err)
		}
		if found {
			all[env.Name] = variable{value: value, secret: env.ValueFrom.SecretKeyRef != nil}
		}
	}
	return all, nil
}

func (c *container) lookUp(from *corev1.EnvVarSource) (value string, found bool, err error) {
	switch {
	case from.FieldRef != nil:
		value, err = c.pod.field(from.FieldRef.FieldPath)
		return value, true, err
	case from.ResourceFieldRef != nil:
		value, found = resourceField(c.spec.Resources, from.ResourceFieldRef)
		return value, found, nil
	case from.SecretKeyRef != nil:
		ref := from.SecretKeyRef
		return lookUpKey(c.pod.secret, ref.Name, ref.Key, ref.Optional)
	case from.ConfigMapKeyRef != nil:
		ref := from.ConfigMapKeyRef
		return lookUpKey(c.pod.configMap, ref.Name, ref.Key, ref.Optional)
	}
	return "", false, fmt.Errorf("the pod runner does not support %v", from)
}

// dataSource reads a ConfigMap or a Secret. An optional one that is missing is empty.
type dataSource func(name string, optional *bool) (map[string]string, error)

func lookUpKey(source dataSource, name, key string, optional *bool) (value string, found bool, err error) {
	data, err := source(name, optional)
	value, found = data[key]
	if err == nil && !found && !ptr.Deref(optional, false) {
		err = fmt.Errorf("%s has no key %q", name, key)
	}
	return value, found, err
}

func (p *pod) configMap(name string, optional *bool) (map[string]string, error) {
	configMap, err := p.machines.objects.configMaps.ConfigMaps(p.object.Namespace).Get(name)
	if err != nil {
		return nil, unlessOptional(err, optional)
	}
	data := asText(configMap.BinaryData)
	maps.Copy(data, configMap.Data)
	return data, nil
}

func (p *pod) secret(name string, optional *bool) (map[string]string, error) {
	secret, err := p.machines.objects.secrets.Secrets(p.object.Namespace).Get(name)
	if err != nil {
		return nil, unlessOptional(err, optional)
	}
	return asText(secret.Data), nil
}

func unlessOptional(err error, optional *bool) error {
	if apierrors.IsNotFound(err) && ptr.Deref(optional, false) {
		return nil
	}
	return err
}

func asText(data map[string][]byte) map[string]string {
	text := make(map[string]string, len(data))
	for key, value := range data {
		text[key] = string(value)
	}
	return text
}

// field reads a field of the downward API.
func (p *pod) field(path string) (string, error) {
	object := p.object
	name, key, subscripted := strings.Cut(strings.TrimSuffix(path, "']"), "['")
	switch {
	case subscripted && name == "metadata.labels":
		return object.Labels[key], nil
	case subscripted && name == "metadata.annotations":
		return object.Annotations[key], nil
	}
	value, ok := map[string]string{
		"metadata.name":           object.Name,
		"metadata.namespace":      object.Namespace,
		"metadata.uid":            string(object.UID),
		"spec.nodeName":           object.Spec.NodeName,
		"spec.serviceAccountName": cmp.Or(object.Spec.ServiceAccountName, "default"),
		"status.podIP":            p.address,
		"status.podIPs":           p.address,
		"status.hostIP":           hostIP,
		"status.hostIPs":          hostIP,
	}[path]
	if !ok {
		return "", fmt.Errorf("the pod runner does not support the field %s", path)
	}
	return value, nil
}

// resourceField reads one of the container's own requests or limits, rounded up. An unset one sets no variable.
func resourceField(resources corev1.ResourceRequirements, ref *corev1.ResourceFieldSelector) (value string, found bool) {
	kind, name, _ := strings.Cut(ref.Resource, ".")
	list := resources.Requests
	if kind == "limits" {
		list = resources.Limits
	}
	amount, found := list[corev1.ResourceName(name)]
	divisor := cmp.Or(ref.Divisor.MilliValue(), 1000)
	return strconv.FormatInt((amount.MilliValue()+divisor-1)/divisor, 10), found
}
