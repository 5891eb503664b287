package api

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/executive-sql/executive/api/client"
	"github.com/executive-sql/executive/internal/alerts"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
)

// A flat is a definition as it reads: one object, of the keys that the daemon adds and its own.
type flat struct {
	added interface{ stamp() *Stamp }
	spec  any
}

// Stamp is what the daemon adds to every definition.
type Stamp struct {
	Name      string          `json:"name"`
	Revision  int             `json:"revision"`
	Author    string          `json:"author"`
	UpdatedAt time.Time       `json:"updated_at"`
	Set       string          `json:"set,omitempty"`
	Warnings  []client.Remark `json:"warnings,omitempty" doc:"Only in the reply to a PUT"`
}

type taskStamp struct {
	Stamp
	tasks.Standing
	// Starts is the standing's schedule. Under that key, PUT would ignore a misspelt "schedules".
	Starts string `json:"starts,omitempty"`
}

type alertStamp struct {
	Stamp
	alerts.Standing
}

func stampOf(m definition.Meta) Stamp {
	return Stamp{Name: m.Name, Revision: m.Revision, Author: m.Author.Name, UpdatedAt: m.UpdatedAt, Set: m.Set}
}

func (s *Stamp) stamp() *Stamp { return s }

func (f flat) MarshalJSON() ([]byte, error) {
	added, err := json.Marshal(f.added)
	own := definition.JSON(f.spec)
	if err != nil || len(own) == len("{}") {
		return added, err
	}
	return append(append(added[:len(added)-1], ','), own[1:]...), nil
}

func flatTask(e tasks.Entry) flat {
	added := &taskStamp{stampOf(e.Meta), e.Standing, e.Standing.Schedule}
	added.Schedule, e.Spec.Enabled = "", nil
	return flat{added, e.Spec}
}

// flatten takes any kind but tasks, which come with their standing.
func (s *server) flatten(p auth.Principal, records ...definition.Record[any]) ([]flat, error) {
	flats := make([]flat, len(records))
	for i, r := range records {
		flats[i] = flat{new(stampOf(r.Meta)), r.Spec}
		if alert, ok := r.Spec.(alerts.Alert); ok {
			standings, err := s.Alerts.Standings(p, r.Name)
			if err != nil {
				return nil, err
			}
			alert.Enabled = nil
			flats[i] = flat{&alertStamp{stampOf(r.Meta), standings[0]}, alert}
		}
	}
	return flats, nil
}

// kindRoutes serves one kind of definition.
type kindRoutes struct {
	*server
	section string
	// ignored are the keys that reading adds, so that what GET gave can be PUT.
	ignored []string
}

type switcher func(ctx context.Context, p auth.Principal, name string, enabled bool) error

func (s *server) definitionRoutes() {
	for _, kind := range s.Catalog.Kinds() {
		added, setEnabled := reflect.TypeFor[Stamp](), switcher(nil)
		switch kind.Name() {
		case tasks.Definitions.Name():
			added, setEnabled = reflect.TypeFor[taskStamp](), s.Tasks.SetEnabled
		case alerts.Definitions.Name():
			added, setEnabled = reflect.TypeFor[alertStamp](), s.Alerts.SetEnabled
		}
		keys := huma.SchemaFromType(s.api.OpenAPI().Components.Schemas, added).Properties
		mendProperties(added, keys)
		delete(keys, "enabled")
		delete(keys, "schedule")
		k := kindRoutes{s, kind.Name(), slices.Collect(maps.Keys(keys))}
		k.add(kind.Noun(), s.kindSchema(kind, keys), setEnabled)
	}
}

func (k kindRoutes) add(noun string, schema *huma.Schema, setEnabled switcher) {
	s, one := k.server, v1+"/"+k.section+"/{name}"
	if list := get(v1+"/"+k.section, "List "+k.section).gives(jsonType, pageOf(schema)); k.isTasks() {
		route(s, list, s.listTasks)
	} else {
		route(s, list, k.list)
	}
	route(s, get(one, "Get "+noun).gives(jsonType, schema), k.get)
	route(s, put(one, "Put "+noun).takes(jsonType, schema).takes(yamlType, schema).gives(jsonType, schema).or(http.StatusCreated), k.put)
	act(s, del(one, "Delete "+noun), func(c *call, in *Named) error { return s.Catalog.Delete(c.ctx, c.who, k.section, in.Name) })
	if setEnabled == nil {
		return
	}
	for _, verb := range []string{"enable", "disable"} {
		route(s, post(one+"/"+verb, capital(verb)+" "+noun).gives(jsonType, schema), func(c *call, in *Named) (flat, error) {
			if err := setEnabled(c.ctx, c.who, in.Name, verb == "enable"); err != nil {
				return flat{}, err
			}
			return k.get(c, in)
		})
	}
}

func (k kindRoutes) isTasks() bool { return k.section == tasks.Definitions.Name() }

func (k kindRoutes) list(c *call, in *Paging) (store.List[flat], error) {
	list, err := k.Catalog.List(c.who, k.section, in.page())
	if err != nil {
		return store.List[flat]{}, err
	}
	flats, err := k.flatten(c.who, list.Items...)
	return store.List[flat]{Items: flats, Next: list.Next}, err
}

func (s *server) listTasks(c *call, in *struct {
	Paging
	Search string `query:"search" doc:"A part of the name"`
}) (store.List[flat], error) {
	list, err := s.Tasks.List(c.who, in.Search, in.page())
	flats := make([]flat, len(list.Items))
	for i, entry := range list.Items {
		flats[i] = flatTask(entry)
	}
	return store.List[flat]{Items: flats, Next: list.Next}, err
}

func (k kindRoutes) get(c *call, in *Named) (flat, error) {
	if k.isTasks() {
		entry, err := k.Tasks.Get(c.who, in.Name)
		return flatTask(entry), err
	}
	record, err := k.Catalog.Get(c.who, k.section, in.Name)
	if err != nil {
		return flat{}, err
	}
	flats, err := k.flatten(c.who, record)
	if err != nil {
		return flat{}, err
	}
	return flats[0], nil
}

func (k kindRoutes) put(c *call, in *Named) (flat, error) {
	body, err := c.read(maxDocuments)
	if err != nil {
		return flat{}, err
	}
	result, err := k.Catalog.Put(c.ctx, c.who, k.section, in.Name, body, k.ignored...)
	if err != nil {
		return flat{}, err
	}
	if result.Changes[0].Action == definition.Created {
		c.status = http.StatusCreated
	}
	stored, err := k.get(c, in)
	if err == nil {
		stored.added.stamp().Warnings = k.remarks(result.Warnings)
	}
	return stored, err
}
