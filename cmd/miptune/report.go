package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/miptune/miptune/projections"
	"github.com/miptune/miptune/services"
	"github.com/miptune/miptune/services/dashboard"
	"github.com/spf13/cobra"
)

func (a *app) report() *cobra.Command {
	var out string
	c := command("report STUDY", "Write a study's report, as one HTML file", "report models-highs --out report.html", 1, 1, func(ctx context.Context, args []string) error {
		return a.withStudy(ctx, args[0], func(env services.Env, study projections.Study) error {
			var page bytes.Buffer
			if err := dashboard.WriteReport(ctx, &page, env.Log, study); err != nil {
				return err
			}
			out = cmp.Or(out, "report-"+study.ID+".html") // a name need not be fit for a file
			if err := os.WriteFile(out, page.Bytes(), 0o666); err != nil {
				return fmt.Errorf("%w; give --out a file in a folder that exists and can be written to", err)
			}
			return a.print(map[string]string{"study": study.Name, "out": out}, func(w io.Writer) { fmt.Fprintf(w, "Wrote %s.\n", out) })
		})
	})
	c.Flags().StringVar(&out, "out", "", "the `file` to write (default: report-ID.html)")
	return c
}

// showDashboard serves the page of the study env.Only until the function that it returns is called.
func showDashboard(ctx context.Context, env services.Env) (stop func()) {
	server, err := dashboard.Start(ctx, env, 0)
	if err != nil {
		note("Going on without a dashboard: %v.", err)
		return func() {}
	}
	note("Watch it at %s", server.StudyURL(env.Only))
	return server.Close
}
