package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/executive-sql/executive/internal/queryengine/scalar"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Change is a planned INSERT, UPDATE, DELETE or MERGE. Its Query finds the rows, and Go computes what is written for each.
type Change struct {
	*Query
	Table *Table
	// Scan reads the rows that may be updated or deleted. Key holds the columns that find
	// one of them again, which are the table's KeyFields. A table may have no such.
	Scan      *Scan
	Key       []*Column
	KeyFields []int

	Actions []*Action
	// Choice gives the index of a row's action, if there are several.
	Choice *Column
	// Strict says, for a MERGE, that finding a row twice is an error. Otherwise the first time counts.
	Strict bool
	Limit  int64

	// Inserted has a column for each of the table's, which an action sets to what is written.
	Inserted []*Column
	Outputs  []*Output
	// Variables are set row by row. Each column is named after its variable.
	Variables []*Column
}

// Verb is what an Action does.
type Verb string

// The verbs.
const (
	Insert Verb = "INSERT"
	Update Verb = "UPDATE"
	Delete Verb = "DELETE"
)

// Action is one way to change a row.
type Action struct {
	Verb Verb
	// Fields are those that are written, and Values what the statement gives for them, if it gives all.
	Fields []int
	Values []*Expr
	// Defs, computed in order, set the Inserted columns, the variables and the outputs, and enforce constraints.
	Defs []*Def
}

// Output is an OUTPUT clause.
type Output struct {
	*tsql.Output
	Columns []*Column
}

// changing is a Change that is being bound.
type changing struct {
	*Binder
	*Change
	at     tsql.Node
	target *relation
	// base is the scan of the table, which for an INSERT serves only to name its columns.
	base    *Scan
	hoisted []*Def
}

func (b *Binder) changing(at tsql.Node, target *relation, through []*Column, top *tsql.Top) *changing {
	scans := writableScans(target.node)
	if len(through) > 0 {
		scans = slices.DeleteFunc(scans, func(s *Scan) bool { return !setOf(s.Columns).hasAll(through) })
	}
	switch {
	case len(scans) != 1:
		fail(at, 4405, "The view or query is not updatable, because the change affects several tables or a derived field.")
	case scans[0].Table.Whole():
		fail(at, 259, "The table '%s' is read-only.", scans[0].Table.Title)
	case b.checked && target.node != scans[0]:
		unsupported(at, "Writing through a view WITH CHECK OPTION")
	}
	table := scans[0].Table
	check(at, b.catalog.Confirm(table))
	c := &changing{Binder: b, Change: &Change{Table: table, Limit: NoLimit}, at: at, target: target, base: scans[0]}
	for _, field := range table.Columns {
		c.Inserted = append(c.Inserted, b.column(field.Name, field.Type))
	}
	if b.options.RowCount > 0 {
		c.Limit = b.options.RowCount
	}
	if top != nil {
		count := b.rowCount(&scope{}, top.Count)
		if top.Percent || !count.isConst() {
			unsupported(top, "TOP with PERCENT or a subquery in a statement that changes rows")
		}
		if n := count.Value.Int(); c.Limit == NoLimit || n < c.Limit {
			c.Limit = n
		}
	}
	return c
}

// writableScans returns the scans whose rows keep their identity up to n.
func writableScans(n Node) (scans []*Scan) {
	switch n := n.(type) {
	case *Scan:
		return []*Scan{n}
	case *Aggregate, *Union, *Recursive:
		return nil
	}
	for _, input := range Inputs(n) {
		scans = append(scans, writableScans(input)...)
	}
	return scans
}

// locate makes the query find the target's rows again, and hold them meanwhile.
func (c *changing) locate() {
	c.Scan, c.base.Lock, c.KeyFields = c.base, true, c.Table.rowKey()
	c.Key = mapped(c.KeyFields, func(i int) *Column { return c.field(c.base, i) })
}

func (c *changing) fieldOf(column *Column) int {
	at := slices.Index(c.base.Columns, column)
	if at < 0 {
		fail(c.at, 4406, "The update or insert failed because it names a derived or constant field.")
	}
	return c.base.Fields[at]
}

// action returns an action that writes values to columns of the target. A nil value stands for DEFAULT.
func (c *changing) action(verb Verb, columns []*Column, values []*Expr) *Action {
	a := &Action{Verb: verb}
	for i, column := range columns {
		field, value := c.fieldOf(column), values[i]
		switch definition := c.Table.Columns[field]; {
		case slices.Contains(columns[:i], column):
			fail(c.at, 264, "The column name '%s' is specified more than once in the SET clause or column list of an INSERT.", column.Name)
		case definition.Computed:
			fail(c.at, 271, "The column %q cannot be modified because it is a computed column.", column.Name)
		case definition.Identity && c.Table.Site == nil && verb == Update:
			fail(c.at, 8102, "Cannot update identity column '%s'.", column.Name)
		case definition.Identity && c.Table.Site == nil && !c.Table.IdentityInsert:
			fail(c.at, 544, "Cannot insert explicit value for identity column in table '%s' when IDENTITY_INSERT is set to OFF.", c.Table.Title)
		case value == nil && verb == Insert:
			continue
		case value == nil && c.Table.Site != nil:
			unsupported(c.at, "Setting a column of a linked server to DEFAULT")
		case value == nil:
			value = c.defaultOf(field)
		}
		value = c.hoist(value, &c.hoisted)
		c.write(a, field, value)
		if stored := a.Defs[len(a.Defs)-1].Expr; value.isConst() {
			value = stored
		}
		a.Values = append(a.Values, value)
	}
	c.Actions = append(c.Actions, a)
	return a
}

func (c *changing) write(a *Action, field int, value *Expr) {
	column := c.Table.Columns[field].Column
	column.Nullable = column.Nullable || c.Table.Site != nil // a server's trigger may fill it in
	a.Fields = append(a.Fields, field)
	a.Defs = append(a.Defs, &Def{Column: c.Inserted[field], Expr: c.store(value, column)})
}

// store converts a value as T-SQL does for a column, in which nothing is cut off.
func (c *changing) store(value *Expr, column types.Column) *Expr {
	check(c.at, scalar.CheckImplicit(value.Type, column.Type))
	if value.Type == column.Type && column.Nullable && (value.Op != Ref || !column.Type.Kind.IsText()) {
		return value
	}
	table, env := c.Table.Title, c.options.Scalar
	return native("store", column.Type, placing(c.at, func(args []types.Value) (types.Value, error) {
		v, err := scalar.Store(args[0], table, column, env)
		if e, ok := errors.AsType[*types.Error](err); ok && e.Number != 515 && e.Number != 2628 {
			named := *e
			named.Message += fmt.Sprintf(" The value is for column '%s' of table '%s'.", column.Name, table)
			return v, &named
		}
		return v, err
	}), value)
}

func (c *changing) defaultOf(field int) *Expr {
	switch rule, t := c.Table.Rules[field], c.Table.Columns[field].Type; {
	case rule.NextIdentity != nil:
		next := func([]types.Value) (types.Value, error) { return rule.NextIdentity() }
		return &Expr{Op: Call, Name: " identity", Type: t, Volatile: true, Eval: placing(c.at, next)}
	case rule.Default != nil:
		return c.expr(&scope{}, rule.Default)
	default:
		return null(t)
	}
}

// finish completes the actions, and plans the query that feeds them. Others are the tables that OUTPUT may name.
func (c *changing) finish(node Node, outputs []*tsql.Output, others []*relation) *Change {
	c.assigned = nil
	var after []*Def
	verb := c.column("$action", types.Sized(types.NVarChar, 10))
	for _, written := range outputs {
		after = append(after, c.output(written, others, verb)...)
	}
	var exprs []*Expr
	for _, a := range c.Actions {
		c.complete(a, after)
		if len(after) > 0 {
			a.Defs = append(append(a.Defs, &Def{Column: verb, Expr: constant(types.NewText(string(a.Verb)), verb.Type)}), after...)
		}
		for _, def := range a.Defs {
			exprs = append(exprs, def.Expr)
		}
	}
	exprs = append(exprs, mapped(c.Key, ref)...)
	if c.Choice != nil {
		exprs = append(exprs, ref(c.Choice))
	}
	node = computed(node, c.hoisted)
	if c.Limit != NoLimit && (c.Scan == nil || c.target.node == c.Scan && len(others) == 0 && !c.Strict) {
		node, c.Limit = &Sort{Input: node, Limit: c.Limit}, NoLimit
	}
	c.Query = c.optimize(&Query{Root: node, Columns: given(node, exprs)})
	return c.Change
}

// complete gives an action the defaults, computed columns and checks of a local table,
// and the values of the columns that it leaves alone but that those or the outputs want.
func (c *changing) complete(a *Action, outputs []*Def) {
	given := slices.Clone(a.Fields)
	if c.Table.Site == nil && a.Verb != Delete {
		for i, field := range c.Table.Columns {
			if a.Verb == Insert && !field.Computed && !slices.Contains(given, i) {
				c.write(a, i, c.defaultOf(i))
			}
		}
		c.enforce(a)
	}
	wanted := setOf(columnsOf(mapped(slices.Concat(a.Defs, outputs), func(def *Def) *Expr { return def.Expr })))
	for i, column := range c.Inserted {
		if !wanted[column] || slices.Contains(a.Fields, i) {
			continue
		}
		value := null(column.Type)
		switch field := c.Table.Columns[i]; {
		case a.Verb != Delete && field.Computed, a.Verb == Insert && (field.Identity || field.HasDefault):
			unsupported(c.at, "OUTPUT of column '%s', whose value the linked server chooses,", column.Name)
		case a.Verb == Update:
			value = ref(c.field(c.base, i))
		}
		a.Defs = slices.Insert(a.Defs, 0, &Def{Column: column, Expr: value})
	}
}

func (c *changing) enforce(a *Action) {
	s := rowScope(c.Table, c.Inserted)
	for i, rule := range c.Table.Rules {
		if rule.Computed != nil {
			c.write(a, i, c.expr(s, rule.Computed))
		}
	}
	for _, rule := range c.Table.Constraints {
		broken := types.Errorf(547, "The %s statement conflicted with the CHECK constraint %q. The conflict occurred in table %q.", a.Verb, rule.Name, c.Table.Title)
		a.Defs = append(a.Defs, c.define("", native("check", bitType, func(args []types.Value) (types.Value, error) {
			if !args[0].IsNull() && !args[0].Bool() {
				return args[0], broken
			}
			return args[0], nil
		}, c.expr(s, rule.Condition))))
	}
}

func rowScope(table *Table, columns []*Column) *scope {
	names := mapped(columns, func(c *Column) string { return c.Name })
	return &scope{relations: []*relation{{name: []string{table.Name.Table}, names: names, columns: columns}}}
}

func (c *changing) output(written *tsql.Output, others []*relation, verb *Column) []*Def {
	inserted := &relation{name: []string{"inserted"}}
	for i, column := range c.target.columns {
		if slices.Contains(c.base.Columns, column) {
			inserted.names, inserted.columns = append(inserted.names, c.target.names[i]), append(inserted.columns, c.Inserted[c.fieldOf(column)])
		}
	}
	s := &scope{relations: slices.Clone(others)}
	if c.Strict {
		s.parent = &scope{relations: []*relation{{name: []string{""}, names: []string{verb.Name}, columns: []*Column{verb}}}}
	}
	if c.Strict || c.Actions[0].Verb != Delete {
		s.relations = append(s.relations, inserted)
	}
	if c.Scan != nil {
		s.relations = append(s.relations, &relation{name: []string{"deleted"}, names: c.target.names, columns: c.target.columns})
	}
	list := c.selection(s, written.Items)
	output := &Output{Output: written}
	var defs []*Def
	for i, e := range list.values {
		if e.HasSubquery() {
			fail(written, 10705, "Subqueries are not allowed in the OUTPUT clause.")
		}
		if e.Type.Kind == types.Null {
			e = null(intType)
		}
		defs = append(defs, c.define(list.names[i], e))
		output.Columns = append(output.Columns, defs[i].Column)
	}
	c.Outputs = append(c.Outputs, output)
	return defs
}
