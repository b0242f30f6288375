package formats

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func decodeWhole(t *testing.T, text string) *document.Document {
	t.Helper()
	doc, err := document.Decode(text)
	must.Succeed(t, err)
	keepsAll(t, text, doc.Encode())
	return doc
}

func parseWhole(t *testing.T, text string) *v1alpha1.Placement {
	t.Helper()
	placement, err := v1alpha1.ParsePlacement([]byte(text))
	must.Succeed(t, err)
	keepsAll(t, text, placement)
	return placement
}

func checkSchema(t *testing.T, text string) error {
	schema := readObject[spec.Schema](t, "../../framework/api/v1alpha1/placement.schema.json")
	return validate.AgainstSchema(schema, plain(t, text), strfmt.Default)
}

func TestDocuments(t *testing.T) {
	each(t, "documents/*.json", func(t *testing.T, path string) {
		text := readText(t, path)
		doc := decodeWhole(t, text)
		for _, form := range []string{text, doc.Encode(), doc.Published(), doc.Recovery()} {
			parseWhole(t, form)
			must.Succeed(t, checkSchema(t, form))
		}
	})
}

// After a rollback, this version meets what a later one wrote.
func TestDocumentsWithLaterFields(t *testing.T) {
	each(t, "documents/*.json", func(t *testing.T, path string) {
		text := readText(t, path)
		body := strings.ReplaceAll(text[:strings.LastIndex(text, `,"checksum"`)], `{"`, `{"later":{"of":["any",1,null]},"`)
		// This object's keys are clusters, and no fields.
		body = strings.ReplaceAll(body, `"counts":{"later":{"of":["any",1,null]},`, `"counts":{`)
		later := fmt.Sprintf(`%s,"checksum":"%.8x"}`, body, sha256.Sum256([]byte(body)))

		doc, err := document.Decode(later)
		must.Succeed(t, err)
		keepsAll(t, text, doc.Encode())
		must.Succeed(t, checkSchema(t, later))
	})
}

func TestSchemaRefuses(t *testing.T) {
	each(t, "configmap.yaml", func(t *testing.T, path string) {
		text := readObject[corev1.ConfigMap](t, path).Data[v1alpha1.KeyPlacement]
		must.Succeed(t, checkSchema(t, text))
		for before, after := range map[string]string{
			`"epoch":`: `"era":`, `"id":`: `"id":999`, `"Stable"`: `"Fine"`, `"address":"`: `"address":"a b`, `"region",`: `"planet",`,
			`"bootstrapped":true`: `"bootstrapped":"true"`, `"clusters":`: `"notBefore":"soon","clusters":`,
		} {
			if checkSchema(t, strings.Replace(text, before, after, 1)) == nil {
				t.Errorf("it accepts %s in place of %s", after, before)
			}
		}
	})
}
