package api

import (
	"encoding/json"

	"github.com/danielgtaylor/huma/v2"

	"github.com/executive-sql/executive/internal/definition"
)

// Schema returns a JSON Schema for files that hold the given kinds of definition.
// It knows keys and the shapes of their values; only applying a file checks the rest.
func Schema(kinds []definition.Section) ([]byte, error) {
	sections := map[string]*huma.Schema{}
	for _, kind := range kinds {
		sections[kind.Name()] = &huma.Schema{Type: huma.TypeObject, AdditionalProperties: fullForm(kind.Type())}
	}
	document := asWritten(&huma.Schema{Type: huma.TypeObject, Properties: sections, AdditionalProperties: false})
	document["$schema"], document["title"] = "http://json-schema.org/draft-07/schema#", "Executive definitions"
	return json.MarshalIndent(document, "", " ")
}

// asWritten allows for YAML, in which text may look like a number or a truth value, and any value may be left empty.
func asWritten(s *huma.Schema) map[string]any {
	out := map[string]any{}
	switch s.Type {
	case "":
		var forms []any
		for _, form := range s.AnyOf {
			forms = append(forms, asWritten(form))
		}
		out["anyOf"] = forms
	case huma.TypeString:
		out["type"] = []string{"string", "number", "boolean", "null"}
	default:
		out["type"] = []string{s.Type, "null"}
	}
	if s.Items != nil {
		out["items"] = asWritten(s.Items)
	}
	if s.Properties != nil {
		properties := map[string]any{}
		for key, property := range s.Properties {
			properties[key] = asWritten(property)
		}
		out["properties"], out["additionalProperties"] = properties, false
	}
	if each, ok := s.AdditionalProperties.(*huma.Schema); ok {
		out["additionalProperties"] = asWritten(each)
	}
	return out
}
