package web_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/executive-sql/executive/internal/app"
	"github.com/executive-sql/executive/internal/app/apptest"
	"github.com/executive-sql/executive/internal/demo"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
)

func TestEveryScreenOfTheDemoFitsItsWindow(t *testing.T) {
	folder := os.Getenv("EXECUTIVE_SCREENSHOTS")
	if folder == "" {
		t.Skip("EXECUTIVE_SCREENSHOTS does not name a folder to save pictures in")
	}
	d, err := demo.Open(t.Context(), app.Config{Listen: "127.0.0.1:0", Drain: 1})
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- d.Run(ctx, func() {}) }()
	t.Cleanup(func() {
		if stop(); errors.Join(<-ended, d.Close()) != nil {
			t.Error("the demo did not end cleanly")
		}
	})
	b := openBrowser(t)
	b.open(d.SignInLink() + "&next=/tasks/fetch-rates")
	b.see("#history", "Succeeded")
	latest := func(task string) string {
		runs, err := d.Tasks.ListRuns(apptest.Admin, tasks.Filter{Task: task}, store.Page{})
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprint("/runs/", runs.Items[0].ID)
	}

	for _, screen := range []struct{ name, path, awaited string }{
		{"overview", "/", "#timeline"}, {"run", latest("close-month"), ".output pre"}, {"tasks", "/tasks", "td"},
		{"failure", latest("export-to-ledger"), ".output pre"}, {"runs", "/runs", "td"}, {"events", "/events", "td"},
		{"incidents", "/incidents", "td"}, {"incident", "/incidents/1", "dl"}, {"alerts", "/alerts", "td"},
		{"operators", "/operators", "td"}, {"channels", "/channels", "td"}, {"deliveries", "/deliveries", "td"},
		{"servers", "/servers", "td"}, {"sql", "/sql", "#tables details"}, {"inbox", "/inbox", "article"},
		{"designer", "/edit/tasks?name=close-month", "#flow"}, {"task", "/tasks/post-reports", "td"}, {"sign-in", "/sign-in", "form"},
		{"start", "/tasks/close-month", "td"}, {"yaml", "/edit/tasks?name=fetch-rates", "#flow"},
	} {
		b.open(d.URL + screen.path)
		b.until("document.querySelector(%s)", screen.awaited)
		switch screen.name {
		case "start":
			b.press("Start…")
		case "yaml":
			b.press("YAML")
			b.write("yaml", "schedules: every 5m # often\nsteps:\n  - name: load\n    sql: PRINT 1\n    retrys: 2\n    on_failure: goto tidy\n  - {name: tidy, sql: PRINT 2}")
			b.until(`document.querySelector(".code .wrong")`)
			if err := d.Tasks.SetEnabled(ctx, apptest.Admin, "fetch-rates", false); err != nil {
				t.Fatal(err)
			}
			b.press("Save")
			b.see("#conflict", "changed meanwhile")
		case "sql":
			b.write("sql", "-- Who has spent what\nSELECT r.id, r.purpose, p.amount\nFROM expenses...reports AS r\nJOIN budget...postings AS p ON p.report_id = r.id")
			b.press("budgets")
			b.press("Run")
			b.until(`document.querySelector("#answer *")`)
		}
		b.shoot(filepath.Join(folder, screen.name+"-dark.png"), "dark", 1360, 800)
		b.shoot(filepath.Join(folder, screen.name+"-phone.png"), "light", 390, 800)
		b.shoot(filepath.Join(folder, screen.name+".png"), "light", 1360, 800)
	}
}

func (b *browser) shoot(path, theme string, width, height int64) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, height))
	_, themeErr := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}},
	})
	excess, widthErr := chromedp.Run(b.ctx, chromedp.Evaluate[int]("document.documentElement.scrollWidth - innerWidth"))
	if excess > 0 {
		b.t.Errorf("%s is %d pixels too wide", filepath.Base(path), excess)
	}
	picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	if err := errors.Join(themeErr, widthErr, err, os.WriteFile(path, picture, 0o644)); err != nil {
		b.t.Fatal(err)
	}
}
