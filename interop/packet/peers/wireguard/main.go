// A wireguard-go device that sends every IP packet back through its tunnel.
//
// Usage: wireguard_echo PRIVATE_KEY PEER_PUBLIC_KEY
//
// It opens no socket: datagrams are lines of hex on the standard input and output.
package main

import (
	"bufio"
	"encoding/hex"
	"fmt"
	"log"
	"net"
	"os"

	"golang.zx2c4.com/wireguard/conn"
	"golang.zx2c4.com/wireguard/device"
	"golang.zx2c4.com/wireguard/tun/tuntest"
)

type stdioBind struct {
	arrivals chan []byte
	closed   chan struct{}
}

func (bind *stdioBind) Open(port uint16) ([]conn.ReceiveFunc, uint16, error) {
	closed := make(chan struct{})
	bind.closed = closed
	receive := func(buffers [][]byte, sizes []int, senders []conn.Endpoint) (int, error) {
		select {
		case datagram := <-bind.arrivals:
			sizes[0], senders[0] = copy(buffers[0], datagram), &conn.StdNetEndpoint{}
			return 1, nil
		case <-closed:
			return 0, net.ErrClosed
		}
	}
	return []conn.ReceiveFunc{receive}, port, nil
}

func (bind *stdioBind) Close() error {
	if bind.closed != nil {
		close(bind.closed)
		bind.closed = nil
	}
	return nil
}

func (*stdioBind) Send(datagrams [][]byte, _ conn.Endpoint) error {
	for _, datagram := range datagrams {
		if _, err := fmt.Printf("%x\n", datagram); err != nil {
			return err
		}
	}
	return nil
}

func (*stdioBind) ParseEndpoint(string) (conn.Endpoint, error) { return &conn.StdNetEndpoint{}, nil }
func (*stdioBind) SetMark(uint32) error                        { return nil }
func (*stdioBind) BatchSize() int                              { return 1 }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: wireguard_echo PRIVATE_KEY PEER_PUBLIC_KEY")
	}
	tunnel, bind := tuntest.NewChannelTUN(), &stdioBind{arrivals: make(chan []byte)}
	logger := &device.Logger{Verbosef: device.DiscardLogf, Errorf: log.Printf}
	peer := device.NewDevice(tunnel.TUN(), bind, logger)
	check(peer.IpcSet(fmt.Sprintf(
		"private_key=%s\npublic_key=%s\nallowed_ip=127.0.0.1/32\n", os.Args[1], os.Args[2])))
	check(peer.Up())

	go func() {
		for packet := range tunnel.Inbound {
			tunnel.Outbound <- packet
		}
	}()
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		datagram, err := hex.DecodeString(lines.Text())
		check(err)
		bind.arrivals <- datagram
	}
	check(lines.Err())
}
