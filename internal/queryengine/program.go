package queryengine

import (
	"errors"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// program is a batch or a procedure's body, laid out flat so that GOTO is a plain jump.
type program struct {
	code                []instruction
	catches             []int // where each CATCH block begins
	declared            []declaration
	free                []*tsql.Variable // used but not declared, so they must be parameters
	repeat              int
	quotedIdentifierOff bool     // as the batch was read, which depends on no branch
	body                *program // of the procedure that this batch creates
}

// instruction is a statement, a test (the statement is an IF or a WHILE) or, with no statement, a jump.
type instruction struct {
	statement tsql.Statement
	condition tsql.Expr
	target    int // of a jump, or of a test that is not true
	resume    int // where to go on after an error that ends only this statement
	try       int // the innermost TRY around it, as an index into catches, or none
	catch     int // likewise the innermost CATCH
}

const none = -1

type declaration struct {
	at   tsql.Pos
	name string
	variable
}

type scriptKey struct {
	text                string
	quotedIdentifierOff bool
}

func (e *Engine) compile(script string, quotedIdentifierOff bool) ([]*program, error) {
	return e.scripts.get(scriptKey{script, quotedIdentifierOff}, len(script), func() ([]*program, error) {
		return compileScript(script, quotedIdentifierOff, e.options.Lenient)
	})
}

func compileScript(script string, quotedIdentifierOff, lenient bool) ([]*program, error) {
	batches, err := tsql.Split(script)
	if err != nil {
		return nil, syntaxError(err)
	}
	programs := make([]*program, len(batches))
	for i, batch := range batches {
		if programs[i], err = compileBatch(batch, quotedIdentifierOff, lenient); err != nil {
			return nil, err
		}
		for _, in := range programs[i].code {
			if set, ok := in.statement.(*tsql.SetOption); ok && (slices.Contains(set.Names, "QUOTED_IDENTIFIER") || slices.Contains(set.Names, "ANSI_DEFAULTS")) {
				quotedIdentifierOff = !set.On
			}
		}
	}
	return programs, nil
}

func compileBatch(batch tsql.Batch, quotedIdentifierOff, lenient bool) (*program, error) {
	body, err := tsql.Parse(batch.Text, tsql.Options{QuotedIdentifierOff: quotedIdentifierOff, Line: batch.Line, Lenient: lenient})
	if err != nil {
		return nil, syntaxError(err)
	}
	// What the compiler faults, such as a variable of an unknown type, fails again where a lenient run meets it.
	p, err := compileBody(body)
	if err != nil && !lenient {
		return nil, err
	}
	p.repeat, p.quotedIdentifierOff = batch.Repeat, quotedIdentifierOff
	return p, nil
}

// syntaxError gives a parser's error the form in which T-SQL raises it.
func syntaxError(err error) error {
	e, ok := errors.AsType[*tsql.Error](err)
	if !ok {
		return err
	}
	return &types.Error{Number: e.Number, Severity: 15, State: 1, Message: e.Message, Line: e.Line, Column: e.Column}
}

// check verifies that the program's variables, with these parameters, are each declared once.
func (p *program) check(params variables) error {
	for _, v := range p.free {
		if _, ok := params[strings.ToLower(v.Name)]; !ok {
			return undeclared(v.Name).At(v.Line, v.Column)
		}
	}
	for _, d := range p.declared {
		if _, ok := params[d.name]; ok {
			return errorAt(d.at, 134, "The variable name '%s' has already been declared, as a parameter.", d.name)
		}
	}
	return nil
}

type compiler struct {
	*program
	try, catch int
	loop       *loop
	labels     map[string]int
	gotos      map[int]string
	known      map[string]bool               // true once declared, false once used without
	tables     map[string]*tsql.DeclareTable // the table variables whose DECLARE may not have run
	branches   int                           // how many IFs and WHILEs are around the statement
	err        error
}

type loop struct {
	start  int
	breaks []int
}

func compileBody(body []tsql.Statement) (*program, error) {
	c := &compiler{
		program: &program{}, try: none, catch: none,
		labels: map[string]int{}, gotos: map[int]string{}, known: map[string]bool{}, tables: map[string]*tsql.DeclareTable{},
	}
	c.statements(body)
	for at, label := range c.gotos {
		c.code[at].target = c.labels[strings.ToLower(label)]
	}
	return c.program, c.err
}

func (c *compiler) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *compiler) emit(in instruction) int {
	in.try, in.catch, in.resume = c.try, c.catch, len(c.code)+1
	c.code = append(c.code, in)
	return len(c.code) - 1
}

// land points jumps at the next instruction.
func (c *compiler) land(jumps ...int) {
	for _, at := range jumps {
		c.code[at].target = len(c.code)
	}
}

func (c *compiler) statements(body []tsql.Statement) {
	for _, statement := range body {
		c.statement(statement)
	}
}

func (c *compiler) statement(statement tsql.Statement) {
	switch s := statement.(type) {
	case *tsql.Block:
		c.statements(s.Body)
	case *tsql.If:
		c.ifElse(s)
	case *tsql.While:
		c.while(s)
	case *tsql.TryCatch:
		c.tryCatch(s)
	case *tsql.Break:
		c.loop.breaks = append(c.loop.breaks, c.emit(instruction{}))
	case *tsql.Continue:
		c.emit(instruction{target: c.loop.start})
	case *tsql.Label:
		c.labels[strings.ToLower(s.Name)] = len(c.code)
	case *tsql.Goto:
		c.gotos[c.emit(instruction{})] = s.Label
	case *tsql.Declare:
		c.declare(s)
	case *tsql.DeclareTable:
		if c.branches > 0 || len(c.gotos) > 0 || c.try != none || c.catch != none {
			c.tables[strings.ToLower(s.Table.Name.Object)] = s
		}
		c.emit(instruction{statement: s})
	case *tsql.CreateProcedure:
		c.procedure(s)
	case *tsql.CreateFunction:
		_, err := compileFunction(s)
		c.fail(err)
		c.emit(instruction{statement: s})
	default:
		c.uses(s)
		c.emit(instruction{statement: s})
	}
}

func (c *compiler) test(statement tsql.Statement, condition tsql.Expr) int {
	c.uses(condition)
	return c.emit(instruction{statement: statement, condition: condition})
}

func (c *compiler) ifElse(s *tsql.If) {
	c.branches++
	defer func() { c.branches-- }()
	test := c.test(s, s.Cond)
	c.statement(s.Then)
	if s.Else == nil {
		c.land(test)
	} else {
		skip := c.emit(instruction{})
		c.land(test)
		c.statement(s.Else)
		c.land(skip)
	}
	c.code[test].resume = len(c.code)
}

func (c *compiler) while(s *tsql.While) {
	c.branches++
	defer func() { c.branches-- }()
	outer, test := c.loop, c.test(s, s.Cond)
	c.loop = &loop{start: test, breaks: []int{test}}
	c.statement(s.Body)
	c.emit(instruction{target: test})
	c.land(c.loop.breaks...)
	c.loop, c.code[test].resume = outer, len(c.code)
}

func (c *compiler) tryCatch(s *tsql.TryCatch) {
	try, catch, index := c.try, c.catch, len(c.catches)
	c.catches = append(c.catches, 0)
	c.try = index
	c.statements(s.Try)
	skip := c.emit(instruction{})
	c.try, c.catch, c.catches[index] = try, index, len(c.code)
	c.statements(s.Catch)
	c.catch = catch
	c.land(skip)
}

// declare records variables for the whole batch: in T-SQL they exist whether or not their DECLARE runs.
func (c *compiler) declare(s *tsql.Declare) {
	assigns := false
	for _, d := range s.Variables {
		if d.Value != nil {
			assigns = true
			c.uses(d.Value)
		}
		name := strings.ToLower(d.Name)
		if c.known[name] {
			c.fail(errorAt(d.Pos, 134, "The variable name '%s' has already been declared. Variable names must be unique within a batch or procedure.", d.Name))
		}
		v, err := newVariable(d.Type)
		c.fail(err)
		c.known[name], c.declared = true, append(c.declared, declaration{d.Pos, name, v})
	}
	if assigns {
		c.emit(instruction{statement: s})
	}
}

func (c *compiler) procedure(s *tsql.CreateProcedure) {
	params, err := declareParams(s.Params)
	c.fail(err)
	c.body, err = compileBody(s.Body)
	c.fail(err)
	c.fail(c.body.check(params))
	c.emit(instruction{statement: s})
}

// uses notes the variables that a node reads or sets.
func (c *compiler) uses(node tsql.Node) {
	tsql.Inspect(node, func(n tsql.Node) bool {
		switch n := n.(type) {
		case *tsql.Variable:
			c.use(n.Pos, n.Name)
		case *tsql.Table:
			// A table variable exists whether or not its DECLARE ran, and declaring it again changes nothing.
			if declare := c.tables[strings.ToLower(n.Name.Object)]; declare != nil {
				c.emit(instruction{statement: declare})
			}
		case *tsql.SetVariable:
			c.use(n.Pos, n.Name)
		case *tsql.Fetch:
			c.use(n.Pos, n.Into...)
		case *tsql.Exec:
			c.use(n.Pos, n.Status, n.NameVariable)
		case *tsql.Select:
			for _, item := range n.Items {
				c.use(item.Pos, item.Variable)
			}
		case *tsql.SetOption:
			c.fail(checkOption(n))
		}
		return true
	})
}

func (c *compiler) use(at tsql.Pos, names ...string) {
	for _, name := range names {
		key := strings.ToLower(name)
		if _, seen := c.known[key]; name != "" && !seen && globals[key].get == nil {
			c.known[key], c.free = false, append(c.free, &tsql.Variable{Pos: at, Name: name})
		}
	}
}
