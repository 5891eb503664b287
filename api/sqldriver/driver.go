// Package sqldriver offers Executive's query engine as the database/sql driver
// "executive". The engine runs within the program, and needs no daemon.
//
//	db := sql.OpenDB(sqldriver.NewConnector(sqldriver.Config{Servers: map[string]string{
//		"sales": "postgres://app@db1/sales",
//		"crm":   "mysql://app@db2/crm",
//	}}))
//	rows, err := db.Query(`SELECT c.name, o.amount FROM sales...orders o
//		JOIN crm...customers c ON c.id = o.customer_id WHERE o.id = @p1`, 7)
//
// Arguments are @p1, @p2 and so on, or are named with sql.Named. Temporary
// tables and SET options last as long as a sql.Conn or a sql.Tx does.
package sqldriver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/all"
	"github.com/executive-sql/executive/internal/queryengine/standalone"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

func init() { sql.Register("executive", Driver{}) }

// Config describes an engine.
type Config struct {
	// Servers gives each linked server's URL by its name.
	Servers map[string]string
	// File holds the local tables. Without one they last until the sql.DB is closed.
	File string
	// MemoryLimit is the budget in bytes for joins, sorts and temporary tables. Zero means 1 GiB.
	MemoryLimit int64
	// OnMessage, if set, receives the text of each PRINT and warning.
	OnMessage func(text string)
}

// Error is a T-SQL error, with its Number, Severity, Line and Column. Find it with errors.As.
type Error = types.Error

// Connector is one engine, which all the connections of a sql.DB share. Closing the sql.DB closes it.
type Connector struct {
	engine    *queryengine.Engine
	host      *standalone.Host
	onMessage func(string)
	err       error
}

// NewConnector returns an engine for sql.OpenDB. A fault in the configuration is reported on first use.
func NewConnector(config Config) *Connector {
	c := &Connector{
		engine:    queryengine.New(queryengine.Options{File: config.File, MemoryLimit: config.MemoryLimit}),
		host:      standalone.New(all.Drivers),
		onMessage: config.OnMessage,
	}
	for name, address := range config.Servers {
		if err := c.host.Link(name, connector.Config{URL: address}, queryengine.ServerOptions{}); err != nil {
			c.err = errors.Join(c.err, fmt.Errorf("server %q: %w", name, err))
		}
	}
	return c
}

// Connect starts a session.
func (c *Connector) Connect(context.Context) (driver.Conn, error) {
	if c.err != nil {
		return nil, c.err
	}
	return &conn{owner: c, session: c.newSession()}, nil
}

func (c *Connector) newSession() *queryengine.Session {
	return c.engine.NewSession(queryengine.SessionOptions{Host: c.host.ForSession()})
}

// Driver returns the driver.
func (c *Connector) Driver() driver.Driver { return Driver{} }

// Close closes the local database and the connections to servers.
func (c *Connector) Close() error { return errors.Join(c.engine.Close(), c.host.Close()) }

// Driver opens engines by name. A name is a URL query, and may be empty:
//
//	file=local.db&memory_limit=500000000&server.sales=postgres://app@db1/sales
type Driver struct{}

// Open is not supported, since an engine must outlive its connections. Use sql.Open.
func (Driver) Open(string) (driver.Conn, error) {
	return nil, errors.New("open the engine with sql.Open or sql.OpenDB")
}

// OpenConnector returns the engine that a name describes.
func (Driver) OpenConnector(name string) (driver.Connector, error) {
	values, err := url.ParseQuery(name)
	if err != nil {
		return nil, errors.New("the data source name must be a URL query, with any of & ; % + in a value percent-encoded")
	}
	config := Config{Servers: map[string]string{}}
	for key := range values {
		switch server, isServer := strings.CutPrefix(key, "server."); {
		case isServer:
			config.Servers[server] = values.Get(key)
		case key == "file":
			config.File = values.Get(key)
		case key == "memory_limit":
			if config.MemoryLimit, err = strconv.ParseInt(values.Get(key), 10, 64); err != nil {
				return nil, fmt.Errorf("memory_limit is a number of bytes: %w", err)
			}
		default:
			// The key is not quoted: it may be the rest of a password that holds an &.
			return nil, errors.New("the keys of a data source name are file, memory_limit and server.NAME")
		}
	}
	return NewConnector(config), nil
}
