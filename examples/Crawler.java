import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.treadle.Context;
import dev.treadle.ErrGroup;
import dev.treadle.Go;
import dev.treadle.GoroutineFailedException;
import dev.treadle.sync.WeightedSemaphore;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;

/**
 * Crawls a site that it serves itself on loopback, eight pages at a time. The deadline, or the first page that fails,
 * cancels every request in flight.
 *
 * <pre>./treadle run examples/Crawler.java [pages] [deadline in ms]</pre>
 */
final class Crawler {
    static final Pattern LINK = Pattern.compile("href=\"([^\"]+)\"");

    final HttpClient client =
            HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();
    final WeightedSemaphore requests = new WeightedSemaphore(8);
    final Set<URI> seen = ConcurrentHashMap.newKeySet();
    final AtomicInteger fetched = new AtomicInteger();

    void main(String[] args) throws IOException {
        HttpServer site = serve(args.length > 0 ? Integer.parseInt(args[0]) : 200);
        var limit = Duration.ofMillis(args.length > 1 ? Long.parseLong(args[1]) : 10_000);
        try (var context = Context.background().withTimeout(limit);
                var group = new ErrGroup(context)) {
            try {
                visit(group, URI.create("http://127.0.0.1:" + site.getAddress().getPort() + "/0"));
                group.await();
                IO.println("Fetched all " + fetched + " pages");
            } catch (GoroutineFailedException e) {
                IO.println("Stopped after " + fetched + " pages: "
                        + group.context().cause().orElseThrow().getMessage());
            }
        } finally {
            site.stop(0);
        }
    }

    void visit(ErrGroup group, URI page) {
        if (seen.add(page))
            group.go(() -> LINK.matcher(fetch(group.context(), page))
                    .results()
                    .forEach(link -> visit(group, page.resolve(link.group(1)))));
    }

    /** The bound is a semaphore, since goroutines that wait for a group's limit in order to add to it would deadlock. */
    String fetch(Context context, URI page) throws IOException, InterruptedException {
        requests.acquire(context, 1);
        try {
            var response = client.send(HttpRequest.newBuilder(page).build(), BodyHandlers.ofString());
            if (response.statusCode() != 200) throw new IOException(page + " answered " + response.statusCode());
            fetched.incrementAndGet();
            return response.body();
        } finally {
            requests.release(1);
        }
    }

    static HttpServer serve(int pages) throws IOException {
        var site = HttpServer.create(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                0,
                "/",
                exchange -> answer(exchange, pages));
        site.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        site.start();
        return site;
    }

    /** Each page takes 20 ms, and links to two others. */
    static void answer(HttpExchange exchange, int pages) throws IOException {
        try (exchange) {
            long page = Long.parseLong(exchange.getRequestURI().getPath().substring(1));
            Go.sleep(Duration.ofMillis(20));
            exchange.sendResponseHeaders(200, 0);
            String links = "<a href=\"/%d\"></a><a href=\"/%d\"></a>"
                    .formatted((2 * page + 1) % pages, (2 * page + 2) % pages);
            exchange.getResponseBody().write(links.getBytes(UTF_8));
        }
    }
}
