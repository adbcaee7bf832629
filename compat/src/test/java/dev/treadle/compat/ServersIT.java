package dev.treadle.compat;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.treadle.ErrGroup;
import dev.treadle.testing.Checkout;
import dev.treadle.testing.ChildJvm;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.eclipse.jetty.util.thread.VirtualThreadPool;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real HTTP servers and clients over TLS, all on goroutines. */
class ServersIT {
    private static final String PASSWORD = "throwaway";

    @Test
    void jettyAndTheJdksServerAnswerTheJdksClients(@TempDir Path folder) throws Exception {
        String keys = folder.resolve("keys.p12").toString();
        var _ = Checkout.finish(new ProcessBuilder(
                        System.getProperty("java.home") + "/bin/keytool",
                        "-genkeypair",
                        "-keyalg",
                        "EC",
                        "-dname",
                        "CN=test",
                        "-ext",
                        "san=ip:127.0.0.1",
                        "-storepass",
                        PASSWORD,
                        "-keystore",
                        keys))
                .successfulOut();
        assertThat(ChildJvm.agent().run(Both.class, keys).successfulOut().lines())
                .containsExactly("jetty: 100 of 100", "jdk: 100 of 100");
    }

    static final class Both {
        private static final String PADDING = "x".repeat(100_000);

        static void main(String[] keys) throws Exception {
            SSLContext tls = tls(new File(keys[0]));
            var jetty = new Server(new VirtualThreadPool());
            var secure = new SslContextFactory.Server();
            secure.setSslContext(tls);
            var connector = new ServerConnector(jetty, secure);
            connector.setHost("127.0.0.1");
            jetty.addConnector(connector);
            jetty.setHandler(new Handler.Abstract() {
                @Override
                public boolean handle(Request request, Response response, Callback callback) {
                    Content.Sink.write(
                            response, true, answer(request.getHttpURI().getPath()), callback);
                    return true;
                }
            });
            jetty.start();
            IO.println("jetty: " + ask(tls, connector.getLocalPort()));
            jetty.stop();

            var jdk = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 200);
            jdk.setHttpsConfigurator(new HttpsConfigurator(tls));
            jdk.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
            jdk.createContext("/", exchange -> {
                try (exchange) {
                    exchange.sendResponseHeaders(200, 0);
                    exchange.getResponseBody()
                            .write(answer(exchange.getRequestURI().getPath()).getBytes(UTF_8));
                }
            });
            jdk.start();
            IO.println("jdk: " + ask(tls, jdk.getAddress().getPort()));
            jdk.stop(0);
        }

        private static String answer(String path) {
            return path + Thread.currentThread().toString().contains("@treadle-") + PADDING;
        }

        /** Half of the requests go through blocking TLS sockets, and so through the netpoller. */
        private static String ask(SSLContext tls, int port) throws Exception {
            var right = new AtomicInteger();
            try (var client = HttpClient.newBuilder()
                            .sslContext(tls)
                            .proxy(HttpClient.Builder.NO_PROXY)
                            .build();
                    var group = new ErrGroup()) {
                group.setLimit(10);
                for (int i = 0; i < 100; i++) {
                    var uri = URI.create("https://127.0.0.1:" + port + "/" + i);
                    boolean blocking = i % 2 == 0;
                    group.go(() -> {
                        String body = blocking
                                ? read(tls, uri)
                                : client.send(HttpRequest.newBuilder(uri).build(), BodyHandlers.ofString())
                                        .body();
                        if (body.equals(uri.getPath() + true + PADDING)) right.incrementAndGet();
                    });
                }
                group.await();
            }
            return right + " of 100";
        }

        private static String read(SSLContext tls, URI uri) throws IOException {
            var connection = (HttpsURLConnection) uri.toURL().openConnection(Proxy.NO_PROXY);
            connection.setSSLSocketFactory(tls.getSocketFactory());
            try (var in = connection.getInputStream()) {
                return new String(in.readAllBytes(), UTF_8);
            }
        }

        private static SSLContext tls(File file) throws Exception {
            var store = KeyStore.getInstance(file, PASSWORD.toCharArray());
            var keys = KeyManagerFactory.getInstance("PKIX");
            keys.init(store, PASSWORD.toCharArray());
            var trust = TrustManagerFactory.getInstance("PKIX");
            trust.init(store);
            var tls = SSLContext.getInstance("TLS");
            tls.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
            return tls;
        }
    }
}
