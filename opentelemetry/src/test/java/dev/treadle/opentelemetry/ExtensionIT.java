package dev.treadle.opentelemetry;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.treadle.testing.ChildJvm;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;

/** The jar as an extension of the real agent, under a server that has neither Treadle nor the SDK on its class path. */
class ExtensionIT {
    private static final String TELEMETRY = "-javaagent:target/dependency/opentelemetry-javaagent.jar";

    /** In this order the extension loads before Treadle is there, which is the harder one. */
    @Test
    void serverSpansHaveBothTimes() throws Exception {
        assertThat(serverSpan(TELEMETRY, "-javaagent:" + ChildJvm.treadleJar()))
                .containsPattern("treadle.cpu_time=(0\\.0*)?[1-9]")
                .containsPattern("treadle.scheduling_delay=\\d");
    }

    @Test
    void withoutTreadleSpansAreAsBefore() throws Exception {
        assertThat(serverSpan(TELEMETRY)).contains("status_code=204").doesNotContain("treadle.");
    }

    private static String serverSpan(String... agents) throws Exception {
        var command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java"));
        command.addAll(List.of(agents));
        command.addAll(List.of(
                "-XX:TieredStopAtLevel=1",
                "-Dotel.javaagent.extensions=" + System.getProperty("extension"),
                "-Dotel.traces.exporter=console",
                "-Dotel.metrics.exporter=none",
                "-Dotel.logs.exporter=none",
                "-Dotel.instrumentation.common.default-enabled=false",
                "-Dotel.instrumentation.java-http-server.enabled=true",
                "-cp",
                "target/test-classes",
                Server.class.getName()));
        try (var child = new ChildJvm.Running(new ProcessBuilder(command))) {
            ChildJvm.Result result = child.await();
            var _ = result.successfulOut();
            assertThat(result.err()).doesNotContain("Exception");
            List<String> spans = result.err()
                    .lines()
                    .filter(line -> line.contains("'GET /hello'"))
                    .toList();
            assertThat(spans).as(result.err()).hasSize(1);
            return spans.getFirst();
        }
    }

    static final class Server {
        private Server() {}

        public static void main(String[] args) throws IOException {
            var server = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0);
            server.createContext("/hello", exchange -> {
                exchange.sendResponseHeaders(204, -1);
                exchange.close();
            });
            try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
                server.setExecutor(threads);
                server.start();
                URI uri = URI.create("http://127.0.0.1:" + server.getAddress().getPort() + "/hello");
                uri.toURL().openConnection(Proxy.NO_PROXY).getInputStream().close();
            } finally {
                server.stop(0);
            }
        }
    }
}
