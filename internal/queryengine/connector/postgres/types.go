package postgres

import (
	"encoding/hex"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

const (
	oidText  = pgtype.TextOID
	oidBytea = pgtype.ByteaOID
)

// builtin lists the types that T-SQL has too. All others travel as text.
var builtin = map[uint32]struct {
	name string
	kind types.Kind
}{
	pgtype.BoolOID:        {"bool", types.Bit},
	pgtype.Int2OID:        {"int2", types.SmallInt},
	pgtype.Int4OID:        {"int4", types.Int},
	pgtype.Int8OID:        {"int8", types.BigInt},
	pgtype.OIDOID:         {"oid", types.BigInt},
	pgtype.Float4OID:      {"float4", types.Real},
	pgtype.Float8OID:      {"float8", types.Float},
	pgtype.NumericOID:     {"numeric", types.Decimal},
	pgtype.TextOID:        {"text", types.NVarChar},
	pgtype.VarcharOID:     {"varchar", types.NVarChar},
	pgtype.NameOID:        {"name", types.NVarChar},
	pgtype.BPCharOID:      {"bpchar", types.NChar},
	pgtype.ByteaOID:       {"bytea", types.VarBinary},
	pgtype.UUIDOID:        {"uuid", types.UniqueIdentifier},
	pgtype.DateOID:        {"date", types.Date},
	pgtype.TimeOID:        {"time", types.Time},
	pgtype.TimestampOID:   {"timestamp", types.DateTime2},
	pgtype.TimestamptzOID: {"timestamptz", types.DateTimeOffset},
}

// column maps a type, given by its OID, its modifier (-1 for none) and its name.
func (s *Source) column(name string, oid uint32, modifier int, typeName string) connector.Column {
	c := connector.Column{Column: types.Column{Name: name, Nullable: true}, NativeType: typeName}
	const header = 4 // that lengths and precisions include
	switch kind := builtin[oid].kind; {
	case typeName == "citext":
		c.Type = session.Text(types.NVarChar, 0, types.Collation{IgnoreCase: true, Opaque: typeName})
	case kind == types.Null:
		c.Type, c.AsText = session.Text(types.NVarChar, 0, types.Collation{}), true
	case kind.IsText():
		c.NativeLength = max(modifier-header, 0)
		if oid == pgtype.NameOID {
			c.NativeLength = nameLimit
		}
		c.Type = session.Text(kind, c.NativeLength, types.Collation{IgnoreTrailingSpaces: kind == types.NChar})
	case kind == types.Decimal && modifier < 0:
		c.Type, c.AnyScale = types.DecimalOf(types.MaxPrecision, s.numericScale), true
	case kind == types.Decimal:
		modifier -= header
		c.Type = session.Decimal(modifier>>16, (modifier&0x7ff^0x400)-0x400) // the scale has 11 bits and a sign
	case kind.IsTemporal() && kind != types.Date:
		if modifier < 0 {
			modifier = 6
		}
		c.Type = types.TimeOf(kind, modifier)
	default:
		c.Type = types.Of(kind)
	}
	return c
}

// engineRequest binds typed arguments. Text is left untyped, as a quoted literal is, so that it suits an enum too.
func engineRequest(statement connector.Statement) request {
	r := request{sql: statement.SQL}
	for _, arg := range statement.Args {
		var text []byte
		switch kind := arg.Kind(); {
		case kind.IsBinary():
			text = hex.AppendEncode([]byte(`\x`), []byte(arg.Str()))
		case kind != types.Null:
			text = arg.Append([]byte{})
		}
		r.args, r.oids = append(r.args, text), append(r.oids, argumentOIDs[arg.Kind()])
	}
	return r
}

var argumentOIDs = map[types.Kind]uint32{
	types.Bit: pgtype.BoolOID, types.TinyInt: pgtype.Int2OID, types.SmallInt: pgtype.Int2OID, types.Int: pgtype.Int4OID, types.BigInt: pgtype.Int8OID,
	types.Real: pgtype.Float4OID, types.Float: pgtype.Float8OID,
	types.Decimal: pgtype.NumericOID, types.Money: pgtype.NumericOID, types.SmallMoney: pgtype.NumericOID,
	types.Binary: pgtype.ByteaOID, types.VarBinary: pgtype.ByteaOID, types.UniqueIdentifier: pgtype.UUIDOID,
	types.Date: pgtype.DateOID, types.Time: pgtype.TimeOID, types.DateTimeOffset: pgtype.TimestamptzOID,
	types.SmallDateTime: pgtype.TimestampOID, types.DateTime: pgtype.TimestampOID, types.DateTime2: pgtype.TimestampOID,
}
