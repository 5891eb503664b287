package types

import (
	"errors"
	"testing"
)

func mustParse(t testing.TB, declaration string) Type {
	t.Helper()
	parsed, err := Parse(declaration)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestDeclarationsAreReadAndWrittenAsTSQL(t *testing.T) {
	for written, want := range map[string]string{
		"INTEGER": "int", "numeric(10, 2)": "decimal(10,2)", "decimal": "decimal(18,0)", "dec(5)": "decimal(5,0)",
		"varchar": "varchar(1)", "NVarChar(MAX)": "nvarchar(max)", "character varying(9)": "varchar(9)", "sysname": "nvarchar(128)",
		"float(24)": "real", "float(25)": "float", "time": "time(7)", "datetime2(0)": "datetime2(0)", "image": "varbinary(max)",
	} {
		if got := mustParse(t, written); got.String() != want || mustParse(t, want) != got {
			t.Errorf("%s = %s, want %s", written, got, want)
		}
	}
	for written, want := range map[string]int{
		"blob": 2715, "null": 2715, "varchar(5": 2715, "int(4)": 2716, "nvarchar(4001)": 131, "char(max)": 1001, "varchar(0)": 1001,
		"decimal(39)": 2750, "decimal(2,3)": 2751, "time(8)": 1002,
	} {
		if _, err := Parse(written); ErrorNumber(err) != want {
			t.Errorf("%s: %v, want error %d", written, err, want)
		}
	}
}

func TestCollationsIgnoreOnlyWhatTheySay(t *testing.T) {
	accents := Collation{IgnoreAccents: true}
	for _, c := range []struct {
		collation Collation
		a, b      string
		equal     bool
	}{
		{DefaultCollation, "É", "é  ", true},
		{DefaultCollation, "é", "e", false},
		{DefaultCollation, "a", "a\t", false},
		{DefaultCollation, "ß", "s", false},
		{Collation{}, "a", "a ", false},
		{accents, "ệ", "e", true},
		{accents, "e\u0301", "é", true},
		{accents, "É", "e", false},
		{accents, "한", "할", false},
		{accents, "कु", "क", false},
	} {
		if got := c.collation.Compare(c.a, c.b) == 0; got != c.equal {
			t.Errorf("%q = %q under %s: %t", c.a, c.b, c.collation, got)
		}
		if named, err := ParseCollation(c.collation.String()); err != nil || !named.SameFlags(c.collation) {
			t.Errorf("%s reads back as %s, %v", c.collation, named, err)
		}
	}
	if _, err := ParseCollation("Klingon"); ErrorNumber(err) != 448 {
		t.Errorf("an unknown collation: %v", err)
	}
}

func TestWhereCollationsMeetColumnsBeatLiteralsAndCollateBeatsBoth(t *testing.T) {
	maria := Collation{IgnoreCase: true, IgnoreAccents: true, IgnoreTrailingSpaces: true, Opaque: "utf8mb4_general_ci"}
	named := Collation{IgnoreAccents: true, Origin: FromCollate}
	for _, c := range [][3]Collation{
		{LiteralCollation, {}, {}},
		{LiteralCollation, maria, maria},
		{maria, maria, maria},
		{maria, DefaultCollation, DefaultCollation},
		{maria, {}, {}},
		{maria, named, named},
	} {
		for i := range 2 {
			if got, err := c[i].Meet(c[1-i]); err != nil || got != c[2] {
				t.Errorf("%#v meets %#v as %#v, %v", c[i], c[1-i], got, err)
			}
		}
	}
}

func TestAnErrorKeepsItsFirstPlaceAndItsCause(t *testing.T) {
	err := Errorf(8115, "Too big: %w.", ErrRange).At(3, 7).At(1, 1)
	if want := "Msg 8115, Level 16, State 1, Line 3, Column 7: Too big: out of range."; err.Error() != want || !errors.Is(err, ErrRange) {
		t.Errorf("got %q", err)
	}
}
