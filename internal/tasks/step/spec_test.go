package step_test

import (
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/secret"
	"github.com/executive-sql/executive/internal/store/storetest"
	"github.com/executive-sql/executive/internal/tasks/step"
)

func TestOnlySettingsThatMayBeSecretsAreSealed(t *testing.T) {
	keeper, _ := secret.NewKeeper(secret.NewKey(), nil)
	catalog := definition.NewCatalog(storetest.Open(t), keeper, definition.Kind[step.Spec]{
		Table: definition.NewTable[step.Spec]("step"), Role: auth.Admin,
		Check: func(c *definition.Check, spec, _ *step.Spec) { spec.Env.Check(c, "") },
	})
	const env = `{env: {API_KEY: k-123, DSN: "db://u:p@h", REGION: west, USE_AUTH: true}}`
	if _, err := catalog.Put(t.Context(), auth.System, "steps", "s", []byte(env)); err != nil {
		t.Fatal(err)
	}
	if got := keeper.Mask("k-123 db://u:p@h west true"); got != strings.Repeat(secret.Masked+" ", 2)+"west true" {
		t.Error(got)
	}
}
