package dev.treadle.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.ChildJvm.Result;
import dev.treadle.testing.ChildJvm.Running;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The smoke test of a child that prints its address, and answers {@code /echo/WORD} with the word and its thread. */
public final class EchoService {
    private static final Pattern ADDRESS = Pattern.compile("Listening on: (http://127\\.0\\.0\\.1:\\d+)\\s");
    private static final int CLIENTS = 10;
    private static final int REQUESTS = 200;
    private static final int ENDED_BY_SIGTERM = 143;

    private final HttpClient client = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();
    private final Running child;
    private final URI address;

    /** Waits until the child listens. */
    public EchoService(Running child) throws IOException, InterruptedException {
        this.child = child;
        child.awaitOutput("Listening on: ");
        Matcher printed = ADDRESS.matcher(child.out());
        while (!printed.find()) printed.reset(child.out()); // The line may come in parts.
        this.address = URI.create(printed.group(1));
    }

    public String get(String path) throws IOException, InterruptedException {
        var request = HttpRequest.newBuilder(address.resolve(path)).timeout(Duration.ofMinutes(1));
        return client.send(request.build(), BodyHandlers.ofString()).body();
    }

    public void assertGoroutinesAnswer() throws InterruptedException, ExecutionException {
        var answers = new ArrayList<Future<String>>();
        try (var clients = Executors.newFixedThreadPool(CLIENTS)) {
            for (int i = 0; i < REQUESTS; i++) {
                String path = "/echo/" + i;
                answers.add(clients.submit(() -> get(path)));
            }
        }
        for (int i = 0; i < REQUESTS; i++) {
            assertThat(answers.get(i).get()).matches(i + " VirtualThread\\[.*@treadle-M\\d+");
        }
    }

    public void assertStopsQuietly() throws IOException, InterruptedException {
        client.close();
        child.process().destroy();
        Result result = child.await();
        assertThat(result.status()).isEqualTo(ENDED_BY_SIGTERM);
        assertThat(result.out() + result.err()).doesNotContain("treadle:", "Exception");
    }
}
