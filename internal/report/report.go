// Package report turns a study into HTML that needs nothing from outside. The
// dashboard shows the same sections in the same frame.
package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var (
	//go:embed frame.html
	frame string
	//go:embed sections.html
	sections string
	//go:embed page.css
	style template.CSS
	//go:embed page.js
	script template.JS
)

// Frame returns the templates "head" and "foot", which enclose a page, with the
// functions that spell numbers. The data of "head" is the page's title.
func Frame() *template.Template {
	hash := sha256.Sum256([]byte(script))
	return template.Must(template.New("frame").Funcs(template.FuncMap{
		"style":      func() template.CSS { return style },
		"script":     func() template.JS { return script },
		"scriptHash": func() string { return base64.StdEncoding.EncodeToString(hash[:]) },
		"whole":      whole, "count": count, "duration": duration, "times": times, "percent": percent,
	}).Parse(frame))
}

var templates = template.Must(Frame().Parse(sections))

// Write writes the report as a whole page.
func Write(w io.Writer, s *Study) error { return templates.ExecuteTemplate(w, "report", s) }

// Part gives a part of the report for another page: "body" or "predictors".
func Part(name string, s *Study) (template.HTML, error) {
	var html strings.Builder
	err := templates.ExecuteTemplate(&html, name, s)
	return template.HTML(html.String()), err
}

func whole(n int) string { return message.NewPrinter(language.BritishEnglish).Sprint(n) }

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return whole(n) + " " + noun
}

// digits gives about three significant digits, with no exponent for large numbers.
func digits(x float64) string {
	if math.Abs(x) >= 99.5 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.3g", x)
}

func duration(seconds float64) string {
	switch {
	case seconds >= 7200:
		return digits(seconds/3600) + "\u00a0h"
	case seconds >= 600:
		return digits(seconds/60) + "\u00a0min"
	}
	return digits(seconds) + "\u00a0s"
}

func times(ratio float64) string {
	if ratio >= 100 {
		return fmt.Sprintf("%.3g×", ratio)
	}
	return fmt.Sprintf("%.2f×", ratio)
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
