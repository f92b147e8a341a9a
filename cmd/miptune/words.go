package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/space"
)

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// span spells seconds the way that the duration flags read them, to about three digits.
func span(seconds float64) string {
	d := time.Duration(seconds * float64(time.Second))
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%.3gs", seconds)
	case d < time.Hour:
		return strings.Replace(d.Round(time.Second).String(), "m0s", "m", 1)
	}
	return strings.Replace(strings.TrimSuffix(d.Round(time.Minute).String(), "0s"), "h0m", "h", 1)
}

func describeBudget(b events.Budget) string {
	var limits []string
	if b.Seconds > 0 {
		limits = append(limits, span(b.Seconds)+" of solver time")
	}
	if b.Wall > 0 {
		limits = append(limits, span(b.Wall)+" of wall time")
	}
	if b.Runs > 0 {
		limits = append(limits, count(b.Runs, "solve"))
	}
	return strings.Join(limits, " or ")
}

func describeSettings(c space.Config) string {
	if len(c) == 0 {
		return "the default settings"
	}
	return c.Key()
}
