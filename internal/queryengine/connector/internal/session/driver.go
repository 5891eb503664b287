package session

import (
	"database/sql/driver"
	"io"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/sqltext"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// DriverCursor is a Cursor over the rows of a database/sql driver.
type DriverCursor struct {
	Rows driver.Rows
	Want []types.Column
	// Append adds column i's value to its vector.
	Append func(i int, v *types.Vector, value driver.Value) error
	// Fail translates the driver's errors.
	Fail func(error) error
	// Finish, if set, replaces Rows.Close. It returns an error that follows the rows.
	Finish func() error

	values []driver.Value
	done   bool
}

// Columns implements Cursor.
func (c *DriverCursor) Columns() []types.Column { return c.Want }

// Fill implements Cursor.
func (c *DriverCursor) Fill(b *types.Batch) error {
	if c.values == nil {
		c.values = make([]driver.Value, len(c.Want))
	}
	for !b.Full() {
		if more, err := Next(c.Rows, c.values); err != nil {
			return c.Fail(err)
		} else if !more {
			if err := c.Drain(); err != nil {
				return err
			}
			return io.EOF
		}
		for i, value := range c.values {
			if err := c.Append(i, &b.Vectors[i], value); err != nil {
				return Unreadable(b, c.Want[i].Name, err,
					func(i int, v *types.Vector) error { return c.Append(i, v, c.values[i]) },
					func(i int) []byte { return Display(c.values[i], false) })
			}
		}
		b.EndRow()
	}
	return nil
}

// Drain implements Cursor.
func (c *DriverCursor) Drain() error {
	if c.done {
		return nil
	}
	c.done = true
	if c.Finish != nil {
		return c.Fail(c.Finish())
	}
	return c.Fail(c.Rows.Close())
}

// Next reads a row, and reports whether there was one.
func Next(rows driver.Rows, values []driver.Value) (bool, error) {
	err := rows.Next(values)
	if err == io.EOF { //nolint:errorlint // a lost connection may wrap io.EOF, and is no end of the rows
		return false, nil
	}
	return err == nil, err
}

// Emit passes one result to a script's sink, and returns the number of its rows.
func Emit(rows driver.Rows, sink connector.Sink, display func(i int, value driver.Value) []byte) (count int64, err error) {
	names := rows.Columns()
	if len(names) > 0 {
		sink.Columns(names)
	}
	values, texts := make([]driver.Value, len(names)), make([][]byte, len(names))
	for ; ; count++ {
		if more, err := Next(rows, values); !more {
			return count, err
		}
		for i, value := range values {
			texts[i] = display(i, value)
		}
		if len(names) > 0 {
			sink.Row(texts)
		}
	}
}

// DriverArgs numbers the engine's arguments for a driver.
func DriverArgs(args []types.Value, convert func(types.Value) driver.Value) []driver.NamedValue {
	named := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		named[i].Ordinal = i + 1
		if !arg.IsNull() {
			named[i].Value = convert(arg)
		}
	}
	return named
}

// ScriptArgs numbers a script's arguments for a driver.
func ScriptArgs(args []sqltext.Arg) []driver.NamedValue {
	named := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: arg.Value}
	}
	return named
}

// PlainArg passes numbers and bytes as they are, and everything else, decimals and times too, as text.
func PlainArg(v types.Value) driver.Value {
	switch k := v.Kind(); {
	case k.IsInteger():
		return v.Int()
	case k.IsFloat():
		return v.Float()
	case k.IsBinary():
		return []byte(v.Str())
	}
	return v.String()
}

// Refusing returns a cursor that fails with err at once. Its query is then stopped, rather than read to the end.
func Refusing(cursor Cursor, err error) Cursor { return refusing{cursor, err} }

type refusing struct {
	Cursor
	err error
}

func (r refusing) Fill(*types.Batch) error { return r.err }
