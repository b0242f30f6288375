package fleet

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// The range lies below the ephemeral ports of Linux and macOS, so no outgoing
// connection takes the port of a server that is stopped or has yet to listen.
const (
	firstPort = 20000
	portCount = 12000
)

// claims keeps the garbage collector from closing the sockets that reserve ports.
var claims sync.Map

// FreePort reserves a loopback TCP port until this process ends. The reservation is
// a UDP socket on the same number, which keeps every other fleet on the machine away.
func FreePort() (int, error) {
	var err error
	for range 100 {
		port := firstPort + rand.IntN(portCount)
		if err = claim(port); err == nil {
			return port, nil
		}
	}
	return 0, fmt.Errorf("find a free port: %w", err)
}

func claim(port int) error {
	reservation, err := net.ListenPacket("udp", loopback(port))
	if err != nil {
		return err
	}
	claims.Store(port, reservation)
	listener, err := net.Listen("tcp", loopback(port))
	if err != nil {
		return err
	}
	return listener.Close()
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }
