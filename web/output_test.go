package web_test

import (
	"net/http"
	"testing"

	"github.com/executive-sql/executive/internal/app/apptest"
	"github.com/executive-sql/executive/internal/auth"
)

func TestLongOutputOpensAtItsEndAndCanBeSearchedWhole(t *testing.T) {
	d := apptest.Start(t)
	d.Apply(`
tasks:
  loud:
    steps:
      - sql: |
          PRINT 'the first line'
          DECLARE @i int = 0
          WHILE @i < 400 BEGIN PRINT REPLICATE('x', 2000); SET @i += 1 END
          PRINT 'the last line'`)
	d.RunTask("loud", nil)
	v := signedIn(t, d, auth.Viewer)
	if end := v.get("/runs/1/output").want(t, http.StatusOK, "the last line", `"cut":true`); len(end.body) > 300<<10 {
		t.Errorf("%d bytes were sent", len(end.body))
	}
	v.get("/runs/1/output?find=FIRST").want(t, http.StatusOK, `"text":"the first line\n","cut":false`)
	v.get("/runs/1/log").want(t, http.StatusOK, "the first line", "the last line")
}
