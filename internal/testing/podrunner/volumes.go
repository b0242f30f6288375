package podrunner

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// payload is the contents of a volume that the API fills, by relative path.
type payload map[string]file

type file struct {
	data string
	mode int32
}

func (p *pod) volumeDir(volume corev1.Volume) string {
	if claim := volume.PersistentVolumeClaim; claim != nil {
		return p.machines.ClaimDir(p.object.Namespace, claim.ClaimName)
	}
	return filepath.Join(p.dir, "volumes", volume.Name)
}

func (p *pod) syncVolumes() error {
	var errs []error
	for _, volume := range p.object.Spec.Volumes {
		if err := p.syncVolume(volume); err != nil {
			errs = append(errs, fmt.Errorf("volume %s: %w", volume.Name, err))
		}
	}
	return errors.Join(errs...)
}

func (p *pod) syncVolume(volume corev1.Volume) error {
	dir := p.volumeDir(volume)
	if volume.EmptyDir != nil {
		return nil // the first container to mount it makes the folder
	}
	if claim := volume.PersistentVolumeClaim; claim != nil {
		return p.attachClaim(claim.ClaimName, dir)
	}
	projection := asProjection(volume)
	if projection == nil {
		return errors.New("the pod runner does not support this kind of volume")
	}
	files := payload{}
	for _, source := range projection.Sources {
		if err := p.project(source, ptr.Deref(projection.DefaultMode, 0o644), files); err != nil {
			return err
		}
	}
	if written, ok := p.projected[volume.Name]; ok && maps.Equal(written, files) {
		return nil
	}
	if err := files.publish(dir); err != nil {
		return err
	}
	p.projected[volume.Name] = files
	return nil
}

// attachClaim empties the folder if it holds the data of an earlier claim with the same name.
func (p *pod) attachClaim(name, dir string) error {
	if p.mounted {
		return nil
	}
	claim, err := p.machines.objects.claims.PersistentVolumeClaims(p.object.Namespace).Get(name)
	if err != nil {
		return err
	}
	if claim.DeletionTimestamp != nil {
		return fmt.Errorf("the claim %s is being deleted", name)
	}
	if owner, used := p.machines.claimOwners[dir]; used && owner != claim.UID {
		if err := emptyFolder(dir); err != nil {
			return err
		}
	}
	p.machines.claimOwners[dir] = claim.UID
	return nil
}

// asProjection expresses every volume that the API fills as a projected one. Others give nil.
func asProjection(volume corev1.Volume) *corev1.ProjectedVolumeSource {
	single := func(mode *int32, source corev1.VolumeProjection) *corev1.ProjectedVolumeSource {
		return &corev1.ProjectedVolumeSource{DefaultMode: mode, Sources: []corev1.VolumeProjection{source}}
	}
	if v := volume.ConfigMap; v != nil {
		return single(v.DefaultMode, corev1.VolumeProjection{ConfigMap: &corev1.ConfigMapProjection{
			LocalObjectReference: v.LocalObjectReference, Items: v.Items, Optional: v.Optional,
		}})
	}
	if v := volume.Secret; v != nil {
		return single(v.DefaultMode, corev1.VolumeProjection{Secret: &corev1.SecretProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: v.SecretName}, Items: v.Items, Optional: v.Optional,
		}})
	}
	if v := volume.DownwardAPI; v != nil {
		return single(v.DefaultMode, corev1.VolumeProjection{DownwardAPI: &corev1.DownwardAPIProjection{Items: v.Items}})
	}
	return volume.Projected
}

func (p *pod) project(source corev1.VolumeProjection, mode int32, files payload) error {
	switch {
	case source.ConfigMap != nil:
		return files.addKeys(p.configMap, source.ConfigMap.Name, source.ConfigMap.Items, source.ConfigMap.Optional, mode)
	case source.Secret != nil:
		return files.addKeys(p.secret, source.Secret.Name, source.Secret.Items, source.Secret.Optional, mode)
	case source.ServiceAccountToken != nil:
		files[source.ServiceAccountToken.Path] = file{p.token, mode}
		return nil
	case source.DownwardAPI != nil:
		for _, item := range source.DownwardAPI.Items {
			if item.FieldRef == nil {
				return fmt.Errorf("%s: the pod runner supports only fieldRef here", item.Path)
			}
			value, err := p.field(item.FieldRef.FieldPath)
			if err != nil {
				return err
			}
			files[item.Path] = file{value, ptr.Deref(item.Mode, mode)}
		}
		return nil
	}
	return errors.New("the pod runner does not support this kind of projection")
}

func (files payload) addKeys(source dataSource, name string, items []corev1.KeyToPath, optional *bool, mode int32) error {
	if len(items) == 0 {
		data, err := source(name, optional)
		for key, value := range data {
			files[key] = file{value, mode}
		}
		return err
	}
	for _, item := range items {
		value, found, err := lookUpKey(source, name, item.Key, optional)
		if err != nil {
			return err
		}
		if found {
			files[item.Path] = file{value, ptr.Deref(item.Mode, mode)}
		}
	}
	return nil
}

// publish lays the files out as the kubelet does: each name links through ..data,
// so that one rename changes them all, and a watcher sees the events it would on a node.
func (files payload) publish(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	version, err := os.MkdirTemp(dir, "..version")
	if err != nil {
		return err
	}
	names := map[string]bool{}
	for name, f := range files {
		path := filepath.Join(version, name)
		mode := os.FileMode(f.mode) | 0o400
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(f.data), mode)); err != nil {
			return err
		}
		top, _, _ := strings.Cut(name, "/")
		names[top] = true
	}
	next := version + ".link"
	if err := errors.Join(os.Symlink(filepath.Base(version), next), os.Rename(next, filepath.Join(dir, "..data"))); err != nil {
		return err
	}
	for name := range names {
		if err := os.Symlink(filepath.Join("..data", name), filepath.Join(dir, name)); err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); !names[name] && name != "..data" && name != filepath.Base(version) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, name)))
		}
	}
	return err
}
