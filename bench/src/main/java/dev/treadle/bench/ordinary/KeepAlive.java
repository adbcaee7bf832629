package dev.treadle.bench.ordinary;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

/** Clients keep a loopback connection each. They greet the server, and then ask for reports of 6 MB, one at a time. */
final class KeepAlive {
    private static final int REPORTS = 3;

    private KeepAlive() {}

    static void run(int clients) throws Exception {
        try (var listener = new ServerSocket(0, clients, InetAddress.getLoopbackAddress())) {
            Jobs.runAll(
                    2,
                    side -> Jobs.runAll(clients, _ -> {
                        if (side == 0) serve(listener);
                        else ask(listener);
                    }));
        }
    }

    private static void serve(ServerSocket listener) throws IOException {
        try (Socket socket = listener.accept()) {
            var in = socket.getInputStream();
            for (int request = in.read(); request >= 0; request = in.read()) {
                if (request > 0) Jobs.buildReport(request, 750);
                socket.getOutputStream().write(request);
            }
        }
    }

    private static void ask(ServerSocket listener) throws IOException {
        try (var socket = new Socket(listener.getInetAddress(), listener.getLocalPort())) {
            for (int request = 0; request <= REPORTS; request++) {
                socket.getOutputStream().write(request);
                Jobs.check(socket.getInputStream().read() == request, "an answer");
            }
        }
    }
}
