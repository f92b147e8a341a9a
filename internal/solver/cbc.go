package solver

import (
	"encoding/binary"
	"io/fs"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/miptune/miptune/internal/mip"
	"github.com/miptune/miptune/internal/run"
)

type cbc struct{}

// CBC takes a name cut short anywhere after its "!". Its arguments are a command
// language, so these lists leave out every action and every name of a file.
const (
	cbcTunable = `algorithm clique!Cuts combine!Solutions combine2!Solutions cost!Strategy crash cutD!epth cutL!ength
		cuts!OnOff dense!Threshold depth!MiniBab Dins diveO!pt diveS!olves DivingC!oefficient DivingF!ractional
		DivingG!uided DivingL!ineSearch DivingP!seudoCost DivingS!ome DivingV!ectorLength dualize dualP!ivot
		expensive!Strong fact!orization feas!ibilityPump flow!CoverCuts GMI!Cuts gomory!Cuts greedy!Heuristic
		heur!isticsOnOff hot!StartMaxIts idiot!Crash knapsack!Cuts lagomory!Cuts latwomir!Cuts lift!AndProjectCuts
		local!TreeSearch maxF!actor mixed!IntegerRoundingCuts multiple!RootPasses naive!Heuristics node!Strategy
		passC!uts passF!easibilityPump passP!resolve passT!reeCuts perturb!ation pertV!alue pivotAndC!omplement
		pivotAndF!ix preprocess presolve primalP!ivot probing!Cuts proximity!Search pumpT!une randomi!zedRounding
		reduce!AndSplitCuts reduce2!AndSplitCuts Rens residual!CapacityCuts Rins round!ingHeuristic scal!ing
		slow!cutpasses small!Factorization spars!eFactor sprint!Crash strat!egy strong!Branching subs!titution
		trust!PseudoCosts tune!PreProcess two!MirCuts Vnd!VariableNeighborhoodSearch zero!HalfCuts`
	cbcKept = `allow!ableGap artif!icialCost auto!Scale chol!esky constraint!fromCutoff cross!over dualB!ound dualT!olerance
		dw!Heuristic extraV!ariables fraction!forBAB hOp!tions inc!rement inf!easibilityWeight integerT!olerance KKT
		maxSaved!Solutions moreT!une preT!olerance primalT!olerance primalW!eight psi pumpC!utoff pumpI!ncrement
		sosO!ptions vub!heuristic zeroT!olerance`
	cbcReserved = `branch!AndCut cuto!ff direction exit export import log!Level max!imize maxIt!erations maxN!odes
		maxSo!lutions min!imize mips!tart printi!ngOptions quit randomC!bcSeed randomS!eed saveS!olution sec!onds
		slog!Level solu!tion solv!e stat!istics timeM!ode`
	cbcOthers = `ratio!Gap thread!s barr!ier dualS!implex primalS!implex`
)

var cbcProfile = profile{
	name: "cbc", title: "CBC", extensions: []mip.Extension{mip.SOS},

	program: "cbc", versionArgs: []string{"-quit"}, banner: regexp.MustCompile(`CBC MILP Solver\s+Version: (\S+)`),
	// PuLP 4 holds no CBC, and its extra brings an unstable build.
	module: "pulp", pypi: "pulp<4", conda: "coin-or-cbc", apt: "coinor-cbc", brew: "cbc",

	// CBC has no options file, so ours holds arguments.
	optionsFile: "run.cbc", startFile: "start.sol",
	entry: regexp.MustCompile(`-{0,2}([A-Za-z]\w*)(?:[\s=]+(-?[\d.]\S*|[^\s=-]\S*))?`),
	usage: "{model} $(cat {options}) -solve", maximise: "-max",
	forms: []form{
		pyomoForm("cbc"), cbcPaired(jumpForm("Cbc")), cbcPaired(linopyForm("cbc")), gamsForm("cbc", "\nspecial", " -%[1]s %[3]s"),
		{frontEnd: "pulp", open: "model.solve(pulp.COIN_CMD(options=[  # add path= unless cbc is on PATH; PuLP 3 also has PULP_CBC_CMD\n", line: `    "%[1]s %[3]s",` + "\n", close: "]))"},
	},

	gap: "ratioGap", threads: "threads", timeLimit: "seconds", solutionLimit: "maxSolutions",
	seeds: []string{"randomSeed", "randomCbcSeed"},

	reserved: anyOf(strings.ReplaceAll(cbcReserved, "!", "")),
	tunable:  anyOf(strings.ReplaceAll(cbcTunable, "!", "")),
	kept:     anyOf(strings.ReplaceAll(cbcKept, "!", "")),
	// A build that lacks a parameter runs its value as a command, so values are listed too.
	value: anyOf(`(?i)[+-]?[\d.]{1,30}(e[+-]?\d{1,3})? on off root ifmove force(on|andglobal|longon)\w* onglobal long\w* endonly strongroot
		both before often more sos trysos equal(all)? aggregate strategy hybrid (up|down)?(fewest|depth)
		auto(matic)? equi(librium)? geo(metric)? dynamic rows(only)? (pe)?dant(zig)? part(ial)? (pe)?steep(est)? exa(ct)? change sprint
		pri(orities)? column(order)? 01f(irst)? 01l(ast)? length singletons nonzero lots idiot\d normal dense simple osl maybe conflict variable native
		dualSimplex primalSimplex barrier`),

	limits: anyOf(`seconds timeMode maxNodes maxIterations maxSolutions cutoff`),

	unknown: regexp.MustCompile(`(No match|Multiple matches|Short match) for `),
	refusal: regexp.MustCompile(`valid range is|Possible options for|is illegal for|errors on input|Current model not valid`),
}

// cbcPaired suits a tool that passes a value after every name. CBC stops at an empty
// argument, so an action is followed by one that would come next anyway.
func cbcPaired(f form) form {
	f.noValue = "-solve"
	return f
}

// cbcAlgorithms are the values of the virtual parameter "algorithm". Each is an
// action that solves the LP, so it has to follow every setting.
var cbcAlgorithms = []string{"dualSimplex", "primalSimplex", "barrier"}

func (cbc) profile() *profile { return &cbcProfile }

func (cbc) encode(options map[string]string) []string {
	if options["threads"] == "1" {
		delete(options, "threads") // a build without threads lacks the parameter
	}
	// These set many others, so they go first.
	var lines, action []string
	for _, name := range []string{"strategy", "cutsOnOff", "heuristicsOnOff"} {
		if value, ok := take(options, name); ok {
			lines = append(lines, "-"+name+" "+value)
		}
	}
	if slices.Contains(cbcAlgorithms, options["algorithm"]) {
		algorithm, _ := take(options, "algorithm")
		action = []string{"-" + algorithm}
	}
	return slices.Concat(lines, formatted("-%s %s", options), action)
}

func (cbc) fold(options map[string]string) {
	names := strings.Fields(strings.Join([]string{cbcTunable, cbcKept, cbcReserved, cbcOthers}, " "))
	rename(options, func(given string) string {
		for _, name := range names {
			least, rest, _ := strings.Cut(name, "!")
			if len(given) >= len(least) && strings.HasPrefix(strings.ToLower(least+rest), strings.ToLower(given)) {
				return least + rest
			}
		}
		return ""
	})
	for _, algorithm := range cbcAlgorithms {
		if _, ok := take(options, algorithm); ok {
			options["algorithm"] = algorithm
		}
	}
}

func (cbc) start(x []float64) string { return startLines("%[1]d x%[1]d %[2]v", x) }

func (cbc) arguments(job Job, options []string) []string {
	args := []string{modelFile, "-timeMode", "elapsed"}
	if job.Model.Sizes().Sense == "max" {
		args = append(args, cbcProfile.maximise)
	}
	if len(job.Start) > 0 {
		args = append(args, "-mipstart", cbcProfile.startFile)
	}
	args = append(args, strings.Fields(strings.Join(options, " "))...)
	return append(args, "-solve", "-solution", solutionFile, "-saveSolution", "run.bin", "-quit")
}

func (cbc) report(log text, dir fs.FS, columns int) report {
	// Only the solution file's heading is there after every kind of run.
	heading, _, _ := strings.Cut(string(readText(dir, solutionFile)), "\n")
	r := report{
		status:     statusOf(log.last(`Result - (.+)`)+heading, append(usualPhrases, phrase{"stopped on time", run.Timeout})...),
		bound:      cbcBound(log),
		nodes:      log.count(`Enumerated nodes: +(\d+)`),
		iterations: max(log.count(`Total iterations: +(\d+)`), log.count(`Optimal objective .* - (\d+) iterations`)),
		columns:    log.number(`Problem .* has \d+ rows, (\d+) columns`),
		rows:       log.number(`Problem .* has (\d+) rows, \d+ columns`),
	}
	// Without an answer CBC still writes a point, from the LP relaxation.
	if incumbent := r.bound != nil && log.number(`Objective value: +(\S+)`) != nil; incumbent || r.status == run.Optimal {
		r.objective, r.solution = cbcSolution([]byte(readText(dir, "run.bin")), columns)
	}
	return r
}

// cbcBound reads the bound, which the summary rounds to three decimals. The log
// may have more digits, though not always the right sign; failing that, the
// bound is loosened so that it stays true.
func cbcBound(log text) *float64 {
	const rounding = 0.0005
	bound, outwards := log.number(`Lower bound: +(\S+)`), -rounding
	if bound == nil {
		bound, outwards = log.number(`Upper bound: +(\S+)`), rounding
	}
	if bound == nil {
		return nil
	}
	logged := log.number(`Cbc0005I .*best possible (\S+)\)`)
	if logged != nil && math.Abs(math.Abs(*logged)-math.Abs(*bound)) <= rounding {
		return new(math.Copysign(*logged, *bound))
	}
	return new(*bound + outwards)
}

// cbcSolution reads the binary solution, since the text has only eight digits:
// two counts, the objective, two numbers for each row, then the columns' values.
func cbcSolution(data []byte, columns int) (*float64, []float64) {
	var head struct {
		Rows, Columns uint32
		Objective     float64
	}
	size, err := binary.Decode(data, binary.NativeEndian, &head)
	if err != nil || int(head.Columns) != columns {
		return nil, nil
	}
	x := make([]float64, columns)
	if _, err := binary.Decode(data[min(len(data), size+16*int(head.Rows)):], binary.NativeEndian, x); err != nil {
		return nil, nil
	}
	return finite(decimal(head.Objective)), x
}
