package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/term"

	"github.com/executive-sql/executive/api/client"
	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

var (
	quitLine = regexp.MustCompile(`(?i)^\s*(exit|quit|\\q)\s*;?\s*$`)
	goLine   = regexp.MustCompile(`(?i)^\s*go(\s+\d+)?\s*;?\s*$`)

	quotedOrComment = regexp.MustCompile(`'[^']*'|"[^"]*"|\[[^\]]*\]|--.*|/\*(?s:.*?)\*/`)
)

// The errors of text that goes on in the next line.
const (
	unclosedQuote   = 105
	unclosedComment = 113
)

// converse prompts for scripts and runs them in one session.
func (c *cli) converse(runner, lookups scriptRunner, format string) error {
	c.say("End a statement with ; or a batch with GO. Tab completes, Ctrl-C cancels, and Ctrl-D or exit leaves.")
	keys := &keyboard{in: bufio.NewReader(os.Stdin)}
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{keys, c.log}, "")
	completer, history := &completer{ctx: c.ctx, runner: lookups, out: editor}, openHistory(editor.History)
	editor.AutoCompleteCallback = completer.complete
	for script := ""; ; {
		completer.script = script
		line, err := c.readLine(editor, script == "")
		switch {
		case errors.Is(err, io.EOF):
			c.say("")
			return nil
		case quitLine.MatchString(line):
			return nil
		case err != nil:
			return err
		case keys.takeInterrupt() || strings.TrimSpace(script+line) == "":
			script = ""
			continue
		}
		if script += line + "\n"; goLine.MatchString(line) || isComplete(script) {
			history.add(script)
			if err := c.runTyped(runner, script, format); err != nil {
				return err
			}
			script = ""
		}
	}
}

func (c *cli) readLine(editor *term.Terminal, fresh bool) (string, error) {
	fd := int(os.Stdin.Fd())
	cooked, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer term.Restore(fd, cooked) //nolint:errcheck // the terminal has gone
	if columns, rows, err := term.GetSize(fd); err == nil && columns > 0 {
		_ = editor.SetSize(columns, rows) // only repainting can fail
	}
	if editor.SetPrompt("  -> "); fresh {
		editor.SetPrompt("sql> ")
	}
	return unlessInterrupted(c, editor.ReadLine)
}

// isComplete reports whether a script ends with a semicolon, and is not within a block that has yet to end.
func isComplete(script string) bool {
	code := quotedOrComment.ReplaceAllStringFunc(script, func(match string) string {
		if match[0] == '-' || match[0] == '/' {
			return " "
		}
		return "x"
	})
	if !strings.HasSuffix(strings.TrimSpace(code), ";") {
		return false
	}
	if queryengine.Check(script) == nil {
		return true
	}
	// A script that wants more is faulted only at whatever follows it.
	failure, ok := errors.AsType[*types.Error](queryengine.Check(script + ")"))
	return !ok || (failure.Line <= strings.Count(script, "\n") && failure.Number != unclosedQuote && failure.Number != unclosedComment)
}

// runTyped runs a script that Ctrl-C cancels. It returns only an error that ends the session.
func (c *cli) runTyped(runner scriptRunner, script, format string) error {
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	c.onInterrupt.Store(&cancel)
	defer c.onInterrupt.Store(nil)

	err := c.printScript(ctx, runner, script, format)
	problem, _ := errors.AsType[*client.Problem](err)
	switch {
	case err == nil || errors.Is(err, errReported):
	case c.ctx.Err() == nil && ctx.Err() != nil:
		c.say("Cancelled.")
	case problem != nil && problem.SQL != nil:
		c.say("%v", err)
	default:
		return err
	}
	return nil
}

// A keyboard turns Ctrl-C into Enter and notes it, since the line editor would take it for the end of input.
type keyboard struct {
	in          *bufio.Reader
	interrupted bool
}

func (k *keyboard) Read(p []byte) (int, error) {
	n, err := k.in.Read(p[:1])
	switch {
	case n == 1 && p[0] == 'C'-'@':
		p[0], k.interrupted = '\r', true
	case n == 1 && p[0] == '\t' && k.in.Buffered() > 0:
		p[0] = ' ' // it was pasted, and asks for no completion
	}
	return n, err
}

func (k *keyboard) takeInterrupt() (was bool) {
	was, k.interrupted = k.interrupted, false
	return was
}
