package plan

import (
	"slices"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Row holds the values of columns, and computes expressions over them in Go.
type Row struct {
	// Values is indexed by a column's ID.
	Values []types.Value
	// Subquery computes a Scalar or an Exists.
	Subquery func(*Expr) (types.Value, error)

	stack []types.Value
}

// Load sets columns to row i of a batch.
func (r *Row) Load(columns []*Column, batch *types.Batch, i int) {
	for at, c := range columns {
		r.Values[c.ID] = batch.Vectors[at].Value(i)
	}
}

// AppendTo adds the values of columns to a batch.
func (r *Row) AppendTo(batch *types.Batch, columns []*Column) {
	for at, c := range columns {
		batch.Vectors[at].Append(r.Values[c.ID])
	}
	batch.EndRow()
}

// Define computes columns in order, so that each may use those before it.
func (r *Row) Define(defs []*Def) (err error) {
	for _, def := range defs {
		if r.Values[def.Column.ID], err = r.Eval(def.Expr); err != nil {
			return err
		}
	}
	return nil
}

// Eval computes e, and no more of it than its value needs.
func (r *Row) Eval(e *Expr) (types.Value, error) {
	switch e.Op {
	case Const:
		return e.Value, nil
	case Ref:
		return r.Values[e.Column.ID], nil
	case And, Or:
		return r.connective(e)
	case Case:
		return r.choose(e.Args)
	case Coalesce:
		for _, arg := range e.Args {
			if v, err := r.Eval(arg); err != nil || !v.IsNull() {
				return v, err
			}
		}
		return types.Value{}, nil
	case Scalar, Exists:
		return r.Subquery(e)
	case IsNull, Not:
		v, err := r.Eval(e.Args[0])
		if e.Op == IsNull {
			return types.NewBit(v.IsNull()), err
		}
		if v.IsNull() {
			return v, err
		}
		return types.NewBit(!v.Bool()), err
	}
	return r.call(e)
}

func (r *Row) call(e *Expr) (types.Value, error) {
	base := len(r.stack)
	defer func() { r.stack = r.stack[:base] }()
	for _, arg := range e.Args {
		v, err := r.Eval(arg)
		if err != nil {
			return v, err
		}
		r.stack = append(r.stack, v)
	}
	return e.Eval(r.stack[base:])
}

func (r *Row) connective(e *Expr) (types.Value, error) {
	decisive := e.Op == Or
	result := types.NewBit(!decisive)
	for _, arg := range e.Args {
		switch v, err := r.Eval(arg); {
		case err != nil, !v.IsNull() && v.Bool() == decisive:
			return v, err
		case v.IsNull():
			result = v
		}
	}
	return result, nil
}

func (r *Row) choose(args []*Expr) (types.Value, error) {
	for ; len(args) > 1; args = args[2:] {
		if v, err := r.Eval(args[0]); err != nil {
			return v, err
		} else if v.Bool() {
			return r.Eval(args[1])
		}
	}
	return r.Eval(args[0])
}

// AsCall returns e, which has no subquery, as one call of Go on the columns that it uses.
func (e *Expr) AsCall() *Expr {
	columns := distinct(e.columns())
	places := map[*Column]*Expr{}
	for i, c := range columns {
		places[c] = ref(&Column{Column: c.Column, ID: i})
	}
	inner := e.substitute(places)
	return &Expr{Op: Call, Name: " expression", Type: e.Type, Args: mapped(columns, ref), Volatile: e.isVolatile(), Eval: func(args []types.Value) (types.Value, error) {
		return (&Row{Values: args}).Eval(inner)
	}}
}

// fold computes what it can of e, whose arguments are folded. What fails is left
// as it is, to fail when it runs: it may stand in a branch that is never taken.
func fold(e *Expr) *Expr {
	switch {
	case e.Query != nil, e.Volatile, e.Op <= Ref, e.Op >= Wider:
		return e
	case all(e.Args, (*Expr).isConst):
		if v, err := new(Row).Eval(e); err == nil {
			return constant(v, e.Type)
		}
	case e.Op == And, e.Op == Or:
		return foldConnective(e)
	case e.Op == Case:
		return foldCase(e)
	case e.Op == Compare && e.Name != Same && slices.ContainsFunc(e.Args, (*Expr).isNull):
		return null(bitType)
	case e.Op == Compare, e.Op == In:
		bare := *e
		bare.Args = mapped(e.Args, (*Expr).unwidened)
		return &bare
	case e.Op == Not && e.Args[0].Op == Not:
		return e.Args[0].Args[0]
	case e.Op == Coalesce:
		return foldCoalesce(e)
	}
	return e
}

// foldCoalesce drops what follows a constant that is not NULL.
func foldCoalesce(e *Expr) *Expr {
	switch last := slices.IndexFunc(e.Args, func(arg *Expr) bool { return arg.isConst() && !arg.isNull() }); last {
	case -1:
		return e
	case 0:
		return constant(e.Args[0].Value, e.Type)
	default:
		return &Expr{Op: Coalesce, Type: e.Type, Args: e.Args[:last+1]}
	}
}

func foldConnective(e *Expr) *Expr {
	var args []*Expr
	for _, arg := range e.Args {
		switch {
		case arg.Op == e.Op:
			args = append(args, arg.Args...)
		case !arg.isConst(), arg.isNull():
			args = append(args, arg)
		case arg.Value.Bool() == (e.Op == Or):
			return arg
		}
	}
	if len(args) == 1 {
		return args[0]
	}
	return &Expr{Op: e.Op, Type: bitType, Args: args}
}

func foldCase(e *Expr) *Expr {
	var args []*Expr
	rest := e.Args
	for ; len(rest) > 1; rest = rest[2:] {
		if !rest[0].isConst() {
			args = append(args, rest[:2]...)
		} else if rest[0].Value.Bool() {
			rest = rest[1:]
			break
		}
	}
	if len(args) == 0 {
		return rest[0]
	}
	return &Expr{Op: Case, Type: e.Type, Args: append(args, rest[0])}
}

// Widens reports whether every number of one type is a number of another.
func Widens(from, to types.Type) bool {
	switch f, t := from.Kind, to.Kind; {
	case t.IsInteger():
		return f.IsInteger() && f <= t
	case t == types.Decimal && (f.IsInteger() || f.IsDecimal()):
		return to.Scale >= from.Scale && WholeDigits(to) >= WholeDigits(from)
	case t == types.Float:
		return f == types.Real || f.IsInteger() && f != types.BigInt
	}
	return false
}

// WholeDigits returns how many digits an exact numeric type has room for before the point.
func WholeDigits(t types.Type) int { return max(t.Precision-t.Scale, integerDigits[t.Kind]) }

var integerDigits = map[types.Kind]int{types.Bit: 3, types.TinyInt: 3, types.SmallInt: 5, types.Int: 10, types.BigInt: 19}

// unwidened takes off the conversions that change nothing for a comparison, and would hide a column from an index.
func (e *Expr) unwidened() *Expr {
	for e.Name == "CAST" && len(e.Args) == 1 && !e.Type.Kind.IsFloat() && Widens(e.Args[0].Type, e.Type) {
		e = e.Args[0]
	}
	return e
}
