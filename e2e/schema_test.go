package e2e

import (
	"encoding/json"
	"testing"

	goyaml "github.com/goccy/go-yaml"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/executive-sql/executive/api"
	"github.com/executive-sql/executive/internal/app/apptest"
	"github.com/executive-sql/executive/internal/app/bintest"
)

func definitionsSchema(t *testing.T, d *apptest.Daemon) *jsonschema.Resolved {
	t.Helper()
	text, err := api.Schema(d.Catalog.Kinds())
	bintest.Must(t, err)
	var schema jsonschema.Schema
	bintest.Must(t, json.Unmarshal(text, &schema))
	resolved, err := schema.Resolve(nil)
	bintest.Must(t, err)
	return resolved
}

func validate(schema *jsonschema.Resolved, document string) error {
	text, err := goyaml.YAMLToJSON([]byte(document))
	if err != nil {
		return err
	}
	var value any
	if err := json.Unmarshal(text, &value); err != nil {
		return err
	}
	return schema.Validate(value)
}

func TestSchemaRefusesWhatAnEditorShouldUnderline(t *testing.T) {
	t.Parallel()
	schema := definitionsSchema(t, apptest.Start(t))
	for _, document := range []string{
		`task: {}`,
		`tasks: {a: {shedules: "0 2 * * *"}}`,
		`tasks: {a: {steps: [{sql: SELECT 1, retires: 2}]}}`,
		`tasks: {a: {steps: {sql: SELECT 1, retries: many}}}`,
		`tasks: {a: {timeout: [1m]}}`,
		`servers: {a: {url: "postgres://db", password: {sealed: AAAA}}}`,
	} {
		if validate(schema, document) == nil {
			t.Errorf("it accepts %s", document)
		}
	}
}
