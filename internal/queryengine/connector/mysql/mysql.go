// Package mysql connects to MySQL and MariaDB.
package mysql

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"net"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
)

// Driver opens mysql:// URLs.
var Driver = connector.Driver{
	Schemes: []string{"mysql", "mariadb"},
	Open:    func(config connector.Config) (connector.Source, error) { return connector.Opened(Open(config)) },
}

// Source is a MySQL or MariaDB server. It is also a connector.Writer, Scripter, SessionEnder and Hooks.
type Source struct {
	*session.Source
	session.Hooks
	address *session.Address
}

//go:embed hooks.sql
var installHooks string

const pendingRequests = `SELECT id, kind, login, DATABASE(), task, params, number, severity, message, recipients, subject, html
	FROM executive_requests ORDER BY position LIMIT %d`

// engineSettings make a value that does not fit an error, and let a join keep one source waiting while it reads another.
const engineSettings = `SET sql_mode = 'STRICT_ALL_TABLES,ERROR_FOR_DIVISION_BY_ZERO,NO_AUTO_VALUE_ON_ZERO', autocommit = 1,
	sql_notes = 1, max_error_count = 64, sql_select_limit = 18446744073709551615, net_write_timeout = 86400, net_read_timeout = 86400`

// Open checks the configuration, and returns a source that connects on first use.
func Open(config connector.Config) (*Source, error) {
	// The last two are common in URLs made for other programs, and have no effect: text is always utf8mb4.
	address, err := session.ParseAddress(config, []string{"socket", "charset", "parsetime"}, []string{"ssl-ca", "ssl-cert", "ssl-key"})
	if err != nil {
		return nil, err
	}
	if address.Host = cmp.Or(address.Options["socket"], address.Host); address.Host == "" {
		return nil, errors.New("the URL names no host: write mysql://user@host/database, or add socket=PATH for a Unix socket")
	}
	if address.TLS == "" && session.IsLocal(address.Host) && address.Options["ssl-ca"]+address.Options["ssl-cert"] == "" {
		address.TLS = connector.TLSNone
	}
	s := &Source{address: address}
	s.Source = session.New(config, session.Server{
		Dialect: connector.MySQL,
		Dial:    s.dial,
		Version: "SELECT CONCAT(IF(VERSION() LIKE '%MariaDB%', 'MariaDB ', 'MySQL '), SUBSTRING_INDEX(VERSION(), '-', 1))",
	})
	s.Hooks = session.Hooks{Source: s.Source, Install: installHooks, Pending: pendingRequests,
		Delete: "DELETE executive_requests FROM executive_requests FORCE INDEX (id)"}
	return s, nil
}

func (s *Source) dial(ctx context.Context, target session.Target) (session.Conn, error) {
	c, err := s.connect(ctx, target)
	if failure, ok := errors.AsType[*connector.Error](err); ok && target.Database != "" && (failure.Number == errUnknownDatabase || failure.Number == errDatabaseDenied) {
		if spelling, lookup := s.database(ctx, target.Database); lookup == nil && spelling != target.Database {
			target.Database = spelling
			c, err = s.connect(ctx, target)
		}
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (s *Source) connect(ctx context.Context, target session.Target) (*conn, error) {
	a, c := s.address, &conn{source: s, script: target.Script}
	config := mysql.NewConfig()
	config.Net, config.Addr = "tcp", net.JoinHostPort(a.Host, cmp.Or(a.Port, "3306"))
	if a.Options["socket"] != "" {
		config.Net, config.Addr = "unix", a.Host
	}
	config.User, config.Passwd, config.DBName = a.User, a.Password, cmp.Or(target.Database, a.Path)
	config.ConnectionAttributes = "program_name:executive"
	config.Logger = &mysql.NopLogger{}
	// Under DELIMITER, one chunk of a script may hold several statements.
	config.MultiStatements, config.ClientFoundRows = target.Script, !target.Script
	config.DialFunc = func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		c.socket, err = (&net.Dialer{}).DialContext(ctx, network, address)
		return c.socket, err
	}
	var err error
	if config.TLS, err = a.TLSConfig(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, a.Timeout)
	defer cancel()
	if err := c.open(ctx, config); err != nil {
		return nil, session.ConnectError(config.Addr, err, "ssl-ca")
	}
	return c, nil
}

// runLock is an expression for the named lock that marks a run's session, since MySQL has no application name.
func runLock(run, id string) string { return "CONCAT('ex:" + connector.Tag(run) + ":', " + id + ")" }

// EndSessions implements connector.SessionEnder.
func (s *Source) EndSessions(ctx context.Context, runs []string) error {
	marks := make([]string, len(runs))
	for i, run := range runs {
		marks[i] = "IS_USED_LOCK(" + runLock(run, "id") + ") = id"
	}
	return session.EndSessions(ctx, runs, func() (int, error) {
		rows, err := s.Texts(ctx, "", "SELECT id, command FROM information_schema.processlist WHERE "+strings.Join(marks, " OR "))
		for _, row := range rows {
			if row[1] == "Killed" {
				continue
			}
			// It may drop its lock before it has rolled back.
			marks = append(marks, "id = "+row[0]+" AND command = 'Killed'")
			_, err := s.Texts(ctx, "", "KILL "+row[0])
			if failure, ok := errors.AsType[*connector.Error](err); err != nil && (!ok || failure.Number != errUnknownSession) {
				return 0, err
			}
		}
		return len(rows), err
	})
}
