package space

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const pcsName = `(` + quoted + `|[^\s{}\[\]|]+)`

var (
	// The old dialect names no kind, and marks an integer by the flag "i".
	pcsDeclaration = regexp.MustCompile(`(?i)^` + pcsName + `(?:\s+(categorical|ordinal|integer|real))?\s*` +
		`(` + set + `|\[[^\]]*\])\s*\[(` + quoted + `|[^\]]*)\]\s*(|log|i|l|il|li)$`)
	pcsCondition = regexp.MustCompile(`^` + pcsName + `\s*\|\s*(.+)$`)
	pcsHeading   = regexp.MustCompile(`(?i)^(conditionals?|conditions|forbidden):?$`)
)

// parsePCS reads both dialects of SMAC's parameter configuration space format.
func parsePCS(lines []string) (*Space, error) {
	d := draft{strict: true, lines: map[string]int{}}
	type condition struct {
		child, clause string
		line          int
	}
	var conditions []condition
	for i, line := range lines {
		code, comment := cutComment(line)
		if m := pcsCondition.FindStringSubmatch(code); m != nil {
			conditions = append(conditions, condition{unquote(m[1]), m[2], i + 1})
		} else if strings.HasPrefix(code, "{") && strings.HasSuffix(code, "}") {
			d.forbid(strings.TrimSpace(code[1:len(code)-1]), i+1)
		} else if code != "" && !pcsHeading.MatchString(code) {
			p, err := pcsParameter(code)
			if err != nil {
				return nil, fmt.Errorf("line %d: cannot read %.80q: %w", i+1, code, err)
			}
			p.Help = comment
			d.parameters, d.lines[p.Name] = append(d.parameters, p), i+1
		}
	}
	// Each line is checked alone, so that an error names it and not its child's last line.
	declared, err := d.compile(d.parameters)
	if err != nil {
		return nil, err
	}
	clauses, lastLine := map[int][]string{}, map[int]int{}
	for _, c := range conditions {
		child, ok := declared.index[c.child]
		if _, err = declared.compile(c.clause, d.strict); !ok {
			err = declared.unknownName(c.child)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", c.line, err)
		}
		clauses[child], lastLine[child] = append(clauses[child], c.clause), c.line
	}
	for i := range d.parameters {
		d.parameters[i].Condition = allOf(clauses[i]...)
		d.lines[d.parameters[i].Condition] = lastLine[i]
	}
	return d.build()
}

func pcsParameter(code string) (Parameter, error) {
	m := pcsDeclaration.FindStringSubmatch(code)
	if m == nil {
		return Parameter{}, errors.New(`write "name categorical {a, b} [a]", "name integer [1, 9] [3] log", "child | parent == a" or "{name=a, other=b}"`)
	}
	domain, flags := m[3], strings.ToLower(m[5])
	p := Parameter{
		Name: unquote(m[1]), Kind: Kind(strings.ToLower(m[2])),
		Default: unquote(strings.TrimSpace(m[4])), Log: strings.Contains(flags, "l"),
	}
	items, isSet, integer := splitList(domain[1:len(domain)-1]), domain[0] == '{', strings.Contains(flags, "i")
	switch {
	case p.Kind != "":
	case isSet:
		p.Kind = Categorical
	case integer:
		p.Kind = Integer
	default:
		p.Kind = Real
	}
	switch {
	case p.listed() != isSet:
		return p, errors.New("categorical and ordinal take {a, b}; integer and real take [low, high]")
	case integer && p.Kind == Real:
		return p, errors.New(`a real cannot have the flag "i": remove one or the other`)
	case isSet:
		p.Values = items
	case len(items) != 2:
		return p, errors.New("write the range as [low, high], with a point for decimals")
	default:
		p.Low, p.High = number(items[0]), number(items[1])
	}
	return p, nil
}

// String returns the space in the new dialect of PCS.
func (s *Space) String() string {
	var declarations, conditions, forbidden strings.Builder
	for i, p := range s.slots {
		if s.levels[i] == nil {
			if !s.isRead(i) {
				continue
			}
			p.Kind, p.Values, p.Log, p.Help = Categorical, []string{p.Default}, false, "fixed"
		}
		fmt.Fprintf(&declarations, "%s %s %s [%s]", quote(p.Name), p.Kind, p.domain(), quote(p.Default))
		if p.Log {
			declarations.WriteString(" log")
		}
		if p.Help != "" {
			declarations.WriteString(" # " + strings.Join(strings.Fields(p.Help), " "))
		}
		declarations.WriteString("\n")
		if p.Condition != "" {
			fmt.Fprintf(&conditions, "%s | %s\n", quote(p.Name), p.Condition)
		}
	}
	for _, clause := range s.Forbidden {
		fmt.Fprintf(&forbidden, "{%s}\n", clause)
	}
	sections := []string{declarations.String(), conditions.String(), forbidden.String()}
	return strings.Join(slices.DeleteFunc(sections, func(text string) bool { return text == "" }), "\n")
}

// isRead reports whether any clause depends on a slot.
func (s *Space) isRead(slot int) bool {
	return slices.ContainsFunc(slices.Concat(s.conditions, s.forbidden), func(e *expr) bool { return slices.Contains(e.reads(), slot) })
}
