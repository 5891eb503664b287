package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/fault"
)

// Nodes call each other with JSON over HTTP. An error travels as its text, with its kind in a header.
const kindHeader = "Executive-Fault"

// maxCall bounds a call's JSON, as the one to join comes from a stranger.
const maxCall = 1 << 20

// A caller calls one door of one node, and keeps its connection.
type caller struct{ http.Transport }

type route struct {
	to   peer
	door string
}

func newCaller(connect func(context.Context) (*conn, error)) *caller {
	return &caller{http.Transport{
		DialContext:     func(ctx context.Context, _, _ string) (net.Conn, error) { return asNet(connect(ctx)) },
		IdleConnTimeout: 30 * time.Second,
	}}
}

func asNet(c *conn, err error) (net.Conn, error) {
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (p *port) caller(to peer, door string) *caller {
	found, ok := p.callers.Load(route{to, door})
	if !ok {
		found, _ = p.callers.LoadOrStore(route{to, door}, newCaller(func(ctx context.Context) (*conn, error) { return p.dial(ctx, to, door) }))
	}
	return found.(*caller)
}

// callTime bounds a call that carries no file.
const callTime = 10 * time.Second

// call sends in, and decodes the answer into out unless that is nil.
func (c *caller) call(ctx context.Context, name string, in, out any) error {
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	return c.send(ctx, name, bytes.NewReader(body), out)
}

func (c *caller) send(ctx context.Context, name string, body io.Reader, out any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+anyNode+"/"+name, body)
	if err != nil {
		return err
	}
	reply, err := (&http.Client{Transport: &c.Transport}).Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fault.Unavailable.Errorf("%w", failed.Err)
	}
	defer reply.Body.Close()
	answer, err := io.ReadAll(reply.Body)
	switch kind := fault.Kind(reply.Header.Get(kindHeader)); {
	case err != nil:
		return err
	case reply.StatusCode != http.StatusOK && kind != "":
		return kind.Errorf("%s", strings.TrimSpace(string(answer)))
	case reply.StatusCode != http.StatusOK:
		return errors.New(strings.TrimSpace(string(answer)))
	case out != nil:
		return json.Unmarshal(answer, out)
	}
	return nil
}

func handle[I, O any](mux *http.ServeMux, name string, answer func(context.Context, I) (O, error)) {
	mux.HandleFunc("POST /"+name, func(w http.ResponseWriter, r *http.Request) {
		var in I
		var out O
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxCall)).Decode(&in)
		if err == nil {
			out, err = answer(r.Context(), in)
		}
		reply(w, out, err)
	})
}

func reply(w http.ResponseWriter, out any, err error) {
	if err != nil {
		w.Header().Set(kindHeader, string(fault.KindOf(err)))
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	_ = json.NewEncoder(w).Encode(out) // the caller has gone
}

// serveCalls answers at a door until ctx ends.
func serveCalls(ctx context.Context, at *door, calls http.Handler) {
	defer at.Close()
	server := &http.Server{Handler: calls, ReadHeaderTimeout: callTime, ReadTimeout: transferTime, BaseContext: func(net.Listener) context.Context { return ctx }}
	closed := make(chan struct{})
	context.AfterFunc(ctx, func() {
		defer close(closed)
		_ = server.Close() // its only error is that the door was closed already
	})
	_ = server.Serve(at) // it ends only by being closed
	<-closed
}
