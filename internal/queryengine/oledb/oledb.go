// Package oledb turns the provider names and connection strings that linked
// servers are written with into the URLs that connectors take.
package oledb

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
)

// Link is a data source as sp_addlinkedserver, OPENROWSET and OPENDATASOURCE describe it.
type Link struct {
	Provider       string // empty means SQL Server
	DataSource     string
	ProviderString string
	Catalog        string
	User, Password string // these replace any in ProviderString
}

// Address is where a Link leads. The URL never holds the password.
type Address struct {
	URL, Password string
}

var (
	isURL              = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]+://`)
	isConnectionString = regexp.MustCompile(`^([^=/\\]*;)?\s*[A-Za-z][A-Za-z _]*=`)
)

// Resolve finds the connector and address that a link stands for. Its errors quote no connection string.
func Resolve(l Link) (Address, error) {
	if l.ProviderString == "" && isConnectionString.MatchString(l.DataSource) {
		l.DataSource, l.ProviderString = "", l.DataSource
	}
	if l.DataSource == "" && isURL.MatchString(l.ProviderString) {
		l.DataSource, l.ProviderString = l.ProviderString, ""
	}
	keys, err := parseKeys(l.ProviderString)
	if err != nil {
		return Address{}, err
	}
	if name := cmp.Or(keys.get("dsn"), l.DataSource); isODBC(l.Provider) && keys.get("driver") == "" {
		if defined := nativeSource(name); defined != nil {
			keys, l.DataSource = append(keys.without("dsn"), defined...), ""
		}
	}
	l.User = cmp.Or(l.User, keys.get("uid", "user id", "user", "username"))
	l.Password = cmp.Or(l.Password, keys.get("pwd", "password"))
	if isURL.MatchString(l.DataSource) {
		return l.fromURL()
	}
	scheme, err := schemeOf(l.Provider, keys)
	if err != nil {
		return Address{}, err
	}
	if scheme == "odbc" {
		return l.odbc(keys), nil
	}
	l.DataSource = cmp.Or(keys.get("server", "data source", "address", "addr", "host", "servername", "dbq", "defaultdir"), l.DataSource)
	l.Catalog = cmp.Or(l.Catalog, keys.get("database", "initial catalog"))
	local := scheme == "sqlite" || scheme == "access" || scheme == "files"
	if local {
		l.DataSource = cmp.Or(l.DataSource, l.Catalog)
	}
	if l.DataSource == "" {
		return Address{}, errors.New("no data source is named")
	}
	if scheme == "oracle" && strings.HasPrefix(l.DataSource, "(") {
		return Address{}, errors.New("a connect descriptor is not read: give the data source as host:port/service")
	}
	if scheme == "files" {
		options, err := keys.fileOptions()
		return filesAt(l.DataSource, options), err
	}
	if local {
		return Address{URL: FileURL(scheme, l.DataSource)}, nil
	}
	return l.network(scheme, keys), nil
}

// FileURL returns the URL of a file or folder.
func FileURL(scheme, path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return (&url.URL{Scheme: scheme, Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// schemes pairs a part of a provider's or an ODBC driver's name with its connector.
var schemes = []struct{ part, scheme string }{
	{"sqlncli", "sqlserver"}, {"sqloledb", "sqlserver"}, {"msoledbsql", "sqlserver"}, {"sql server", "sqlserver"},
	{"sqlserver", "sqlserver"}, {"freetds", "sqlserver"}, {"msodbcsql", "sqlserver"}, {"tdsodbc", "sqlserver"},
	{"psqlodbc", "postgres"}, {"postgres", "postgres"}, {"pgnp", "postgres"},
	{"mysql", "mysql"}, {"mariadb", "mysql"}, {"myodbc", "mysql"}, {"maodbc", "mysql"}, {"sqlite", "sqlite"},
	{"oracle", "oracle"}, {"oraoledb", "oracle"}, {"msdaora", "oracle"}, {"microsoft.jet", "access"}, {"microsoft.ace", "access"},
	{"access", "access"}, {"excel", "files"}, {"text driver", "files"}, {"files", "files"},
}

func schemeOf(provider string, keys keys) (string, error) {
	name := strings.ToLower(cmp.Or(provider, "sqlncli"))
	odbc := isODBC(provider)
	if odbc {
		name = strings.ToLower(keys.get("driver"))
	}
	for _, s := range schemes {
		switch {
		case !strings.Contains(name, s.part):
		case s.scheme == "access" && keys.namesFileFormat():
			return "files", nil
		default:
			return s.scheme, nil
		}
	}
	if odbc {
		return "odbc", nil
	}
	return "", fmt.Errorf("no connector stands for the provider %q; give the data source as a URL, such as postgres://host/database", provider)
}

func (l Link) fromURL() (Address, error) {
	u, err := url.Parse(l.DataSource)
	if err != nil || strings.Contains(l.DataSource, "#") {
		return Address{}, errors.New("the data source's URL is malformed")
	}
	password, _ := u.User.Password()
	if user := cmp.Or(l.User, u.User.Username()); user != "" && u.Host != "" {
		u.User = url.User(user)
	} else {
		u.User = nil
	}
	switch {
	case l.Catalog == "" || u.Host == "":
	case u.Scheme == "sqlserver":
		query := u.Query()
		query.Set("database", l.Catalog)
		u.RawQuery = query.Encode()
	default:
		u.Path = "/" + l.Catalog
	}
	return Address{URL: u.String(), Password: cmp.Or(l.Password, password)}, nil
}

// network reads a server's address as tcp:host\instance,port or //host:port/service.
func (l Link) network(scheme string, keys keys) Address {
	host := strings.TrimPrefix(strings.TrimPrefix(l.DataSource, "tcp:"), "//")
	host, port, _ := strings.Cut(host, ",")
	host, path, _ := strings.Cut(strings.Replace(host, `\`, "/", 1), "/")
	if host == "." || strings.EqualFold(host, "(local)") {
		host = "localhost"
	}
	if port = cmp.Or(strings.TrimSpace(port), keys.get("port")); port != "" {
		host = net.JoinHostPort(host, port)
	}
	query := url.Values{}
	if scheme != "sqlserver" {
		path = cmp.Or(path, l.Catalog)
	} else if l.Catalog != "" {
		query.Set("database", l.Catalog)
	}
	switch {
	case keys.is("encrypt", "no", "false"), keys.is("sslmode", "disable", "disabled"):
		query.Set("tls", "none")
	case keys.is("trustservercertificate", "yes", "true"), keys.is("trust server certificate", "yes", "true"):
		query.Set("tls", "trust")
	}
	u := url.URL{Scheme: scheme, Host: host, Path: path, RawQuery: query.Encode()}
	if l.User != "" {
		u.User = url.User(l.User)
	}
	return Address{URL: u.String(), Password: l.Password}
}

func (l Link) odbc(keys keys) Address {
	keys = keys.without("uid", "user id", "user", "username", "pwd", "password")
	for _, extra := range []key{{"dsn", l.DataSource}, {"database", l.Catalog}, {"uid", l.User}} {
		if extra.value != "" {
			keys = append(keys.without(extra.name), extra)
		}
	}
	return Address{URL: "odbc:" + keys.String(), Password: l.Password}
}
