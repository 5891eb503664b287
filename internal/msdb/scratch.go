package msdb

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"regexp"
	"strings"

	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/importer"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/types"
	"github.com/executive-sql/executive/internal/secret"
	"github.com/executive-sql/executive/internal/servers"
)

// A scratch is the host of an imported script. It keeps what the script defines, and reaches nothing.
type scratch struct {
	committed *catalog
	// batch is where the running batch began.
	batch importer.Place
	// lastJob is the id of the job that the batch last touched, and called holds the lines at which jobs were added.
	lastJob string
	called  map[importer.Place]bool
	added   []row
	// batchesOf lists, by job, the batches that made or changed it.
	batchesOf map[string][]importer.Place

	servers map[string]*importer.Item
}

// scratchEdit is a transaction's catalogue.
type scratchEdit struct {
	*catalog
	to *scratch
}

func (scratchEdit) Check(context.Context) error { return nil }

func (e scratchEdit) Commit(context.Context) error {
	e.to.committed = e.catalog
	return nil
}

func (s *scratch) current(staged queryengine.Edit) *catalog {
	if staged != nil {
		return staged.(scratchEdit).catalog
	}
	return s.committed
}

// idle are the procedures that a script calls for effects that an import must not have, or for settings of Agent's own.
var idle = regexp.MustCompile(`^(sp_(start|stop)_job|sp_runtask|sp_send_dbmail|xp_sendmail|sp_notify_operator|sp_purge_jobhistory|sp_help_\w+|` +
	`sp_set_sqlagent_properties|sp_configure|sp_\w+extendedproperty|sp_oa\w+|sysmail_(delete_principalprofile|update_profile|help\w*|configure|start)_sp)$`)

func (s *scratch) Procedure(name string) *queryengine.Procedure {
	if c, ok := changes[name]; ok {
		return &queryengine.Procedure{Params: c.params(), Run: func(ctx context.Context, call *queryengine.Call) error {
			return s.change(ctx, name, c, call)
		}}
	}
	if idle.MatchString(name) {
		return &queryengine.Procedure{Open: true, Run: func(context.Context, *queryengine.Call) error { return nil }}
	}
	return nil
}

func (s *scratch) origin(call *queryengine.Call) row {
	return row{atColumn: s.batch.File, lineColumn: itoa(call.Line)}
}

func (s *scratch) change(ctx context.Context, name string, c change, call *queryengine.Call) error {
	e := &editing{catalog: s.current(call.Staged()).clone(), call: call, args: argumentsOf(call), origin: s.origin(call), importing: true}
	if name == "sp_add_job" {
		s.called[e.origin.place()], s.lastJob = true, ""
	}
	err := c.run(e)
	if e.touched != nil {
		s.lastJob = e.touched.Row["job_id"]
		if name == "sp_add_job" {
			delete(s.batchesOf, s.lastJob)
			s.added = append(s.added, e.touched.Row)
		}
		s.batchesOf[s.lastJob] = append(s.batchesOf[s.lastJob], s.batch)
	}
	if err != nil {
		return err
	}
	return call.Stage(ctx, scratchEdit{e.catalog, s})
}

// serverFacts are the views, of one row each, by which scripts choose which jobs to make.
var serverFacts = map[string]struct {
	columns string
	row     row
}{
	"sys.dm_os_host_info":                             {"host_platform name", row{"host_platform": "Windows"}},
	"sys.dm_os_server_diagnostics_log_configurations": {"path text", row{"path": `C:\Log\`}},
}

func (s *scratch) Table(_ context.Context, name string, staged queryengine.Edit) (*queryengine.Table, error) {
	if fact, ok := serverFacts[name]; ok {
		return tableOf(columnsOf(fact.columns), fact.row), nil
	}
	if t, ok := tables[name]; ok {
		v := &view{catalog: s.current(staged)}
		return t.of(func() (*view, error) { return v, nil }), nil
	}
	return nil, nil
}

// Function answers as a recent SQL Server would to its administrator, since scripts ask before they do anything.
func (s *scratch) Function(name string) *queryengine.Function {
	switch name {
	case "is_srvrolemember", "is_member", "has_perms_by_name":
		return &queryengine.Function{Result: types.Of(types.Int), Call: func([]types.Value) (types.Value, error) { return types.NewInt(types.Int, 1), nil }}
	}
	return function(name, "sa")
}

var errScratch = errors.New("an import reaches no server")

// unreachable is the source of every server that a script links.
type unreachable struct{ connector.WithoutSQL }

func (unreachable) Ping(context.Context) (string, error)                      { return "", errScratch }
func (unreachable) Tables(context.Context, string) ([]connector.Entry, error) { return nil, errScratch }
func (unreachable) Table(context.Context, connector.Name) (*connector.Table, error) {
	return nil, errScratch
}
func (unreachable) Close() error { return nil }

func (s *scratch) Server(_ context.Context, name string) (server queryengine.Server, err error) {
	err = s.changeServer(name, func(item *importer.Item, spec *servers.Server) { server = spec.Linked(item.Name) })
	server.Source = unreachable{}
	return server, err
}

func (s *scratch) ListServers(context.Context) (all []queryengine.Server, _ error) {
	for _, item := range inOrder(s.servers) {
		all = append(all, item.Spec.(*servers.Server).Linked(item.Name))
	}
	return all, nil
}

func (s *scratch) OpenAdHoc(context.Context, string, string) (connector.Source, error) {
	return nil, errScratch
}

func (s *scratch) LogEvent(context.Context, queryengine.Event) error { return nil }

var notInName = regexp.MustCompile(`[^A-Z0-9]+`)

// passwordOf stands for a password, which an import never prints.
func passwordOf(item *importer.Item) secret.Value {
	variable := strings.Trim(notInName.ReplaceAllString(strings.ToUpper(item.Name), "_")+"_PASSWORD", "_")
	item.Note(importer.NeedsAttention, "its password is not imported; set %s in the daemon's environment", variable)
	return secret.Value{Env: variable}
}

func (s *scratch) AddServer(_ context.Context, name, address, password string) error {
	item, spec := &importer.Item{Kind: "server", Name: name, Place: s.batch}, &servers.Server{URL: secret.Value{Public: address}}
	if password != "" {
		spec.Password = passwordOf(item)
	}
	item.Spec, s.servers[key(name)] = spec, item
	return nil
}

func (s *scratch) DropServer(_ context.Context, name string) error {
	delete(s.servers, key(name))
	return nil
}

func (s *scratch) changeServer(name string, change func(*importer.Item, *servers.Server)) error {
	item := s.servers[key(name)]
	if item == nil {
		return fault.NotFound.Errorf("no linked server %q", name)
	}
	change(item, item.Spec.(*servers.Server))
	return nil
}

func (s *scratch) SetServerOptions(_ context.Context, name string, o queryengine.ServerOptions) error {
	return s.changeServer(name, func(_ *importer.Item, spec *servers.Server) {
		spec.DataAccess, spec.RPCOut = offIf(o.NoDataAccess), offIf(o.NoRPCOut)
		spec.CollationCompatible, spec.LazySchemaValidation = o.CollationCompatible, o.LazySchemaValidation
		spec.ConnectTimeout, spec.QueryTimeout = definition.Duration(o.ConnectTimeout), definition.Duration(o.QueryTimeout)
	})
}

func offIf(off bool) *bool {
	if off {
		return new(false)
	}
	return nil
}

func (s *scratch) SetLogin(_ context.Context, name string, login queryengine.Login) error {
	return s.changeServer(name, func(item *importer.Item, spec *servers.Server) {
		if spec.Logins == nil {
			spec.Logins = map[string]servers.Login{}
		}
		spec.Logins[cmp.Or(login.LocalUser, servers.Everyone)] = servers.Login{User: login.User, Password: passwordOf(item)}
	})
}

func (s *scratch) DropLogin(context.Context, string, string) error { return nil }

// linked returns the linked servers, and a channel for each mail profile, or for an account that is in none.
func (s *scratch) linked() []*importer.Item {
	items := inOrder(s.servers)
	for _, item := range items {
		spec := item.Spec.(*servers.Server)
		if u, err := url.Parse(spec.URL.Public); err == nil && u.Host != "" && u.User == nil && len(spec.Logins) == 0 {
			item.Note(importer.NeedsAttention, "it has no login, and Executive cannot pass a user's own on; add a user and password")
		}
	}
	c := s.committed
	used := map[string]bool{}
	for _, profile := range inOrder(c.profiles) {
		if account := c.accounts[key(profile["account_name"])]; account != nil {
			items, used[key(account["account_name"])] = append(items, channelOf(profile["name"], account)), true
		}
	}
	for _, account := range inOrder(c.accounts) {
		if name := account["account_name"]; !used[key(name)] && c.profiles[key(name)]["account_name"] == "" {
			items = append(items, channelOf(name, account))
		}
	}
	return items
}

func channelOf(name string, a row) *importer.Item {
	item := &importer.Item{Kind: "channel", Name: strings.TrimSpace(name), Place: a.place()}
	channel := a.channel(nil, notify.Account{})
	if channel.Username != "" {
		channel.Password = passwordOf(item)
	}
	item.Spec = channel
	return item
}
