package excel

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/format/cell"
)

// Scanner reads the rows of one sheet. It leaves out those that the sheet does not store.
type Scanner struct {
	book    *Book
	name    string
	decoder *xml.Decoder
	// allowance is what may still be read for the present row, since the decoder holds each text whole.
	allowance io.LimitedReader
	area      area
	row       int64
}

// area is a range of cells, whose numbers count from 1.
type area struct {
	left, right int
	top, bottom int64
}

var sheetName = regexp.MustCompile(`^'?(.*?)\$(?:([A-Za-z]{1,3})(\d*):([A-Za-z]{1,3})(\d*))?'?$`)

// Find returns the index of the sheet that is written as Sheet1, Sheet1$ or Sheet1$A3:F200.
// An empty name means the first one that is not hidden.
func (b *Book) Find(name string) (int, error) {
	if match := sheetName.FindStringSubmatch(name); match != nil && !slices.Contains(b.Sheets(), name) {
		name = match[1]
	}
	if name == "" {
		return max(slices.IndexFunc(b.sheets, sheet.visible), 0), nil
	}
	at, err := connector.Match("sheet", name, b.Sheets())
	if err != nil {
		return 0, fmt.Errorf("%w; the workbook has %s", err, strings.Join(b.Sheets(), ", "))
	}
	return at, nil
}

// Scan starts reading a sheet, named as for Find.
func (b *Book) Scan(name string) (*Scanner, error) {
	at, err := b.Find(name)
	if err != nil {
		return nil, err
	}
	s := &Scanner{book: b, name: b.sheets[at].Name, area: area{1, cell.MaxColumns, 1, excelize.TotalRows}}
	if match := sheetName.FindStringSubmatch(name); match != nil && match[2] != "" {
		left, leftErr := excelize.ColumnNameToNumber(match[2])
		right, rightErr := excelize.ColumnNameToNumber(match[4])
		top, _ := strconv.ParseInt(match[3], 10, 64)
		bottom, _ := strconv.ParseInt(match[5], 10, 64)
		if s.area = (area{left, right, top, cmp.Or(bottom, s.area.bottom)}); leftErr != nil || rightErr != nil || left > right || top > s.area.bottom {
			return nil, fmt.Errorf("%q is not a range of cells", name)
		}
	}
	part, err := b.part(b.parts[b.sheets[at].ID], maxSheet)
	if err != nil {
		return nil, err
	}
	s.allowance = io.LimitedReader{R: part, N: cell.MaxRowBytes}
	s.decoder = xml.NewDecoder(&s.allowance)
	return s, nil
}

// Scan reads the next record.
func (s *Scanner) Scan(r *cell.Record) error {
	for column := 0; ; {
		token, err := s.decoder.Token()
		if errors.Is(err, io.EOF) && s.allowance.N > 0 {
			return err
		}
		switch element := token.(type) {
		case xml.StartElement:
			switch element.Name.Local {
			case "row":
				number, _ := strconv.ParseInt(attribute(element, "r"), 10, 64)
				s.row, column, s.allowance.N = cmp.Or(number, s.row+1), 0, cell.MaxRowBytes
				r.Line, r.Cells, r.Fault, r.Sums = s.row, r.Cells[:0], nil, false
			case "c":
				column, err = s.readCell(element, column+1, r)
			}
		case xml.EndElement:
			if element.Name.Local == "row" && s.row >= s.area.top && s.row <= s.area.bottom {
				return nil
			}
		}
		if err != nil && s.allowance.N <= 0 {
			return fmt.Errorf("line %d: %w", s.row, cell.ErrLongRow)
		} else if err != nil {
			return damaged("sheet "+s.name, err)
		}
	}
}

func (s *Scanner) readCell(element xml.StartElement, column int, r *cell.Record) (_ int, err error) {
	if place := attribute(element, "r"); place != "" {
		if column, _, err = excelize.CellNameToCoordinates(place); err != nil {
			return 0, err
		}
	}
	text, formula, err := readText(s.decoder)
	if err != nil || column < s.area.left || column > s.area.right {
		return column, err
	}
	kind := attribute(element, "t")
	r.Sums = r.Sums || s.sumsColumn(formula, column)
	if formula != nil && len(text) == 0 && kind != "str" {
		r.Fault = fmt.Errorf("the formula in cell %s has no result: open the workbook in a spreadsheet and save it", attribute(element, "r"))
	}
	style, _ := strconv.Atoi(attribute(element, "s"))
	c, err := s.book.cell(kind, style, text)
	if at := column - s.area.left; c.Kind != cell.Null {
		r.Cells = append(r.Cells, make([]cell.Cell, max(at+1-len(r.Cells), 0))...)
		r.Cells[at] = c
	}
	return column, err
}

var sum = regexp.MustCompile(`^(?:SUM\(|SUBTOTAL\(\d+,)(?:\$?([A-Z]+)\$?\d+:\$?([A-Z]+)\$?(\d+)|[^@\[\]]*\[[^@\[\]]+\])\)$`)

// sumsColumn reports whether a formula adds up cells above its own, or a whole column of a named table.
func (s *Scanner) sumsColumn(formula []byte, column int) bool {
	if !bytes.HasPrefix(formula, []byte("SU")) {
		return false
	}
	match := sum.FindStringSubmatch(string(formula))
	if match == nil || match[1] == "" {
		return match != nil && bytes.HasPrefix(formula, []byte("SUBTOTAL"))
	}
	own, _ := excelize.ColumnNumberToName(column)
	bottom, _ := strconv.ParseInt(match[3], 10, 64)
	return match[1] == own && match[2] == own && bottom < s.row
}

func (b *Book) cell(kind string, style int, text []byte) (cell.Cell, error) {
	switch {
	case kind == "inlineStr":
		return cell.Cell{Text: text, Kind: cell.String}, nil
	case len(text) == 0:
		return cell.Cell{}, nil
	case kind == "s":
		index, err := strconv.Atoi(string(text))
		if err != nil || index < 0 || index >= len(b.shared) {
			return cell.Cell{}, fmt.Errorf("there is no shared text %q", text)
		}
		return cell.Cell{Text: b.shared[index], Kind: cell.String}, nil
	case kind == "b":
		return cell.Cell{Text: strconv.AppendBool(nil, text[0] != '0' && text[0] != 'f'), Kind: cell.Quoted}, nil
	case kind == "" || kind == "n":
		number, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
		return b.number(number, style), err
	}
	return cell.Cell{Text: text, Kind: cell.String}, nil
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// readText reads the rest of a cell or a shared text, and returns its value without any phonetic reading.
func readText(decoder *xml.Decoder) (text, formula []byte, err error) {
	var wanted *[]byte
	for depth := 1; depth > 0 && err == nil; {
		var token xml.Token
		token, err = decoder.Token()
		switch t := token.(type) {
		case xml.StartElement:
			switch depth, wanted = depth+1, nil; t.Name.Local {
			case "rPh":
				depth, err = depth-1, decoder.Skip()
			case "v", "t":
				wanted = &text
			case "f":
				wanted, formula = &formula, []byte{}
			}
		case xml.EndElement:
			depth, wanted = depth-1, nil
		case xml.CharData:
			if wanted != nil {
				*wanted = append(*wanted, t...)
			}
		}
	}
	return unescape(text), formula, err
}
