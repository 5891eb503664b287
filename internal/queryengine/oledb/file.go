package oledb

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

var pathOptions = regexp.MustCompile(`\?\w+=.*$`)

// File returns the address of a path that may end in options, as in orders.csv?delimiter=;&header=no, and the bare path.
// The options' values are taken as they are written.
func File(written string) (Address, string) {
	suffix := pathOptions.FindString(written)
	path, options := strings.TrimSuffix(written, suffix), url.Values{}
	for pair := range strings.FieldsFuncSeq(strings.TrimPrefix(suffix, "?"), func(c rune) bool { return c == '&' }) {
		name, value, _ := strings.Cut(pair, "=")
		options.Add(name, value)
	}
	return filesAt(path, options), path
}

func filesAt(path string, options url.Values) Address {
	return Address{URL: strings.TrimSuffix(FileURL("files", path)+"?"+options.Encode(), "?")}
}

var delimitedBy = regexp.MustCompile(`(?i)^delimited\((.+)\)$`)

// fileOptions reads what the Jet and ACE providers are told of text and workbooks, alone or as Extended Properties.
func (ks keys) fileOptions() (url.Values, error) {
	extended, err := parseKeys(ks.get("extended properties"))
	ks, options := append(extended, ks...), url.Values{}
	if ks.is("hdr", "no", "false") {
		options.Set("header", "no")
	}
	if match := delimitedBy.FindStringSubmatch(ks.get("fmt")); match != nil {
		options.Set("delimiter", match[1])
	} else if ks.is("fmt", "tabdelimited") {
		options.Set("delimiter", "tab")
	}
	if page := ks.get("characterset"); page != "" {
		options.Set("encoding", charsetOf(page))
	}
	return options, err
}

// charsetOf names a Windows code page.
func charsetOf(page string) string {
	names := map[string]string{
		"65001": "utf-8", "1200": "utf-16", "unicode": "utf-16", "raw": "utf-8", "acp": "windows-1252", "ansi": "windows-1252",
		"oem": "cp437", "932": "shift_jis", "936": "gbk", "949": "euc-kr", "950": "big5", "28591": "iso-8859-1",
	}
	if _, err := strconv.Atoi(page); err == nil {
		return cmp.Or(names[page], "cp"+page)
	}
	return cmp.Or(names[strings.ToLower(page)], page)
}

// Setting is an option of BULK INSERT or OPENROWSET(BULK …), with its name in upper case.
type Setting struct{ Name, Value string }

// Bulk returns the address of a file that is read with those options. A later one overrules an earlier,
// and any that SQL Server does not have is taken for an option of the files connector.
func Bulk(path string, settings []Setting) (Address, error) {
	options, firstRow := url.Values{}, 0
	for _, s := range settings {
		switch value := strings.ToLower(s.Value); s.Name {
		case "SINGLE_BLOB":
			options.Set("whole", "binary")
		case "SINGLE_CLOB", "SINGLE_NCLOB":
			options.Set("whole", "text")
		case "FIELDTERMINATOR":
			options.Set("delimiter", terminator(s.Value))
		case "FIELDQUOTE":
			options.Set("quote", s.Value)
		case "CODEPAGE":
			options.Set("encoding", charsetOf(s.Value))
		case "HEADER_ROW":
			options.Set("header", value)
		case "FIRSTROW":
			if firstRow, _ = strconv.Atoi(value); firstRow < 1 {
				return Address{}, fmt.Errorf("FIRSTROW cannot be %q", s.Value)
			}
		case "ROWTERMINATOR":
			if strings.Trim(terminator(value), "\r\n") != "" {
				return Address{}, fmt.Errorf("ROWTERMINATOR = '%s' is not supported: rows must end in line breaks", s.Value)
			}
		case "DATAFILETYPE":
			if value == "widechar" {
				options.Set("encoding", "utf-16")
			} else if value != "char" {
				return Address{}, fmt.Errorf("DATAFILETYPE = '%s' is not supported", s.Value)
			}
		case "LASTROW", "FORMATFILE", "ERRORFILE", "DATA_SOURCE":
			return Address{}, fmt.Errorf("the option %s is not supported; a copy can filter rows and keep the rejected ones", s.Name)
		case "TABLOCK", "BATCHSIZE", "ROWS_PER_BATCH", "KILOBYTES_PER_BATCH", "ORDER", "MAXERRORS",
			"CHECK_CONSTRAINTS", "FIRE_TRIGGERS", "KEEPNULLS", "KEEPIDENTITY", "PARSER_VERSION":
		default:
			options.Set(strings.ToLower(s.Name), s.Value)
		}
	}
	if firstRow == 1 && !options.Has("header") {
		options.Set("header", "no")
	}
	// FIRSTROW is the first row of data, so a header is the line above it.
	if header := strings.ToLower(options.Get("header")); firstRow > 1 && header != "no" && header != "false" {
		firstRow--
	}
	if firstRow > 0 {
		options.Set("skip_rows", strconv.Itoa(firstRow-1))
	}
	return filesAt(path, options), nil
}

// terminator reads \t and its kin, and bytes written as 0x0a.
func terminator(written string) string {
	if digits, ok := strings.CutPrefix(written, "0x"); ok {
		if text, err := hex.DecodeString(digits); err == nil {
			return string(text)
		}
	}
	return strings.NewReplacer(`\t`, "\t", `\n`, "\n", `\r`, "\r", `\0`, "\x00", `\\`, `\`).Replace(written)
}
