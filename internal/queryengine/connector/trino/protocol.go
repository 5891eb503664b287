package trino

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
)

// A statement is one that has been sent, and whose pages are being fetched.
//
// Trino's own Go client is not used: it hands over times already parsed, with digits past the ninth dropped
// and one offset chosen for an hour that a clock change repeats, and it does not tell whether a transaction is open.
type statement struct {
	conn *conn
	ctx  context.Context
	// next is empty once the statement has ended.
	next    string
	columns []connector.Column
	// rows are those of the last page that have not been taken.
	rows [][]json.RawMessage
	// changes says that the statement is no query, and count how many rows it changed, if it told.
	changes  bool
	count    *int64
	warnings []string
}

type page struct {
	ID          string
	NextURI     string `json:"nextUri"`
	Columns     []struct{ Name, Type string }
	Data        [][]json.RawMessage
	UpdateType  string
	UpdateCount *int64
	Warnings    []struct{ Message string }
	Error       *failure
}

// send starts a statement, and returns once its first rows have come or it has ended.
func (c *conn) send(ctx context.Context, sql string) (*statement, error) {
	st := &statement{conn: c, ctx: ctx}
	// Nothing runs until the first page is asked for, so a request that fails here has had no effect.
	first, err := c.call(ctx, http.MethodPost, "/v1/statement", sql)
	if err != nil {
		if strings.Contains(err.Error(), "does not look like a TLS handshake") {
			err = errors.New("the server does not support TLS")
		}
		return nil, session.ConnectError(c.source.coordinator.Host, err, "ssl-ca")
	}
	if err := st.take(first); err != nil {
		return nil, err
	}
	return st, st.fetch()
}

// fetchPatience is how long a page is asked for again. Each can be fetched twice, which repeats no work.
const fetchPatience = 10 * time.Second

// fetch gets pages until there are rows to take, or the statement has ended.
func (st *statement) fetch() error {
	for failingSince := (time.Time{}); len(st.rows) == 0 && st.next != ""; {
		p, err := st.conn.call(st.ctx, http.MethodGet, st.next, "")
		if err == nil {
			failingSince = time.Time{}
			if err := st.take(p); err != nil {
				return err
			}
			continue
		}
		failingSince = cmp.Or(failingSince, time.Now())
		if status, _ := errors.AsType[*statusError](err); status != nil && status.code < http.StatusInternalServerError && status.code != http.StatusTooManyRequests ||
			time.Since(failingSince) > fetchPatience || session.Sleep(st.ctx, 100*time.Millisecond) != nil {
			st.cancel()
			return cmp.Or(st.ctx.Err(), error(session.Lost(err)))
		}
	}
	return nil
}

func (st *statement) take(p *page) error {
	if p.Error != nil {
		st.next = ""
		return p.Error.translate()
	}
	st.next, st.rows, st.changes, st.count = p.NextURI, p.Data, st.changes || p.UpdateType != "", cmp.Or(p.UpdateCount, st.count)
	for _, column := range p.Columns[min(len(st.columns), len(p.Columns)):] {
		st.columns = append(st.columns, describe(column.Name, column.Type))
	}
	for _, warning := range p.Warnings {
		if !slices.Contains(st.warnings, warning.Message) {
			st.warnings = append(st.warnings, warning.Message)
		}
	}
	if slices.ContainsFunc(st.rows, func(row []json.RawMessage) bool { return len(row) != len(st.columns) }) {
		st.cancel()
		return session.Lost(errors.New("a row does not match its columns"))
	}
	return nil
}

// row returns the next row, or nil after the last.
func (st *statement) row() ([]json.RawMessage, error) {
	if err := st.fetch(); err != nil || len(st.rows) == 0 {
		return nil, err
	}
	row := st.rows[0]
	st.rows = st.rows[1:]
	return row, nil
}

// finish waits for the statement to end, and drops its rows.
func (st *statement) finish() error {
	for st.next != "" {
		st.rows = nil
		if err := st.fetch(); err != nil {
			return err
		}
	}
	return nil
}

// cancel stops the statement on the cluster, which would otherwise work on it for minutes more.
func (st *statement) cancel() {
	if next := st.next; next != "" {
		st.next, st.rows = "", nil
		ctx, cancel := context.WithTimeout(context.Background(), closePatience)
		defer cancel()
		_, _ = st.conn.call(ctx, http.MethodDelete, next, "") // it is given up in the end if this fails
	}
}

type statusError struct {
	code int
	text string
}

func (e *statusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("the server answered %d %s: %s", e.code, http.StatusText(e.code), e.text), ": ")
}

// call makes one request. Of an address that the server gave, only the path is used: the password goes to no other host.
func (c *conn) call(ctx context.Context, method, address, body string) (*page, error) {
	given, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, c.source.coordinator.String()+"/"+strings.TrimPrefix(given.RequestURI(), "/"), strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if request.Header = c.header.Clone(); c.source.address.Password != "" {
		request.SetBasicAuth(c.source.address.User, c.source.address.Password)
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 200))
		return nil, &statusError{response.StatusCode, strings.Join(strings.Fields(string(text)), " ")}
	}
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	p := &page{}
	if err := json.Unmarshal(text, p); err != nil || p.ID == "" {
		return nil, errors.New("the answer is not one of Trino's")
	}
	c.heed(response.Header)
	return p, nil
}

const (
	transactionHeader = "X-Trino-Transaction-Id"
	noTransaction     = "NONE"
)

// heed keeps the changes to the session that a response announces.
func (c *conn) heed(response http.Header) {
	for told, kept := range map[string]string{
		"Set-Catalog": "Catalog", "Set-Schema": "Schema", "Set-Path": "Path", "Started-Transaction-Id": "Transaction-Id",
	} {
		if value := response.Get("X-Trino-" + told); value != "" {
			c.header.Set("X-Trino-"+kept, value)
			c.altered = c.altered || kept != "Transaction-Id"
		}
	}
	if response.Get("X-Trino-Clear-Transaction-Id") != "" {
		c.header.Set(transactionHeader, noTransaction)
	}
	// These are lists of NAME=VALUE. An entry with no value removes its name.
	for told, kept := range map[string]string{
		"Set-Session": "Session", "Clear-Session": "Session", "Set-Role": "Role", "Added-Prepare": "Prepared-Statement", "Deallocated-Prepare": "Prepared-Statement",
	} {
		for _, entry := range response.Values("X-Trino-" + told) {
			name, _, sets := strings.Cut(entry, "=")
			list := slices.DeleteFunc(c.header["X-Trino-"+kept], func(old string) bool { return strings.HasPrefix(old, name+"=") })
			if sets {
				list = append(list, entry)
			}
			c.header["X-Trino-"+kept], c.altered = list, true
		}
	}
}
