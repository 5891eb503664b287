package output

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

var key = Key{Run: 12345, Step: 1, Attempt: 1}

func write(t testing.TB, w *Writer, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if n, err := io.WriteString(w, text); n != len(text) || err != nil {
			t.Errorf("wrote %d of %d: %v", n, len(text), err)
		}
	}
}

func finish(t testing.TB, w *Writer, texts ...string) {
	t.Helper()
	write(t, w, texts...)
	if err := w.Close(); err != nil {
		t.Error(err)
	}
}

func read(t *testing.T, s *Store, key Key) string {
	t.Helper()
	var out strings.Builder
	if n, err := s.Copy(&out, key); err != nil || n != int64(out.Len()) {
		t.Fatalf("copied %d of %d: %v", n, out.Len(), err)
	}
	return out.String()
}

func numbered(lines int) string {
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "line %d\n", i+1)
	}
	return text.String()
}

var cutMark = regexp.MustCompile(`\n\[\.\.\. (\d+) bytes of output were cut here \.\.\.\]\n`)

// wantAccountedFor checks that each byte is in its place or counted in a mark.
func wantAccountedFor(t *testing.T, got, whole string) (kept int) {
	t.Helper()
	marks := cutMark.FindAllStringSubmatch(got, -1)
	for i, part := range cutMark.Split(got, -1) {
		var ok bool
		if whole, ok = strings.CutPrefix(whole, part); !ok {
			t.Fatalf("part %d is out of place: %.40q", i, part)
		}
		if kept += len(part); i < len(marks) {
			cut, _ := strconv.Atoi(marks[i][1])
			whole = whole[cut:]
		}
	}
	if whole != "" {
		t.Fatalf("%d bytes are missing without a mark", len(whole))
	}
	return kept
}

func TestEachAttemptKeepsItsOwnBytesInOrder(t *testing.T) {
	s := New(t.TempDir(), 0)
	var writers sync.WaitGroup
	keyOf := func(i int) Key { return Key{Run: 1<<64 - 1, Step: i % 12, Attempt: 1 + i/12*10} }
	for i := range 24 {
		writers.Go(func() { finish(t, s.Create(keyOf(i), nil), "10%\r20%\r", "\xff\x00", fmt.Sprint(i)) })
	}
	writers.Wait()
	for i := range 24 {
		if got, want := read(t, s, keyOf(i)), fmt.Sprint("10%\r20%\r\xff\x00", i); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNoOutputMakesNoFileAndRemovingLeavesNone(t *testing.T) {
	dir := t.TempDir()
	s := New(dir, 0)
	wantEmpty := func() {
		t.Helper()
		if entries, err := os.ReadDir(dir); len(entries) > 0 || err != nil || read(t, s, key) != "" {
			t.Errorf("found %v, %v", entries, err)
		}
	}
	finish(t, s.Create(key, listOf("secret")), "")
	wantEmpty()
	other := Key{Run: key.Run + 1}
	finish(t, s.Create(key, nil), "one")
	finish(t, s.Create(other, nil), "two")
	if err := s.Remove(key.Run); err != nil || read(t, s, other) != "two" {
		t.Errorf("the other run was touched: %v", err)
	}
	if err := errors.Join(s.Remove(other.Run), s.Remove(other.Run)); err != nil {
		t.Error(err)
	}
	wantEmpty()
}

func TestLongOutputKeepsHeadAndTailAndMarksTheCut(t *testing.T) {
	const limit = 10_001
	s, text := New(t.TempDir(), limit), numbered(10_000)
	// Longest first, so that each must also replace all files of the one before.
	for _, size := range []int{len(text), limit + 1, limit, limit / 2} {
		whole := text[:size]
		finish(t, s.Create(key, nil), whole[:100], whole[100:])
		got := read(t, s, key)
		kept := wantAccountedFor(t, got, whole)
		if kept > limit || size <= limit && got != whole || !strings.HasPrefix(got, whole[:limit/2]) || !strings.HasSuffix(got, whole[size-limit/3:]) {
			t.Errorf("of %d bytes, kept %d", size, kept)
		}
	}
}

func TestMemoryStaysFlat(t *testing.T) {
	w := New(t.TempDir(), 0).Create(key, listOf("hunter2"))
	chunk := []byte(numbered(3000) + "hunter2")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range 1000 {
		if _, err := w.Write(chunk); err != nil {
			t.Fatal(err)
		}
	}
	runtime.ReadMemStats(&after)
	finish(t, w)
	if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 {
		t.Errorf("allocated %d bytes for %d of output", used, 1000*len(chunk))
	}
}

func TestSecretsAreMaskedHoweverTheWritesFall(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	word := func(length int) string {
		text := make([]byte, length)
		for i := range text {
			text[i] = "abc"[r.IntN(3)]
		}
		return string(text)
	}
	for range 3000 {
		text, secrets := word(r.IntN(40)), []string{word(2 + r.IntN(3)), word(1 + r.IntN(7))}
		want := []byte(text)
		for _, secret := range secrets {
			for i := range text {
				if strings.HasPrefix(text[i:], secret) {
					copy(want[i:], strings.Repeat("*", len(secret)))
				}
			}
		}
		for bytes.Contains(want, []byte("**")) {
			want = bytes.ReplaceAll(want, []byte("**"), []byte("*"))
		}
		var m masker
		m.hide(secrets)
		var got []byte
		for rest := text; rest != ""; {
			n := 1 + r.IntN(min(len(rest), 6))
			got, rest = append(got, m.mask([]byte(rest[:n]), false)...), rest[n:]
		}
		if got = append(got, m.mask(nil, true)...); string(got) != strings.ReplaceAll(string(want), "*", Mask) {
			t.Fatalf("%q with %q: got %q, want %q", text, secrets, got, want)
		}
	}
}

func TestOnlyWhatCouldBeginASecretIsHeldBack(t *testing.T) {
	s := New(t.TempDir(), 0)
	w := s.Create(key, listOf("", "hunter2\n"))
	if write(t, w, "password hun"); read(t, s, key) != "password " {
		t.Errorf("got %q", read(t, s, key))
	}
	if finish(t, w, "ter2, hunt"); read(t, s, key) != "password ***, hunt" || w.Tail(1) != "password ***, hunt" {
		t.Errorf("got %q and %q", read(t, s, key), w.Tail(1))
	}
}

func TestTheLastLinesSurviveACrash(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "",
		"only":                       "only",
		"a\nb\n\xffc\r\n\n":          "b\n\uFFFDc",
		numbered(5000):               "line 4999\nline 5000",
		strings.Repeat("x", 100_000): strings.Repeat("x", tailBytes),
	} {
		dir := t.TempDir()
		w := New(dir, 16_000).Create(key, nil)
		write(t, w, text)
		if got, err := New(dir, 0).Tail(key, 2); err != nil || got != want || w.Tail(2) != want {
			t.Errorf("got %.40q, %v and %.40q; want %.40q", got, err, w.Tail(2), want)
		}
		finish(t, w)
	}
}

func TestAFollowerSeesOutputAsItIsWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(t.TempDir(), 1024)
		w := s.Create(key, nil)
		seen, done := make(chan string, 100), make(chan error)
		follow := func(ctx context.Context, to io.Writer) { _, err := s.Follow(ctx, to, key); done <- err }
		go follow(t.Context(), writerFunc(func(p []byte) { seen <- string(p) }))
		for line := range strings.Lines(numbered(300)) {
			write(t, w, line)
			got := ""
			for len(got) < len(line) {
				got += <-seen
			}
			if got != line {
				t.Fatalf("got %q, want %q", got, line)
			}
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		go follow(ctx, io.Discard)
		if err := <-done; !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		finish(t, w)
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) { f(p); return len(p), nil }

func TestAStalledFollowerDoesNotHoldUpTheStep(t *testing.T) {
	s, text := New(t.TempDir(), 1024), numbered(2000)
	w := s.Create(key, nil)
	write(t, w, text[:10])
	from, to := io.Pipe()
	go func() {
		_, err := s.Follow(t.Context(), to, key)
		to.CloseWithError(err)
	}()
	if _, err := from.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	finish(t, w, text[10:])
	rest, err := io.ReadAll(from)
	if err != nil {
		t.Fatal(err)
	}
	wantAccountedFor(t, text[:1]+string(rest), text)
}

func TestAFullDiskIsReportedAndWritingResumes(t *testing.T) {
	for _, pause := range []time.Duration{0, retryDelay} {
		synctest.Test(t, func(t *testing.T) {
			s, text := New(t.TempDir(), 0), numbered(5000)
			w := s.Create(key, nil)
			write(t, w, text[:100])
			full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
			if err != nil {
				finish(t, w)
				t.Skip("this system has no /dev/full")
			}
			defer w.file.Close()
			w.file = full
			write(t, w, text[100:200], text[200:30_000])
			time.Sleep(pause)
			write(t, w, text[30_000:])
			if err := w.Close(); err == nil || !strings.Contains(err.Error(), "no space left") {
				t.Errorf("got %v", err)
			}
			want := map[time.Duration]int{0: tailBytes, retryDelay: len(text) - 30_000}[pause] + 100
			if kept := wantAccountedFor(t, read(t, s, key), text); kept != want {
				t.Errorf("kept %d bytes, want %d", kept, want)
			}
		})
	}
}

func TestTheLastLinesAreKnownWhenNothingCouldBeSaved(t *testing.T) {
	notAFolder := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(notAFolder, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	w := New(notAFolder, 0).Create(key, nil)
	write(t, w, numbered(3))
	if err := w.Close(); err == nil || w.Tail(1) != "line 3" {
		t.Errorf("got %v, %q", err, w.Tail(1))
	}
}

func BenchmarkWrite(b *testing.B) {
	chunk := []byte(numbered(3000))
	for _, secrets := range [][]string{nil, {"hunter2", "a much longer secret"}} {
		b.Run(fmt.Sprint(len(secrets), " secrets"), func(b *testing.B) {
			w := New(b.TempDir(), 0).Create(key, listOf(secrets...))
			b.SetBytes(int64(len(chunk)))
			b.ReportAllocs()
			for b.Loop() {
				_, _ = w.Write(chunk)
			}
			finish(b, w)
		})
	}
}

func listOf(secrets ...string) func() []string { return func() []string { return secrets } }

func TestSecretThatIsLearnedDuringAStepIsMasked(t *testing.T) {
	known := []string{"old-one"}
	w := New(t.TempDir(), 0).Create(key, func() []string { return known })
	fmt.Fprint(w, "was old-")
	known = append(known, "rotated")
	finish(t, w, "one, is rotated")
	if got := w.Tail(1); got != "was ***, is ***" {
		t.Error(got)
	}
}
