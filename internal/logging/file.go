package logging

import (
	"os"
	"sync"
)

// MaxFile is the size at which a log file becomes FILE.1, in place of the one before.
const MaxFile = 16 << 20

// A File is a log that stays within twice MaxFile. It is opened for each line, so other programs may move it away.
type File struct {
	Path string
	mu   sync.Mutex
}

func (f *File) Write(line []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if info, err := os.Stat(f.Path); err == nil && info.Mode().IsRegular() && info.Size() >= MaxFile {
		_ = os.Rename(f.Path, f.Path+".1") // Windows refuses while a reader has it open
	}
	file, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.Write(line)
}
