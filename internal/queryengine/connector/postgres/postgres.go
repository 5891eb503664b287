// Package postgres connects to PostgreSQL.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"strconv"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Driver opens postgres:// URLs.
var Driver = connector.Driver{
	Schemes: []string{"postgres", "postgresql"},
	Open:    func(config connector.Config) (connector.Source, error) { return connector.Opened(Open(config)) },
}

// Source is a PostgreSQL server. It is also a connector.Writer, Scripter, SessionEnder and Hooks.
type Source struct {
	*session.Source
	session.Hooks
	address *session.Address
	// numericScale is the scale of a numeric that declares none.
	numericScale int
	// spellings maps a database's name in other letter case to its own.
	spellings sync.Map
}

var (
	urlOptions = []string{"host", "sslmode", "sslnegotiation", "channel_binding", "target_session_attrs",
		"options", "search_path", "timezone", "statement_timeout", "lock_timeout", "numeric_scale", "application_name"}
	urlFiles = []string{"sslrootcert", "sslcert", "sslkey"}
	sslModes = map[connector.TLS]string{connector.TLSVerify: "verify-full", connector.TLSTrust: "require", connector.TLSNone: "disable"}
)

// Open checks the configuration, and returns a source that connects on first use.
func Open(config connector.Config) (*Source, error) {
	address, err := session.ParseAddress(config, urlOptions, urlFiles)
	if err != nil {
		return nil, err
	}
	options := address.Options
	if address.Host = cmp.Or(options["host"], address.Host); address.Host == "" {
		return nil, errors.New("the URL names no host: write postgres://user@host/database, or add host=FOLDER for a Unix socket")
	}
	s := &Source{address: address}
	s.numericScale, err = strconv.Atoi(cmp.Or(options["numeric_scale"], strconv.Itoa(session.WideScale)))
	if err != nil || s.numericScale < 0 || s.numericScale > types.MaxPrecision {
		return nil, errors.New("numeric_scale must be from 0 to 38")
	}
	delete(options, "numeric_scale")
	options["sslmode"] = cmp.Or(sslModes[address.TLS], options["sslmode"], defaultSSLMode(address.Host))
	// Certificates are read only to connect, since they may be put in place later.
	if _, err := s.parse(func(key string) bool { return !strings.HasSuffix(key, "cert") && key != "sslkey" }); err != nil {
		return nil, err
	}
	s.Source = session.New(config, session.Server{
		Dialect: connector.Postgres,
		Dial:    s.dial,
		Version: "SELECT 'PostgreSQL ' || current_setting('server_version')",
	})
	s.Hooks = session.Hooks{Source: s.Source, Install: installHooks, Pending: pendingRequests, Delete: "DELETE FROM executive.requests"}
	return s, nil
}

func defaultSSLMode(hosts string) string {
	for host := range strings.SplitSeq(hosts, ",") {
		if !session.IsLocal(host) {
			return sslModes[connector.TLSVerify]
		}
	}
	return sslModes[connector.TLSNone]
}

// parse has the driver read the chosen settings. The password is set afterwards: it stays out of
// the driver's errors, and the daemon's own PGPASSWORD and .pgpass are sent to no one.
func (s *Source) parse(chosen func(key string) bool) (*pgconn.Config, error) {
	a := s.address
	settings := maps.Clone(a.Options)
	maps.Copy(settings, map[string]string{"host": a.Host, "port": cmp.Or(a.Port, "5432"), "user": a.User, "dbname": a.Path})
	var text strings.Builder
	for key, value := range settings {
		if chosen(key) {
			fmt.Fprintf(&text, "%s='%s' ", key, strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value))
		}
	}
	config, err := pgconn.ParseConfig(text.String())
	if err != nil {
		return nil, fmt.Errorf("the URL's options: %w", cmp.Or(errors.Unwrap(err), err))
	}
	config.Password = a.Password
	config.ConnectTimeout = a.Timeout
	config.RuntimeParams["application_name"] = cmp.Or(a.Options["application_name"], connector.Label{}.ApplicationName(nameLimit))
	config.RuntimeParams["client_encoding"] = "UTF8"
	return config, nil
}

func (s *Source) dial(ctx context.Context, target session.Target) (session.Conn, error) {
	pg, err := s.connect(ctx, target)
	if errors.Is(err, connector.ErrNotFound) && target.Database != "" {
		if err := s.learnSpelling(ctx, target.Database); err != nil {
			return nil, err
		}
		pg, err = s.connect(ctx, target)
	}
	if err != nil {
		return nil, err
	}
	return &conn{source: s, pg: pg, script: target.Script, clean: true}, nil
}

func (s *Source) connect(ctx context.Context, target session.Target) (*pgconn.PgConn, error) {
	config, err := s.parse(func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	config.Database = cmp.Or(target.Database, config.Database)
	if spelling, ok := s.spellings.Load(target.Database); ok {
		config.Database = spelling.(string)
	}
	if !target.Script {
		config.RuntimeParams["standard_conforming_strings"] = "on"
	}
	pg, err := pgconn.ConnectConfig(ctx, config)
	if err == nil {
		return pg, nil
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		failure := serverError(refusal)
		failure.Cause = map[string]error{"3D000": connector.ErrNotFound, "53300": session.ErrServerFull}[refusal.Code]
		err = failure
	} else {
		err = cmp.Or(errors.Unwrap(err), err)
	}
	return nil, session.ConnectError(net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))), err, "sslrootcert")
}

func (s *Source) learnSpelling(ctx context.Context, database string) error {
	s.spellings.Delete(database)
	rows, err := s.Texts(ctx, "", "SELECT datname FROM pg_catalog.pg_database")
	if err != nil {
		return fmt.Errorf("database %q %w, and the list of databases cannot be read: %w", database, connector.ErrNotFound, err)
	}
	if rows, err = session.Pick("database", database, rows, 0); err == nil {
		s.spellings.Store(database, rows[0][0])
	}
	return err
}

// EndSessions implements connector.SessionEnder.
func (s *Source) EndSessions(ctx context.Context, runs []string) error {
	tags := make([]string, len(runs))
	for i, run := range runs {
		tags[i] = connector.Tag(run)
	}
	return session.EndSessions(ctx, runs, func() (int, error) {
		rows, err := s.Texts(ctx, "", `SELECT pg_terminate_backend(pid) FROM pg_catalog.pg_stat_activity
			WHERE pid <> pg_backend_pid() AND substring(application_name FROM $1) = ANY (string_to_array($2, E'\n'))`,
			connector.RunMark+"([^ ]+)$", strings.Join(tags, "\n"))
		return len(rows), err
	})
}
