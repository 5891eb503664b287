package pump

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/executive-sql/executive/internal/process"
	"github.com/executive-sql/executive/internal/pump/copyspec"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/format"
)

// startPiped gives the transformed rows to a program as CSV, and goes on with the CSV that it prints.
// Both wait in temporary files, since types are inferred from all of the output.
func (j *job) startPiped(ctx context.Context, table *connector.Table) (*stream, []field, error) {
	var err error
	if j.scratch, err = os.MkdirTemp("", "executive-pipe-"); err != nil {
		return nil, nil, err
	}
	input, output := filepath.Join(j.scratch, "input.csv"), filepath.Join(j.scratch, "output.csv")
	whole, mark, original := j.spec, j.mark, j.source
	defer func() { j.spec, j.mark = whole, mark }()

	before := *whole
	before.Pipe, before.Rejects = "", ""
	j.spec = &before
	if err := j.toFile(ctx, input, format.Options{EmptyRows: "keep"}, format.Replace); err != nil {
		return nil, nil, err
	}
	if err := j.runProgram(ctx, whole.Pipe, input, output); err != nil {
		return nil, nil, at("pipe", err)
	}
	piped, err := openFile(ctx, output, format.Options{Delimiter: ",", SkipRows: new(0), EmptyRows: "keep", Units: "keep", Footer: "keep"})
	if err != nil {
		return nil, nil, at("pipe", err)
	}
	original.close()
	piped.label = original.label + " through the pipe"
	j.source, j.mark, j.read, j.written = piped, nil, 0, 0
	j.spec = &copyspec.Copy{Rejects: whole.Rejects, MaxRejects: whole.MaxRejects, Watermark: whole.Watermark}
	return j.start(ctx, table)
}

func (j *job) runProgram(ctx context.Context, line, input, output string) error {
	stdin, err := os.Open(input)
	if err != nil {
		return err
	}
	defer stdin.Close()
	stdout, err := os.Create(output)
	if err != nil {
		return err
	}
	defer stdout.Close()
	env := append(process.BaseEnv(), process.ParamEnv(j.Session.Params)...)
	_, err = process.Run(ctx, process.Command{Shell: line, Env: env, Tag: j.Session.Label.Run, Output: j.Log, InFile: stdin, OutFile: stdout})
	if err != nil {
		return err
	}
	if info, err := stdout.Stat(); err == nil && info.Size() == 0 {
		return errors.New("the program printed nothing, not even the names of the columns")
	}
	return nil
}
