package v1alpha1

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// schemaNode is the part of JSON Schema that describes a shape. test/formats validates real documents against the whole.
type schemaNode struct {
	Type       string                `json:"type"`
	Required   []string              `json:"required"`
	Enum       []string              `json:"enum"`
	Properties map[string]schemaNode `json:"properties"`
	Items      *schemaNode           `json:"items"`
}

// keywords returns the values of the constants in keywords.go, by their type.
func keywords(t *testing.T) map[string][]string {
	file, err := parser.ParseFile(token.NewFileSet(), "keywords.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	values := map[string][]string{}
	for node := range ast.Preorder(file) {
		if spec, is := node.(*ast.ValueSpec); is && spec.Type != nil {
			name := spec.Type.(*ast.Ident).Name
			values[name] = append(values[name], strings.Trim(spec.Values[0].(*ast.BasicLit).Value, `"`))
		}
	}
	// A label makes a level of its own.
	delete(values, "Level")
	return values
}

func TestSchemaMatchesTheGoTypes(t *testing.T) {
	text, err := os.ReadFile("placement.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	var root schemaNode
	if err := json.Unmarshal(text, &root); err != nil {
		t.Fatal(err)
	}
	manual, err := os.ReadFile("../../../docs/operator-authors.md")
	if err != nil {
		t.Fatal(err)
	}
	enums := keywords(t)

	var compare func(path string, node schemaNode, goType reflect.Type)
	compare = func(path string, node schemaNode, goType reflect.Type) {
		if goType.Kind() == reflect.Pointer {
			goType = goType.Elem()
		}
		want := map[reflect.Kind]string{
			reflect.String: "string", reflect.Bool: "boolean", reflect.Int32: "integer", reflect.Int64: "integer",
			reflect.Slice: "array", reflect.Struct: "object",
		}[goType.Kind()]
		opaque := map[reflect.Type]string{reflect.TypeFor[time.Time](): "string", reflect.TypeFor[json.RawMessage](): "object"}[goType]
		if opaque != "" {
			want = opaque
		}
		if words := enums[goType.Name()]; words != nil && !slices.Equal(node.Enum, words) {
			t.Errorf("%s: the schema allows %v, and Go has %v", path, node.Enum, words)
		}
		switch {
		case node.Type != want:
			t.Errorf("%s: the schema's type is %q, and Go's is %s", path, node.Type, goType)
		case opaque != "":
		case want == "array":
			compare(path+"[]", *node.Items, goType.Elem())
		case want == "object":
			unmatched := maps.Clone(node.Properties)
			for field := range goType.Fields() {
				name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
				compare(path+"."+name, node.Properties[name], field.Type)
				delete(unmatched, name)
				if required := slices.Contains(node.Required, name); required != (option == "") {
					t.Errorf("%s.%s: required is %t, and the Go tag is %s", path, name, required, field.Tag)
				}
				if !strings.Contains(string(manual), "`"+name+"`") {
					t.Errorf("%s.%s is missing from docs/operator-authors.md", path, name)
				}
			}
			for name := range unmatched {
				t.Errorf("%s.%s is in the schema only", path, name)
			}
		}
	}
	compare("", root, reflect.TypeFor[Placement]())
}
