package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
)

// controls lets another terminal give orders to the demo, which alone can stop and start the fleet's processes.
type controls struct {
	socket   string
	listener net.Listener
	cancel   context.CancelFunc
	done     chan struct{}
}

type reply struct{ Output, Error string }

// serve obeys one order at a time, so that a kill never meets a revival halfway.
func serve(ctx context.Context, obey func(context.Context, []string) (string, error)) (*controls, error) {
	// The fleet's folder may have too long a path for a socket.
	dir, err := os.MkdirTemp("", "demo-")
	if err != nil {
		return nil, err
	}
	c := &controls{socket: filepath.Join(dir, "socket"), done: make(chan struct{})}
	if c.listener, err = new(net.ListenConfig).Listen(ctx, "unix", c.socket); err != nil {
		_ = os.Remove(dir)
		return nil, err
	}
	ctx, c.cancel = context.WithCancel(ctx)
	go func() {
		defer close(c.done)
		for {
			connection, err := c.listener.Accept()
			if err != nil {
				return
			}
			answer(ctx, connection, obey)
		}
	}()
	return c, nil
}

func answer(ctx context.Context, connection net.Conn, obey func(context.Context, []string) (string, error)) {
	defer func() { _ = connection.Close() }()
	defer context.AfterFunc(ctx, func() { _ = connection.Close() })()
	var words []string
	var result reply
	err := json.NewDecoder(connection).Decode(&words)
	if err == nil {
		result.Output, err = obey(ctx, words)
	}
	if err != nil {
		result.Error = err.Error()
	}
	_ = json.NewEncoder(connection).Encode(result) // the user may have stopped waiting
}

func (c *controls) close() {
	c.cancel()
	_ = c.listener.Close()
	<-c.done
	_ = os.RemoveAll(filepath.Dir(c.socket))
}

// send gives an order to a running demo, prints the reply, and returns the exit code.
func send(socket string, words []string) int {
	result, err := ask(socket, words)
	if err != nil {
		result.Error = "the demo has stopped; start it again with `make demo`: " + err.Error()
	}
	if result.Error != "" {
		fmt.Fprintln(os.Stderr, result.Error)
		return 1
	}
	fmt.Println(result.Output)
	return 0
}

func ask(socket string, words []string) (result reply, err error) {
	connection, err := new(net.Dialer).Dial("unix", socket)
	if err != nil {
		return result, err
	}
	defer func() { _ = connection.Close() }()
	if err = json.NewEncoder(connection).Encode(words); err == nil {
		err = json.NewDecoder(connection).Decode(&result)
	}
	return result, err
}
