package example.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.treadle.testing.ChildJvm;
import java.io.File;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The unchanged jar under the agent, with a real database. */
@EnabledOnOs(OS.LINUX)
class ShopIT {
    private static final String TREADLE =
            "-javaagent:" + Path.of("../../core/target/treadle.jar").toAbsolutePath();
    private static final String TELEMETRY = "-javaagent:target/dependency/opentelemetry-javaagent.jar";
    private static final Path JAR = Path.of("target/shop.jar");

    private static ChildJvm.Running database;

    private final HttpClient client =
            HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();

    @BeforeAll
    static void startDatabase() throws Exception {
        assumeTrue(System.getenv("CI") != null || Files.exists(Path.of("/usr/lib/postgresql")), "needs PostgreSQL");
        database = new ChildJvm.Running(
                new ProcessBuilder("./with-postgres", "sh", "-c", "env | grep ^SPRING_; echo ready; cat"));
        database.awaitOutput("ready");
    }

    @AfterAll
    static void stopDatabase() throws Exception {
        if (database == null) return;
        database.process().getOutputStream().close();
        var _ = database.await();
        database.close();
    }

    /** Some requests never end, and close() would wait for them. */
    @AfterEach
    void dropRequests() {
        client.shutdownNow();
    }

    @Test
    void sigtermDrainsAsOnTheStockJdk() throws Exception {
        assertThat(serveAndDrain(JAR)).doesNotContain("SCHED");
        assertThat(serveAndDrain(JAR, TREADLE)).containsPattern("schedticks=\\[ [1-9]");
    }

    @Test
    @Tag("slow")
    void runsBeforeOpenTelemetry() throws Exception {
        assertThat(serveAndDrain(JAR, TREADLE, TELEMETRY))
                .contains("'GET /items'")
                .containsPattern("schedticks=\\[ [1-9]");
    }

    @Test
    void runsAfterOpenTelemetryWithTreadleBundledToo(@TempDir Path folder) throws Exception {
        Path bundled = Files.copy(JAR, folder.resolve("bundled.jar"));
        try (var jar = FileSystems.newFileSystem(bundled, Map.of("compressionMethod", "STORED"))) {
            Files.copy(Path.of("../../core/target/treadle.jar"), jar.getPath("BOOT-INF/lib/treadle.jar"));
        }
        assertThat(serveAndDrain(bundled, TELEMETRY, TREADLE))
                .contains("'GET /items'")
                .containsPattern("schedticks=\\[ [1-9]");
    }

    /** Follows the recipe in docs/existing-service.md. */
    @Test
    @Tag("slow")
    void startsFromAnAotCacheThatWasTrainedWithTheFlag(@TempDir Path folder) throws Exception {
        run(java(JAR, List.of("-Djarmode=tools"), "extract", "--destination", folder.toString()));
        Path jar = folder.resolve("shop.jar");
        Path cache = folder.resolve("shop.aot");
        List<String> training = List.of(TREADLE, "-XX:AOTCacheOutput=" + cache, "-Dspring.context.exit=onRefresh");
        run(java(jar, training));
        assertThat(serveAndDrain(jar, TREADLE, "-XX:AOTMode=on", "-XX:AOTCache=" + cache))
                .containsPattern("schedticks=\\[ [1-9]");
    }

    /** One service has each fault in turn. The last two do not heal. */
    @Test
    @Timeout(400)
    void theDoctorGivesEachFaultItsOwnCauseAndLine() throws Exception {
        String classes = "target/classes" + File.pathSeparator + System.getProperty("java.class.path");
        ProcessBuilder builder = java(List.of(
                TREADLE,
                "-cp",
                classes,
                "example.shop.Shop",
                "--server.port=0",
                "--spring.datasource.hikari.connection-timeout=600000"));
        Map<String, String> settings = builder.environment();
        try (var service = new ChildJvm.Running(builder)) {
            service.awaitOutput("Started Shop");
            String base = baseOf(service);
            List<CompletableFuture<String>> stuck;
            try (var silent = new ServerSocket(0, 100, InetAddress.getLoopbackAddress())) {
                stuck = request(base + "/quote?port=" + silent.getLocalPort());
                awaitFinding(base, "SLOW_DOWNSTREAM", "quote", "IO wait");
            }
            stuck.forEach(CompletableFuture::join);
            try (Connection rival = DriverManager.getConnection(
                    settings.get("SPRING_DATASOURCE_URL"),
                    settings.get("SPRING_DATASOURCE_USERNAME"),
                    settings.get("SPRING_DATASOURCE_PASSWORD"))) {
                rival.createStatement().execute("select pg_advisory_lock(1)");
                stuck = request(base + "/report");
                awaitFinding(base, "POOL_EXHAUSTED", "report", "The holders, about 10, are in [IO wait]");
            }
            stuck.forEach(CompletableFuture::join);
            var _ = request(base + "/export");
            awaitFinding(base, "POOL_LEAK", "export", "HikariDataSource.getConnection");
            var _ = get(base + "/validate?name=" + "a".repeat(60) + "!");
            awaitFinding(base, "CPU_HOG", "validate", "regular expression");
        }
    }

    private List<CompletableFuture<String>> request(String url) {
        return Stream.generate(() -> get(url)).limit(20).toList();
    }

    /** A symptom takes a moment to build up, and on a loaded machine the doctor needs a longer watch. */
    private void awaitFinding(String base, String cause, String route, String evidence) {
        String answer = "";
        for (int seconds = 1; seconds <= 10; seconds++) {
            answer = get(base + "/doctor?seconds=" + seconds).join();
            String start = cause + " example.shop.FaultyRoutes." + route + "(FaultyRoutes.java:";
            if (answer.lines().anyMatch(line -> line.startsWith(start) && line.contains(evidence))) return;
        }
        throw new AssertionError("No " + cause + " in " + route + ":\n" + answer);
    }

    private static String baseOf(ChildJvm.Running service) throws Exception {
        return "http://127.0.0.1:" + service.out().replaceAll("(?s).*started on port (\\d+).*", "$1");
    }

    private static void run(ProcessBuilder command) throws Exception {
        try (var child = new ChildJvm.Running(command)) {
            var _ = child.await().successfulOut();
        }
    }

    /** Returns the command that runs the jar with the database. */
    private static ProcessBuilder java(Path jar, List<String> flags, String... arguments) throws Exception {
        var words = new ArrayList<>(flags);
        words.addAll(List.of("-jar", jar.toString()));
        words.addAll(List.of(arguments));
        return java(words);
    }

    private static ProcessBuilder java(List<String> words) throws Exception {
        var command =
                new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java", "-XX:TieredStopAtLevel=1"));
        command.addAll(words);
        var builder = new ProcessBuilder(command);
        database.out()
                .lines()
                .map(line -> line.split("=", 2))
                .filter(pair -> pair.length == 2)
                .forEach(pair -> builder.environment().put(pair[0], pair[1]));
        return builder;
    }

    /** Tries each route, sends SIGTERM during a request, and returns the standard error. */
    private String serveAndDrain(Path jar, String... flags) throws Exception {
        ProcessBuilder builder = java(jar, List.of(flags), "--server.port=0", "--logging.level.example=debug");
        builder.environment()
                .putAll(Map.of(
                        "GODEBUG", "schedtrace=100",
                        "OTEL_TRACES_EXPORTER", "console",
                        "OTEL_METRICS_EXPORTER", "none",
                        "OTEL_LOGS_EXPORTER", "none"));
        try (var service = new ChildJvm.Running(builder)) {
            service.awaitOutput("Started Shop");
            String base = baseOf(service);
            assertThat(get(base + "/hello").join()).isEqualTo("hello");
            assertThat(get(base + "/items").join()).startsWith("[{\"id\":1,\"name\":\"item 1\"}");
            CompletableFuture<String> slow = get(base + "/primes?below=5000000");
            service.awaitOutput("Counting the primes");
            service.signal("TERM");
            assertThat(slow.join()).isEqualTo("348513");
            ChildJvm.Result result = service.await();
            assertThat(result.status()).isEqualTo(143);
            assertThat(result.out()).contains("Graceful shutdown complete").doesNotContain("ERROR");
            assertThat(result.err()).doesNotContain("treadle:");
            return result.err();
        }
    }

    private CompletableFuture<String> get(String url) {
        var request = HttpRequest.newBuilder(URI.create(url))
                .timeout(Duration.ofMinutes(3))
                .build();
        return client.sendAsync(request, HttpResponse.BodyHandlers.ofString()).thenApply(HttpResponse::body);
    }
}
