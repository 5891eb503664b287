package excel

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func FuzzTokensAgreeWithTheStandardDecoder(f *testing.F) {
	for _, seed := range []string{
		`<?xml version="1.0"?><x:a xmlns:x="u"><!-- <b> --><c r = 'A>1' t="s"/><t> a &amp;&#x41;&#10;&lt;` + "\r\n" + `</t><![CDATA[<&>]]></x:a>`,
		`<a><b>`, `<a>&no;</a>`, `<a`, `<>`, `</>`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, inner string) {
		document := "<r>" + inner + "</r>"
		var got, want []byte
		var err error
		for own := newTokens(iotest.OneByteReader(strings.NewReader(document))); err == nil; {
			var kind token
			switch kind, err = own.next(); kind {
			case opening, closing:
				got = append(append(append(got, byte(kind)), own.name...), ' ')
				for _, _, more := own.attribute(); more; _, _, more = own.attribute() {
					got = append(got, '=')
				}
			case characters:
				got, err = own.appendText(got)
			}
		}
		for decoder := xml.NewDecoder(strings.NewReader(document)); ; {
			next, failure := decoder.Token()
			switch e := next.(type) {
			case xml.StartElement:
				want = append(append(want, byte(opening)), e.Name.Local+" "+strings.Repeat("=", len(e.Attr))...)
				if strings.Contains(e.Name.Local, ":") {
					return
				}
			case xml.EndElement:
				want = append(append(want, byte(closing)), e.Name.Local+" "...)
			case xml.CharData:
				want = append(want, e...)
			case xml.Directive: // no workbook has one
				return
			}
			if errors.Is(failure, io.EOF) && (!errors.Is(err, io.EOF) || string(got) != string(want)) && !strings.Contains(string(want), "\ufffd") {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
			if failure != nil {
				return
			}
		}
	})
}
