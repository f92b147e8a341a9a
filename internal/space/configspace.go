package space

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// scalar is a JSON string, number, boolean or null, as text.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch *s = scalar(data); data[0] {
	case '"':
		return json.Unmarshal(data, (*string)(s))
	case '[', '{':
		return fmt.Errorf("%.40s cannot be a setting: use text, a number or a boolean", data)
	}
	return nil
}

func texts(scalars []scalar) (values []string) {
	for _, s := range scalars {
		values = append(values, string(s))
	}
	return values
}

// hyperparameter is a parameter as ConfigSpace writes it. Priors (weights, mu,
// alpha and so on) are ignored, and only the range is kept.
type hyperparameter struct {
	Name, Type        string
	Lower, Upper      *float64
	Log               bool
	Choices, Sequence []scalar
	Value             scalar
	Default           *scalar
	DefaultValue      *scalar `json:"default_value"`
}

// jsonClause is a condition or a forbidden clause as ConfigSpace writes it.
type jsonClause struct {
	Type, Child, Parent, Name, Left, Right, Lambda string
	Value                                          scalar
	Values                                         []scalar
	Conditions, Clauses                            []jsonClause
}

// parseConfigSpace reads ConfigSpace's JSON, in formats 0.1 to 0.4.
func parseConfigSpace(text string) (*Space, error) {
	var file struct {
		Hyperparameters        []hyperparameter
		Conditions, Forbiddens []jsonClause
	}
	if err := json.Unmarshal([]byte(text), &file); err != nil {
		offset := int64(0)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			offset = syntax.Offset
		} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			offset = mistyped.Offset
		} else {
			return nil, err
		}
		return nil, fmt.Errorf("line %d: %w: write the file with ConfigSpace's to_json", 1+strings.Count(text[:offset], "\n"), err)
	}
	if len(file.Hyperparameters) == 0 {
		return nil, errors.New(`no "hyperparameters": write the file with ConfigSpace's to_json`)
	}
	d := draft{strict: true}
	clauses := map[string][]string{}
	for _, c := range file.Conditions {
		clause, err := c.text(0)
		if err != nil {
			return nil, err
		}
		clauses[c.Child] = append(clauses[c.Child], clause)
	}
	for _, h := range file.Hyperparameters {
		p, err := h.parameter()
		if err != nil {
			return nil, fmt.Errorf("parameter %q: %w", h.Name, err)
		}
		p.Condition = allOf(clauses[p.Name]...)
		d.parameters = append(d.parameters, p)
		delete(clauses, p.Name)
	}
	if len(clauses) > 0 {
		return nil, fmt.Errorf("conditions have the unknown children %q: declare them, or remove the conditions", slices.Sorted(maps.Keys(clauses)))
	}
	for _, c := range file.Forbiddens {
		clause, err := c.text(0)
		if err != nil {
			return nil, err
		}
		d.forbidden = append(d.forbidden, clause)
	}
	return d.build()
}

func (h hyperparameter) parameter() (Parameter, error) {
	p := Parameter{Name: h.Name}
	switch _, numeric, _ := strings.Cut(h.Type, "_"); {
	case h.Type == "categorical":
		p.Kind, p.Values = Categorical, texts(h.Choices)
	case h.Type == "ordinal":
		p.Kind, p.Values = Ordinal, texts(h.Sequence)
	case h.Type == "constant" || h.Type == "unparametrized":
		p.Kind, p.Values = Categorical, []string{string(h.Value)}
	case numeric != "int" && numeric != "float":
		return p, fmt.Errorf("unknown type %q: use categorical, ordinal, constant, uniform_int or uniform_float", h.Type)
	case h.Lower == nil || h.Upper == nil:
		return p, errors.New(`give it both "lower" and "upper"`)
	default:
		p.Kind, p.Low, p.High, p.Log = Real, *h.Lower, *h.Upper, h.Log
		if numeric == "int" {
			p.Kind = Integer
		}
	}
	if given := cmp.Or(h.DefaultValue, h.Default); given != nil {
		p.Default = string(*given)
	} else if slices.Contains(p.Values, "null") {
		p.Default = "null"
	} else {
		p.Default = p.guess() // as ConfigSpace itself does
	}
	return p, nil
}

var jsonComparisons = map[string]string{"EQ": "==", "EQUALS": "==", "NEQ": "!=", "LT": "<", "LE": "<=", "GT": ">", "GE": ">="}

func (c jsonClause) text(depth int) (string, error) {
	name := quote(c.Parent + c.Name + c.Left)
	op := jsonComparisons[cmp.Or(c.Lambda, c.Type[strings.LastIndex(c.Type, "_")+1:])]
	switch {
	case depth > maxNesting:
		return "", fmt.Errorf("a clause is nested more than %d deep: simplify it", maxNesting)
	case c.Type == "IN":
		return name + " in " + formatSet(texts(c.Values)), nil
	case op != "" && c.Right != "":
		return name + " " + op + " (" + quote(c.Right) + ")", nil
	case op != "":
		return name + " " + op + " " + quote(string(c.Value)), nil
	case c.Type != "AND" && c.Type != "OR":
		return "", fmt.Errorf("unknown clause type %q: use EQ, NEQ, LT, GT, IN, AND or OR", c.Type)
	}
	var parts []string
	for _, inner := range slices.Concat(c.Conditions, c.Clauses) {
		part, err := inner.text(depth + 1)
		if err != nil {
			return "", err
		}
		if inner.Type == "OR" {
			part = "(" + part + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, map[string]string{"AND": " && ", "OR": " || "}[c.Type]), nil
}
