// Package service has the system's service manager run the daemon: systemd, launchd or Windows' own.
package service

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
	"unicode"

	"github.com/kardianos/service"

	"github.com/executive-sql/executive/internal/datadir"
	"github.com/executive-sql/executive/internal/fault"
)

// Name is the service's.
const Name = "executive"

const description = "Scheduled tasks, alerts and queries across database servers"

// A Plan is a service to install.
type Plan struct {
	// System is linux, darwin or windows.
	System  string
	Program string
	Dir     datadir.Dir
	// Flags are those of "executive serve", but for --data.
	Flags []string
	// Account is who it runs as. Only Windows needs its Password, or allows none to be named.
	Account, Password string
	// Drain is how long the daemon waits for runs when it is stopped.
	Drain time.Duration
}

// DefaultDir is the data folder of a service on this system.
func DefaultDir() datadir.Dir {
	switch runtime.GOOS {
	case "windows":
		return datadir.Dir(filepath.Join(os.Getenv("ProgramData"), "Executive"))
	case "darwin":
		return "/Library/Application Support/Executive"
	}
	return "/var/lib/executive"
}

func (p Plan) arguments() []string {
	arguments := []string{"serve", "--data", string(p.Dir)}
	if p.System != "linux" {
		// Only systemd keeps what a service prints. A later --log-file wins.
		arguments = append(arguments, "--log-file", filepath.Join(string(p.Dir), "daemon.log"))
	}
	return append(arguments, p.Flags...)
}

// Definition returns the file that Install would write, or on Windows the service's command line.
func (p Plan) Definition() (string, error) {
	for _, text := range append(p.arguments(), p.Program, p.Account) {
		// The library reads the file as a template.
		if strings.ContainsFunc(text, unicode.IsControl) || strings.Contains(text, "{{") {
			return "", fault.Invalid.Errorf("%q cannot stand in a service's definition", text)
		}
	}
	switch p.System {
	case "linux":
		return p.unit(), nil
	case "darwin":
		return p.plist(), nil
	}
	return `"` + strings.Join(append([]string{p.Program}, p.arguments()...), `" "`) + "\"\n", nil
}

// Install makes the data folder if there is none, and has the service start with the machine. It does not start it now.
func (p Plan) Install() error {
	definition, err := p.Definition()
	if err != nil {
		return err
	}
	manager, err := connect(nil, &service.Config{
		Executable: p.Program, Arguments: p.arguments(), UserName: p.Account,
		Option: service.KeyValue{
			"SystemdScript": definition, "LaunchdConfig": definition,
			"Password": p.Password, "OnFailure": "restart", "OnFailureDelayDuration": "5s",
		},
	})
	if err != nil {
		return err
	}
	if err := provide(p.Dir, p.Account); err != nil {
		return advise(fmt.Errorf("make the data folder: %w", err))
	}
	return advise(manager.Install())
}

// Control starts, stops, restarts or uninstalls the service. Uninstalling stops it, and leaves its data folder.
func Control(action string) error {
	manager, err := connect(nil, &service.Config{})
	if err != nil {
		return err
	}
	if status, _ := manager.Status(); action == "uninstall" && status == service.StatusRunning {
		if err := manager.Stop(); err != nil {
			return advise(err)
		}
	}
	return advise(service.Control(manager, action))
}

// IsRunning reports whether the service runs, and fails if it is not installed.
func IsRunning() (bool, error) {
	manager, err := connect(nil, &service.Config{})
	if err != nil {
		return false, err
	}
	status, err := manager.Status()
	return status == service.StatusRunning, err
}

func connect(program service.Interface, config *service.Config) (service.Service, error) {
	if runtime.GOOS == "linux" && service.Platform() != "linux-systemd" {
		return nil, errors.New(`this machine does not run systemd; have its own service manager run "executive serve"`)
	}
	config.Name, config.DisplayName, config.Description = Name, "Executive", description
	return service.New(program, config)
}

func advise(err error) error {
	if errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("%w; run this as an administrator", err)
	}
	return err
}
