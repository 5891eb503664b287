package scalar

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// jsonPath is a path such as `strict $.a."b c"[0]`.
type jsonPath struct {
	appends, strict bool
	steps           []jsonStep
}

// jsonStep is an array's index or, if that is -1, an object's key.
type jsonStep struct {
	key   string
	index int
}

// maxJSONSteps is SQL Server's own limit on nesting.
const maxJSONSteps = 128

var (
	pathStart = regexp.MustCompile(`^\s*(append\s+)?(lax\s*|strict\s*)?\$\s*`)
	pathStep  = regexp.MustCompile(`^(?:\.([\pL\pN_]+)|\.("(?:[^"\\]|\\.)*")|\[\s*(\d{1,9})\s*\])\s*`)
)

func parseJSONPath(text string) (p jsonPath, err error) {
	rest := text
	match := pathStart.FindStringSubmatch(rest)
	if match != nil {
		p.appends, p.strict = match[1] != "", strings.HasPrefix(match[2], "strict")
	}
	for match != nil && len(p.steps) <= maxJSONSteps {
		if rest = rest[len(match[0]):]; rest == "" {
			return p, nil
		}
		if match = pathStep.FindStringSubmatch(rest); match == nil {
			break
		}
		step := jsonStep{key: match[1], index: -1}
		if match[3] != "" {
			step.index = figure(match[3])
		}
		if match[2] != "" && json.Unmarshal([]byte(match[2]), &step.key) != nil {
			break
		}
		p.steps = append(p.steps, step)
	}
	return p, types.Errorf(13607, "JSON path '%s' is not properly formatted at position %d.", types.Excerpt(text), len(text)-len(rest))
}

// jsonNode is the place of one value in a valid document. For a member, from is where its key starts.
type jsonNode struct {
	doc              string
	key              string
	from, start, end int
}

const jsonSpace = " \t\r\n"

// parseJSON returns the object or array that doc holds.
func parseJSON(doc string) (jsonNode, error) {
	n := jsonNode{doc: doc, start: len(doc) - len(strings.TrimLeft(doc, jsonSpace)), end: len(strings.TrimRight(doc, jsonSpace))}
	if !json.Valid([]byte(doc)) || !n.nested() {
		return n, types.Errorf(13609, "JSON text is not properly formatted: '%s'.", types.Excerpt(doc))
	}
	return n, nil
}

func (n jsonNode) text() string   { return n.doc[n.start:n.end] }
func (n jsonNode) isObject() bool { return n.doc[n.start] == '{' }
func (n jsonNode) isArray() bool  { return n.doc[n.start] == '[' }
func (n jsonNode) nested() bool   { return n.isObject() || n.isArray() }

// value returns a string without its quotes, null as NULL, and anything else as it is written.
func (n jsonNode) value() types.Value {
	switch s := n.text(); s[0] {
	case 'n':
		return null
	case '"':
		_ = json.Unmarshal([]byte(s), &s) // The document is valid.
		return types.NewText(s)
	default:
		return types.NewText(s)
	}
}

// children yields the members of an object or the elements of an array, with their indexes.
func (n jsonNode) children(yield func(int, jsonNode) bool) {
	if !n.nested() {
		return
	}
	// The document is valid, so the decoder cannot fail.
	d := json.NewDecoder(strings.NewReader(n.text()))
	_, _ = d.Token()
	var raw json.RawMessage
	for i := 0; d.More(); i++ {
		child := jsonNode{doc: n.doc}
		child.from = len(n.doc) - len(strings.TrimLeft(n.doc[n.start+int(d.InputOffset()):], jsonSpace+","))
		if n.isObject() {
			key, _ := d.Token()
			child.key, _ = key.(string)
		}
		_ = d.Decode(&raw)
		child.end = n.start + int(d.InputOffset())
		if child.start = child.end - len(raw); !yield(i, child) {
			return
		}
	}
}

// find follows steps from n. Of two members with one key, it takes the first.
func (n jsonNode) find(steps []jsonStep) (jsonNode, bool) {
	if len(steps) == 0 {
		return n, true
	}
	for i, child := range n.children {
		if step := steps[0]; n.isArray() && i == step.index || n.isObject() && step.index < 0 && child.key == step.key {
			return child.find(steps[1:])
		}
	}
	return n, false
}

// missing returns an error in strict mode only.
func (p jsonPath) missing(number int, what string) error {
	if !p.strict {
		return nil
	}
	return types.Errorf(number, "%s cannot be found in the specified JSON path.", what)
}

func openJSON(doc, path string) (jsonNode, jsonPath, error) {
	p, err := parseJSONPath(path)
	if err != nil {
		return jsonNode{}, p, err
	}
	root, err := parseJSON(doc)
	return root, p, err
}

// lookUpJSON finds an object or array, if nested is set, or else a scalar. In lax mode a miss is not an error.
func lookUpJSON(doc, path string, nested bool) (n jsonNode, found bool, err error) {
	root, p, err := openJSON(doc, path)
	if err != nil {
		return n, false, err
	}
	switch n, found = root.find(p.steps); {
	case !found:
		return n, false, p.missing(13608, "Property")
	case n.nested() == nested:
		return n, true, nil
	case nested:
		return n, false, p.missing(13624, "Object or array")
	}
	return n, false, p.missing(13623, "Scalar value")
}
