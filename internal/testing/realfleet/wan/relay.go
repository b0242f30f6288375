package wan

import (
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"
	"unsafe"
)

const (
	relayDevice = "relay"
	// relayTable is the routing table that leads to the device.
	relayTable = "100"
	// queueLength is the packets in flight on one link. More are dropped, as a router would.
	queueLength = 8192
)

// sitePair is the numbers of a packet's source and destination.
type sitePair struct{ from, to byte }

type delayedPacket struct {
	bytes []byte
	due   time.Time
}

// relay delays packets without netem, which some kernels lack. It reads them from a tun device, and writes them back later.
// It lasts as long as the process.
type relay struct {
	device *os.File

	mu     sync.Mutex
	delays map[sitePair]time.Duration
}

func startRelay(ctx context.Context) (*relay, error) {
	device, err := openTun(relayDevice)
	if err != nil {
		return nil, fmt.Errorf("make a tun device: %w", err)
	}
	r := &relay{device: device, delays: map[sitePair]time.Duration{}}
	go r.receive()
	return r, ip(ctx, fmt.Sprintf("link set %s up txqueuelen %d", relayDevice, queueLength),
		"route add default dev "+relayDevice+" table "+relayTable)
}

func openTun(name string) (*os.File, error) {
	// From linux/if_tun.h: TUNSETIFF, IFF_TUN and IFF_NO_PI.
	const setInterface, tun, noPacketInfo = 0x400454ca, 0x1, 0x1000
	descriptor, err := syscall.Open("/dev/net/tun", syscall.O_RDWR|syscall.O_CLOEXEC|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	var request [40]byte // struct ifreq: 16 bytes of name, then the flags
	copy(request[:], name)
	binary.NativeEndian.PutUint16(request[16:], tun|noPacketInfo)
	if _, _, errno := syscall.Syscall(syscall.SYS_IOCTL, uintptr(descriptor), setInterface, uintptr(unsafe.Pointer(&request))); errno != 0 {
		_ = syscall.Close(descriptor)
		return nil, errno
	}
	return os.NewFile(uintptr(descriptor), name), nil
}

func (r *relay) setDelay(pair sitePair, delay time.Duration) (before time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before, r.delays[pair] = r.delays[pair], delay
	return before
}

func (r *relay) receive() {
	const ipv4HeaderLength, sourceSite, destinationSite = 20, 13, 17
	queues := map[sitePair]chan delayedPacket{}
	buffer := make([]byte, 1<<16)
	for {
		length, err := r.device.Read(buffer)
		if err != nil {
			panic(fmt.Sprintf("read from the relay's device: %v", err)) // going on would cut every delayed link
		}
		if length < ipv4HeaderLength || buffer[0]>>4 != 4 {
			continue
		}
		pair := sitePair{buffer[sourceSite], buffer[destinationSite]}
		if queues[pair] == nil {
			queues[pair] = make(chan delayedPacket, queueLength)
			go r.send(queues[pair])
		}
		r.mu.Lock()
		due := time.Now().Add(r.delays[pair])
		r.mu.Unlock()
		select {
		case queues[pair] <- delayedPacket{bytes: slices.Clone(buffer[:length]), due: due}:
		default:
		}
	}
}

func (r *relay) send(queue <-chan delayedPacket) {
	for packet := range queue {
		time.Sleep(time.Until(packet.due))
		_, _ = r.device.Write(packet.bytes) // a network may lose a packet
	}
}
