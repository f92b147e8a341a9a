package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/miptune/miptune/services/worker"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
)

const checkout = "../.."

// A page is what can be checked of a Markdown file.
type page struct {
	script                string // its sh blocks
	spans, links, anchors []string
}

func readPage(t *testing.T, path string) (p page) {
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	markdown := parser.New(parser.WithExtensions(extension.NewTableParser()), parser.WithAutoHeadingID())
	_ = ast.Walk(markdown.Parse(source), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.CodeBlock:
			if language, _ := n.Language(source); language == "sh" {
				p.script += n.Value.Str(source)
			}
		case *ast.CodeSpan:
			p.spans = append(p.spans, strings.Join(strings.Fields(n.Value.Value(source)), " "))
		case *ast.Link:
			p.links = append(p.links, n.Destination.Value(source))
		case *ast.Image:
			p.links = append(p.links, n.Destination.Value(source))
		case *ast.Heading:
			id, _ := n.Attribute("id")
			p.anchors = append(p.anchors, id.Value(source))
		}
		return ast.WalkContinue, nil
	})
	return p
}

func manual(t *testing.T) map[string]page {
	top, _ := filepath.Glob(checkout + "/*.md")
	docs, _ := filepath.Glob(checkout + "/docs/*.md")
	pages := map[string]page{}
	for _, path := range append(top, docs...) {
		pages[path] = readPage(t, path)
	}
	return pages
}

// pageScenario runs a page's commands as they are written, except that studies end after a few
// solves, and that make only says what it would do, since it would run these tests.
const pageScenario = `[!highs] skip
[!scip] skip
knapsacks models 6 12
knapsacks recent 2 16
mv models/k0.lp models/monday.lp
mv models/k5.lp new.lp
env HOME=$WORK CHECKOUT='%s' HIGHS=true
[program:highs] env HIGHS=$MIPTUNE_HIGHS
exec sh -ex page.sh
-- page.sh --
miptune() {
	case "$*" in
	demo) command miptune demo --runs 4 ;;
	tune* | compare* | resume*--budget*) command miptune "$@" --runs 20 ;;
	*) command miptune "$@" ;;
	esac
}
make() { command make --dry-run -C "$CHECKOUT" "$@"; }
highs() { command "$HIGHS" "$@"; }
%s`

func TestTheManualsCommandsRun(t *testing.T) {
	root, err := filepath.Abs(checkout)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for _, name := range []string{"README.md", "docs/tutorial.md", "docs/commands.md"} {
		script := readPage(t, filepath.Join(root, name)).script
		if !strings.Contains(script, "miptune tune") {
			t.Fatalf("%s shows no study in a block of sh", name)
		}
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(name)+".txtar"), fmt.Appendf(nil, pageScenario, root, script), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	runScripts(t, dir)
}

func allCommands() []*cobra.Command {
	commands := []*cobra.Command{newRoot()}
	for i := 0; i < len(commands); i++ {
		commands[i].InitDefaultHelpFlag()
		commands[i].InitDefaultVersionFlag()
		commands = append(commands, commands[i].Commands()...)
	}
	return commands
}

var (
	quotedCommand = regexp.MustCompile(`(?m)(?:^|bin/|\(|\| )miptune ([^|>#)\n]*)`)
	quotedFlag    = regexp.MustCompile(`(?:^| )--([a-z][a-z-]*)`)
)

// checkCommands reports each command in some code that miptune lacks, and each flag that its command lacks.
func checkCommands(t *testing.T, root *cobra.Command, where, code string) {
	for _, match := range quotedCommand.FindAllStringSubmatch(strings.ReplaceAll(code, "\\\n", " "), -1) {
		c, _, err := root.Find(strings.Fields(match[1]))
		if err != nil {
			t.Errorf("%s: `miptune %s`: %v", where, match[1], err)
			continue
		}
		for _, flag := range quotedFlag.FindAllStringSubmatch(match[1], -1) {
			if c.Flag(flag[1]) == nil {
				t.Errorf("%s: `%s` has no --%s", where, c.CommandPath(), flag[1])
			}
		}
	}
}

func TestTheManualQuotesOnlyWhatExists(t *testing.T) {
	commands, known := allCommands(), pflag.NewFlagSet("", pflag.ContinueOnError)
	new(worker.Config).Flags(known)
	known.String("health", "", "") // the daemons declare it only as they start
	names := map[string]bool{}
	for _, c := range commands {
		known.AddFlagSet(c.Flags())
		names[c.Name()] = c.Parent() == commands[0]
	}
	for path, p := range manual(t) {
		checkCommands(t, commands[0], path, p.script)
		for _, span := range p.spans {
			first, _, _ := strings.Cut(span, " ")
			switch {
			case names[first]:
				checkCommands(t, commands[0], path, "miptune "+span)
			case first == "…" || strings.HasPrefix(first, "--"):
				for _, flag := range quotedFlag.FindAllStringSubmatch(span, -1) {
					if known.Lookup(flag[1]) == nil {
						t.Errorf("%s: no program has --%s", path, flag[1])
					}
				}
			default:
				checkCommands(t, commands[0], path, span)
			}
		}
	}
}

func TestTheManualsLinksResolve(t *testing.T) {
	pages := manual(t)
	linked := map[string]bool{checkout + "/README.md": true}
	for path, p := range pages {
		for _, link := range p.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
				linked[target] = true
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(pages[target].anchors, anchor) {
				t.Errorf("%s: the link %s leads nowhere", path, link)
			}
		}
	}
	for path := range pages {
		if !linked[path] {
			t.Errorf("no page links to %s", path)
		}
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	commands := allCommands()
	for _, c := range commands {
		if c.HasParent() && c.Parent().Name() == "completion" { // cobra's own text shows how to use these
			continue
		}
		if !strings.Contains(c.Example, c.CommandPath()) {
			t.Errorf("%s has the example %q", c.CommandPath(), c.Example)
		}
		checkCommands(t, commands[0], "the help", strings.ReplaceAll(c.Example, "  miptune", "miptune"))
	}
}
