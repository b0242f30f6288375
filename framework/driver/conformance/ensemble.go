package conformance

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ca"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

const (
	// patience only bounds a failing test.
	patience = 3 * time.Minute
	// callTimeout is what the agent gives an observation.
	callTimeout = 8 * time.Second
	// spareAddress ends the address that a member moves to. The others end in their ids.
	spareAddress = 9
)

// ensemble is the servers that should vote, and what they should hold.
type ensemble struct {
	Subject
	// suite outlasts the steps, and so do the servers.
	suite      *testing.T
	subnet     string
	shared     driver.Options
	generation string

	members, lost []*server
	// leader is the one that was last found.
	leader        *server
	applicationID string
	written       []string
}

func newEnsemble(t *testing.T, subject Subject) *ensemble {
	// A port that is held makes the subnet one that no other run on this machine has.
	held, err := net.Listen("tcp", "127.0.0.1:0")
	must.Succeed(t, err)
	t.Cleanup(func() { _ = held.Close() })
	unique, secret := held.Addr().(*net.TCPAddr).Port, t.TempDir()
	e := &ensemble{Subject: subject, suite: t, subnet: fmt.Sprintf("127.%d.%d.", unique>>8, unique&0xff)}
	e.shared = driver.Options{
		Ports: subject.System.DefaultPorts, TLSDir: secret, SecretDir: secret, SettingsFile: filepath.Join(secret, "settings"),
	}

	request := ca.Request{Name: "member"}
	for last := 1; last <= spareAddress; last++ {
		request.Hosts = append(request.Hosts, fmt.Sprint(e.subnet, last))
	}
	issued := must.Value(must.Value(ca.New("conformance")).Issue(request))
	must.Value(issued.Write(secret))
	files := map[string]string{"settings": subject.Settings}
	for _, name := range subject.System.Credentials {
		files[name] = rand.Text()
	}
	if name := subject.System.KeyStoreFile; name != "" {
		files[name] = string(issued.KeyPEM) + string(issued.CertPEM)
	}
	if subject.Password != "" {
		files["password"], e.shared.PasswordFile = subject.Password, filepath.Join(secret, "password")
	}
	for name, text := range files {
		must.Succeed(t, os.WriteFile(filepath.Join(secret, name), []byte(text), 0o600))
	}
	return e
}

func (e *ensemble) listed() (servers []driver.Server) {
	for _, s := range e.members {
		servers = append(servers, driver.Server{ID: s.id, Address: s.Address, Voter: true})
	}
	return servers
}

func (e *ensemble) findLeader(ctx context.Context) error {
	var errs []error
	for _, s := range e.members {
		if !s.runs() {
			continue
		}
		seen, err := s.observe(ctx)
		if err == nil && seen.Leading && seen.View != nil {
			e.leader = s
			return nil
		}
		errs = append(errs, err)
	}
	return errors.Join(errors.New("no server leads"), errors.Join(errs...))
}

func (e *ensemble) awaitLeader(t *testing.T) *server {
	must.Eventually(t, patience, e.findLeader)
	return e.leader
}

func (e *ensemble) follower() *server {
	return e.members[slices.IndexFunc(e.members, func(s *server) bool { return s != e.leader })]
}

// change repeats a call on the leader, as the agent does, until the leader's view shows its effect.
func (e *ensemble) change(t *testing.T, verb string, isDone func(*driver.View) bool,
	call func(context.Context, driver.Driver, *driver.View) error) *driver.View {
	must.Await(t, patience, "the leader to "+verb, func(ctx context.Context) error {
		if err := e.findLeader(ctx); err != nil || isDone(e.leader.view) {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		return errors.Join(fmt.Errorf("its view is %+v", e.leader.view), call(ctx, e.leader.driver, e.leader.view))
	})
	return e.leader.view
}

func (e *ensemble) write(t *testing.T, key string) {
	must.Await(t, patience, "a write", func(ctx context.Context) error {
		if err := e.findLeader(ctx); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		return e.Write(ctx, e.leader.Options, key)
	})
}

// settle makes one more write, and waits until every member agrees on the members, and has every write.
func (e *ensemble) settle(t *testing.T) {
	e.written = append(e.written, fmt.Sprint("key-", len(e.written)))
	e.write(t, e.written[len(e.written)-1])
	if e.applicationID == "" {
		e.applicationID = e.leader.view.ApplicationID
	}
	// Each round observes every server, as the agents do.
	must.Eventually(t, patience, func(ctx context.Context) (all error) {
		for _, s := range e.members {
			if err := e.check(ctx, s); err != nil {
				all = errors.Join(all, fmt.Errorf("member %d: %w", s.id, err))
			}
		}
		return all
	})
}

func (e *ensemble) check(ctx context.Context, s *server) error {
	seen, err := s.observe(ctx)
	switch {
	case err != nil:
		return err
	case !s.finished.Load():
		return errors.New("AfterStart has not succeeded")
	case !seen.InTouch || seen.View == nil || seen.Fault != "":
		return fmt.Errorf("a voter observes %+v", seen)
	case seen.View.ApplicationID == "" || seen.View.ApplicationID != e.applicationID:
		return fmt.Errorf("the ApplicationID is %q, and was %q", seen.View.ApplicationID, e.applicationID)
	case len(seen.View.Servers) != len(e.members):
		return fmt.Errorf("it lists %+v, and the members are %+v", seen.View.Servers, e.listed())
	}
	for _, member := range e.members {
		if entry := member.entryIn(seen.View); entry.ID != member.id || !entry.Voter || !entry.Started || entry.OtherPort {
			return fmt.Errorf("it lists member %d, a voter that has run, as %+v", member.id, entry)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	keys, err := e.Keys(ctx, s.Options)
	for _, key := range e.written {
		if err == nil && !slices.Contains(keys, key) {
			return fmt.Errorf("it lacks %s", key)
		}
	}
	return err
}

func (e *ensemble) showLogs(t *testing.T) {
	for _, s := range e.members {
		if s.process != nil {
			t.Logf("member %d:\n%s", s.id, s.process.LogTail())
		}
	}
}
