package dashboard

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/services/audit"
)

func TestWhoIsAnswered(t *testing.T) {
	s := newSite(t)
	s.begin("secret", events.TuningRequested{}).save()
	address := must(url.Parse(s.URL))
	if address.Hostname() != "127.0.0.1" {
		t.Errorf("it listens on %s", address.Host)
	}
	for _, c := range []struct {
		method, host, path string
		status             int
	}{
		{"GET", address.Host, address.Path, 200},
		{"GET", "localhost:9000", strings.TrimSuffix(address.Path, "/"), 200},
		{"GET", address.Host, "/", 403},
		{"GET", address.Host, "/" + strings.Repeat("a", len(s.token)) + "/", 403},
		{"GET", "localhost.example", address.Path, 403},
		{"POST", address.Host, address.Path, 405},
		{"GET", address.Host, address.Path + "nothing", 404},
		{"GET", address.Host, address.Path + "study?id=nothing", 404},
	} {
		request := must(http.NewRequest(c.method, "http://"+address.Host+c.path, nil))
		request.Host = c.host // only the header: the connection is to the test's own server
		response := must(http.DefaultClient.Do(request))
		if response.Body.Close(); response.StatusCode != c.status {
			t.Errorf("%v: status %d", c, response.StatusCode)
		}
	}
}

func TestSolvesAreFilteredSortedAndPaged(t *testing.T) {
	s := newSite(t)
	s.begin("a", events.TuningRequested{}).search(126).save()
	link := regexp.MustCompile(`job=(\d+)`)
	for query, want := range map[string]string{ // the count of rows, and the first jobs
		"":                                 "100: 125 124",
		"page=2":                           "26: 25 24",
		"page=9&sort=no":                   "26: 100 101",
		"sort=Time":                        "100: 6 24",
		"sort=-Time&q=model5":              "21: 125 113",
		"sort=Job&q=MODEL1+presolve%3Doff": "7: 7 25",
		"q=nothing":                        "0:",
	} {
		_, html := s.get("solves?id=a&" + query)
		jobs := link.FindAllStringSubmatch(html, -1)
		got := fmt.Sprint(len(jobs), ":")
		for _, job := range jobs[:min(2, len(jobs))] {
			got += " " + job[1]
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
	for _, job := range []string{"-1", "126", "x"} {
		if status, _ := s.get("solve?id=a&job=" + job); status != http.StatusNotFound {
			t.Errorf("job %s: status %d", job, status)
		}
	}
}

func TestDigestEndsWithTheStudy(t *testing.T) {
	s := newSite(t)
	s.begin("a", events.TuningRequested{}).save()
	want := must(audit.Run(t.Context(), s.env, "")).Digest
	s.begin("b", events.TuningRequested{}).save()
	if !strings.Contains(s.report("a"), want) || strings.Contains(s.report("b"), want) {
		t.Errorf("only the first study's report should give %s", want)
	}
}

func large(b *testing.B, solves int) site {
	s := newSite(b)
	s.begin("a", events.TuningRequested{}).search(solves).validate(events.Candidate{Name: "tuned", Settings: fast}).save()
	return s
}

// BenchmarkReport goes from the log to the HTML, for 10,000 solves.
func BenchmarkReport(b *testing.B) {
	s := large(b, 10_000)
	for b.Loop() {
		s.report("a")
	}
}

// BenchmarkPages fetches each page of a study of 100,000 solves, after its first visit.
func BenchmarkPages(b *testing.B) {
	s := large(b, 100_000)
	for _, path := range []string{
		"", "study?id=a", "predictors?id=a", "solves?id=a", "solves?id=a&sort=-Time&page=500",
		"solves?id=a&sort=Settings&q=optimal+presolve", "solve?id=a&job=99999",
	} {
		b.Run("/"+path, func(b *testing.B) {
			for s.get(path); b.Loop(); {
				if status, _ := s.get(path); status != http.StatusOK {
					b.Fatal("status", status)
				}
			}
		})
	}
}
