package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/executive-sql/executive/api/client"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/pump"
	"github.com/executive-sql/executive/internal/pump/copyspec"
	"github.com/executive-sql/executive/internal/tasks/step/copy"
)

// copyForm describes the parts of the request, of which the first must be "request".
type copyForm struct {
	Request client.CopyRequest `json:"request"`
	From    string             `json:"from,omitempty" format:"binary" doc:"The source, if it is a file"`
	To      string             `json:"to,omitempty" format:"binary" doc:"The file to append to"`
	Rejects string             `json:"rejects,omitempty" format:"binary" doc:"The rejects file to append to"`
}

// maxUpload is the most bytes of files that one copy may bring.
const maxUpload = 1 << 40

func (s *server) copyRoutes() {
	stream(s, post(v1+"/copy", "Copy rows").takes(formType, copyForm{}).gives(linesType, client.CopyFrame{}), s.copy)
}

// A copyCall is a copy whose files are the caller's. They wait in a folder, each under its key,
// since most formats cannot be read in one pass and none is whole until the copy has ended.
type copyCall struct {
	*call
	server *server
	folder string
	// paths are where the files are, and names what the caller calls them.
	paths, names map[string]string
	sending      sync.Mutex
}

func (s *server) copy(c *call, _ *struct{}) error {
	if err := c.limit(maxUpload); err != nil {
		return err
	}
	form, err := c.r.MultipartReader()
	if err != nil {
		return newProblem(http.StatusBadRequest, "the body must be "+formType)
	}
	request, err := readCopyRequest(form)
	if err = cmp.Or(err, request.Authorize(c.who)); err != nil {
		return err
	}
	cc := &copyCall{call: c, server: s, paths: map[string]string{}, names: map[string]string{}}
	if cc.folder, err = os.MkdirTemp("", "executive-copy-"); err != nil {
		return err
	}
	defer os.RemoveAll(cc.folder)
	if err := cc.place(&request.Spec); err != nil {
		return err
	}
	if err := cc.receive(form); err != nil {
		return err
	}
	request.Watcher = pump.Watcher{
		Log: cc,
		Progress: func(p pump.Progress) {
			p.Table = cc.asNamed(p.Table)
			_ = cc.frame(client.CopyFrame{Progress: (*client.CopyProgress)(&p)}, nil) // a caller that has gone ends the context
		},
		RejectsWritten: func() error { return cc.sendFiles("rejects") },
	}
	reports, err := s.Copies.Copy(c.ctx, c.who, request)
	if err == nil {
		err = cc.sendFiles("to")
	}
	outcome := client.CopyFrame{Done: true}
	if err != nil {
		outcome.Error = (*client.Problem)(s.problemOf(err))
		outcome.Error.Detail = cc.asNamed(outcome.Error.Detail)
	}
	for _, report := range reports {
		report.From, report.To = cc.asNamed(report.From), cc.asNamed(report.To)
		outcome.Reports = append(outcome.Reports, client.CopyReport(report))
	}
	return cc.frame(outcome, nil)
}

func readCopyRequest(form *multipart.Reader) (copy.Request, error) {
	request := copy.Request{OwnFiles: true}
	part, err := form.NextPart()
	if err != nil || part.FormName() != "request" {
		return request, newProblem(http.StatusBadRequest, `the body's first part must be "request"`)
	}
	text, err := io.ReadAll(io.LimitReader(part, maxScript))
	if err != nil {
		return request, unreadable(err)
	}
	var sent struct {
		Copy   copyspec.Copy     `json:"copy"`
		Params map[string]string `json:"params"`
	}
	err = decodeJSON([]byte(strings.TrimSpace(string(text))), &sent)
	request.Spec, request.Params = sent.Copy, sent.Params
	return request, err
}

// place makes every path lead into the call's folder.
func (c *copyCall) place(spec *copyspec.Copy) error {
	for key, text := range map[string]*string{"from": &spec.From, "to": &spec.To, "rejects": &spec.Rejects} {
		end := copyspec.ParseEnd(*text)
		if key == "rejects" {
			end = copyspec.End{Path: *text}
		}
		if !end.IsFile() {
			continue
		}
		// The caller may be on another system, with the other separator.
		name := strings.TrimRight(end.Path, `/\`)
		if name = name[strings.LastIndexAny(name, `/\:`)+1:]; !filepath.IsLocal(name) || name == "." {
			name = key
		}
		c.names[key], c.paths[key] = end.Path, filepath.Join(c.folder, key, name)
		end.Path = c.paths[key]
		*text = end.Text()
		if err := os.Mkdir(filepath.Dir(end.Path), 0o700); err != nil {
			return err
		}
	}
	return nil
}

func (c *copyCall) receive(form *multipart.Reader) error {
	for {
		part, err := form.NextPart()
		if err == io.EOF { //nolint:errorlint // a body that was cut short wraps io.EOF
			return nil
		} else if err != nil {
			return unreadable(err)
		}
		path, ok := c.paths[part.FormName()]
		if !ok {
			return fault.Invalid.Errorf("the copy has no file under the key %.100q", part.FormName())
		}
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, part)
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
}

// sendFiles sends the file under a key, or those in the folder there.
func (c *copyCall) sendFiles(key string) error {
	root, ok := c.paths[key]
	if !ok {
		return nil
	}
	return filepath.Walk(root, func(path string, info os.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		sent := client.CopyFile{Key: key, Size: info.Size()}
		if path != root {
			sent.Name = info.Name()
		}
		return c.frame(client.CopyFrame{File: &sent}, file)
	})
}

func (c *copyCall) frame(frame client.CopyFrame, content io.Reader) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	c.begin(linesType)
	if err := json.NewEncoder(c.call).Encode(frame); err != nil || content == nil {
		return err
	}
	if _, err := io.Copy(c.call, content); err != nil {
		_ = http.NewResponseController(c.w).SetWriteDeadline(time.Unix(1, 0)) // no frame may pass for the rest of the file
		return err
	}
	return nil
}

// Write sends a part of the copy's log.
func (c *copyCall) Write(p []byte) (int, error) {
	return len(p), c.frame(client.CopyFrame{Log: c.asNamed(string(p))}, nil)
}

// asNamed masks secrets in a text, and puts the caller's names for files in place of their paths here.
func (c *copyCall) asNamed(text string) string {
	for key, path := range c.paths {
		text = strings.ReplaceAll(text, path, c.names[key])
	}
	return c.server.Secrets.Mask(text)
}
