package space

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxBytes = 4 << 20

var jsonStart = regexp.MustCompile(`^\s*\{\s*("\w+"\s*:|\})`)

// Parse reads a space in PCS (either dialect), irace or ConfigSpace JSON format,
// which it tells apart by content. The name is for messages.
func Parse(name string, text []byte) (*Space, error) {
	s, err := parse(text)
	if err == nil && len(s.Parameters) == 0 {
		err = errors.New(`no parameters: declare one a line, as in "presolve categorical {on, off} [on]"`)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}

func parse(raw []byte) (*Space, error) {
	if len(raw) > maxBytes {
		return nil, fmt.Errorf("larger than %d MiB: is it a parameter space?", maxBytes>>20)
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(raw))
	if err != nil {
		return nil, err
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(text)
	switch {
	case jsonStart.MatchString(text):
		return parseConfigSpace(text)
	case iraceStart.MatchString(text):
		return parseIrace(strings.Split(text, "\n"))
	}
	return parsePCS(strings.Split(text, "\n"))
}
