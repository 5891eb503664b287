package output

import (
	"bytes"
	"slices"
	"strings"
)

// Mask is what stands in the output for a secret.
const Mask = "***"

// masker replaces secrets in a stream. It holds back an ending only while that
// could be the start of a secret, so live output is not delayed. Where secrets
// overlap or touch, one mask covers them all.
type masker struct {
	secrets [][]byte
	held    []byte
	covered []byte // for each held byte, 1 if a secret covers it
	masking bool   // whether the last byte let through was covered
	out     []byte
}

// hide sets the secrets, which may be done in the middle of a stream.
func (m *masker) hide(secrets []string) {
	m.secrets = nil
	for _, secret := range secrets {
		// A secret read from a file ends in a line break that commands tend to drop.
		if secret = strings.TrimSpace(secret); secret != "" {
			m.secrets = append(m.secrets, []byte(secret))
		}
	}
}

// mask returns the bytes that are now safe to show, valid until the next call.
func (m *masker) mask(p []byte, final bool) []byte {
	if len(m.secrets) == 0 {
		return p
	}
	m.held = append(m.held, p...)
	m.covered = slices.Grow(m.covered, len(p))[:len(m.held)]
	clear(m.covered[len(m.held)-len(p):])
	safe := len(m.held)
	for _, secret := range m.secrets {
		m.cover(secret)
		if !final {
			safe = min(safe, unfinished(m.held, secret))
		}
	}
	m.out = m.out[:0]
	for start, end := 0, 0; start < safe; start = end {
		covered := m.covered[start] == 1
		end = safe
		if i := bytes.IndexByte(m.covered[start:safe], 1-m.covered[start]); i >= 0 {
			end = start + i
		}
		if !covered {
			m.out = append(m.out, m.held[start:end]...)
		} else if !m.masking {
			m.out = append(m.out, Mask...)
		}
		m.masking = covered
	}
	m.held, m.covered = append(m.held[:0], m.held[safe:]...), append(m.covered[:0], m.covered[safe:]...)
	return m.out
}

func (m *masker) cover(secret []byte) {
	for from, done := 0, 0; ; from++ {
		i := bytes.Index(m.held[from:], secret)
		if i < 0 {
			return
		}
		from += i
		for done = max(done, from); done < from+len(secret); done++ {
			m.covered[done] = 1
		}
	}
}

// unfinished returns where an ending of text begins that more bytes could make
// into the secret, or the length of text.
func unfinished(text, secret []byte) int {
	start := max(len(text)-len(secret)+1, 0)
	for start < len(text) && !bytes.HasPrefix(secret, text[start:]) {
		start++
	}
	return start
}
