package api

import (
	"cmp"
	"maps"
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/executive-sql/executive/internal/definition"
)

const schemaPrefix = "#/components/schemas/"

var (
	anyObject = &huma.Schema{Type: huma.TypeObject}
	anyText   = &huma.Schema{Type: huma.TypeString}
)

func newDescription(version, base string) *huma.OpenAPI {
	// Types of different packages may share a name. The first keeps it.
	owners := map[string]reflect.Type{}
	name := func(t reflect.Type, hint string) string {
		for t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		name := huma.DefaultSchemaNamer(t, hint)
		if owners[name] = cmp.Or(owners[name], t); owners[name] != t {
			return capital(path.Base(t.PkgPath())) + name
		}
		return name
	}
	return &huma.OpenAPI{
		OpenAPI:  "3.1.0",
		Info:     &huma.Info{Title: "Executive", Version: cmp.Or(version, "devel")},
		Servers:  []*huma.Server{{URL: cmp.Or(base, "/")}},
		Security: []map[string][]string{{"token": {}}},
		Components: &huma.Components{
			Schemas:         huma.NewMapRegistry(schemaPrefix, name),
			SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
		},
	}
}

// mendSchemas adds what huma does not read from json tags: ids that travel as strings, and objects that may be null.
func (s *server) mendSchemas() {
	registry := s.api.OpenAPI().Components.Schemas
	for name, schema := range registry.Map() {
		if t := registry.TypeFromRef(schemaPrefix + name); t != nil && t.Kind() == reflect.Struct {
			mendProperties(t, schema.Properties)
		}
	}
}

func mendProperties(t reflect.Type, properties map[string]*huma.Schema) {
	for _, field := range definition.Fields(t) {
		switch tag, property := field.Tag.Get("json"), properties[field.Key]; {
		case strings.HasSuffix(tag, ",string"):
			properties[field.Key] = &huma.Schema{Type: huma.TypeString}
		case field.Type.Kind() == reflect.Pointer && tag == field.Key && property != nil && property.Ref != "":
			properties[field.Key] = &huma.Schema{AnyOf: []*huma.Schema{property, {Type: "null"}}}
		}
	}
}

func capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

// component names a schema, and returns a reference to it.
func (s *server) component(name string, schema *huma.Schema) *huma.Schema {
	s.api.OpenAPI().Components.Schemas.Map()[name] = schema
	return &huma.Schema{Ref: schemaPrefix + name}
}

// kindSchema describes a kind of definition: what users write, and the read-only properties that the daemon adds.
func (s *server) kindSchema(kind definition.Section, properties map[string]*huma.Schema) *huma.Schema {
	schema := fullForm(kind.Type())
	for _, property := range properties {
		property.ReadOnly = true
	}
	maps.Copy(properties, schema.Properties)
	schema.Properties = properties
	return s.component(capital(kind.Noun())+"Definition", schema)
}

// writtenForms describes every way in which users may write a type.
func writtenForms(t reflect.Type) *huma.Schema {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	var forms []*huma.Schema
	value := reflect.New(t).Interface()
	_, short := value.(definition.Shorthand)
	if short {
		forms = append(forms, anyText, &huma.Schema{Type: huma.TypeInteger})
	}
	if _, ok := value.(definition.ListForm); ok {
		forms = append(forms, arrayOf(anyText))
	}
	if full := fullForm(t); !short || len(full.Properties) > 0 {
		forms = append(forms, full)
	}
	if len(forms) == 1 {
		return forms[0]
	}
	return &huma.Schema{AnyOf: forms}
}

func fullForm(t reflect.Type) *huma.Schema {
	switch t.Kind() {
	case reflect.Struct:
		schema := &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{}, AdditionalProperties: false}
		for _, field := range definition.Fields(t) {
			schema.Properties[field.Key] = writtenForms(field.Type)
		}
		return schema
	case reflect.Map:
		return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: writtenForms(t.Elem())}
	case reflect.Slice:
		return oneOrMany(writtenForms(t.Elem()))
	case reflect.String:
		return &huma.Schema{Type: huma.TypeString}
	case reflect.Bool:
		return &huma.Schema{Type: huma.TypeBoolean}
	case reflect.Float64:
		return &huma.Schema{Type: huma.TypeNumber}
	}
	return &huma.Schema{Type: huma.TypeInteger}
}

func arrayOf(item *huma.Schema) *huma.Schema { return &huma.Schema{Type: huma.TypeArray, Items: item} }

func oneOrMany(item *huma.Schema) *huma.Schema {
	return &huma.Schema{AnyOf: []*huma.Schema{arrayOf(item), item}}
}

func pageOf(item *huma.Schema) *huma.Schema {
	return &huma.Schema{
		Type: huma.TypeObject, Required: []string{"items", "next"},
		Properties: map[string]*huma.Schema{"items": arrayOf(item), "next": anyText},
	}
}
