package testdb

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
)

// product says how to run one kind of server.
type product struct {
	program     string
	url         string // a format that takes the password and the port
	setup       string // the text of the server's setupFile
	initialise  func(*Server) []string
	serve       func(*Server) []string
	stopSignal  string // shuts down cleanly without waiting for clients
	abortSignal string
	// configure, if set, takes the place of a data folder. Such a server runs as the present user.
	configure func(*Server) error
	// probe, if set, says whether the server is ready, in place of a query through database/sql.
	probe func(*Server) error
}

func findProduct(kind Kind) (*product, error) {
	switch {
	case runtime.GOOS == "windows":
	case kind == KindPostgres:
		return postgres()
	case kind == KindMySQL:
		return mariadb()
	case kind == KindTrino:
		return trino()
	}
	return nil, fmt.Errorf("%w: set %s to a server's URL", ErrNotInstalled, kind.variable())
}

func postgres() (*product, error) {
	initdb, err := findProgram("initdb", "/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/opt/homebrew/opt/postgresql*/bin")
	if err != nil {
		return nil, err
	}
	locale := "C.UTF-8"
	if runtime.GOOS == "darwin" {
		locale = "en_US.UTF-8"
	}
	program := filepath.Join(filepath.Dir(initdb), "postgres")
	return &product{
		program:     program,
		url:         "postgres://postgres:%s@127.0.0.1:%d/postgres",
		setup:       Password,
		stopSignal:  "INT",
		abortSignal: "QUIT",
		initialise: func(s *Server) []string {
			return []string{initdb, "--pgdata", s.dataDir(), "--username=postgres", "--pwfile", s.setupFile(), "--no-sync",
				"--auth-local=trust", "--auth-host=scram-sha-256", "--encoding=UTF8", "--locale=" + locale}
		},
		serve: func(s *Server) []string {
			return slices.Concat(
				[]string{program, "-D", s.dataDir(), "-k", s.Dir, "-h", "127.0.0.1", "-p", strconv.Itoa(s.Port), "--max_connections=300"},
				s.flags([]string{"ssl=on", "ssl_cert_file=" + s.Certificate(), "ssl_key_file=" + s.keyFile()},
					"fsync=off", "full_page_writes=off", "shared_buffers=32MB", "autovacuum=off", "jit=off"))
		},
	}, nil
}

func mariadb() (*product, error) {
	program, err := findProgram("mariadbd", "/usr/sbin", "/usr/libexec")
	if err != nil {
		return nil, err
	}
	install, err := findProgram("mariadb-install-db")
	if err != nil {
		return nil, err
	}
	const smallLog = "innodb-log-file-size=8M"
	return &product{
		program: program,
		url:     "mysql://admin:%s@127.0.0.1:%d/mysql",
		setup: "CREATE USER IF NOT EXISTS admin@'%' IDENTIFIED BY '" + Password + "';\n" +
			"GRANT ALL ON *.* TO admin@'%' WITH GRANT OPTION;\n",
		stopSignal:  "TERM",
		abortSignal: "KILL",
		initialise: func(s *Server) []string {
			return []string{install, "--no-defaults", "--datadir=" + s.dataDir(), "--skip-test-db", "--skip-name-resolve",
				"--" + smallLog, "--innodb-flush-method=nosync"}
		},
		serve: func(s *Server) []string {
			return slices.Concat(
				[]string{program, "--no-defaults", "--datadir=" + s.dataDir(), "--socket=" + filepath.Join(s.Dir, "mysql.sock"),
					"--bind-address=127.0.0.1", "--port=" + strconv.Itoa(s.Port), "--init-file=" + s.setupFile(), "--skip-name-resolve",
					"--max-connections=300", "--character-set-server=utf8mb4", "--collation-server=utf8mb4_general_ci"},
				s.flags([]string{"ssl-cert=" + s.Certificate(), "ssl-key=" + s.keyFile()},
					smallLog, "innodb-flush-method=nosync", "innodb-flush-log-at-trx-commit=0", "innodb-doublewrite=0",
					"innodb-buffer-pool-size=64M", "innodb-buffer-pool-load-at-startup=0", "debug-no-sync"))
		},
	}, nil
}

// flags spells the server's settings as arguments. The quick ones give up durability.
func (s *Server) flags(tls []string, quick ...string) []string {
	if !s.options.TLS {
		tls = nil
	}
	if s.options.Durable {
		quick = nil
	}
	settings := slices.Concat(tls, quick, s.options.Settings)
	for i, setting := range settings {
		settings[i] = "--" + setting
	}
	return settings
}

func findProgram(name string, folders ...string) (string, error) {
	if path, err := exec.LookPath(name); err == nil {
		return filepath.EvalSymlinks(path)
	}
	for _, folder := range folders {
		if found, _ := filepath.Glob(filepath.Join(folder, name)); len(found) > 0 {
			return found[len(found)-1], nil
		}
	}
	return "", fmt.Errorf("%s is %w", name, ErrNotInstalled)
}
