package dev.treadle.bench.peer;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;

/** Plain blocking {@code java.net} code, with a task for each connection. */
final class HelloServer {
    static final byte[] RESPONSE = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello".getBytes(US_ASCII);
    private static final int BACKLOG = 4096; // Go's, on Linux.

    /** Writes one {@link #RESPONSE}. */
    interface Handler {
        void respond(OutputStream out) throws IOException;
    }

    private HelloServer() {}

    /** Serves on loopback until the process ends, and returns the port. */
    static int start(JvmPeer peer, Handler handler) throws IOException {
        var listener = new ServerSocket(0, BACKLOG, InetAddress.ofLiteral("127.0.0.1"));
        peer.start(() -> {
            while (true) {
                Socket connection = listener.accept();
                peer.start(() -> answer(connection, handler));
            }
        });
        return listener.getLocalPort();
    }

    /** Responds at each empty line, which ends a request that has no body. */
    private static void answer(Socket connection, Handler handler) throws IOException {
        try (connection) {
            connection.setTcpNoDelay(true); // Go's default.
            InputStream in = connection.getInputStream();
            OutputStream out = connection.getOutputStream();
            byte[] buffer = new byte[4096];
            int lineEnds = 0;
            for (int count = in.read(buffer); count > 0; count = in.read(buffer)) {
                for (int i = 0; i < count; i++) {
                    if (buffer[i] == '\n') lineEnds++;
                    else if (buffer[i] != '\r') lineEnds = 0;
                    if (lineEnds == 2) {
                        lineEnds = 0;
                        handler.respond(out);
                    }
                }
            }
        } catch (SocketException reset) {
            // This is how wrk hangs up.
        }
    }
}
