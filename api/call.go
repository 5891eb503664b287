package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/fault"
)

// The media types.
const (
	jsonType    = "application/json"
	yamlType    = "application/yaml"
	problemType = "application/problem+json"
	linesType   = "application/x-ndjson"
	textType    = "text/plain; charset=utf-8"
	formType    = "multipart/form-data"
)

// The limits of request bodies, in bytes.
const (
	maxBody      = 1 << 20
	maxEvents    = 16 << 20
	maxScript    = 16 << 20
	maxDocuments = definition.MaxFileSize
)

// A call is one request and its reply.
type call struct {
	ctx context.Context
	who auth.Principal
	r   *http.Request
	w   http.ResponseWriter
	// base is the server's.
	base string
	// status goes out with the first byte, after which the reply has begun.
	status int
	begun  bool
}

type callKey struct{}

// blankParameter finds a parameter that changes what a call does, and that would count as left out for want of a value.
func (c *call) blankParameter() string {
	if c.r.URL.RawQuery == "" {
		return ""
	}
	query := c.r.URL.Query()
	for _, key := range []string{"dry_run", "task", "server"} {
		if query.Has(key) && query.Get(key) == "" {
			return key
		}
	}
	return ""
}

// limit refuses a body of more than so many bytes: at once if it says its length, and otherwise as it is read.
func (c *call) limit(size int64) error {
	if c.r.ContentLength > size {
		return &http.MaxBytesError{Limit: size}
	}
	c.r.Body = http.MaxBytesReader(c.w, c.r.Body, size)
	return nil
}

func (c *call) read(size int64) ([]byte, error) {
	if err := c.limit(size); err != nil {
		return nil, err
	}
	body := bytes.NewBuffer(make([]byte, 0, min(max(c.r.ContentLength, 0), maxBody)+bytes.MinRead))
	_, err := body.ReadFrom(c.r.Body)
	return body.Bytes(), unreadable(err)
}

func unreadable(err error) error {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); err == nil || tooLarge {
		return err
	}
	return newProblem(http.StatusBadRequest, "the body is malformed or was cut short")
}

// readText reads a body as UTF-8, unless a byte order mark says otherwise.
func (c *call) readText(size int64) ([]byte, error) {
	body, err := c.read(size)
	if err != nil {
		return nil, err
	}
	body, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), body)
	return bytes.TrimSpace(body), unreadable(err)
}

// decode reads a JSON body, whatever type it claims. An empty one leaves into as it is.
func (c *call) decode(size int64, into any) error {
	body, err := c.readText(size)
	if err != nil || len(body) == 0 {
		return err
	}
	return decodeJSON(body, into)
}

// decodeJSON refuses unknown keys, and words its errors without the body's values, which may be secret.
func decodeJSON(body []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil && decoder.InputOffset() == int64(len(body)) {
		return nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return newProblem(http.StatusBadRequest, fmt.Sprintf("the body is not valid JSON, at byte %d", syntax.Offset))
	}
	if err == nil || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return newProblem(http.StatusBadRequest, "the body is not one whole JSON value")
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		place := "the body"
		if mismatch.Field != "" {
			place = strconv.Quote(mismatch.Field)
		}
		return fault.Invalid.Errorf("%s must be %s", place, describeType(mismatch.Type))
	}
	if key, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return fault.Invalid.Errorf("unknown key %.100s", key)
	}
	if _, ok := errors.AsType[*time.ParseError](err); ok {
		return fault.Invalid.Errorf("a time is written as RFC 3339, such as 2027-03-01T09:00:00Z")
	}
	if fault.KindOf(err) != "" {
		return err
	}
	return fault.Invalid.Errorf("the body holds a value of the wrong form")
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Map, reflect.Struct:
		return "an object"
	}
	return "a whole number"
}

func (c *call) begin(mediaType string) {
	if !c.begun {
		c.begun = true
		c.w.Header().Set("Content-Type", mediaType)
		c.w.WriteHeader(c.status)
	}
}

func (c *call) send(mediaType string, body []byte) error {
	c.w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	c.begin(mediaType)
	_, err := c.w.Write(body)
	return err
}

func (c *call) sendJSON(value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.send(jsonType, append(body, '\n'))
}

// Write sends a part of a reply that has begun, at once.
func (c *call) Write(p []byte) (int, error) {
	n, err := c.w.Write(p)
	if err != nil {
		return n, err
	}
	return n, http.NewResponseController(c.w).Flush()
}

// number reads the id in a path. What is not a number names nothing.
func (n Numbered) number(noun string) (uint64, error) {
	id, err := strconv.ParseUint(n.ID, 10, 64)
	if err != nil {
		return 0, fault.NotFound.Errorf("no such %s; an id is a number", noun)
	}
	return id, nil
}

// byID adapts a handler that needs only the id in its path.
func byID[O any](noun string, handle func(c *call, id uint64) (O, error)) func(*call, *Numbered) (O, error) {
	return func(c *call, in *Numbered) (out O, err error) {
		id, err := in.number(noun)
		if err != nil {
			return out, err
		}
		return handle(c, id)
	}
}
