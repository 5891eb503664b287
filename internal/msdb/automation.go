package msdb

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/types"
	"github.com/executive-sql/executive/internal/store"
)

// objects are a session's OLE Automation objects. Each stands for an operator's webhook, to which its methods are posted.
type objects struct {
	byToken   map[int]*object
	lastToken int
	lastError *hresult
}

type object struct {
	operator   string
	properties map[string]any
}

// maxObjects is how many of its latest objects a session keeps.
const maxObjects = 1024

// An hresult is a failure that the procedures return rather than raise, since scripts test for it.
type hresult struct {
	code uint32
	why  string
}

func (h *hresult) Error() string { return h.why }

const (
	unspecifiedFailure = 0x80004005
	unknownName        = 0x80020006
	invalidClass       = 0x800401F3
	invalidToken       = 0x80042730
)

var automation = map[string]procedure{
	"sp_oacreate":      automate((*session).createObject, "@progid, @objecttoken int? OUTPUT, @context?"),
	"sp_oadestroy":     automate((*session).destroyObject, "@objecttoken int"),
	"sp_oasetproperty": automate((*session).setProperty, "@objecttoken int, @propertyname"),
	"sp_oagetproperty": automate((*session).getProperty, "@objecttoken int, @propertyname"),
	"sp_oamethod":      automate((*session).callMethod, "@objecttoken int, @methodname"),

	"sp_oageterrorinfo": {params: declare("@objecttoken int?, @source? OUTPUT, @description? OUTPUT, @helpfile? OUTPUT, @helpid int? OUTPUT"), run: (*session).errorInfo},
	// This one is a sample of Microsoft's that scripts rely on. Here each failure has been shown already.
	"sp_displayoaerrorinfo": {params: declare(), open: true, run: func(*session, context.Context, *queryengine.Call) error { return nil }},
}

func automate(run func(*session, context.Context, *queryengine.Call) error, params string) procedure {
	return procedure{params: declare(params), open: true, run: func(s *session, ctx context.Context, call *queryengine.Call) error {
		if err := s.caller.Author.Require(auth.Editor, "call a webhook from SQL"); err != nil {
			return err
		}
		err := run(s, ctx, call)
		if s.lastError, _ = errors.AsType[*hresult](err); s.lastError == nil {
			return err
		}
		call.Status = int(int32(s.lastError.code))
		call.Warn(fmt.Sprintf("OLE Automation error 0x%08X: %s.", s.lastError.code, s.lastError.why))
		return nil
	}}
}

func (s *session) webhookOf(name string) (notify.Operator, error) {
	return store.Read(s.DB, func(tx *store.Tx) (notify.Operator, error) {
		record, _ := notify.Operators.Lookup(tx, name)
		if o := record.Spec; o.Webhook != nil && (o.Enabled == nil || *o.Enabled) {
			return o, nil
		}
		return notify.Operator{}, &hresult{invalidClass, fmt.Sprintf("an object is an enabled operator with a webhook, and there is none named %q", name)}
	})
}

func (s *session) createObject(_ context.Context, call *queryengine.Call) error {
	name := strings.TrimSpace(call.Args["progid"].Str())
	if _, err := s.webhookOf(name); err != nil {
		return err
	}
	if s.lastToken++; s.byToken == nil {
		s.byToken = map[int]*object{}
	}
	delete(s.byToken, s.lastToken-maxObjects)
	s.byToken[s.lastToken] = &object{name, map[string]any{}}
	call.Args["objecttoken"] = types.NewInt(types.Int, int64(s.lastToken))
	return nil
}

func (s *session) object(call *queryengine.Call) (*object, error) {
	if o := s.byToken[argumentsOf(call).int("objecttoken")]; o != nil {
		return o, nil
	}
	return nil, &hresult{invalidToken, "the object token is not one from sp_OACreate"}
}

func (s *session) destroyObject(_ context.Context, call *queryengine.Call) error {
	_, err := s.object(call)
	delete(s.byToken, argumentsOf(call).int("objecttoken"))
	return err
}

// property returns a property's name as it was first written.
func (o *object) property(name string) (string, bool) {
	for known := range o.properties {
		if strings.EqualFold(known, name) {
			return known, true
		}
	}
	return name, false
}

func (s *session) setProperty(_ context.Context, call *queryengine.Call) error {
	o, err := s.object(call)
	if err != nil {
		return err
	}
	if len(call.Rest) != 1 {
		return &hresult{unspecifiedFailure, "sp_OASetProperty takes a token, a name and one value"}
	}
	name, _ := o.property(call.Args["propertyname"].Str())
	o.properties[name] = jsonOf(call.Rest[0].Value)
	return nil
}

func (s *session) getProperty(ctx context.Context, call *queryengine.Call) error {
	o, err := s.object(call)
	if err != nil {
		return err
	}
	name, known := o.property(call.Args["propertyname"].Str())
	if !known {
		return &hresult{unknownName, fmt.Sprintf("the object has no property %q", name)}
	}
	return giveBack(ctx, call, valueOfJSON(o.properties[name]))
}

// A methodCall is the data of the webhook that a method sends.
type methodCall struct {
	Object     string         `json:"object"`
	Method     string         `json:"method"`
	Args       []any          `json:"args"`
	Named      map[string]any `json:"named"`
	Properties map[string]any `json:"properties"`
	Task       string         `json:"task,omitempty"`
	Run        uint64         `json:"run,omitempty,string"`
}

func (s *session) callMethod(ctx context.Context, call *queryengine.Call) error {
	o, err := s.object(call)
	if err != nil {
		return err
	}
	operator, err := s.webhookOf(o.operator)
	if err != nil {
		return err
	}
	data := methodCall{o.operator, call.Args["methodname"].Str(), []any{}, map[string]any{}, o.properties, s.caller.TaskName, s.caller.Run}
	for i, arg := range call.Rest {
		switch {
		case arg.Output, i == 0 && arg.Name == "" && arg.Value.IsNull(): // the place of the return value
		case arg.Name != "":
			data.Named[arg.Name] = jsonOf(arg.Value)
		default:
			data.Args = append(data.Args, jsonOf(arg.Value))
		}
	}
	body, err := json.Marshal(map[string]any{"type": "object.called", "timestamp": time.Now().UTC(), "data": data})
	if err != nil {
		return err
	}
	reply, err := s.Post(ctx, notify.Delivery{ID: "msg_" + rand.Text(), Operator: operator, Secrets: s.Secrets}, body)
	if err != nil {
		return &hresult{unspecifiedFailure, s.Secrets.Mask(err.Error())}
	}
	answer := answerOf(reply)
	if fields, ok := answer.(map[string]any); ok {
		for name, value := range fields {
			name, _ = o.property(name)
			o.properties[name] = value
		}
	}
	return giveBack(ctx, call, valueOfJSON(answer))
}

// answerOf reads a reply as JSON, or else as text. An empty one is nil.
func answerOf(reply []byte) (answer any) {
	if reply = bytes.TrimSpace(reply); len(reply) > 0 && !json.Valid(reply) {
		return strings.ToValidUTF8(string(reply), "\uFFFD")
	}
	decoder := json.NewDecoder(bytes.NewReader(reply))
	decoder.UseNumber()
	_ = decoder.Decode(&answer) // it is valid, or empty
	return answer
}

// giveBack puts a value in the first OUTPUT argument or, if the call has no place for it, sends it as a result.
func giveBack(ctx context.Context, call *queryengine.Call, value types.Value) error {
	for i := range call.Rest {
		if call.Rest[i].Output {
			call.Rest[i].Value = value
			return nil
		}
	}
	if len(call.Rest) > 0 || value.IsNull() {
		return nil
	}
	columns := columnsOf("Column0 text")
	return call.Send(ctx, &queryengine.Table{Columns: columns, Open: func(context.Context) (connector.Rows, error) {
		return connector.RowsOf(columns, []types.Value{value}), nil
	}})
}

func jsonOf(v types.Value) any {
	switch v.Kind() {
	case types.Null:
		return nil
	case types.Bit, types.TinyInt, types.SmallInt, types.Int, types.BigInt:
		return json.Number(v.String())
	}
	return v.String()
}

func valueOfJSON(v any) types.Value {
	switch v := v.(type) {
	case nil:
		return types.Value{}
	case string:
		return types.NewText(v)
	case bool:
		return types.NewText(flag(v))
	}
	text, _ := json.Marshal(v) // it was read from JSON
	return types.NewText(string(text))
}

func (s *session) errorInfo(ctx context.Context, call *queryengine.Call) error {
	if s.lastError == nil {
		return nil
	}
	call.Args["source"], call.Args["description"] = types.NewText("Executive"), types.NewText(s.lastError.why)
	if call.HasOutputs {
		return nil
	}
	info := row{"Error": fmt.Sprintf("0x%08X", s.lastError.code), "Source": "Executive", "Description": s.lastError.why}
	return call.Send(ctx, tableOf(columnsOf("Error name, Source name, Description text, HelpFile name, HelpID"), info))
}
