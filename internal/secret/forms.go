package secret

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// formsOf returns the ways in which a secret comes back in output and errors: whole or only its key, and as it is or escaped.
func formsOf(text string) (forms []string) {
	for _, part := range append(keysIn(text), text) {
		if len(part) < minMasked {
			continue
		}
		forms = append(forms, part, url.QueryEscape(part), url.User(part).String())
		for _, form := range []string{part, html.EscapeString(part)} {
			asJSON, _ := json.Marshal(form)
			quoted := strconv.Quote(form)
			forms = append(forms, form, string(asJSON[1:len(asJSON)-1]), quoted[1:len(quoted)-1])
		}
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

var (
	// keyAt finds the credential of an Authorization header, and a password or key in a query or connection string.
	keyAt = regexp.MustCompile(`(?i)^(?:bearer|basic|token|bot) +(\S+)$|(?:^|[?&; ])[\w-]*(?:password|pwd)=([^&; ]+)|[?&][\w-]*(?:secret|token|key|sig|signature|code)=([^&]{8,})`)
	// keyLike tells a key in a URL's path from the words around it.
	keyLike = regexp.MustCompile(`[A-Za-z0-9]{16}|[0-9a-f]{4}-[0-9a-f]{12}`)
)

// keysIn returns the parts of a URL, header or connection string that are secrets by themselves.
func keysIn(text string) (keys []string) {
	for _, match := range keyAt.FindAllStringSubmatch(text, -1) {
		key := strings.Join(match[1:], "")
		unescaped, _ := url.QueryUnescape(key)
		keys = append(keys, key, unescaped)
	}
	u, err := url.Parse(text)
	if err != nil || u.Host == "" {
		return keys
	}
	if password, _ := u.User.Password(); password != "" {
		keys = append(keys, password, base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)))
	}
	for segment := range strings.SplitSeq(u.Path, "/") {
		if strings.HasPrefix(u.Scheme, "http") && keyLike.MatchString(segment) {
			keys = append(keys, segment)
		}
	}
	return keys
}

var base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{12,}`)

// Scrub is Mask for what another server has said about a sign-in, which may repeat it in base64, or have been cut short within it.
// It is too slow for output and events.
func (k *Keeper) Scrub(text string) string {
	text = base64Run.ReplaceAllStringFunc(k.Mask(text), func(run string) string {
		// What was decoded before a cut is still returned.
		decoded, _ := base64.RawStdEncoding.DecodeString(run)
		if cut := string(decoded) + ellipsis; k.maskCut(k.Mask(cut)) != cut {
			return Masked
		}
		return run
	})
	return k.maskCut(text)
}

const ellipsis = "…"

// maskCut masks the start of a secret that an ellipsis has cut short.
func (k *Keeper) maskCut(text string) string {
	pieces := strings.Split(text, ellipsis)
	for i, piece := range pieces[:len(pieces)-1] {
		longest := minMasked - 1
		for _, known := range k.Known() {
			for n := min(len(known), len(piece)); n > longest; n-- {
				if strings.HasSuffix(piece, known[:n]) {
					longest, pieces[i] = n, piece[:len(piece)-n]+Masked
				}
			}
		}
	}
	return strings.Join(pieces, ellipsis)
}
