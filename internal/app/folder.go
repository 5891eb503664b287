package app

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/datadir"
	"github.com/executive-sql/executive/internal/schedule"
	"github.com/executive-sql/executive/internal/secret"
	"github.com/executive-sql/executive/internal/store"
)

// migrations take the store from each format version to the next. Add to the end, and change none.
var migrations []store.Migration

// An identity is what a data folder settles at its first start.
type identity struct {
	// Zone is for schedules that name none, whatever the machine's becomes.
	Zone string `json:"zone"`
	// Instance begins the tag of every process and connection. It belongs to
	// Folder: a copy elsewhere must not end the original's work as its own strays.
	Instance string `json:"instance"`
	Folder   string `json:"folder"`
}

var storedIdentity = store.NewValue[identity]("identity")

func openStore(dir datadir.Dir) (*store.DB, error) {
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return nil, fmt.Errorf("make the data folder: %w", err)
	}
	db, err := store.Open(dir.Store(), migrations...)
	if errors.Is(err, store.ErrLocked) {
		return nil, fmt.Errorf("another daemon is already running on the data folder %s; stop it, or name another folder with --data", dir)
	}
	return db, err
}

// settle reads the folder's identity and key, and on the first start makes
// them. The identity is stored last, so a first start that is cut off begins again.
func (a *App) settle(ctx context.Context) (id identity, err error) {
	if id, err = store.Read(a.DB, func(tx *store.Tx) (identity, error) { return storedIdentity.Get(tx), nil }); err != nil {
		return id, err
	}
	first := id.Zone == ""
	key, err := loadKey(a.Dir, first)
	if err != nil {
		return id, err
	}
	if a.Secrets, err = secret.NewKeeper(key, a.Dir.Allow); err != nil {
		return id, fmt.Errorf("%s: %w", a.Dir.Key(), err)
	}
	if info, err := os.Stat(a.Dir.AdminToken()); first || (err == nil && info.Size() == 0) {
		if err := a.issueAdminToken(ctx); err != nil {
			return id, fmt.Errorf("issue the administrator's token: %w", err)
		}
	}
	folder, err := filepath.EvalSymlinks(string(a.Dir))
	if err != nil || folder == id.Folder {
		return id, err
	}
	if id.Folder, id.Instance = folder, strings.ToLower(rand.Text()[:8]); first {
		id.Zone = schedule.LocalZone()
	}
	return id, a.DB.Update(ctx, func(tx *store.Tx) error {
		storedIdentity.Put(tx, id)
		return nil
	})
}

func loadKey(dir datadir.Dir, first bool) ([]byte, error) {
	key, err := os.ReadFile(dir.Key())
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && !first:
		return nil, fmt.Errorf("%s is missing, and stored secrets cannot be read without it; put it back, or make an empty file there and apply the secrets again", dir.Key())
	case missing || (err == nil && len(key) == 0):
		key = secret.NewKey()
		return key, datadir.WriteFile(dir.Key(), key)
	}
	return key, err
}

func (a *App) issueAdminToken(ctx context.Context) (err error) {
	token := auth.NewTokenText()
	if err := a.Auth.InstallAdminToken(ctx, token); err != nil {
		return err
	}
	if a.signInCode, err = a.Auth.SignInCode(ctx, token); err != nil {
		return err
	}
	return datadir.WriteFile(a.Dir.AdminToken(), []byte(token+"\n"))
}
