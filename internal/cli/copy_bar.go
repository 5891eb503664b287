package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/executive-sql/executive/internal/pump"
)

// A progressBar shows a copy's rows, rate and time left, on a terminal only. Its log goes above the bar.
type progressBar struct {
	log    io.Writer
	screen *mpb.Progress
	bar    *mpb.Bar
	latest atomic.Pointer[pump.Progress]
}

const barSteps = 1000

func newProgressBar(log io.Writer) *progressBar {
	p := &progressBar{log: log}
	if file, ok := log.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return p
	}
	p.latest.Store(&pump.Progress{})
	p.screen = mpb.New(mpb.WithOutput(log), mpb.WithWidth(30))
	p.log, p.bar = p.screen, p.screen.AddBar(barSteps,
		mpb.PrependDecorators(decor.Any(func(decor.Statistics) string { return fmt.Sprintf("%.30s", plainLines(p.latest.Load().Table)) })),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return p.latest.Load().String() })))
	return p
}

func (p *progressBar) show(progress pump.Progress) {
	if p.bar != nil {
		progress.Table = filepath.Base(progress.Table[strings.LastIndexByte(progress.Table, '#')+1:])
		p.latest.Store(&progress)
		p.bar.SetCurrent(int64(progress.Part * (barSteps - 1))) // a full bar could not start again for the next table
	}
}

func (p *progressBar) Write(text []byte) (int, error) {
	_, err := io.WriteString(p.log, plainLines(string(text)))
	return len(text), err
}

func (p *progressBar) end() {
	if p.bar != nil {
		p.bar.Abort(true)
		p.screen.Wait()
	}
}
