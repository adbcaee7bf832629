package example.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.treadle.testing.ChildJvm;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The fat jar, which has its own copy of Treadle, under the agent. */
@EnabledOnOs(OS.LINUX)
@Timeout(180)
class ShopWithGroupsIT {
    private static final String JAR = "target/shop.jar";
    private static final Pattern PRIMES_USED_CPU =
            Pattern.compile("treadle_group_cpu_seconds_total\\{group=\"/primes\"} (0\\.0*)?[1-9]");

    @AutoClose
    private final HttpClient client =
            HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();

    @Test
    void theStarterUsesTheAgentsTreadleAndNotTheBundledOne() throws Exception {
        assumeTrue(System.getenv("CI") != null || Files.exists(Path.of("/usr/lib/postgresql")), "needs PostgreSQL");
        try (var jar = new JarFile(JAR)) {
            assertThat(jar.stream().map(JarEntry::getName))
                    .anyMatch(name -> name.matches("BOOT-INF/lib/treadle(-\\d.*)?\\.jar"));
        }
        var command = new ProcessBuilder(
                "../with-postgres",
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-javaagent:" + Path.of("../../../core/target/treadle.jar").toAbsolutePath(),
                "-jar",
                JAR,
                "--server.port=0");
        try (var service = new ChildJvm.Running(command)) {
            try {
                service.awaitOutput("Started Shop");
                check("http://127.0.0.1:" + service.out().replaceAll("(?s).*started on port (\\d+).*", "$1"));
            } finally {
                service.signal("TERM"); // The script then stops the database.
                var _ = service.await();
            }
            assertThat(service.out()).doesNotContain("ERROR", "Requests do not run", "no route has");
            assertThat(service.err()).doesNotContain("treadle:");
        }
    }

    /** The bundled copy would know no goroutine, and so measure nothing. */
    private void check(String base) throws Exception {
        assertThat(get(base + "/primes?below=500000")).isEqualTo("41538");
        assertThat(get(base + "/actuator/health")).contains("UP");
        assertThat(get(base + "/actuator/treadledump")).contains("DumpEndpoint");
        String scrape;
        do {
            Thread.sleep(100);
            scrape = get(base + "/actuator/prometheus");
        } while (!PRIMES_USED_CPU.matcher(scrape).find()
                || !scrape.contains("weight{group=\"/actuator/health\"} 1000"));
        assertThat(scrape).contains("treadle_group_weight{group=\"/primes\"} 25.0");
    }

    private String get(String url) throws Exception {
        var request = HttpRequest.newBuilder(URI.create(url)).build();
        return client.send(request, HttpResponse.BodyHandlers.ofString()).body();
    }
}
