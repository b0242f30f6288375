package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/volume"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
)

func (r *recorder) save(name string, text []byte) error {
	path := filepath.Join(r.dir, name)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, text, 0o644))
}

// saveObjects copies what the newest member has, and the overrides. It fails until all are of one epoch.
func (r *recorder) saveObjects(ctx context.Context) error {
	placement, err := r.Settled(ctx)
	if err != nil {
		return err
	}
	newest := placement.Members[len(placement.Members)-1]
	hub, cluster := r.Fleet.Hub, r.Fleet.Cluster(newest.Cluster).ControlPlane
	epoch := regexp.MustCompile(fmt.Sprintf(`epoch"?: ?"?%d\b`, placement.Epoch))
	named := func(name string) client.ObjectKey { return client.ObjectKey{Namespace: ensemble.Namespace, Name: name} }
	for _, o := range []struct {
		file             string
		from             *fleet.ControlPlane
		apiVersion, kind string
		key              client.ObjectKey
	}{
		{"override", hub, "policy.karmada.io/v1alpha1", "OverridePolicy", named(delivery.OverrideName(placement.Workload))},
		{"override-stateless", hub, "policy.karmada.io/v1alpha1", "OverridePolicy",
			named(delivery.OverrideName(v1alpha1.Workload{Kind: "Deployment", Name: "web"}))},
		{"work-configmap", hub, "work.karmada.io/v1alpha1", "Work",
			delivery.WorkKey(placement.Workload, delivery.PeersWork, newest.Cluster)},
		{"work-report", hub, "work.karmada.io/v1alpha1", "Work", delivery.WorkKey(placement.Workload, delivery.ReportWork, newest.Cluster)},
		{"configmap", cluster, "v1", "ConfigMap", named(v1alpha1.ObjectName(r.Workload))},
		{"report", cluster, v1alpha1.APIVersion, "MembershipReport", named(v1alpha1.ObjectName(r.Workload))},
	} {
		object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": o.apiVersion, "kind": o.kind}}
		if err := o.from.Client.Get(ctx, o.key, object); err != nil {
			return err
		}
		object.SetManagedFields(nil)
		text, err := yaml.Marshal(object)
		if err == nil && o.file != "override-stateless" && !epoch.Match(text) {
			err = fmt.Errorf("the %s is behind", o.file)
		}
		if err = errors.Join(err, r.save(o.file+".yaml", text)); err != nil {
			return err
		}
	}
	return r.saveVolume(r.Runner.Machines(newest.Cluster).ClaimDir(ensemble.Namespace, "data-"+newest.Name))
}

var passwordDigest = regexp.MustCompile(`(superDigest=).*`)

// saveVolume leaves out the server's own data, and gives paths as a container would see them.
func (r *recorder) saveVolume(claim string) error {
	inClaim, inPod := regexp.MustCompile(regexp.QuoteMeta(claim)), regexp.MustCompile(regexp.QuoteMeta(r.Fleet.Dir)+`\S*/volumes`)
	for _, pattern := range []string{"*", "current/*", "current/data/myid"} {
		paths, err := filepath.Glob(filepath.Join(claim, pattern))
		if err != nil {
			return err
		}
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				continue
			}
			text, err := os.ReadFile(path)
			text = inPod.ReplaceAll(inClaim.ReplaceAll(text, []byte("/data")), []byte("/etc/quorum"))
			text = passwordDigest.ReplaceAll(text, []byte("${1}removed"))
			if err = errors.Join(err, r.save("volume"+path[len(claim):], text)); err != nil {
				return err
			}
		}
	}
	return nil
}

// saveEveryField writes a document and an identity that also have the fields which the story did not reach.
func (r *recorder) saveEveryField() error {
	if r.joining == nil {
		return errors.New("no member was seen to join")
	}
	var identity state.Identity
	id := int64(r.joining.Members[0].ID)
	fill(reflect.ValueOf(&r.joining.Memory).Elem(), id)
	fill(reflect.ValueOf(&identity).Elem(), id)
	var request state.RecoveryRequest
	fill(reflect.ValueOf(&request).Elem(), id)
	full := volume.Volume(filepath.Join(r.dir, "volume-every-field"))
	return errors.Join(
		r.save("documents/every-field.json", []byte(r.joining.Encode())),
		full.SetIdentity(identity),
		full.RequestRecovery(request),
	)
}

// fill gives a value to everything that has none. The number is a member's id, since some fields must be one.
func fill(value reflect.Value, number int64) {
	switch kind := value.Kind(); {
	case value.Type() == reflect.TypeFor[time.Time]():
		value.Set(reflect.ValueOf(time.Now().UTC().Truncate(time.Second)))
	case kind == reflect.Struct:
		for _, field := range value.Fields() {
			fill(field, number)
		}
	case kind == reflect.Pointer:
		if value.IsNil() {
			value.Set(reflect.New(value.Type().Elem()))
		}
		fill(value.Elem(), number)
	case kind == reflect.Slice:
		if value.Len() == 0 {
			value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		}
		fill(value.Index(0), number)
	case !value.IsZero():
	case kind == reflect.Map:
		key, element := reflect.New(value.Type().Key()).Elem(), reflect.New(value.Type().Elem()).Elem()
		fill(key, number)
		fill(element, number)
		value.Set(reflect.MakeMap(value.Type()))
		value.SetMapIndex(key, element)
	case kind == reflect.Bool:
		value.SetBool(true)
	case kind == reflect.String:
		value.SetString("text")
	default:
		value.SetInt(number)
	}
}
