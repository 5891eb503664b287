package api

import (
	"cmp"
	"errors"
	"io"
	"mime"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/executive-sql/executive/api/client"
	"github.com/executive-sql/executive/internal/definition"
)

func (s *server) documentRoutes() {
	sections := map[string]*huma.Schema{}
	for _, kind := range s.Catalog.Kinds() {
		named := &huma.Schema{Ref: schemaPrefix + capital(kind.Noun()) + "Definition"}
		sections[kind.Name()] = &huma.Schema{Type: huma.TypeObject, AdditionalProperties: named}
	}
	document := s.component("Document", &huma.Schema{Type: huma.TypeObject, Properties: sections, AdditionalProperties: false})
	files := &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{
		"file": arrayOf(&huma.Schema{Type: huma.TypeString, Format: "binary"}),
	}}

	route(s, post(v1+"/apply", "Apply definitions").takes(yamlType, document).takes(jsonType, document).takes(formType, files), s.apply)
	stream(s, get(v1+"/export", "Export definitions").gives(yamlType, document), func(c *call, _ *struct{}) error {
		exported, err := s.Catalog.Export(c.who)
		if err != nil {
			return err
		}
		return c.send(yamlType, exported)
	})
	route(s, post(v1+"/servers/{name}/test", "Test server"), func(c *call, in *Named) (client.ServerTest, error) {
		version, err := s.Servers.Test(c.ctx, c.who, in.Name)
		return client.ServerTest{Version: version}, err
	})
	act(s, post(v1+"/servers/{name}/install-hooks", "Install hooks"), func(c *call, in *Named) error {
		return s.Servers.InstallHooks(c.ctx, c.who, in.Name)
	})
}

func (s *server) apply(c *call, in *struct {
	DryRun bool   `query:"dry_run" doc:"Say what would change, and change nothing"`
	Set    string `query:"set" doc:"A label for what is applied"`
	Prune  bool   `query:"prune" doc:"Delete what has the label and is not in the document"`
}) (client.Applied, error) {
	files, err := c.files()
	if err != nil {
		return client.Applied{}, err
	}
	result, err := s.Catalog.Apply(c.ctx, c.who, files, definition.Options(*in))
	return s.applied(result), err
}

func (s *server) applied(result definition.Result) client.Applied {
	applied := client.Applied{Changes: make([]client.Change, len(result.Changes)), Warnings: s.remarks(result.Warnings)}
	for i, change := range result.Changes {
		applied.Changes[i] = client.Change{Kind: change.Kind, Name: change.Name, Action: string(change.Action)}
	}
	return applied
}

// files reads the parts of a form as named files, and any other body as one file.
func (c *call) files() (files []definition.File, err error) {
	if !strings.HasPrefix(strings.ToLower(c.r.Header.Get("Content-Type")), formType) {
		body, err := c.read(maxDocuments)
		return []definition.File{{Data: body}}, err
	}
	if err := c.limit(maxDocuments); err != nil {
		return nil, err
	}
	form, err := c.r.MultipartReader()
	if err != nil {
		return nil, unreadable(err)
	}
	for {
		part, err := form.NextPart()
		if errors.Is(err, io.EOF) && errors.Unwrap(err) == nil { // a form that is cut short gives a wrapped EOF
			return files, nil
		} else if err != nil {
			return nil, unreadable(err)
		}
		// Part.FileName would drop the folder, which tells two files of one name apart.
		_, names, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
		file := definition.File{Name: cmp.Or(names["filename"], names["name"])}
		if file.Data, err = io.ReadAll(part); err != nil {
			return nil, unreadable(err)
		}
		files = append(files, file)
	}
}
