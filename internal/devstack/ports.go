package devstack

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
	"syscall"
)

const (
	loopback = "127.0.0.1"

	// Linux and macOS give outgoing connections the ports above this range, and such a
	// connection could take a child's port while the child restarts.
	firstPort = 20000
	lastPort  = 32767

	portAttempts = 1000
)

// reservations holds the UDP twin of every TCP port handed out, for the life of this process.
// That keeps this and other Orderflow processes off the port even while nothing listens on it.
var reservations struct {
	sync.Mutex
	sockets []*net.UDPConn
}

// FreeAddr returns "127.0.0.1:port" with preferredPort if that is free, and otherwise, or for 0,
// with another free port. It never returns the same port twice.
func FreeAddr(preferredPort int) (string, error) {
	port, err := freePort(preferredPort)
	if err != nil {
		return "", err
	}
	return loopbackAddr(port), nil
}

func loopbackAddr(port int) string {
	return net.JoinHostPort(loopback, strconv.Itoa(port))
}

// freePort reserves a port, and with it the ports at the given distances from it.
func freePort(preferred int, companions ...int) (int, error) {
	port := preferred
	for range portAttempts {
		free := port != 0 && reserve(port)
		for _, distance := range companions {
			free = free && reserve(port+distance)
		}
		if free {
			return port, nil
		}
		port = firstPort + rand.IntN(lastPort-firstPort+1)
	}
	return 0, errors.New("found no free port on " + loopback)
}

func reserve(port int) bool {
	// macOS lets a loopback socket shadow another program's wildcard one, so try both.
	if !canBind([4]byte{127, 0, 0, 1}, port) || !canBind([4]byte{}, port) {
		return false
	}
	socket, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.ParseIP(loopback), Port: port})
	if err != nil {
		return false
	}
	reservations.Lock()
	defer reservations.Unlock()
	reservations.sockets = append(reservations.sockets, socket)
	return true
}

// canBind binds without listening, so no port is ever open to the network.
func canBind(ip [4]byte, port int) bool {
	// A child forked meanwhile must not inherit the socket.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return false
	}
	defer syscall.Close(socket)
	// Like the servers, disregard the closed connections of an earlier run.
	return syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1) == nil &&
		syscall.Bind(socket, &syscall.SockaddrInet4{Addr: ip, Port: port}) == nil
}
