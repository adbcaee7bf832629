package dev.treadle.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;

/** Open connections to a peer's server on loopback. */
final class Clients implements AutoCloseable {
    private static final byte[] REQUEST = "GET / HTTP/1.1\r\n\r\n".getBytes(US_ASCII);
    private static final int RESPONSE_BYTES = 43;

    private final List<Socket> sockets = new ArrayList<>();

    Clients(int port, int count) throws IOException {
        try {
            while (sockets.size() < count) sockets.add(new Socket(InetAddress.getLoopbackAddress(), port));
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    /** In each round, sends a request on every connection and then checks every response. */
    void exchange(int rounds) throws IOException {
        for (int round = 0; round < rounds; round++) {
            for (Socket socket : sockets) socket.getOutputStream().write(REQUEST);
            for (Socket socket : sockets) {
                String response = new String(socket.getInputStream().readNBytes(RESPONSE_BYTES), US_ASCII);
                if (!response.endsWith("hello")) throw new BenchException("a wrong response: " + response);
            }
        }
    }

    @Override
    public void close() throws IOException {
        for (Socket socket : sockets) socket.close();
    }
}
