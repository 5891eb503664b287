package connectortest

import (
	"testing"

	"github.com/executive-sql/executive/internal/queryengine/connector"
)

// Open opens a source that is closed when the test ends.
func Open[S connector.Source](t testing.TB, open func(connector.Config) (S, error), config connector.Config) S {
	t.Helper()
	source, err := open(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = source.Close() })
	return source
}

// Output runs a script, and returns its transcript followed by its error, if any.
func Output(t testing.TB, source connector.Scripter, script connector.Script) string {
	var out Transcript
	if err := source.RunScript(t.Context(), script, &out); err != nil {
		out.parts = append(out.parts, "failed: "+err.Error())
	}
	return out.String()
}
