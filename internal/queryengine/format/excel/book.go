// Package excel reads and writes .xlsx workbooks.
//
// Writing is excelize's. Reading is not, because its streaming reader tells neither
// a cell's type nor its format, and takes a damaged sheet for a short one.
package excel

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/executive-sql/executive/internal/queryengine/format/cell"
)

// Book is an open workbook.
type Book struct {
	archive *zip.Reader
	sheets  []sheet
	shared  [][]byte
	looks   []look
	epoch   int64
	// parts holds the paths of the workbook's parts by their relationship's id and by its kind.
	parts map[string]string
}

type sheet struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	ID    string `xml:"id,attr"`
}

func (s sheet) visible() bool { return s.State == "" || s.State == "visible" }

// Limits on what a workbook unpacks to: the parts that are held in memory, and a sheet, which is not.
const (
	maxHeldPart = 512 << 20
	maxSheet    = 8 << 30
)

// Open reads a workbook's list of sheets.
func Open(r io.ReaderAt, size int64) (*Book, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return nil, errors.New("this is not an .xlsx workbook, or it is damaged or has a password: save it as .xlsx without one")
	}
	b := &Book{archive: archive, parts: map[string]string{}, epoch: epoch1900}
	var workbook struct {
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []sheet `xml:"sheets>sheet"`
	}
	if err := b.readRelations(""); err != nil {
		return nil, err
	}
	if err := errors.Join(b.decode(b.parts["officeDocument"], &workbook), b.readRelations(b.parts["officeDocument"])); err != nil {
		return nil, err
	}
	if workbook.Properties.Date1904 {
		b.epoch = epoch1904
	}
	b.sheets = slices.DeleteFunc(workbook.Sheets, func(s sheet) bool { return strings.Contains(b.parts[s.ID], "chartsheets/") })
	if len(b.sheets) == 0 {
		return nil, errors.New("the workbook has no sheet")
	}
	return b, nil
}

// Sheets returns the sheets' names.
func (b *Book) Sheets() []string {
	names := make([]string, len(b.sheets))
	for i, s := range b.sheets {
		names[i] = s.Name
	}
	return names
}

// Others returns the names of the visible sheets after the first.
func (b *Book) Others() (names []string) {
	for _, s := range b.sheets {
		if s.visible() {
			names = append(names, s.Name)
		}
	}
	return names[min(1, len(names)):]
}

func (b *Book) readRelations(owner string) error {
	var relations struct {
		All []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:"Type,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	folder, name := path.Split(owner)
	err := b.decode(folder+"_rels/"+name+".rels", &relations)
	for _, r := range relations.All {
		target, absolute := strings.CutPrefix(r.Target, "/")
		if !absolute {
			target = path.Join(folder, target)
		}
		b.parts[r.ID], b.parts[path.Base(r.Type)] = target, target
	}
	return err
}

// part opens one part. The archive's reader refuses one that is longer than it says.
func (b *Book) part(name string, limit uint64) (io.ReadCloser, error) {
	at := slices.IndexFunc(b.archive.File, func(f *zip.File) bool { return strings.EqualFold(strings.ReplaceAll(f.Name, `\`, "/"), name) })
	if at < 0 {
		return nil, damaged(name, fs.ErrNotExist)
	}
	file := b.archive.File[at]
	if size := file.UncompressedSize64; size > limit || size > cell.MaxRowBytes && size/200 > file.CompressedSize64 {
		return nil, fmt.Errorf("the workbook's part %s unpacks to %d MB, past the limit of %d MB or 200 times its size", name, size>>20, limit>>20)
	}
	return file.Open()
}

func (b *Book) decode(name string, into any) error {
	part, err := b.part(name, cell.MaxRowBytes)
	if err != nil {
		return err
	}
	defer part.Close()
	return damaged(name, xml.NewDecoder(part).Decode(into))
}

func damaged(part string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the workbook is damaged: %s: %s", part, err.Error()) // an io.EOF here is no end of rows
}

// Load reads what all sheets share: their texts and number formats. Call it once, before Scan.
func (b *Book) Load() error {
	if err := b.readLooks(); err != nil || b.parts["sharedStrings"] == "" {
		return err
	}
	name := b.parts["sharedStrings"]
	part, err := b.part(name, maxHeldPart)
	if err != nil {
		return err
	}
	defer part.Close()
	for texts := newTokens(part); ; {
		kind, err := texts.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if kind == opening && string(texts.name) == "si" {
			var text []byte
			text, _, err = readText(texts, nil)
			b.shared = append(b.shared, unescape(text))
		}
		if err != nil {
			return damaged(name, err)
		}
	}
}
