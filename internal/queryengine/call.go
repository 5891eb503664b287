package queryengine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// argument is one argument of a call, evaluated.
type argument struct {
	name      string
	value     types.Value
	isDefault bool
	output    string // the caller's variable that receives the parameter's last value
}

func (s *Session) evalArguments(ctx context.Context, args []tsql.Arg) ([]argument, error) {
	values := make([]argument, len(args))
	for i, arg := range args {
		values[i].name = arg.Name
		if arg.Output {
			values[i].output = arg.Value.(*tsql.Variable).Name
		}
		if _, values[i].isDefault = arg.Value.(*tsql.Default); values[i].isDefault {
			continue
		}
		var err error
		if values[i].value, _, err = s.data.Eval(ctx, arg.Value); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (s *Session) exec(ctx context.Context, statement *tsql.Exec) error {
	name, err := s.procedureName(statement)
	if err != nil {
		return err
	}
	args, err := s.evalArguments(ctx, statement.Args)
	if err != nil {
		return err
	}
	if systemProcedures[strings.ToLower(name.Object)].run == nil {
		if name, err = s.synonym(ctx, name); err != nil {
			return err
		}
	}
	if name.Server != "" {
		if statement.Status != "" {
			return types.Errorf(notSupported, "The return status of a remote procedure cannot be read.")
		}
		return s.callRemote(ctx, name, args)
	}
	status, err := s.call(ctx, name, args)
	if statement.Status != "" {
		if err != nil && s.rehearsal == nil {
			// Scripts test the status rather than @@ERROR, so it must not keep an earlier success.
			status = 1
		}
		if failed := s.assign(s.frame.variables, statement.Status, intValue(status)); err == nil {
			err = failed
		}
	}
	return err
}

func (s *Session) procedureName(statement *tsql.Exec) (tsql.Name, error) {
	if statement.NameVariable == "" {
		return statement.Name, nil
	}
	v, err := s.frame.variables.scalar(statement.NameVariable)
	if err != nil {
		return tsql.Name{}, err
	}
	name, err := tsql.ParseName(v.value.Str())
	if err != nil {
		return name, types.Errorf(203, "%s does not hold the name of a procedure. To run it as SQL, write EXEC (%[1]s).", statement.NameVariable)
	}
	return name, nil
}

func (s *Session) call(ctx context.Context, name tsql.Name, args []argument) (status int, err error) {
	system := name.Schema == "" || strings.EqualFold(name.Schema, "dbo") || strings.EqualFold(name.Schema, "sys")
	if lower := strings.ToLower(name.Object); system && slices.Contains(preparing, lower) {
		return s.callPrepared(ctx, lower, args)
	}
	if system && strings.EqualFold(name.Object, "sp_executesql") {
		return s.executeSQL(ctx, name, args)
	}
	if p := s.agentProcedure(name.Object); p != nil && system {
		return s.callAgent(ctx, name.Object, p, args)
	}
	if p, ok := systemProcedures[strings.ToLower(name.Object)]; ok && system {
		return 0, s.callSystem(ctx, name.Object, p, args)
	}
	procedure, err := s.objectNamed(ctx, name, ProcedureObject)
	if err != nil {
		return 0, err
	}
	if procedure == nil {
		return 0, types.Errorf(2812, "Could not find stored procedure '%s'.", name)
	}
	if err := s.host.mayRun(procedure); err != nil {
		return 0, err
	}
	batches, err := s.engine.compile(procedure.Text, procedure.QuotedIdentifierOff)
	if err != nil {
		return 0, err
	}
	definition := batches[0].code[0].statement.(*tsql.CreateProcedure)
	return s.callProgram(ctx, procedure.Name, batches[0].body, definition.Params, args, func(f *frame) { f.procedure = procedure })
}

// callProgram runs a body in a frame of its own, and then copies its OUTPUT parameters back.
func (s *Session) callProgram(ctx context.Context, name string, body *program, params []*tsql.Param, args []argument, prepare func(*frame)) (int, error) {
	bound, outputs, err := s.bindArguments(ctx, name, params, args)
	if err != nil {
		return 0, err
	}
	if err := body.check(bound); err != nil {
		return 0, inDynamicSQL(err)
	}
	f := newFrame(body, bound)
	prepare(f)
	if err := s.enter(ctx, f); err != nil {
		return 0, err
	}
	return f.status, s.returnOutputs(f.variables, outputs)
}

// outputParam pairs a parameter with the caller's variable that it sets.
type outputParam struct{ param, variable string }

func (s *Session) returnOutputs(from variables, outputs []outputParam) error {
	for _, o := range outputs {
		if err := s.assign(s.frame.variables, o.variable, from[strings.ToLower(o.param)].value); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) bindArguments(ctx context.Context, procedure string, params []*tsql.Param, args []argument) (variables, []outputParam, error) {
	given, err := matchArguments(procedure, params, args)
	if err != nil {
		return nil, nil, err
	}
	bound, err := declareParams(params)
	if err != nil {
		return nil, nil, err
	}
	var outputs []outputParam
	for i, p := range params {
		var value types.Value
		switch arg := given[i]; {
		case arg != nil && arg.output != "" && !p.Output:
			err = types.Errorf(8162, "The formal parameter \"%s\" was not declared as an OUTPUT parameter, but the actual parameter passed in requested output.", p.Name)
		case arg != nil && !arg.isDefault:
			if value = arg.value; arg.output != "" {
				outputs = append(outputs, outputParam{p.Name, arg.output})
			}
		case p.Default != nil:
			value, _, err = s.data.Eval(ctx, p.Default)
		default:
			err = types.Errorf(201, "Procedure or function '%s' expects parameter '%s', which was not supplied.", procedure, p.Name)
		}
		if err == nil {
			err = s.bindValue(bound, p.Name, value)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return bound, outputs, nil
}

// matchArguments returns each parameter's argument, or nil.
func matchArguments(procedure string, params []*tsql.Param, args []argument) ([]*argument, error) {
	given := make([]*argument, len(params))
	for i := range args {
		at, name := i, args[i].name
		if name != "" {
			at = paramIndex(params, name)
		}
		switch {
		case name == "" && i > 0 && args[i-1].name != "":
			return nil, types.Errorf(119, "Must pass parameter number %d and subsequent parameters as '@name = value'.", i+1)
		case at < 0:
			return nil, types.Errorf(8145, "%s is not a parameter for procedure %s.", name, procedure)
		case at >= len(params):
			return nil, types.Errorf(8144, "Procedure or function %s has too many arguments specified.", procedure)
		case given[at] != nil:
			return nil, types.Errorf(8143, "Parameter '%s' was supplied multiple times.", name)
		}
		given[at] = &args[i]
	}
	return given, nil
}

func paramIndex(params []*tsql.Param, name string) int {
	return slices.IndexFunc(params, func(p *tsql.Param) bool { return strings.EqualFold(p.Name, name) })
}

func (s *Session) execText(ctx context.Context, statement *tsql.ExecText) error {
	var text strings.Builder
	for _, part := range statement.Text {
		piece, err := s.evalText(ctx, part)
		if err != nil {
			return err
		}
		text.WriteString(piece)
	}
	if statement.At == "" {
		return s.runDynamic(ctx, text.String(), nil, nil)
	}
	args, err := s.evalArguments(ctx, statement.Args)
	if err != nil {
		return err
	}
	return s.execAt(ctx, statement.At, text.String(), args)
}

// executeSQL is sp_executesql, which runs in the database that its name gives.
func (s *Session) executeSQL(ctx context.Context, name tsql.Name, args []argument) (status int, err error) {
	if len(args) == 0 {
		return 0, types.Errorf(201, "Procedure or function 'sp_executesql' expects parameter '@stmt', which was not supplied.")
	}
	own := min(len(args), 2)
	if slices.ContainsFunc(args[:own], func(a argument) bool { return !a.value.IsNull() && !a.value.Kind().IsText() }) {
		return 0, types.Errorf(214, "sp_executesql expects a statement and then its parameters' declarations, both as text.")
	}
	var params []*tsql.Param
	if own == 2 {
		if params, err = tsql.ParseParams(args[1].value.Str()); err != nil {
			return 0, inDynamicSQL(syntaxError(err))
		}
	}
	if name.Database != "" {
		defer func(database string) { s.options.Database = database }(s.options.Database)
		if err := s.use(ctx, name.Database); err != nil {
			return 0, err
		}
	}
	err = s.runDynamic(ctx, args[0].value.Str(), params, args[own:])
	return s.lastError, err
}

func (s *Session) runDynamic(ctx context.Context, text string, params []*tsql.Param, args []argument) error {
	batches, err := s.engine.compile(text, s.options.quotedIdentifierOff)
	switch {
	case err != nil:
		return inDynamicSQL(err)
	case len(batches) == 0:
		s.lastError, s.rowCount = 0, 0
		return nil
	case len(batches) > 1 || batches[0].repeat != 1:
		return &failure{err: types.Errorf(102, "Incorrect syntax near 'GO': dynamic SQL is one batch."), reach: endsStatement}
	}
	_, err = s.callProgram(ctx, "sp_executesql", batches[0], params, args, func(f *frame) { f.dynamic = true })
	return err
}

// inDynamicSQL moves the place of a fault in a computed text into its message, and lets the caller go on.
func inDynamicSQL(err error) error {
	e := *asError(err)
	e.Message += fmt.Sprintf(" (line %d, column %d of the dynamic SQL)", e.Line, e.Column)
	within := tsql.Pos{Line: e.Line, Column: e.Column}
	e.Line, e.Column = 0, 0
	return &failure{err: &e, reach: endsStatement, within: within}
}
