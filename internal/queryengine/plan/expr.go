package plan

import (
	"slices"

	"github.com/executive-sql/executive/internal/queryengine/scalar"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Expr is a value, or a condition, which is a bit that may be NULL. It is never changed once built,
// though its subquery is: so an Expr that holds one must stand in only one place.
type Expr struct {
	Op   Op
	Type types.Type
	Args []*Expr
	// Name is that of a Call, or the operator of a Compare or an Any. A Call that
	// only Eval can compute has a name that starts with a space.
	Name   string
	Column *Column
	Value  types.Value
	// Collation is the one under which a Compare, In, Any or Call matches text.
	Collation types.Collation
	// Eval computes a Call, a Compare or an In from the values of Args.
	Eval func(args []types.Value) (types.Value, error)
	// Volatile says that a Call may give another value each time.
	Volatile bool
	List     []types.Value
	Query    *Query
	Keys     *Keys

	// literal marks a constant that was written out, which T-SQL types more tightly than a variable.
	literal bool
}

// Op is the kind of an Expr.
type Op uint8

// The kinds of Expr.
const (
	Const     Op = iota // Value
	Ref                 // Column
	Call                // an operator, a conversion, LIKE or a function
	Compare             // of two values that need no conversion
	In                  // Args[0] is in List, which is sorted and has no NULL
	IsNull              // of Args[0]
	And                 // of all Args
	Or                  // of all Args
	Not                 // of Args[0]
	Case                // conditions and values in turn, and last the ELSE
	Coalesce            // of all Args
	Scalar              // the one value of Query
	Exists              // Query has a row
	Any                 // Args[0] compares so with some value of Query
	Wider               // true wherever the condition Args[0] is, and perhaps elsewhere
	AmongKeys           // true wherever Args[0] is one of Keys, and perhaps elsewhere
)

// Same is the operator of a Compare for which NULL equals NULL.
const Same = "IS NOT DISTINCT FROM"

// Fold is a call of an aggregate or a window function. AVG has become a SUM and a COUNT.
type Fold struct {
	Column   *Column
	Name     string
	Args     []*Expr
	Distinct bool
	// Order is that of WITHIN GROUP or of OVER.
	Order []Ordering
	// Partition, Frame and IgnoreNulls belong to a window function.
	Partition   []*Expr
	Frame       *tsql.Frame
	IgnoreNulls bool
}

// Ordering is one key of the order in which a Fold takes rows.
type Ordering struct {
	Expr *Expr
	Desc bool
}

func (f *Fold) places() []**Expr {
	exprs := append(places(f.Args), places(f.Partition)...)
	for i := range f.Order {
		exprs = append(exprs, &f.Order[i].Expr)
	}
	return exprs
}

var (
	bitType    = types.Of(types.Bit)
	intType    = types.Of(types.Int)
	bigintType = types.Of(types.BigInt)
	textType   = types.Of(types.NVarChar)
)

func ref(c *Column) *Expr { return &Expr{Op: Ref, Type: c.Type, Column: c} }

func constant(v types.Value, t types.Type) *Expr { return &Expr{Op: Const, Type: t, Value: v} }

func null(t types.Type) *Expr { return constant(types.Value{}, t) }

func integer(t types.Type, n int64) *Expr { return constant(types.NewInt(t.Kind, n), t) }

func truth(b bool) *Expr { return constant(types.NewBit(b), bitType) }

func logical(op Op, args ...*Expr) *Expr { return fold(&Expr{Op: op, Type: bitType, Args: args}) }

func notNull(e *Expr) *Expr { return logical(Not, logical(IsNull, e)) }

func choice(t types.Type, args ...*Expr) *Expr { return fold(&Expr{Op: Case, Type: t, Args: args}) }

// native returns a call of Go code that no server knows.
func native(name string, t types.Type, eval func([]types.Value) (types.Value, error), args ...*Expr) *Expr {
	return fold(&Expr{Op: Call, Name: " " + name, Type: t, Args: args, Eval: eval})
}

// comparison compares values that need no conversion.
func comparison(op string, left, right *Expr, collation types.Collation) *Expr {
	holds := outcomes[op]
	eval := func(args []types.Value) (types.Value, error) {
		if op != Same && (args[0].IsNull() || args[1].IsNull()) {
			return types.Value{}, nil
		}
		return types.NewBit(holds[scalar.Compare(args[0], args[1], collation)+1]), nil
	}
	return fold(&Expr{Op: Compare, Name: op, Type: bitType, Args: []*Expr{left, right}, Collation: collation, Eval: eval})
}

// outcomes says whether an operator holds when its left side is less, equal and greater.
var outcomes = map[string][3]bool{
	"=": {false, true, false}, Same: {false, true, false}, "<>": {true, false, true},
	"<": {true, false, false}, "<=": {true, true, false}, ">": {false, false, true}, ">=": {false, true, true},
}

func (e *Expr) isConst() bool { return e.Op == Const }

func (e *Expr) isNull() bool { return e.Op == Const && e.Value.IsNull() }

// visit calls f for e and every expression in it, but for none in a subquery.
func (e *Expr) visit(f func(*Expr)) {
	f(e)
	for _, arg := range e.Args {
		arg.visit(f)
	}
}

func (e *Expr) contains(test func(*Expr) bool) bool {
	return test(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.contains(test) })
}

func (e *Expr) subqueries() (found []*Expr) {
	e.visit(func(e *Expr) {
		if e.Query != nil {
			found = append(found, e)
		}
	})
	return found
}

// HasSubquery reports whether a subquery stands in e.
func (e *Expr) HasSubquery() bool { return e.contains(func(e *Expr) bool { return e.Query != nil }) }

func (e *Expr) isVolatile() bool { return e.contains(func(e *Expr) bool { return e.Volatile }) }

// copyable reports whether e may be computed twice, or in two places.
func (e *Expr) copyable() bool { return !e.HasSubquery() && !e.isVolatile() }

// columns returns those that e needs from the row, and from rows further out.
func (e *Expr) columns() (used []*Column) {
	e.visit(func(e *Expr) {
		if e.Op == Ref {
			used = append(used, e.Column)
		} else if e.Query != nil {
			used = append(used, free(e.Query.Root)...)
		}
	})
	return used
}

func columnsOf(exprs []*Expr) (used []*Column) {
	for _, e := range exprs {
		used = append(used, e.columns()...)
	}
	return used
}

// replace returns e with each outermost part for which with returns something put in its place.
func (e *Expr) replace(with func(*Expr) *Expr) *Expr {
	if other := with(e); other != nil {
		return other
	}
	args := mapped(e.Args, func(arg *Expr) *Expr { return arg.replace(with) })
	if slices.Equal(args, e.Args) {
		return e
	}
	changed := *e
	changed.Args = args
	return fold(&changed)
}

// substitute puts expressions in the place of columns, except in subqueries.
func (e *Expr) substitute(values map[*Column]*Expr) *Expr {
	return e.replace(func(e *Expr) *Expr { return values[e.Column] })
}

// equal reports whether two expressions are written alike.
func (e *Expr) equal(other *Expr) bool {
	return e == other || e.Op == other.Op && e.Name == other.Name && e.Type == other.Type && e.Column == other.Column &&
		e.Value == other.Value && e.Collation == other.Collation && e.Query == other.Query &&
		slices.Equal(e.List, other.List) && slices.EqualFunc(e.Args, other.Args, (*Expr).equal)
}

// conjuncts returns the conditions that must all be true for e to be.
func conjuncts(e *Expr) []*Expr {
	switch {
	case e.Op == And:
		return slices.Clone(e.Args)
	case e.isConst() && e.Value.Bool():
		return nil
	}
	return []*Expr{e}
}
