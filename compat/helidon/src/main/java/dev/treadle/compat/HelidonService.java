package dev.treadle.compat;

import io.helidon.webserver.WebServer;
import io.helidon.webserver.http.ServerRequest;
import io.helidon.webserver.http.ServerResponse;

/** Helidon gives each connection a virtual thread, which reads a blocking socket. */
final class HelidonService {
    private HelidonService() {}

    static void main() {
        WebServer server = WebServer.builder()
                .host("127.0.0.1")
                .port(0)
                .routing(routes -> routes.get("/echo/{word}", HelidonService::echo))
                .build()
                .start();
        IO.println("Listening on: http://127.0.0.1:" + server.port());
    }

    private static void echo(ServerRequest request, ServerResponse response) throws InterruptedException {
        Thread.sleep(1);
        response.send(request.path().pathParameters().get("word") + " " + Thread.currentThread());
    }
}
