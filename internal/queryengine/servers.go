package queryengine

import (
	"cmp"
	"context"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/execute"
	"github.com/executive-sql/executive/internal/queryengine/format"
	"github.com/executive-sql/executive/internal/queryengine/oledb"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

func (s *Session) server(ctx context.Context, name string) (Server, error) {
	if s.host.Servers == nil {
		return Server{}, types.Errorf(7202, "Could not find server '%s': this session has no linked servers.", name)
	}
	server, err := s.host.Servers.Server(ctx, name)
	if err != nil {
		return Server{}, numbered(7202, err)
	}
	return server, nil
}

func (s Server) forExecute() execute.Server {
	return execute.Server{Name: s.Name, Source: s.Source, CollationCompatible: s.Options.CollationCompatible, QueryTimeout: s.Options.QueryTimeout}
}

// openAdHoc opens the source that an OPENROWSET or OPENDATASOURCE describes, once in a session.
func (s *Session) openAdHoc(ctx context.Context, source tsql.TableSource) (execute.Server, connector.Name, error) {
	address, table, err := adHocAddress(source)
	if err != nil {
		return execute.Server{}, table, numbered(7403, err)
	}
	if s.adHoc[address] == nil {
		if s.host.Servers == nil {
			return execute.Server{}, table, unavailable("open data sources")
		}
		opened, err := s.host.Servers.OpenAdHoc(ctx, address.URL, address.Password)
		if err != nil {
			return execute.Server{}, table, numbered(7303, err)
		}
		s.adHoc[address] = opened
	}
	name, _, _ := strings.Cut(address.URL, "?")
	return execute.Server{Name: name, Source: s.adHoc[address]}, table, nil
}

func adHocAddress(source tsql.TableSource) (address oledb.Address, table connector.Name, err error) {
	var link oledb.Link
	switch o := source.(type) {
	case *tsql.OpenDataSource:
		link = oledb.Link{Provider: o.Provider, DataSource: o.Connection}
	case *tsql.OpenRowset:
		switch whole := o.Query == "" && o.Object == nil; {
		case o.Provider == "BULK":
			address, err = oledb.Bulk(o.Source, bulkSettings(o))
			return address, connector.Name{Table: filepath.Base(o.Source)}, err
		case strings.EqualFold(o.Provider, "file"):
			address, path := oledb.File(o.Source)
			return address, connector.Name{Table: filepath.Base(path)}, nil
		case whole:
			return address, table, types.Errorf(102, "OPENROWSET needs a query or a table as its third argument.")
		}
		link = oledb.Link{Provider: o.Provider, DataSource: o.Source, User: o.User, Password: o.Password}
	}
	address, err = oledb.Resolve(link)
	return address, table, err
}

// bulkSettings returns a file's options. As in SQL Server, a file is text whatever it is called, unless the name says otherwise.
func bulkSettings(o *tsql.OpenRowset) (settings []oledb.Setting) {
	if _, known := format.Split(o.Source); known == "" && !slices.ContainsFunc(o.Options, func(h tsql.Hint) bool { return h.Name == "WIDTHS" }) {
		settings = append(settings, oledb.Setting{Name: "FORMAT", Value: format.CSV})
	}
	for _, option := range o.Options {
		settings = append(settings, oledb.Setting{Name: option.Name, Value: option.Value})
	}
	return settings
}

// links returns the means to change linked servers, which no transaction can cover.
func (s *Session) links() (Links, error) {
	switch {
	case s.host.Links == nil:
		return nil, unavailable("change linked servers")
	case s.InTransaction() && s.rehearsal == nil:
		return nil, types.Errorf(15002, "Linked servers cannot be changed within a transaction.")
	}
	return s.host.Links, nil
}

func spAddLinkedServer(ctx context.Context, s *Session, args arguments) error {
	links, err := s.links()
	if err != nil {
		return err
	}
	link := oledb.Link{Provider: args.text("@provider"), DataSource: args.text("@datasrc"), ProviderString: args.text("@provstr"), Catalog: args.text("@catalog")}
	if link.DataSource == "" && link.ProviderString == "" {
		// A SQL Server is linked under its own network name.
		link.DataSource = args.text("@server")
	}
	address, err := oledb.Resolve(link)
	if err != nil {
		return numbered(7403, err)
	}
	return links.AddServer(ctx, args.text("@server"), address.URL, address.Password)
}

func spDropServer(ctx context.Context, s *Session, args arguments) error {
	links, err := s.links()
	if err != nil {
		return err
	}
	return links.DropServer(ctx, args.text("@server"))
}

func spAddLinkedSrvLogin(ctx context.Context, s *Session, args arguments) error {
	links, err := s.links()
	if err != nil {
		return err
	}
	login := Login{LocalUser: args.text("@locallogin"), User: args.text("@rmtuser"), Password: args.text("@rmtpassword")}
	switch useSelf, err := args.flag("@useself"); {
	case err != nil:
		return err
	case useSelf:
		return types.Errorf(notSupported, "Executive cannot pass a user's own credentials on. Give @useself = 'false', with @rmtuser and @rmtpassword.")
	case login.User == "":
		// In SQL Server this shuts users out, which must not be mistaken for a login.
		return types.Errorf(notSupported, "A login needs an @rmtuser. To remove one, use sp_droplinkedsrvlogin.")
	case login.Password == "########" && s.rehearsal == nil:
		return types.Errorf(15600, "The password is the placeholder that Management Studio writes. Put the real one in its place.")
	}
	return links.SetLogin(ctx, args.text("@rmtsrvname"), login)
}

func spDropLinkedSrvLogin(ctx context.Context, s *Session, args arguments) error {
	links, err := s.links()
	if err != nil {
		return err
	}
	return links.DropLogin(ctx, args.text("@rmtsrvname"), args.text("@locallogin"))
}

// idleServerOptions are in every scripted linked server, and mean nothing here.
var idleServerOptions = []string{"collation name", "dist", "dpub", "pub", "sub", "rpc", "system", "use remote collation", "remote proc transaction promotion"}

func spServerOption(ctx context.Context, s *Session, args arguments) error {
	links, err := s.links()
	if err != nil {
		return err
	}
	server, err := s.server(ctx, args.text("@server"))
	if err != nil && strings.EqualFold(args.text("@server"), s.engine.options.ServerName) {
		// Scripts for partitioned views set options on the local server too, where they have nothing to change.
		return nil
	}
	if err != nil {
		return err
	}
	o := server.Options
	on, notFlag := args.flag("@optvalue")
	seconds, notSeconds := strconv.ParseUint(args.text("@optvalue"), 10, 31)
	switch name := strings.ToLower(args.text("@optname")); name {
	case "data access":
		o.NoDataAccess, err = !on, notFlag
	case "rpc out":
		o.NoRPCOut, err = !on, notFlag
	case "collation compatible":
		o.CollationCompatible, err = on, notFlag
	case "lazy schema validation":
		o.LazySchemaValidation, err = on, notFlag
	case "connect timeout":
		o.ConnectTimeout, err = time.Duration(seconds)*time.Second, notSeconds
	case "query timeout":
		o.QueryTimeout, err = time.Duration(seconds)*time.Second, notSeconds
	default:
		if slices.Contains(idleServerOptions, name) {
			return nil
		}
		return types.Errorf(15600, "'%s' is not a server option.", name)
	}
	if err != nil {
		return types.Errorf(15600, "'%s' is not a value for the option '%s'.", args.text("@optvalue"), args.text("@optname"))
	}
	return links.SetServerOptions(ctx, server.Name, o)
}

func spTestLinkedServer(ctx context.Context, s *Session, args arguments) error {
	if tester, ok := s.host.Servers.(ServerTester); ok {
		return tester.TestServer(ctx, args.text("@servername"))
	}
	server, err := s.server(ctx, args.text("@servername"))
	if err != nil {
		return err
	}
	_, err = server.Source.Ping(ctx)
	return onServer(server.Name, err)
}

func serverRows(ctx context.Context, s *Session, _ string) ([]row, error) {
	rows := []row{{0, s.engine.options.ServerName, "Executive", "", s.engine.options.ServerName, "", 0, 0, false, false, false, false, false}}
	if s.host.Servers == nil {
		return rows, nil
	}
	servers, err := s.host.Servers.ListServers(ctx)
	for _, server := range servers {
		var scheme, source, catalog string
		if u, err := url.Parse(server.URL); err == nil {
			scheme, source, catalog = u.Scheme, cmp.Or(u.Host, u.Path), u.Query().Get("database")
			if u.Host != "" {
				catalog = cmp.Or(catalog, strings.TrimPrefix(u.Path, "/"))
			}
		}
		o := server.Options
		rows = append(rows, row{
			idOf(key("server", server.Name)), server.Name, scheme, scheme, source, catalog, int(o.ConnectTimeout.Seconds()), int(o.QueryTimeout.Seconds()),
			true, !o.NoRPCOut, !o.NoDataAccess, o.CollationCompatible, o.LazySchemaValidation,
		})
	}
	return rows, err
}

func spLinkedServers(ctx context.Context, s *Session, _ arguments) error {
	rows, err := serverRows(ctx, s, "")
	if err != nil {
		return err
	}
	for i, r := range rows {
		rows[i] = row{r[1], r[3], r[2], r[4], "", "", r[5]}
	}
	return s.sendRows(rowsOf(columnsOf("SRV_NAME, SRV_PROVIDERNAME, SRV_PRODUCT, SRV_DATASOURCE, SRV_PROVIDERSTRING, SRV_LOCATION, SRV_CAT"), rows[1:]))
}
