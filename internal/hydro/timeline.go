package hydro

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/miptune/miptune/internal/table"
)

// timeline is the dated rows of a table. Times are by the clock on the wall:
// a zone or an offset in the file is ignored.
type timeline struct {
	rows    []table.Row
	times   []time.Time
	columns []int // those that the times come from
}

// serial stands for a spreadsheet's count of days among the dateLayouts.
const serial = "serial"

var (
	dateLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2.1.2006", "2.1.06",
		"2/1/2006", "1/2/2006", "2/1/06", "1/2/06", "2-1-2006", "1-2-2006",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "January 2, 2006", serial,
	}
	// clock is the first time of day in a cell, and whatever follows, such as the end of an interval.
	clock      = regexp.MustCompile(`(?i)(?:^|[ T,]+)([01]?\d|2[0-4]):([0-5]\d)(?::[\d.]+)?(?: ?([AP])M)?.*`)
	dateHeader = regexp.MustCompile(`(?i)dat|time|zeit|day`)
	hourHeader = regexp.MustCompile(`(?i)^(hours?|stunde|heure|hora|ora)\b`)
)

// readTimeline takes the first column that holds dates. Rows with no digit in
// that column, such as units and totals, are left out.
func readTimeline(t *table.Table) (timeline, error) {
	for column, name := range t.Header {
		layouts := dateLayouts
		if !dateHeader.MatchString(name) { // any number could pass for a serial
			layouts = layouts[:len(layouts)-1]
		}
		rows := slices.DeleteFunc(slices.Clone(t.Rows), func(r table.Row) bool { return !strings.ContainsAny(r.Text(column), "0123456789") })
		if len(rows) == 0 || len(fitting(layouts, rows[0].Text(column))) == 0 {
			continue
		}
		if len(fitting(layouts, name)) > 0 {
			return timeline{}, fmt.Errorf("%s starts with data: add a header, such as date,value", t.Name)
		}
		line := timeline{rows: rows, columns: []int{column}}
		if err := line.readDates(t, layouts); err != nil {
			return line, err
		}
		return line, line.readClocks(t)
	}
	return timeline{}, t.Errorf(t.Rows[0], "no column holds dates: add one, written like 2024-01-31 13:00")
}

// readDates reads the whole column in one layout, so that 13/01 settles 02/01.
func (l *timeline) readDates(t *table.Table, layouts []string) error {
	column := l.columns[0]
	for _, row := range l.rows {
		if layouts = fitting(layouts, row.Text(column)); len(layouts) == 0 {
			return t.Errorf(row, "cannot read the date %.40q: write it like those above", row.Text(column))
		}
	}
	for _, row := range l.rows {
		date, _ := parseDate(layouts[0], row.Text(column))
		if other, _ := parseDate(layouts[len(layouts)-1], row.Text(column)); !other.Equal(date) {
			return t.Errorf(row, "%q may mean %s or %s: write dates like 2024-01-31", row.Text(column), date.Format("2 January"), other.Format("2 January"))
		}
		l.times = append(l.times, date)
	}
	return nil
}

// readClocks adds the time of day from the date's own cell, or else from a
// column of clock times or of hours counted from 0 or 1.
func (l *timeline) readClocks(t *table.Table) error {
	column := l.columns[0]
	hasClock := func(column int) bool {
		return slices.ContainsFunc(l.rows, func(r table.Row) bool { return clock.MatchString(r.Text(column)) })
	}
	switch hours := slices.IndexFunc(t.Header, hourHeader.MatchString); {
	case hasClock(column):
	case column+1 < len(t.Header) && hasClock(column+1):
		column++
	case hours >= 0 && hours != column:
		l.columns = append(l.columns, hours)
		return l.readHours(t, hours)
	}
	for i, row := range l.rows {
		if m := clock.FindStringSubmatch(row.Text(column)); m != nil {
			hour, _ := strconv.Atoi(m[1])
			minute, _ := strconv.Atoi(m[2])
			if m[3] != "" {
				hour = hour%12 + 12*strings.Index("AP", strings.ToUpper(m[3]))
			}
			l.times[i] = l.times[i].Add(time.Duration(hour*60+minute) * time.Minute)
		}
	}
	return nil
}

func (l *timeline) readHours(t *table.Table, column int) error {
	hours := make([]int, len(l.rows))
	for i, row := range l.rows {
		start, _, _ := strings.Cut(row.Text(column), "-")
		hour, err := strconv.Atoi(strings.TrimSpace(start))
		if err != nil || hour > 25 { // the day on which the clocks go back has 25
			return t.Errorf(row, "cannot read the hour %.40q: count hours from 0 or from 1", row.Text(column))
		}
		hours[i] = hour
	}
	first := min(slices.Min(hours), 1)
	for i, hour := range hours {
		l.times[i] = l.times[i].Add(time.Duration(hour-first) * time.Hour)
	}
	return nil
}

func fitting(layouts []string, cell string) []string {
	return slices.DeleteFunc(slices.Clone(layouts), func(layout string) bool {
		_, ok := parseDate(layout, cell)
		return !ok
	})
}

func parseDate(layout, cell string) (time.Time, bool) {
	if layout == serial {
		days, _ := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
		date := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC).Add(time.Duration(days * 24 * float64(time.Hour)))
		return date.Round(time.Minute), days > 1e4 && days < 1e5
	}
	date, err := time.Parse(layout, clock.ReplaceAllString(cell, ""))
	return date, err == nil
}
