package test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/miptune/miptune/events"
	"github.com/miptune/miptune/internal/run"
	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"
)

func TestHealthAndMetrics(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.standIn("")
	if p := s.start("solverd --health :0"); p.wait() != 1 || !strings.Contains(p.stderr(), "MIPTUNE_HEALTH_TOKEN") {
		t.Errorf("it would listen beyond loopback without a token: %s", p.stderr())
	}
	address := s.freeAddress()
	get := func(path, token string) string {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+path, nil)
		check(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return ""
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.Status + " " + string(body)
	}
	answers := func(path, token, want string) {
		t.Helper()
		s.await(want, func() bool { return strings.Contains(get(path, token), want) })
	}
	s.start("solverd --health "+address, "MIPTUNE_HEALTH_TOKEN=word")
	answers("/healthz", "word", "503")
	answers("/metrics", "wrong", "401")
	s.start("miptune serve")
	answers("/healthz", "word", "200")
	solves := s.start("miptune tune models --solver highs --runs 4 --no-validate --workers 0 --json").report().Solves
	answers("/metrics", "word", fmt.Sprintf("miptune_solves_total{solver=\"highs\",status=\"optimal\"} %d\n", solves))
	answers("/metrics", "word", fmt.Sprintf("miptune_tasks_total{result=\"done\"} %d\n", solves))
}

func TestCredentialsWorkAndStaySecret(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.standIn("")
	must := func(text string, err error) string { check(t, err); return text }
	keys := func(kind nkeys.PrefixByte) (nkeys.KeyPair, string) {
		pair, err := nkeys.CreatePair(kind)
		check(t, err)
		return pair, must(pair.PublicKey())
	}
	operator, operatorID := keys(nkeys.PrefixByteOperator)
	_, systemID := keys(nkeys.PrefixByteAccount)
	account, accountID := keys(nkeys.PrefixByteAccount)
	user, userID := keys(nkeys.PrefixByteUser)
	claims := jwt.NewAccountClaims(accountID)
	claims.Limits.DiskStorage, claims.Limits.MemoryStorage = -1, -1
	seed, err := user.Seed()
	check(t, err)
	creds, err := jwt.FormatUserConfig(must(jwt.NewUserClaims(userID).Encode(account)), seed)
	check(t, err)
	s.write("user.creds", string(creds))
	address := s.freeAddress()
	s.write("nats.conf", fmt.Sprintf("listen: %q\njetstream { store_dir: data }\noperator: %s\nsystem_account: %s\nresolver: MEMORY\nresolver_preload { %[3]s: %s, %s: %s }\n",
		address, must(jwt.NewOperatorClaims(operatorID).Encode(operator)), systemID,
		must(jwt.NewAccountClaims(systemID).Encode(operator)), accountID, must(claims.Encode(operator))))
	server := s.start("nats-server -c nats.conf")
	s.await("the server", func() bool { return strings.Contains(server.stderr(), "Server is ready") })

	s.env = append(s.env, "MIPTUNE_NATS=nats://me:hunter2@"+address)
	if s.start("miptune status").wait() == 0 {
		t.Error("it connected without credentials")
	}
	s.env = append(s.env, "MIPTUNE_NATS_CREDS=user.creds")
	s.start("solverd")
	s.run("miptune tune models --solver highs --runs 6 --workers 0")
	s.run("miptune backup store.backup")
	s.run("miptune tune --help")
	var public strings.Builder
	for _, line := range s.unpack("store.backup") {
		public.Write(line.Data)
	}
	for _, p := range s.started[1:] {
		public.WriteString(p.stdout() + p.stderr())
	}
	if text := public.String(); !strings.Contains(text, "TuningCompleted") || strings.Contains(text, "hunter2") || strings.Contains(text, string(seed)) {
		t.Error("a secret is in the output or the backup")
	}
}

func TestAnEventCannotMakeAWorkerWriteAFile(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.standIn(`echo >> "$HOME/solves"`)
	s.start("solverd")
	s.run("miptune tune models --solver highs --runs 2 --no-validate --workers 0")
	p, solves := only[events.IndividualProposed](s.records(s.store()))[0], s.read("solves")
	log, err := events.Open(t.Context(), s.store())
	check(t, err)
	defer log.Close()
	target := s.path("target")
	for _, options := range []map[string]string{{"log_file": target}, {"presolve": "on\nlog_file = " + target}} {
		for range 2 {
			p.Settings, p.Conditions.Base = options, nil
			if p.Job%2 == 1 {
				p.Settings, p.Conditions.Base = nil, options
			}
			check(t, log.Append(t.Context(), "forged", p))
			p.Job++
		}
	}
	check(t, log.OpenQueue(t.Context(), events.QueueInfo{Study: "forged", Class: p.Class, Threads: 1}, 0))
	var forged []events.SolveCompleted
	s.await("the outcomes", func() bool {
		forged = only[events.SolveCompleted](s.records(s.store()))[len(solves):]
		return len(forged) == 4
	})
	for _, e := range forged {
		if e.Status != run.Refused || s.read("solves") != solves {
			t.Errorf("%+v", e)
		}
	}
}
