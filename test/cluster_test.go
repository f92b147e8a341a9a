package test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/miptune/miptune/events"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A cluster is three NATS servers, set up from the templates in deploy/.
type cluster struct {
	*site
	urls  []string
	nodes []*process
	envs  [][]string

	isolated atomic.Int32 // the node that is cut off, from 1; or 0
}

func (s *site) listen() net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	check(s, err)
	s.Cleanup(func() { _ = l.Close() })
	return l
}

var portsTried atomic.Int32

// freeAddress stays below the ports that the system hands out, or it could give this one away before it is used.
func (s *site) freeAddress() string {
	var l net.Listener
	s.await("a free port", func() bool {
		var err error
		l, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", 20000+(50*os.Getpid()+int(portsTried.Add(1)))%12000))
		return err == nil
	})
	defer l.Close()
	return l.Addr().String()
}

// certify writes an authority, and NAME.pem with NAME.key for each name.
func (s *site) certify(names ...string) {
	var ca *x509.Certificate
	var caKey ed25519.PrivateKey
	for _, name := range append([]string{"ca"}, names...) {
		public, key, err := ed25519.GenerateKey(nil)
		check(s, err)
		cert := &x509.Certificate{
			Subject: pkix.Name{CommonName: name}, DNSNames: []string{name, "localhost"}, IPAddresses: []net.IP{{127, 0, 0, 1}},
			NotAfter: time.Now().Add(time.Hour), IsCA: ca == nil, BasicConstraintsValid: true,
		}
		if ca == nil {
			ca, caKey = cert, key
		}
		der, err := x509.CreateCertificate(rand.Reader, cert, ca, public, caKey)
		check(s, err)
		s.write(name+".pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
		der, err = x509.MarshalPKCS8PrivateKey(key)
		check(s, err)
		s.write(name+".key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})))
	}
}

func newCluster(s *site) *cluster {
	c := &cluster{site: s, nodes: make([]*process, 3)}
	s.certify("node", "miptune", "solverd", "tunerd", "trainerd", "stranger")
	for _, name := range []string{"nats.conf", "permissions.conf"} {
		text, err := os.ReadFile("../deploy/" + name)
		check(s, err)
		s.write(name, strings.Replace(string(text), `"data"`, "$NODE", 1)) // the nodes share a folder here
	}
	routes := []string{s.freeAddress(), s.freeAddress(), s.freeAddress()}
	nowhere := s.listen().Addr() // what the nodes tell each other, so that they use only the relays
	for i := range 3 {
		address, peers := s.freeAddress(), ""
		for j := range 3 {
			if j != i {
				peers += fmt.Sprintf(`"nats://node:secret@%s",`, c.relay(i, j, routes[j]))
			}
		}
		named := strings.Replace(address, "127.0.0.1", "localhost", 1)
		c.urls = append(c.urls, "tls://"+named)
		c.envs = append(c.envs, []string{
			fmt.Sprint("NODE=n", i), fmt.Sprintf("CLIENT_LISTEN=%q", address), fmt.Sprintf("CLIENT_ADDRESS=%q", named),
			fmt.Sprintf("ROUTE_LISTEN=%q", routes[i]), fmt.Sprintf("ROUTE_ADDRESS=%q", nowhere), `ROUTE_PASSWORD="secret"`, "ROUTES=[" + peers + "]",
		})
	}
	for i := range 3 {
		c.startNode(i)
	}
	for _, node := range c.nodes {
		s.await("the nodes", func() bool { return strings.Contains(node.stderr(), "Server is ready") })
	}
	return c
}

func (c *cluster) startNode(i int) { c.nodes[i] = c.start("nats-server -c nats.conf", c.envs[i]...) }

// relay carries the routes between two nodes, while neither is isolated. It cuts idle
// routes too, so that an isolated node knows at once, and tells its clients, that it is alone.
func (c *cluster) relay(from, to int, address string) net.Addr {
	l := c.listen()
	cut := func() bool { node := int(c.isolated.Load()) - 1; return node == from || node == to }
	go func() {
		for in, err := l.Accept(); err == nil; in, err = l.Accept() {
			if cut() {
				time.AfterFunc(time.Second, func() { _ = in.Close() }) // any sooner, and the node would dial again at once
				continue
			}
			out, err := net.Dial("tcp", address)
			if err != nil {
				_ = in.Close()
				continue
			}
			pass := func(dst, src net.Conn) {
				defer dst.Close()
				for err := os.ErrDeadlineExceeded; errors.Is(err, os.ErrDeadlineExceeded) && !cut(); {
					_ = src.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
					_, err = io.Copy(dst, src)
				}
			}
			go pass(in, out)
			go pass(out, in)
		}
	}()
	return l.Addr()
}

// as gives the flags of a user who connects to some nodes first, or to any.
func (c *cluster) as(user string, urls ...string) string {
	if urls == nil {
		urls = c.urls
	}
	return fmt.Sprintf(" --nats %s --nats-ca ca.pem --nats-cert %s.pem --nats-key %[2]s.key", strings.Join(urls, ","), user)
}

func (c *cluster) address() events.Address {
	return events.Address{URL: strings.Join(c.urls, ","), CA: c.path("ca.pem"), Cert: c.path("miptune.pem"), Key: c.path("miptune.key")}
}

func (c *cluster) connect(user string, options ...nats.Option) (*nats.Conn, error) {
	conn, err := nats.Connect(c.address().URL, append(options, nats.RootCAs(c.path("ca.pem")), nats.ClientCert(c.path(user+".pem"), c.path(user+".key")))...)
	c.Cleanup(conn.Close)
	return conn, err
}

// leader waits until all three nodes have the whole log, and returns the one that leads it.
func (c *cluster) leader() (node int) {
	conn, err := c.connect("miptune")
	check(c, err)
	js, err := jetstream.New(conn)
	check(c, err)
	c.await("a leader", func() bool {
		ctx, cancel := context.WithTimeout(c.Context(), time.Second)
		defer cancel()
		stream, err := js.Stream(ctx, "MIPTUNE")
		if err != nil {
			return false
		}
		info := stream.CachedInfo().Cluster
		_, err = fmt.Sscanf(info.Leader, "n%d", &node)
		return err == nil && len(info.Replicas) == 2 && !slices.ContainsFunc(info.Replicas, func(p *jetstream.PeerInfo) bool { return !p.Current })
	})
	return node
}

func TestAClusterSurvivesItsLeadersLossAndAPartition(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.standIn(gated)
	s.write("open", "")
	s.run("miptune tune models --solver highs --runs 8 --name restored")
	s.run("miptune backup store.backup")
	before := s.audit("", "")
	c := newCluster(s)
	admin := c.as("miptune")
	s.run("miptune restore store.backup" + admin)
	s.audit("--digest "+before.Digest+admin, "")

	// The daemons all start on the leader, so each fault takes their node too.
	first := c.leader()
	c.advertisesNames()
	var daemons []*process
	for _, name := range []string{"tunerd", "trainerd", "solverd"} {
		daemons = append(daemons, s.start(name+c.as(name, c.urls[first])))
		s.await(name, func() bool { return strings.Contains(s.run("miptune status"+admin).stdout(), name) })
	}
	tune := s.start("miptune tune models --solver highs --workers 0 --runs 60 --no-validate --seed 2 --json" + admin)
	s.solves(4)
	c.isolated.Store(int32(first + 1))
	s.solves(8)
	c.isolated.Store(0)
	c.nodes[c.leader()].signal(syscall.SIGKILL).wait()
	s.finishes(tune, c.address(), admin)

	if !slices.ContainsFunc(only[events.PredictorTrained](s.records(c.address())), func(p events.PredictorTrained) bool { return p.Solves >= 16 && p.Digest != "" }) {
		t.Error("trainerd stored no predictor")
	}
	for _, p := range append(daemons, tune) {
		if text := p.stderr(); strings.Contains(text, "Violation") {
			t.Errorf("%s lacks a permission:\n%s", p.line, text)
		}
	}
	c.refuses(map[string][]string{
		"solverd":  {"miptune.s.command", "miptune.s.tuner.job", "miptune.s.predictor.p", "$JS.API.CONSUMER.DELETE.MIPTUNE.jobs-s"},
		"trainerd": {"miptune.s.command", "miptune.s.tuner.decision", "miptune.s.solve.1"},
		"tunerd":   {"miptune.s.model", "miptune-blob.d.0"},
		"miptune":  {"$JS.API.STREAM.DELETE.MIPTUNE", "$JS.API.STREAM.UPDATE.MIPTUNE"},
	})

	for _, node := range c.nodes {
		node.signal(syscall.SIGKILL).wait()
	}
	s.await("word of the outage", func() bool { return strings.Contains(daemons[0].stderr(), "cannot reconnect") })
}

// advertisesNames wants clients to hear of no bare address, for which a node's certificate may not be good.
func (c *cluster) advertisesNames() {
	conn, err := c.connect("miptune")
	check(c, err)
	if heard := conn.DiscoveredServers(); len(heard) > 0 {
		c.Errorf("the nodes advertise %v, not %v", heard, c.urls)
	}
}

// refuses checks what each user may not publish, and that a stranger cannot connect.
func (c *cluster) refuses(subjects map[string][]string) {
	if _, err := c.connect("stranger"); err == nil {
		c.Error("a stranger connected")
	}
	for user, subjects := range subjects {
		conn, err := c.connect(user, nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
		check(c, err)
		for _, subject := range subjects {
			check(c, conn.Publish(subject, nil))
			check(c, conn.Flush())
			if err := conn.LastError(); !strings.Contains(fmt.Sprint(err), subject) {
				c.Errorf("%s may publish to %s: %v", user, subject, err)
			}
		}
	}
}
