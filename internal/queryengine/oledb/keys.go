package oledb

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// keys are the parts of a connection string, with their names in lower case.
type keys []key

type key struct{ name, value string }

// A value is bare, or in braces or quotes whose closing mark stands for itself when doubled.
var keyPattern = regexp.MustCompile(`^[\s;]*([^=;]*?)\s*(?:=\s*(\{(?:[^}]|\}\})*\}|"(?:[^"]|"")*"|'(?:[^']|'')*'|[^;{"'][^;]*?|))?\s*(?:;|$)`)

func parseKeys(text string) (keys, error) {
	var all keys
	for text != "" {
		match := keyPattern.FindStringSubmatch(text)
		if match == nil {
			return nil, errors.New("the connection string is malformed: write it as key=value;key=value")
		}
		text = text[len(match[0]):]
		value := match[2]
		if value != "" && strings.ContainsRune(`{"'`, rune(value[0])) {
			closing := value[len(value)-1:]
			value = strings.ReplaceAll(value[1:len(value)-1], closing+closing, closing)
		}
		if match[1] != "" {
			all = append(all, key{strings.ToLower(match[1]), value})
		}
	}
	return all, nil
}

// get returns the value of the first key that has one of the names.
func (ks keys) get(names ...string) string {
	for _, k := range ks {
		if slices.Contains(names, k.name) {
			return k.value
		}
	}
	return ""
}

func (ks keys) is(name string, values ...string) bool {
	return slices.Contains(values, strings.ToLower(ks.get(name)))
}

func (ks keys) without(names ...string) keys {
	return slices.DeleteFunc(slices.Clone(ks), func(k key) bool { return slices.Contains(names, k.name) })
}

// namesFileFormat reports whether the Access provider is told to read workbooks or text instead.
func (ks keys) namesFileFormat() bool {
	return slices.ContainsFunc(ks, func(k key) bool {
		format := k.name
		if format == "extended properties" {
			format = strings.ToLower(k.value)
		}
		return strings.HasPrefix(format, "excel") || strings.HasPrefix(format, "text")
	})
}

func (ks keys) String() string {
	parts := make([]string, len(ks))
	for i, k := range ks {
		if strings.ContainsAny(k.value, ";{}") || k.value != strings.TrimSpace(k.value) {
			k.value = "{" + strings.ReplaceAll(k.value, "}", "}}") + "}"
		}
		parts[i] = k.name + "=" + k.value
	}
	return strings.Join(parts, ";")
}

// ForODBC checks each part of a connection string, and writes it out as an ODBC driver manager reads it, with a password if there is one.
func ForODBC(text, password string, check func(name, value string) error) (string, error) {
	all, err := parseKeys(text)
	if err != nil {
		return "", err
	}
	if all.get("dsn", "driver") == "" {
		return "", errors.New("the connection string must have DSN=name or Driver=name")
	}
	for _, k := range all {
		if err := check(k.name, k.value); err != nil {
			return "", err
		}
	}
	if password != "" {
		all = append(all, key{"pwd", password})
	}
	return all.String(), nil
}
