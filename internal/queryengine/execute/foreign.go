package execute

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// foreignKey says that each row's columns, unless one is NULL, are the key of a row in a table of the same database.
type foreignKey struct {
	Name    string    `json:"name"`
	Columns []string  `json:"columns"`
	Table   tableName `json:"table"`
	Key     []string  `json:"key"`
}

// reference is a foreign key with the table that has it.
type reference struct {
	foreignKey
	from tableName
}

// addForeignKeys passes over those of a temporary table, as SQL Server does.
func (st *statement) addForeignKeys(d *definition, constraints []*tsql.Constraint) error {
	for _, written := range constraints {
		if written.Kind != tsql.ForeignKey {
			continue
		}
		if !d.lasting() {
			st.env.Warn(written.Pos, "FOREIGN KEY constraints are not enforced on temporary tables.")
			continue
		}
		name, parent := *written.References, d
		name.Database = cmp.Or(name.Database, d.Name.Database)
		if keyOf(st.qualified(name)) != d.key() {
			t, err := st.lookUp(st.ctx, st.qualified(name))
			if t == nil || name.Server != "" || !strings.EqualFold(t.Name.Database, d.Name.Database) {
				return cmp.Or[error](err, types.Errorf(1767, "A foreign key references the invalid table '%s'. It must be a local table of the same database.", *written.References))
			}
			parent = &t.definition
		}
		at := slices.IndexFunc(parent.Keys, func(k keyDefinition) bool {
			return k.Unique && len(k.Columns) == len(written.Columns) &&
				(written.RefColumns == nil && k.Primary || slices.EqualFunc(k.Columns, written.RefColumns, strings.EqualFold))
		})
		if at < 0 || slices.ContainsFunc(written.Columns, func(name string) bool { return d.column(name) < 0 }) {
			return types.Errorf(1776, "There are no primary or candidate keys in the referenced table '%s' that match the referencing column list.", parent.Name.Table)
		}
		d.Foreign = append(slices.Clip(d.Foreign), foreignKey{
			Name: cmp.Or(written.Name, "FK_"+d.Name.Table+"_"+written.Columns[0]), Columns: written.Columns, Table: parent.Name, Key: parent.Keys[at].Columns,
		})
	}
	return nil
}

// references returns the foreign keys that lead from or to a table.
func (st *statement) references(t *table) (found []reference, err error) {
	if t == nil || !t.lasting() {
		return nil, nil
	}
	tables, err := st.shared(st.ctx)
	for other := range maps.Values(tables) {
		for _, key := range cmp.Or(other, &table{}).Foreign {
			if other.key() == t.key() || keyOf(key.Table) == t.key() {
				found = append(found, reference{key, other.Name})
			}
		}
	}
	return found, err
}

// checkUnreferenced fails if any table but t and those that go with it has a foreign key to t.
func (st *statement) checkUnreferenced(t *table, number int, verb string, with []tsql.Name) error {
	references, err := st.references(t)
	for _, r := range references {
		if keyOf(r.from) != t.key() && !slices.ContainsFunc(with, func(name tsql.Name) bool { return keyOf(st.qualified(name)) == keyOf(r.from) }) {
			return types.Errorf(number, "Cannot %s table '%s' because it is referenced by the FOREIGN KEY constraint \"%s\".", verb, t.Name.Table, r.Name)
		}
	}
	return err
}

// checkReferences searches for a row that refers to none.
func (st *statement) checkReferences(references []reference) error {
	for _, r := range references {
		var given, equal []string
		for i, column := range r.Columns {
			given = append(given, "c."+tsql.Quote(column)+" IS NOT NULL")
			equal = append(equal, "c."+tsql.Quote(column)+" = p."+tsql.Quote(r.Key[i]))
		}
		search, err := tsql.Parse("SELECT TOP 1 1 FROM "+tsql.Quote(r.from.Database, r.from.Schema, r.from.Table)+" c WHERE "+strings.Join(given, " AND ")+
			" AND NOT EXISTS (SELECT 1 FROM "+tsql.Quote(r.Table.Database, r.Table.Schema, r.Table.Table)+" p WHERE "+strings.Join(equal, " AND ")+")", tsql.Options{Unplaced: true})
		if err != nil {
			return err
		}
		st.binder = st.newBinder(0)
		result, err := st.binder.Select(search[0].(*tsql.Query))
		if err != nil {
			return err
		}
		err = st.query(result.Query, func(*types.Batch) error {
			return types.Errorf(547, "The statement conflicted with the FOREIGN KEY constraint \"%s\", from table \"%s\" to table \"%s\".", r.Name, r.from.Table, r.Table.Table)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
