package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/services/study"
)

const pageSize = 100

// solves is one page of a study's ended jobs.
type solves struct {
	Rows                    []row
	Columns                 []heading
	First, Last, Found, All int
	Previous, Next          string
}

// row is an ended job, which no longer changes.
type row struct {
	*study.Job
	Instance string
}

type heading struct {
	Name, Link, Order string
	Numeric           bool
}

// column sorts by a number or else by a text.
type column struct {
	name   string
	number func(row) float64
	text   func(row) string
}

var columns = []column{
	{name: "Job", number: func(r row) float64 { return float64(r.Job.Job) }},
	{name: "Model", text: func(r row) string { return r.Instance }},
	{name: "Phase", text: func(r row) string { return string(r.Phase) }},
	{name: "Status", text: func(r row) string { return string(r.Result.Status) }},
	{name: "Time", number: func(r row) float64 { return r.Result.Time }},
	{name: "Gap", number: func(r row) float64 { return r.Result.Gap() }},
	{name: "Seed", number: func(r row) float64 { return float64(r.Seed) }},
	{name: "Settings", text: func(r row) string { return r.SettingsText() }},
	{name: "Host", text: func(r row) string { return r.Result.Host }},
}

// SettingsText spells the changed settings.
func (r row) SettingsText() string { return cmp.Or(r.Key, study.Default.Name) }

// GapText is the gap as a percentage, if the run has both of its ends.
func (r row) GapText() string {
	if r.Result.Objective == nil || r.Result.Bound == nil {
		return ""
	}
	return fmt.Sprintf("%.2f%%", 100*r.Result.Gap())
}

// solves filters by the words in q, sorts by the column in sort ("-" first for descending), and cuts a page out.
func (h *history) solves(query url.Values) *solves {
	h.RLock()
	rows := make([]row, len(h.Ended))
	for i, j := range h.Ended {
		rows[i] = row{j, h.Models[j.Model].Name}
	}
	h.RUnlock()
	t := &solves{All: len(rows)}
	for word := range strings.FieldsSeq(strings.ToLower(query.Get("q"))) {
		rows = containing(rows, word)
	}

	link := func(key, value string) string {
		changed := maps.Clone(query)
		changed.Del("page")
		changed.Set(key, value)
		return "solves?" + changed.Encode()
	}
	name, descending := strings.CutPrefix(cmp.Or(query.Get("sort"), "-Job"), "-")
	for _, c := range columns {
		head := heading{Name: c.name, Link: link("sort", c.name), Numeric: c.number != nil}
		if c.name == name {
			if rows, head.Order = c.sorted(rows), "descending"; descending {
				slices.Reverse(rows)
			} else {
				head.Link, head.Order = link("sort", "-"+c.name), "ascending"
			}
		}
		t.Columns = append(t.Columns, head)
	}

	page, _ := strconv.Atoi(query.Get("page")) // nonsense is the first page
	pages := (len(rows) + pageSize - 1) / pageSize
	page = max(1, min(page, pages))
	t.First, t.Last, t.Found = (page-1)*pageSize+1, min(page*pageSize, len(rows)), len(rows)
	if t.Rows = rows[t.First-1 : t.Last]; page > 1 {
		t.Previous = link("page", strconv.Itoa(page-1))
	}
	if page < pages {
		t.Next = link("page", strconv.Itoa(page+1))
	}
	return t
}

// containing keeps the rows that have a lower-case word in some column of text.
func containing(rows []row, word string) []row {
	return slices.DeleteFunc(rows, func(r row) bool {
		return !slices.ContainsFunc(columns, func(c column) bool { return c.text != nil && strings.Contains(strings.ToLower(c.text(r)), word) })
	})
}

// sorted is stable. It reads each key once, since jobs lie scattered in memory.
func (c column) sorted(rows []row) []row {
	if c.number != nil {
		return sortedBy(rows, c.number)
	}
	return sortedBy(rows, c.text)
}

func sortedBy[K cmp.Ordered](rows []row, key func(row) K) []row {
	type keyed struct {
		key   K
		place int
	}
	order := make([]keyed, len(rows))
	for i, r := range rows {
		order[i] = keyed{key(r), i}
	}
	slices.SortFunc(order, func(a, b keyed) int { return cmp.Or(cmp.Compare(a.key, b.key), a.place-b.place) })
	sorted := make([]row, len(rows))
	for i, k := range order {
		sorted[i] = rows[k.place]
	}
	return sorted
}

// solve is one job, with what the solver printed.
type solve struct {
	row
	Command, Log string
}

func (h *history) solve(ctx context.Context, log *events.Log, number string) (*solve, error) {
	s := h.job(number)
	if s == nil {
		return nil, fmt.Errorf("%w: the study has no job %q", errNoPage, number)
	}
	if s.Result == nil || s.Result.Output == "" {
		return s, nil
	}
	const end = 128 << 10 // of a long log, so many bytes of each end are shown
	output, err := log.GetBytes(ctx, s.Result.Output)
	switch {
	case err != nil:
		s.Log = err.Error()
	case len(output) > 2*end:
		s.Log = fmt.Sprintf("%s\n\n[… `miptune show` prints the whole log …]\n\n%s", output[:end], output[len(output)-end:])
	default:
		s.Log = string(output)
	}
	s.Log = strings.ToValidUTF8(s.Log, "\uFFFD")
	return s, nil
}

func (h *history) job(number string) *solve {
	h.RLock()
	defer h.RUnlock()
	n, err := strconv.Atoi(number)
	if err != nil || n < 0 || n >= len(h.Jobs) {
		return nil
	}
	j := *h.Jobs[n] // a copy, since it may yet get its result
	return &solve{row: row{&j, h.Models[j.Model].Name}, Command: reproduce(h.State, &j)}
}
