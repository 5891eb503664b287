package format

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// content is a file's bytes, as many as there were when it was opened.
type content struct {
	file      *os.File
	size      int64
	temporary bool
}

// Past freeBytes, gzip may unpack to at most maxRatio times what has been read of it.
const (
	freeBytes = 256 << 20
	maxRatio  = 500
)

func contentOf(ctx context.Context, file *os.File) (*content, error) {
	switch info, err := file.Stat(); {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("this is a folder, not a file")
	case info.Mode().IsRegular():
		return &content{file: file, size: info.Size()}, nil
	}
	defer file.Close()
	return spool(ctx, file)
}

func spool(ctx context.Context, r io.Reader) (*content, error) {
	file, err := os.CreateTemp("", "executive-*")
	if err != nil {
		return nil, err
	}
	// Where an open file can be removed, that leaves nothing behind even after a crash.
	c := &content{file: file, temporary: os.Remove(file.Name()) != nil}
	if c.size, err = io.Copy(file, &meter{ctx: ctx, source: r}); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *content) Close() error {
	err := c.file.Close()
	if c.temporary {
		return errors.Join(err, os.Remove(c.file.Name()))
	}
	return err
}

// meter counts what is read, and stops when its context ends.
type meter struct {
	ctx    context.Context
	source io.Reader
	count  atomic.Int64
}

func (m *meter) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.source.Read(p)
	m.count.Add(int64(n))
	return n, err
}

func (c *content) zipped() bool {
	var magic [2]byte
	_, err := c.file.ReadAt(magic[:], 0)
	return err == nil && magic == [2]byte{0x1f, 0x8b}
}

// bytes returns the content, unpacked, and the meter of the file beneath.
func (c *content) bytes(ctx context.Context) (*bufio.Reader, *meter, error) {
	m := &meter{ctx: ctx, source: io.NewSectionReader(c.file, 0, c.size)}
	buffered := bufio.NewReaderSize(m, 128<<10)
	if !c.zipped() {
		return buffered, m, nil
	}
	unzip, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, nil, fmt.Errorf("the gzip data is damaged: %w", err)
	}
	return bufio.NewReader(&unpacker{source: unzip, packed: m}), m, nil
}

type unpacker struct {
	source io.Reader
	packed *meter
	count  int64
}

func (u *unpacker) Read(p []byte) (int, error) {
	n, err := u.source.Read(p)
	if u.count += int64(n); u.count > freeBytes && u.count/maxRatio > u.packed.count.Load() {
		return 0, fmt.Errorf("the gzip data unpacks to more than the limit of %d times its size: unpack it first", maxRatio)
	}
	if err != nil && !errors.Is(err, io.EOF) && u.packed.ctx.Err() == nil {
		err = fmt.Errorf("the gzip data is damaged or cut short: %w", err)
	}
	return n, err
}

// text returns the content as UTF-8. A byte-order mark outranks the character set.
func (c *content) text(ctx context.Context, o Options) (io.Reader, *meter, error) {
	raw, m, err := c.bytes(ctx)
	if err != nil {
		return nil, nil, err
	}
	charset, err := o.charset()
	if charset == nil {
		charset = encoding.Nop
	}
	return transform.NewReader(raw, unicode.BOMOverride(charset.NewDecoder())), m, err
}

// unpack replaces gzip content with what it holds, for the formats that are not read from start to end.
func (c *content) unpack(ctx context.Context) error {
	if !c.zipped() {
		return nil
	}
	raw, _, err := c.bytes(ctx)
	if err != nil {
		return err
	}
	plain, err := spool(ctx, raw)
	if err != nil {
		return err
	}
	err, *c = c.Close(), *plain
	return err
}
