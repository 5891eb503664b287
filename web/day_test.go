package web_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/executive-sql/executive/internal/testdb"
)

// markup would make an element, and an error on the console, if a page took it for HTML.
const markup = `<img src=x class=injected>`

func TestARunCanBeStartedWatchedAndStopped(t *testing.T) {
	d := behindProxy(t, false)
	name := "Ночь/../a.b " + markup
	d.Apply(fmt.Sprintf(`
tasks:
  %q:
    params: {word: hello}
    steps:
      - sql: PRINT @word; PRINT 'another line'; WAITFOR DELAY '00:10:00'`, name))
	b := openBrowser(t)

	b.open(d.URL + "/tasks/" + url.PathEscape(name))
	b.write("token", d.Token+"\n")
	b.see("h1", name)
	b.press("Start…")
	b.write("param.word", markup+"\n")
	b.see(".output", markup)
	b.see("#facts", "Running")
	b.until(`!document.querySelector(".injected")`)
	b.until(`(e => (e.value = "ANOTHER", e.dispatchEvent(new Event("input"))))(document.querySelector("#output input"))`)
	b.until(`document.querySelector(".output pre").innerText === "another line\n"`)
	b.press("Stop")
	b.see("#facts", "Stopped")

	b.press("Tasks")
	b.see("#tasks", "Stopped")
	d.Apply(`tasks: {newcomer: {steps: [{sql: PRINT 1}]}}`)
	b.see("#tasks", "newcomer")
	b.write("search", "ночь")
	b.until(`location.search.includes("search=") && document.querySelectorAll("tbody tr").length === 1`)
	b.until(`document.querySelector("[form=bulk]").click() ?? true`)
	b.press("Disable")
	b.see("#tasks .tag", "Disabled")
	b.press("Sign out")
	b.see("h1", "Sign in")
}

func TestAFirstDayNeedsNoCommandLine(t *testing.T) {
	d := behindProxy(t, true)
	b := openBrowser(t)
	b.open(d.SignInLink())
	b.see("main", "No tasks yet")

	b.press("Servers")
	b.press("New server")
	b.see("#preview", "needs a url")
	b.write("name", "sales")
	b.write("field.url", testdb.SQLite(t))
	b.press("Save")
	b.press("Test")
	b.see("#toasts", "SQLite")

	b.press("Tasks")
	b.press("New task")
	b.see("#preview", "No schedule")
	b.write("name", "rollup")
	b.write("field.steps/0/server", "sales")
	b.write("field.steps/0/sql", "CREATE TABLE orders (id INTEGER)")
	b.press("Add a schedule")
	b.see("#when", "02:00")
	b.until(`document.querySelector("[data-do='add sql']").click() ?? true`)
	b.write("field.steps/1/server", "sales")
	b.write("field.steps/1/sql", "SELECT count(*) AS found FROM ordres")
	b.until(`document.querySelectorAll("#preview .node").length === 2`)
	b.press("Save")
	b.press("Start…")
	b.press("Start")
	b.see("#remark", "ordres")
	b.until(`document.title.startsWith("(1)")`)

	b.press("Open")
	b.press("Acknowledge")
	b.see(".facts", "Acknowledged")
	b.press("Silence…")
	b.press("Silence")
	b.see(".facts", "Silenced")

	b.press("Alerts")
	b.press("New alert")
	b.see("#preview", "Recent events")
	b.write("name", "stale")
	b.press("A task")
	b.write("field.task/name", "rollup")
	b.write("field.task/no_success_for", "26h")
	b.press("Save")
	b.see("#alerts", "no_success_for: 26h")

	b.open(d.URL + "/edit/tasks?name=rollup")
	b.see("#preview", "Ready to save")
	b.write("field.steps/1/sql", "SELECT count(*) AS found FROM orders")
	b.press("YAML")
	b.see(".code", "FROM orders")
	b.press("Save")
	b.press("#1")
	b.press("Rerun from the failed step")
	b.see("#facts", "Succeeded") // the first step would fail if it were repeated
	b.see(".output", "found")

	b.press("SQL")
	b.see("#tables", "orders")
	b.write("sql", "SELECT '"+markup+"' AS a, CAST(9007199254740993 AS bigint) AS b")
	b.press("Run")
	b.see(".grid", markup)
	b.see(".grid", "9007199254740993")
	b.press("Save as task")
	b.until(`document.getElementsByName("field.steps/0/sql")[0].value.includes("bigint")`)

	d.Stop()
	b.until(`document.getElementById("offline").checkVisibility()`)
}
