// Package odbc reads any server that has an ODBC driver, and runs scripts on it.
// The driver manager is loaded at the first connection, so neither the build nor other users need it.
package odbc

import (
	"errors"
	"fmt"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/oledb"
)

// Driver opens odbc: followed by a connection string.
var Driver = connector.Driver{Schemes: []string{"odbc"}, Open: Open}

// Open checks the configuration, and returns a source that connects on first use.
func Open(config connector.Config) (connector.Source, error) {
	if config.TLS != "" {
		return nil, errors.New("tls has no effect through ODBC: ask for encryption in the connection string or the DSN")
	}
	_, text, _ := strings.Cut(config.URL, ":")
	text, err := oledb.ForODBC(strings.TrimPrefix(text, "//"), config.Password, func(name, value string) error {
		switch {
		case name == "pwd", name == "password":
			return errors.New("a password in the connection string would not be kept secret: give it as password")
		case name == "filedsn", name == "savefile", name == "loadext", name == "driver" && strings.ContainsAny(value, `/\.`) && !strings.Contains(value, " "),
			name == "driver" && strings.ContainsAny(value, `/\`):
			return fmt.Errorf("%s may not name a file: register the driver in odbcinst.ini, or the source in odbc.ini", name)
		case name == "database", name == "dbq", strings.HasPrefix(value, "/"):
			return session.CheckFile(config, value)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return open(config, text)
}
