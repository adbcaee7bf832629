package main

import (
	"log"
	"net"
)

var response = []byte("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello")

func serve(int) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				log.Fatal(err)
			}
			go answer(connection)
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

// answer responds at each empty line, which ends a request that has no body.
func answer(connection net.Conn) {
	defer connection.Close()
	buffer := make([]byte, 4096)
	lineEnds := 0
	for {
		count, err := connection.Read(buffer)
		if err != nil {
			return
		}
		for _, next := range buffer[:count] {
			if next == '\n' {
				lineEnds++
			} else if next != '\r' {
				lineEnds = 0
			}
			if lineEnds == 2 {
				lineEnds = 0
				if _, err := connection.Write(response); err != nil {
					return
				}
			}
		}
	}
}
