package space

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	quoted = `"(?:[^"\\]|\\.)*"|'[^']*'`
	bare   = `[^\s{}\[\](),=!<>&|#"']+`
	set    = `\{(?:` + quoted + `|[^}])*\}`
)

var (
	tokenPattern = regexp.MustCompile(quoted + `|` + set + `|` + bare + `|[=!<>]=|&&|\|\||\S`)
	barePattern  = regexp.MustCompile(`^` + bare + `$`)
	itemPattern  = regexp.MustCompile(`(?:` + quoted + `|[^,])+`)
	codePattern  = regexp.MustCompile(`^(?:` + quoted + `|[^#])*`)
)

// quote writes a name or a value so that it reads back as one word.
func quote(word string) string {
	if barePattern.MatchString(word) && strings.TrimSpace(word) == word {
		return word
	}
	return strconv.Quote(word)
}

func unquote(word string) string {
	last := len(word) - 1
	if last < 1 || word[0] != word[last] || word[0] != '"' && word[0] != '\'' {
		return word
	}
	if text, err := strconv.Unquote(word); err == nil {
		return text
	}
	return word[1:last]
}

// splitList returns the unquoted items of a comma-separated list.
func splitList(list string) (items []string) {
	for _, item := range itemPattern.FindAllString(list, -1) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, unquote(item))
		}
	}
	return items
}

func formatSet(values []string) string {
	words := make([]string, len(values))
	for i, v := range values {
		words[i] = quote(v)
	}
	return "{" + strings.Join(words, ", ") + "}"
}

func cutComment(line string) (code, comment string) {
	code = codePattern.FindString(line)
	return strings.TrimSpace(code), strings.TrimSpace(strings.TrimLeft(line[len(code):], "#"))
}

// allOf joins the clauses that are not empty with &&.
func allOf(clauses ...string) string {
	clauses = slices.DeleteFunc(slices.Clone(clauses), func(clause string) bool { return clause == "" })
	for i, clause := range clauses {
		if len(clauses) > 1 && strings.Contains(clause, "|") {
			clauses[i] = "(" + clause + ")"
		}
	}
	return strings.Join(clauses, " && ")
}
