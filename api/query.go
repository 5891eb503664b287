package api

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/executive-sql/executive/api/client"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

type queryRequest struct {
	SQL string `json:"sql" doc:"A T-SQL script"`
}

func (s *server) queryRoutes() {
	stream(s, post(v1+"/query", "Run SQL").takes(jsonType, queryRequest{}).gives(jsonType, client.Results{}).gives(linesType, client.Frame{}), s.query)
	stream(s, post(v1+"/query/session", "Hold a SQL session").takes(linesType, client.SessionRequest{}).gives(linesType, client.Frame{}), s.session)
	route(s, post(v1+"/explain", "Explain SQL").takes(jsonType, client.ExplainRequest{}), func(c *call, _ *struct{}) (client.Explanation, error) {
		var r client.ExplainRequest
		if err := c.decodeScript(&r, &r.SQL); err != nil {
			return client.Explanation{}, err
		}
		plan, err := s.SQL.Explain(c.ctx, c.who, r.SQL, r.Analyze)
		if err != nil {
			return client.Explanation{}, s.sqlProblem(err)
		}
		return client.Explanation{Plan: s.Secrets.Mask(plan)}, nil
	})
}

func (c *call) decodeScript(into any, script *string) error {
	if err := c.decode(maxScript, into); err != nil || *script != "" {
		return err
	}
	return fault.Invalid.Errorf(`the body needs "sql"`)
}

func (s *server) query(c *call, _ *struct{}) error {
	var r queryRequest
	if err := c.decodeScript(&r, &r.SQL); err != nil {
		return err
	}
	if strings.Contains(c.r.Header.Get("Accept"), linesType) {
		out := &frames{call: c}
		err := s.SQL.Query(c.ctx, c.who, r.SQL, masking{out, s})
		if err != nil && !c.begun {
			return s.sqlProblem(err)
		}
		return out.end(s.sqlProblem(err))
	}
	var document queryengine.Document
	if err := s.SQL.Query(c.ctx, c.who, r.SQL, masking{&document, s}); err != nil {
		return s.sqlProblem(err)
	}
	return c.send(jsonType, append(document.JSON(), '\n'))
}

// sqlProblem is the problem of a script that failed, or nil if it did not.
func (s *server) sqlProblem(err error) *problem {
	if err == nil {
		return nil
	}
	sqlError := &client.SQLError{}
	if e, ok := errors.AsType[*types.Error](err); ok {
		sqlError = &client.SQLError{Number: e.Number, Severity: e.Severity, State: e.State, Line: e.Line, Column: e.Column, Server: e.Server}
	} else if fault.KindOf(err) != "" || errors.Is(err, context.Canceled) {
		return s.problemOf(err)
	}
	p := newProblem(http.StatusUnprocessableEntity, s.Secrets.Mask(err.Error()))
	p.SQL = sqlError
	return p
}

// masking hides secrets in a script's messages. Rows are the user's data, and stay as they are.
type masking struct {
	queryengine.Sink
	server *server
}

func (m masking) Message(message queryengine.Message) error {
	message.Text = m.server.Secrets.Mask(message.Text)
	return m.Sink.Message(message)
}
