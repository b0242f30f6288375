// Package peers asks other agents for their status.
package peers

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

const (
	// StatusPath is where an agent answers.
	StatusPath = "/v1alpha1/status"
	// Timeout bounds a question.
	Timeout = 3 * time.Second
	// maxStatus holds two placements of the largest size that a ConfigMap can.
	maxStatus = 3 << 20
)

// Client asks under the servers' own mutual TLS.
type Client struct {
	options driver.Options
	port    int
	client  *http.Client
}

// Question says what the asker has and wants.
type Question struct {
	// From is the asker's own address, whose agent is reached without DNS.
	From         string
	Epoch        int64
	WithPosition bool
	// Missed lists the members of which the asker wants to know what the leader has heard.
	Missed []int32
}

type serverNameKey struct{}

// New returns a client for agents that listen on the given port.
func New(options driver.Options, port int) *Client {
	dialTLS := func(ctx context.Context, network, address string) (net.Conn, error) {
		config, err := options.TLS()
		if err != nil {
			return nil, err
		}
		config.ServerName, _ = ctx.Value(serverNameKey{}).(string)
		return (&tls.Dialer{NetDialer: &net.Dialer{Timeout: Timeout}, Config: config}).DialContext(ctx, network, address)
	}
	return &Client{options: options, port: port, client: &http.Client{
		Timeout:       Timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext:     (&net.Dialer{Timeout: Timeout}).DialContext,
			DialTLSContext:  dialTLS,
			IdleConnTimeout: state.Lifetime,
		},
	}}
}

// AskAll asks every member at once.
func (c *Client) AskAll(ctx context.Context, members []v1alpha1.Member, q Question) state.Answers {
	replies := make([]state.Answer, len(members))
	var wg sync.WaitGroup
	for i, member := range members {
		wg.Go(func() { replies[i].Status, replies[i].Err = c.ask(ctx, member.Address, q) })
	}
	wg.Wait()
	all := make(state.Answers, len(members))
	for i, member := range members {
		all[member.ID] = replies[i]
	}
	return all
}

func (c *Client) ask(ctx context.Context, address string, q Question) (*state.Status, error) {
	query := url.Values{"epoch": {strconv.FormatInt(q.Epoch, 10)}}
	if q.WithPosition {
		query.Set("position", "true")
	}
	for _, id := range q.Missed {
		query.Add("missed", fmt.Sprint(id))
	}
	target := url.URL{Scheme: "http", Host: driver.HostPort(address, c.port), Path: StatusPath, RawQuery: query.Encode()}
	if address == q.From {
		target.Host = driver.Options{Address: address}.Local(c.port)
	}
	if c.options.TLSDir != "" {
		target.Scheme = "https"
	}
	var connected time.Time
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected = time.Now() }})
	request, err := http.NewRequestWithContext(context.WithValue(ctx, serverNameKey{}, address), http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	asked := time.Now()
	response, err := c.client.Do(request)
	if err != nil {
		return nil, err
	}
	roundTrip := time.Since(connected)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxStatus))
	if err != nil {
		return nil, err
	}
	var reply struct {
		state.Status
		// A placement that this release cannot read must not hide the rest of the answer.
		Placement json.RawMessage `json:"placement"`
		Delivered json.RawMessage `json:"delivered"`
	}
	if response.StatusCode != http.StatusOK || json.Unmarshal(body, &reply) != nil {
		return nil, fmt.Errorf("%s answered %s: %.200q", target.Host, response.Status, body)
	}
	peer := &reply.Status
	peer.Placement, _ = v1alpha1.ParsePlacement(reply.Placement)
	peer.Delivered, _ = v1alpha1.ParsePlacement(reply.Delivered)
	if peer.View != nil {
		for _, server := range peer.View.Servers {
			// A joiner writes these into its server's configuration.
			if len(validation.IsDNS1123Subdomain(server.Address)) > 0 {
				return nil, fmt.Errorf("%s lists a member at %q, which is no host name", target.Host, server.Address)
			}
		}
	}
	peer.Receive(asked)
	peer.RoundTrip = roundTrip
	return peer, nil
}
