package queryengine

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// onServer names the server in an error that came from it.
func onServer(server string, err error) error {
	if err == nil {
		return nil
	}
	e := *numbered(7399, err)
	// Its line is one of the text that was sent, not of the script.
	e.Server, e.Line, e.Column = server, 0, 0
	return &e
}

// onRemote runs work against a server that allows pass-through commands, within its query timeout.
func (s *Session) onRemote(ctx context.Context, name string, args []argument, work func(context.Context, Server) error) error {
	server, err := s.server(ctx, name)
	if err != nil {
		return err
	}
	if server.Options.NoRPCOut {
		return types.Errorf(7411, "Server '%s' is not configured for RPC.", server.Name)
	}
	for _, arg := range args {
		if arg.output != "" || arg.isDefault {
			return types.Errorf(notSupported, "OUTPUT and DEFAULT arguments cannot be passed to a linked server.")
		}
	}
	if err := s.host.Guarded().MayChange(ctx, server.Name); err != nil {
		return numbered(hostError, err)
	}
	if err := s.beforeWrite(); err != nil {
		return err
	}
	if limit := server.Options.QueryTimeout; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	s.lastError, s.rowCount = 0, 0
	if err = work(ctx, server); errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("the server's query timeout of %s expired", server.Options.QueryTimeout)
	}
	return onServer(server.Name, err)
}

var (
	onlyChangesRows = regexp.MustCompile(`(?is)^\s*(insert|update|delete)\b[^;]*;?\s*$`)
	loneQuery       = regexp.MustCompile(`(?is)^\s*(select|with)\b[^;]*;?\s*$`)
)

// execAt runs a text in a server's own dialect.
func (s *Session) execAt(ctx context.Context, name, text string, args []argument) error {
	return s.onRemote(ctx, name, args, func(ctx context.Context, server Server) error {
		dialect := server.Source.Dialect()
		query := isLoneQuery(dialect, text)
		if !query && !onlyChangesRows.MatchString(text) {
			defer s.engine.Forget()
		}
		if !query && len(args) == 0 && !s.InTransaction() {
			return s.runScript(ctx, server, connector.Script{Text: text})
		}
		statement := connector.Statement{SQL: text}
		if len(args) > 0 {
			statement.SQL = replaceMarkers(text, func(n int) string { return placeholder(dialect, n) })
		}
		return s.runStatement(ctx, server, statement, args)
	})
}

// isLoneQuery reports whether a text is one query, whose result can then keep its types.
func isLoneQuery(dialect connector.Dialect, text string) bool {
	if !loneQuery.MatchString(text) {
		return false
	}
	if dialect != connector.SQLServer {
		return true
	}
	// T-SQL needs no semicolon between statements.
	body, err := tsql.Parse(replaceMarkers(text, func(int) string { return "0" }), tsql.Options{})
	return err == nil && len(body) == 1
}

// markers matches a ?, and the strings, quoted names and comments in which a ? is only text.
var markers = regexp.MustCompile(`(?s)'[^']*'|"[^"]*"|\$\$.*?\$\$|--[^\n]*|/\*.*?\*/|\?`)

func replaceMarkers(text string, with func(n int) string) string {
	n := 0
	return markers.ReplaceAllStringFunc(text, func(match string) string {
		if match != "?" {
			return match
		}
		n++
		return with(n)
	})
}

func placeholder(dialect connector.Dialect, n int) string {
	switch dialect {
	case connector.Postgres:
		return "$" + strconv.Itoa(n)
	case connector.SQLServer:
		return "@p" + strconv.Itoa(n)
	case connector.Oracle:
		return ":" + strconv.Itoa(n)
	}
	return "?"
}

// runStatement runs one statement, within the open transaction if there is one.
func (s *Session) runStatement(ctx context.Context, server Server, statement connector.Statement, args []argument) error {
	statement.Label = s.options.Label
	for _, arg := range args {
		statement.Args = append(statement.Args, arg.value)
	}
	// What cannot be described has no result, and running it will report any fault in it.
	columns, _ := server.Source.Describe(ctx, statement)
	run := func(query func(context.Context, connector.Statement) (connector.Rows, error), exec func(context.Context, connector.Statement) (int64, error)) error {
		if len(columns) > 0 {
			rows, err := query(ctx, statement)
			if err != nil {
				return err
			}
			return s.sendRows(rows)
		}
		count, err := exec(ctx, statement)
		if err == nil {
			s.counted(count)
		}
		return err
	}
	writer, writable := server.Source.(connector.Writer)
	switch {
	case !writable:
		return run(server.Source.Query, func(context.Context, connector.Statement) (int64, error) { return 0, errReadOnly })
	case s.InTransaction():
		return s.data.Enlist(ctx, server.forExecute(), func(tx connector.Tx) error { return run(tx.Query, tx.Exec) })
	}
	return run(server.Source.Query, writer.Exec)
}

var errReadOnly = errors.New("the server can only be read")

func (s *Session) runScript(ctx context.Context, server Server, script connector.Script) error {
	scripter, ok := server.Source.(connector.Scripter)
	if !ok {
		return errReadOnly
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	script.Label = s.options.Label
	sink := &scriptSink{session: s, server: server.Name, stop: stop}
	err := scripter.RunScript(ctx, script, sink)
	if sink.flush(); sink.err != nil {
		return sink.err
	}
	return err
}

// scriptSink passes on what a remote script produces. Its values arrive as text.
type scriptSink struct {
	session *Session
	server  string
	batch   *types.Batch
	err     error
	stop    context.CancelFunc
}

func (k *scriptSink) note(err error) {
	if err != nil && k.err == nil {
		k.err = err
		k.stop()
	}
}

func (k *scriptSink) flush() {
	if k.batch != nil && k.batch.Rows > 0 {
		if k.err == nil {
			k.note(k.session.out.Rows(k.batch))
		}
		k.batch.Reset()
	}
}

func (k *scriptSink) Message(m connector.Message) {
	k.flush()
	k.session.out.say(Message{Number: m.Number, Severity: m.Severity, Text: m.Text, Server: k.server})
}

func (k *scriptSink) Columns(names []string) {
	k.flush()
	columns := make([]types.Column, len(names))
	for i, name := range names {
		columns[i] = types.Column{Name: name, Type: textType, Nullable: true}
	}
	k.batch = types.NewBatch(columns)
	k.note(k.session.out.Columns(columns))
}

func (k *scriptSink) Row(values [][]byte) {
	for i, v := range values {
		if v == nil {
			k.batch.Vectors[i].AppendNull()
		} else {
			k.batch.Vectors[i].AppendBytes(v)
		}
	}
	if k.batch.EndRow(); k.batch.Full() {
		k.flush()
	}
}

func (k *scriptSink) Count(rows int64) {
	k.flush()
	k.session.counted(rows)
}

// callRemote runs EXEC server.database.schema.procedure.
func (s *Session) callRemote(ctx context.Context, name tsql.Name, args []argument) error {
	return s.onRemote(ctx, name.Server, args, func(ctx context.Context, server Server) error {
		defer s.engine.Forget()
		dialect := server.Source.Dialect()
		if s.InTransaction() {
			text, err := callText(dialect, name, args, func(n int) string { return placeholder(dialect, n) })
			if err != nil {
				return err
			}
			return s.runStatement(ctx, server, connector.Statement{SQL: text}, args)
		}
		// A script, unlike a statement, gives every result and message, and lets the procedure commit.
		script := connector.Script{Database: name.Database, Params: map[string]string{}}
		var err error
		script.Text, err = callText(dialect, name, args, func(n int) string {
			param, value := "executive_"+strconv.Itoa(n), args[n-1].value
			switch {
			case value.IsNull():
				return "NULL"
			case value.Kind().IsBinary() && dialect == connector.Postgres:
				script.Params[param] = `\x` + value.String()[2:]
			case value.Kind().IsBinary() && dialect == connector.Oracle:
				return "HEXTORAW('" + value.String()[2:] + "')"
			case value.Kind() == types.DateTimeOffset && dialect == connector.Oracle:
				return value.Time().Format("TIMESTAMP '2006-01-02 15:04:05.0000000 -07:00'")
			case value.Kind().IsTemporal() && dialect == connector.Oracle:
				return value.Time().Format("TIMESTAMP '2006-01-02 15:04:05.0000000'")
			case value.Kind().IsBinary():
				return value.String()
			case value.Kind().IsTemporal() && dialect == connector.SQLServer:
				script.Params[param] = strings.Trim(string(value.AppendJSON(nil)), `"`)
			default:
				script.Params[param] = value.String()
			}
			return "@" + param
		})
		if err != nil {
			return err
		}
		return s.runScript(ctx, server, script)
	})
}

func callText(dialect connector.Dialect, name tsql.Name, args []argument, marker func(n int) string) (string, error) {
	quote := func(open, closing string, parts ...string) string {
		for i, part := range parts {
			if part != "" {
				parts[i] = open + strings.ReplaceAll(part, closing, closing+closing) + closing
			}
		}
		return strings.TrimLeft(strings.Join(parts, "."), ".")
	}
	list := make([]string, len(args))
	for i, arg := range args {
		switch list[i] = marker(i + 1); {
		case arg.name == "":
		case dialect == connector.SQLServer:
			list[i] = arg.name + " = " + list[i]
		case dialect == connector.Postgres:
			list[i] = quote(`"`, `"`, strings.ToLower(arg.name[1:])) + " => " + list[i]
		case dialect == connector.Oracle:
			list[i] = quote(`"`, `"`, strings.ToUpper(arg.name[1:])) + " => " + list[i]
		default:
			return "", errors.New("this server's procedures take their arguments by position")
		}
	}
	switch all := strings.Join(list, ", "); dialect {
	case connector.SQLServer:
		return "EXEC " + quote("[", "]", name.Database, name.Schema, name.Object) + " " + all, nil
	case connector.Postgres:
		// PostgreSQL folds the names that were created without quotes, as nearly all are.
		return "CALL " + quote(`"`, `"`, strings.ToLower(name.Schema), strings.ToLower(name.Object)) + "(" + all + ")", nil
	case connector.Oracle:
		return "BEGIN " + quote(`"`, `"`, strings.ToUpper(name.Database), strings.ToUpper(name.Schema), strings.ToUpper(name.Object)) + "(" + all + "); END;", nil
	case connector.ODBC, connector.Trino:
		return "", errors.New("call this server's procedures with EXEC ('…') AT")
	case connector.MySQL:
		return "CALL " + quote("`", "`", name.Database, name.Object) + "(" + all + ")", nil
	}
	return "", errors.New("this server has no procedures")
}
