// Package demo is a daemon that needs nothing installed, and tells a story
// about expense reports with two SQLite databases and a mail server of its own.
package demo

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	_ "github.com/mattn/go-sqlite3" // fills the sample databases

	"github.com/executive-sql/executive/internal/app"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/datadir"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/web"
)

var (
	//go:embed story.yaml
	story string
	//go:embed expenses.sql
	expensesSQL string
	//go:embed budget.sql
	budgetSQL string
)

// A Demo is a daemon with the story applied, ready to run.
type Demo struct {
	*app.App
	// Token is the administrator's.
	Token string
	// Definitions is the path of the document that was applied.
	Definitions string
	Inbox       *web.Inbox

	// undo is what Close does, in reverse.
	undo []func() error
}

// Open prepares the demo in a temporary folder. It uses c.Dir as the data
// folder only if that is new or empty. The caller closes it.
func Open(ctx context.Context, c app.Config) (_ *Demo, err error) {
	d := &Demo{Inbox: &web.Inbox{}}
	defer func() {
		if err != nil {
			err = errors.Join(err, d.Close())
		}
	}()
	folder, err := os.MkdirTemp("", "executive-demo-")
	if err != nil {
		return nil, err
	}
	d.undo = append(d.undo, func() error { return os.RemoveAll(folder) })
	if folder, err = filepath.Abs(folder); err != nil {
		return nil, err
	}
	if !d.borrow(c.Dir) {
		c.Dir = datadir.Dir(filepath.Join(folder, "data"))
	}
	if d.App, err = app.Open(ctx, c); err != nil {
		return nil, err
	}
	d.undo = append(d.undo, d.App.Close)
	d.Dashboard.ShowInbox(d.Inbox)
	token, err := os.ReadFile(c.Dir.AdminToken())
	if err != nil {
		return nil, err
	}
	d.Token = strings.TrimSpace(string(token))
	return d, d.tell(ctx, folder)
}

// borrow takes a data folder that is new or empty, and arranges to leave it as it was.
func (d *Demo) borrow(dir datadir.Dir) bool {
	entries, err := os.ReadDir(string(dir))
	isNew := errors.Is(err, os.ErrNotExist)
	if dir == "" || len(entries) > 0 || (err != nil && !isNew) {
		return false
	}
	d.undo = append(d.undo, func() (err error) {
		for _, path := range []string{dir.Store(), dir.Key(), dir.AdminToken(), dir.URL(), dir.Output(), dir.Engine()} {
			err = errors.Join(err, os.RemoveAll(path))
		}
		if isNew {
			_ = os.Remove(string(dir)) // it stays if someone has put a file in it
		}
		return err
	})
	return true
}

// tell makes the story's databases and mail server, and applies its definitions.
func (d *Demo) tell(ctx context.Context, folder string) error {
	expenses, expensesErr := makeDatabase(ctx, filepath.Join(folder, "expenses.db"), expensesSQL)
	budget, budgetErr := makeDatabase(ctx, filepath.Join(folder, "budget.db"), budgetSQL)
	if err := errors.Join(expensesErr, budgetErr); err != nil {
		return fmt.Errorf("make the sample databases: %w", err)
	}
	port, stop, err := serveMail(d.Inbox)
	if err != nil {
		return fmt.Errorf("start the demo's mail server: %w", err)
	}
	d.undo = append(d.undo, stop)

	document := []byte(strings.NewReplacer(
		"$EXPENSES_URL", strconv.Quote(expenses), "$BUDGET_URL", strconv.Quote(budget), "$MAIL_PORT", strconv.Itoa(port),
	).Replace(story))
	d.Definitions = filepath.Join(folder, "definitions.yaml")
	if err := os.WriteFile(d.Definitions, document, 0o600); err != nil {
		return err
	}
	_, err = d.Catalog.Apply(ctx, auth.System, []definition.File{{Name: d.Definitions, Data: document}}, definition.Options{})
	return err
}

// makeDatabase returns the new database's URL.
func makeDatabase(ctx context.Context, path, script string) (string, error) {
	escaped := (&url.URL{Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).EscapedPath()
	// In WAL mode, the tasks that read do not hold up those that write.
	db, err := sql.Open("sqlite3", "file://"+escaped+"?_journal_mode=WAL")
	if err != nil {
		return "", err
	}
	_, err = db.ExecContext(ctx, script)
	return "sqlite://" + escaped, errors.Join(err, db.Close())
}

// Close releases the daemon, and removes everything that the demo made.
func (d *Demo) Close() (err error) {
	for i := len(d.undo) - 1; i >= 0; i-- {
		err = errors.Join(err, d.undo[i]())
	}
	d.undo = nil
	return err
}
