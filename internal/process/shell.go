package process

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"unicode"
)

// Interpreters are the shells that a command's text may be for, besides the system's own.
var Interpreters = []string{"sh", "bash", "cmd", "powershell", "pwsh"}

// runScript takes the script from the environment, where no quoting can change it. Left
// alone, PowerShell would carry on after an error, succeed after a program had failed,
// and at an exit drop the table that it was about to print.
const runScript = `$ErrorActionPreference = 'Stop'; $ProgressPreference = 'SilentlyContinue'; ` +
	`try { [Console]::OutputEncoding = New-Object Text.UTF8Encoding $false } catch {}; ` +
	`$executiveOut = { Out-Host }.GetSteppablePipeline(); $executiveOut.Begin($true); ` +
	`try { & ([ScriptBlock]::Create($env:EXECUTIVE_SCRIPT)) | ForEach-Object { $executiveOut.Process($_) } } ` +
	`finally { $executiveOut.End() }; exit $LASTEXITCODE`

// interpreted returns the command as a line for the system's shell, or as a program and its arguments.
// The caller removes the batch file, if one is named.
func (c Command) interpreted() (_ Command, batchFile string, err error) {
	windows := runtime.GOOS == "windows"
	switch name := c.Interpreter; {
	case c.Shell == "":
	case name == "cmd" && !windows:
		err = errors.New("the shell cmd is only on Windows")
	case name == "powershell" || name == "pwsh":
		if !windows {
			name = "pwsh"
		}
		c.Env = append(slices.Clip(c.Env), "EXECUTIVE_SCRIPT="+c.Shell, "NO_COLOR=1")
		c.Shell, c.Argv = "", []string{name, "-NoLogo", "-NoProfile", "-NonInteractive", "-Command", runScript}
	case name == "sh" || name == "bash":
		c.Shell, c.Argv = "", []string{name, "-c", c.Shell}
	case windows:
		// Given several lines, cmd runs the first and drops the rest without a word.
		if c.Shell = strings.TrimSpace(c.Shell); strings.Contains(c.Shell, "\n") {
			batchFile, err = writeBatch(c.Shell)
			c.Shell = `"` + batchFile + `"`
		}
	}
	return c, batchFile, err
}

func writeBatch(text string) (string, error) {
	file, err := os.CreateTemp("", "executive-*.cmd")
	if err != nil {
		return "", err
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		text = "chcp 65001 >nul\n" + text
	}
	// Labels are found reliably only in a file with Windows' line ends.
	_, err = file.WriteString(strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace("@echo off\n" + text + "\n"))
	return file.Name(), errors.Join(err, file.Close())
}
