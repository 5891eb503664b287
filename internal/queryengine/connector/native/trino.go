package native

import (
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

func quoteText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// TrinoLiteral writes a value as a constant of its own type. Trino takes values in no other way.
func TrinoLiteral(v types.Value) string {
	switch k := v.Kind(); {
	case v.IsNull():
		return "NULL"
	case k == types.Bit:
		return strconv.FormatBool(v.Bool())
	case k.IsInteger():
		return v.String()
	case k.IsText():
		return quoteText(v.Str())
	case k.IsBinary():
		return "X'" + hex.EncodeToString([]byte(v.Str())) + "'"
	case k.IsDecimal():
		return "DECIMAL " + quoteText(v.String())
	case k == types.Real:
		return "REAL " + quoteText(strconv.FormatFloat(v.Float(), 'e', -1, 32))
	case k == types.Float:
		return "DOUBLE " + quoteText(strconv.FormatFloat(v.Float(), 'e', -1, 64))
	case k == types.UniqueIdentifier:
		return "UUID " + quoteText(v.String())
	case k == types.Date:
		return "DATE " + quoteText(v.String())
	case k == types.Time:
		return "TIME " + quoteText(v.String())
	}
	return "TIMESTAMP " + quoteText(v.String())
}
