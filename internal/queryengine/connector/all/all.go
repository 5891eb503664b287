// Package all lists the connectors, for the daemon and for programs that embed the engine.
package all

import (
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/access"
	"github.com/executive-sql/executive/internal/queryengine/connector/files"
	"github.com/executive-sql/executive/internal/queryengine/connector/imap"
	"github.com/executive-sql/executive/internal/queryengine/connector/mssql"
	"github.com/executive-sql/executive/internal/queryengine/connector/mysql"
	"github.com/executive-sql/executive/internal/queryengine/connector/odbc"
	"github.com/executive-sql/executive/internal/queryengine/connector/oracle"
	"github.com/executive-sql/executive/internal/queryengine/connector/postgres"
	"github.com/executive-sql/executive/internal/queryengine/connector/sqlite"
	"github.com/executive-sql/executive/internal/queryengine/connector/trino"
)

// Drivers are the connectors that Executive offers.
var Drivers = connector.Drivers{
	mssql.Driver, postgres.Driver, mysql.Driver, sqlite.Driver, oracle.Driver, trino.Driver, odbc.Driver, files.Driver, access.Driver, imap.Driver,
}
