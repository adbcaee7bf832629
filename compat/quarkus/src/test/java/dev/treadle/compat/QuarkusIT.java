package dev.treadle.compat;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.EchoService;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class QuarkusIT {
    @Test
    void servesFromGoroutinesAndStops() throws Exception {
        var command = new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-javaagent:" + ChildJvm.treadleJar(),
                "-jar",
                "quarkus/target/quarkus-app/quarkus-run.jar");
        try (var child = new ChildJvm.Running(command)) {
            var service = new EchoService(child);
            service.assertGoroutinesAnswer();
            assertThat(service.get("/factory")).isEqualTo("QuarkusForkJoinWorkerThreadFactory");
            service.assertStopsQuietly();
        }
    }
}
