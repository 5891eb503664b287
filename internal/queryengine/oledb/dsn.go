package oledb

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func isODBC(provider string) bool {
	return strings.HasPrefix(strings.ToLower(provider), "msdasql") || strings.EqualFold(provider, "odbc")
}

// nativeSource returns the settings of an ODBC data source whose server has a connector of its own, which can
// also write and read constraints. It looks where unixODBC does, and returns nil for any other source.
func nativeSource(name string) keys {
	home, _ := os.UserHomeDir()
	for _, path := range []string{cmp.Or(os.Getenv("ODBCINI"), filepath.Join(home, ".odbc.ini")), filepath.Join(cmp.Or(os.Getenv("ODBCSYSINI"), "/etc"), "odbc.ini")} {
		text, _ := os.ReadFile(path) // what cannot be read here is left to the driver manager
		defined := section(string(text), name)
		if defined == nil {
			continue
		}
		scheme, _ := schemeOf("odbc", defined)
		// FreeTDS's Servername is an entry in a file of its own.
		if !slices.Contains([]string{"sqlserver", "postgres", "mysql", "sqlite"}, scheme) || scheme == "sqlserver" && defined.get("server") == "" {
			return nil
		}
		return defined
	}
	return nil
}

// section returns the keys under [name] in the text of an INI file.
func section(text, name string) (found keys) {
	within := false
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			within = strings.EqualFold(strings.Trim(line, "[] "), name)
		} else if k, value, ok := strings.Cut(line, "="); ok && within && line[0] != ';' && line[0] != '#' {
			found = append(found, key{strings.ToLower(strings.TrimSpace(k)), strings.TrimSpace(value)})
		}
	}
	return found
}
