package scalar

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

var jsonFunctions = map[string]builtin{
	"ISJSON":                     {1, 2, bindIsJSON},
	"JSON_VALUE":                 {2, 2, bindJSONValue},
	"JSON_QUERY":                 {1, 2, bindJSONQuery},
	"JSON_PATH_EXISTS":           {2, 2, bindJSONPathExists},
	"JSON_MODIFY":                {3, 3, bindJSONModify},
	"JSON_ARRAY":                 {0, many, bindJSONArray},
	"JSON_OBJECT":                {0, many, bindJSONObject},
	"JSON_ARRAY NULL ON NULL":    {0, many, bindJSONArray},
	"JSON_OBJECT ABSENT ON NULL": {0, many, bindJSONObject},
	"STRING_ESCAPE":              {2, 2, bindStringEscape},
}

var jsonType = types.Type{Kind: types.NVarChar, Length: types.Max, Collation: types.LiteralCollation, JSON: true}

// JSONEntry is a row of OPENJSON without a WITH clause.
type JSONEntry struct {
	Key   string
	Value types.Value
	// Type is 0 for null, 1 for a string, 2 a number, 3 true or false, 4 an array and 5 an object.
	Type int
}

// OpenJSON lists the members or elements of the object or array at a path, which is "$" for the whole document.
func OpenJSON(doc, path string) ([]JSONEntry, error) {
	n, found, err := lookUpJSON(doc, path, true)
	if !found {
		return nil, err
	}
	var entries []JSONEntry
	for i, child := range n.children {
		e := JSONEntry{Key: child.key, Value: child.value()}
		if n.isArray() {
			e.Key = strconv.Itoa(i)
		}
		e.Type = slices.IndexFunc([]string{"n", `"`, "-0123456789", "tf", "[", "{"}, func(starts string) bool {
			return strings.Contains(starts, child.text()[:1])
		})
		entries = append(entries, e)
	}
	return entries, nil
}

// JSONValue is JSON_VALUE without its limit on length, as a column of OPENJSON takes a value.
func JSONValue(doc, path string) (types.Value, error) {
	n, found, err := lookUpJSON(doc, path, false)
	if !found {
		return null, err
	}
	return n.value(), nil
}

// JSONText writes a value of type t as FOR JSON does: decimals are numbers, bits are true
// or false, binary is Base64, and text whose type is marked as JSON is left as it is.
func JSONText(v types.Value, t types.Type) string {
	switch k := v.Kind(); {
	case v.IsNull():
		return "null"
	case k == types.Bit:
		return strconv.FormatBool(v.Bool())
	case k.IsFloat():
		return floatText(v.Float(), 2)
	case k.IsNumeric(), t.JSON:
		return v.String()
	case k.IsBinary():
		quoted, _ := json.Marshal([]byte(v.Str())) // bytes always marshal
		return string(quoted)
	case k.IsTemporal():
		s, _ := temporalText(v, 126) // every kind has this style
		return quoteJSON(s)
	}
	return quoteJSON(v.String())
}

var jsonEscaper = func() *strings.Replacer {
	pairs := []string{`"`, `\"`, `\`, `\\`, "/", `\/`, "\b", `\b`, "\f", `\f`, "\n", `\n`, "\r", `\r`, "\t", `\t`}
	for c := range ' ' {
		pairs = append(pairs, string(c), fmt.Sprintf(`\u%04x`, c))
	}
	return strings.NewReplacer(pairs...)
}()

func quoteJSON(s string) string { return `"` + jsonEscaper.Replace(s) + `"` }

func bindStringEscape(c *call) (types.Type, eval) {
	c.text(1)
	t := types.Of(types.NVarChar).Collate(c.text(0).Collation)
	return t, func(a []types.Value) (types.Value, error) {
		if !strings.EqualFold(a[1].Str(), "json") {
			return null, types.Errorf(13622, "An invalid value was specified for argument 2. STRING_ESCAPE knows only 'json'.")
		}
		return built(t, jsonEscaper.Replace(a[0].Str()))
	}
}

func bindIsJSON(c *call) (types.Type, eval) {
	c.text(0)
	starts := "[{"
	if len(c.args) > 1 {
		word := c.args[1].Value.Str()
		kinds := map[string]string{"VALUE": `[{"-0123456789tfn`, "SCALAR": `"-0123456789`, "ARRAY": "[", "OBJECT": "{"}
		if starts = kinds[strings.ToUpper(word)]; starts == "" {
			c.fail(types.Errorf(155, "'%s' is not a recognized isjson option.", word))
		}
	}
	return intType, func(a []types.Value) (types.Value, error) {
		doc := strings.TrimLeft(a[0].Str(), jsonSpace)
		return truth(json.Valid([]byte(doc)) && strings.Contains(starts, doc[:1])), nil
	}
}

func bindJSONValue(c *call) (types.Type, eval) {
	c.text(1)
	t := types.Sized(types.NVarChar, 4000).Collate(c.text(0).Collation)
	return t, func(a []types.Value) (types.Value, error) {
		n, found, err := lookUpJSON(a[0].Str(), a[1].Str(), false)
		if !found {
			return null, err
		}
		if v := n.value(); count(v.Str(), t.Kind) <= int64(t.Length) {
			return v, nil
		}
		if p, _ := parseJSONPath(a[1].Str()); p.strict {
			return null, types.Errorf(13625, "String value in the specified JSON path would be truncated.")
		}
		return null, nil
	}
}

func bindJSONQuery(c *call) (types.Type, eval) {
	c.text(1)
	return jsonType.Collate(c.text(0).Collation), func(a []types.Value) (types.Value, error) {
		path := "$"
		if len(a) > 1 {
			path = a[1].Str()
		}
		n, found, err := lookUpJSON(a[0].Str(), path, true)
		if !found {
			return null, err
		}
		return types.NewText(n.text()), nil
	}
}

func bindJSONPathExists(c *call) (types.Type, eval) {
	c.text(0)
	c.text(1)
	return intType, func(a []types.Value) (types.Value, error) {
		root, p, err := openJSON(a[0].Str(), a[1].Str())
		found := err == nil
		if found {
			_, found = root.find(p.steps)
		}
		return truth(found), nil
	}
}

func bindJSONModify(c *call) (types.Type, eval) {
	c.TakesNulls = true
	c.text(1)
	if k := c.kind(2); k != types.Null && !k.IsText() && !k.IsNumeric() {
		c.reject(2)
	}
	t := jsonType.Collate(c.text(0).Collation)
	return t, func(a []types.Value) (types.Value, error) {
		if a[0].IsNull() {
			return null, nil
		}
		root, p, err := openJSON(a[0].Str(), a[1].Str())
		if err != nil {
			return null, err
		}
		doc, err := root.modify(p, JSONText(a[2], c.Params[2]))
		if err != nil {
			return null, err
		}
		return built(t, doc)
	}
}

// modify returns the document with one value set, added or removed, and the rest as it was written.
func (n jsonNode) modify(p jsonPath, value string) (string, error) {
	target, found := n.find(p.steps)
	switch {
	case found && p.appends && target.isArray():
		return target.with(value), nil
	case found && p.appends:
		return n.doc, p.missing(13621, "Array")
	case len(p.steps) == 0:
		return "", types.Errorf(13619, "Unsupported JSON path found in argument 2 of JSON_MODIFY.")
	}
	last := p.steps[len(p.steps)-1]
	removes := value == "null" && !p.strict && !p.appends && last.index < 0
	switch {
	case found && removes:
		return target.removed(), nil
	case found:
		return n.doc[:target.start] + value + n.doc[target.end:], nil
	case p.appends:
		value = "[" + value + "]"
	}
	parent, found := n.find(p.steps[:len(p.steps)-1])
	if !found || !parent.isObject() || last.index >= 0 || p.strict || removes {
		return n.doc, p.missing(13608, "Property")
	}
	return parent.with(quoteJSON(last.key) + ":" + value), nil
}

// with returns the document with an item added at the end of the object or array n.
func (n jsonNode) with(item string) string {
	if strings.Trim(n.doc[n.start+1:n.end-1], jsonSpace) != "" {
		item = "," + item
	}
	return n.doc[:n.end-1] + item + n.doc[n.end-1:]
}

// removed returns the document without the member n and one comma beside it.
func (n jsonNode) removed() string {
	before, after := n.doc[:n.from], n.doc[n.end:]
	if rest, ok := strings.CutPrefix(strings.TrimLeft(after, jsonSpace), ","); ok {
		return before + rest
	}
	return strings.TrimSuffix(strings.TrimRight(before, jsonSpace), ",") + after
}

func bindJSONArray(c *call) (types.Type, eval) {
	c.TakesNulls = true
	return jsonType, func(a []types.Value) (types.Value, error) {
		var items []string
		for i, v := range a {
			if !v.IsNull() || c.Name != "JSON_ARRAY" {
				items = append(items, JSONText(v, c.Params[i]))
			}
		}
		return built(jsonType, "["+strings.Join(items, ",")+"]")
	}
}

// bindJSONObject takes keys and values in turn.
func bindJSONObject(c *call) (types.Type, eval) {
	c.TakesNulls = true
	if len(c.args)%2 != 0 {
		c.fail(types.Errorf(174, "The json_object function requires a value for each key."))
	}
	return jsonType, func(a []types.Value) (types.Value, error) {
		var members []string
		for i := 0; i < len(a); i += 2 {
			if a[i].IsNull() {
				return null, types.Errorf(13638, "A key of JSON_OBJECT cannot be NULL.")
			}
			if !a[i+1].IsNull() || c.Name == "JSON_OBJECT" {
				members = append(members, quoteJSON(a[i].String())+":"+JSONText(a[i+1], c.Params[i+1]))
			}
		}
		return built(jsonType, "{"+strings.Join(members, ",")+"}")
	}
}
