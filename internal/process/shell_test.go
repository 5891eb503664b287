package process

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

func TestEachShellRunsItsTextAsWrittenAndFailsWithIt(t *testing.T) {
	for _, c := range []struct {
		shell, text, prints string
		status              int
	}{
		{"bash", "words=(a 'b  c')\necho \"${words[1]}\"; exit 4", "b  c", 4},
		{"pwsh", "$who = \"it's `\"$env:WHO`\"\"\n\"$who é\"", `it's "me; exit 9" é`, 0},
		{"pwsh", "[pscustomobject]@{Rows = 7}; exit 3", "7", 3},
		{"pwsh", "Get-Item /no/such/file; exit 0", "Cannot find path", 1},
		{"pwsh", "& (Get-Process -Id $PID).Path -NoProfile -Command 'exit 5'", "", 5},
		{"cmd", `echo "a  b" & exit 2`, `"a  b"`, 2},
		{"cmd", "goto end\necho skipped\n:end\necho second\nexit /b 6", "second", 6},
	} {
		t.Run(c.shell, func(t *testing.T) {
			if _, err := exec.LookPath(c.shell); err != nil || (c.shell == "cmd" && runtime.GOOS != "windows") {
				t.Skipf("%s is not installed", c.shell)
			}
			var out strings.Builder
			result, _ := Run(t.Context(), Command{
				Shell: c.text, Interpreter: c.shell, Env: append(BaseEnv(), "WHO=me; exit 9"), Output: &out,
			})
			if result.ExitCode != c.status || !strings.Contains(out.String(), c.prints) {
				t.Errorf("%s\nexited with %d, and printed %q", c.text, result.ExitCode, out.String())
			}
		})
	}
}
