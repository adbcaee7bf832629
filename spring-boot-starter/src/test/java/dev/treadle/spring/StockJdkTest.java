package dev.treadle.spring;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ConcurrentTest;
import java.io.File;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** A real Tomcat in a JVM with no flag of Treadle's. */
@ConcurrentTest
@ExtendWith(OutputCaptureExtension.class)
class StockJdkTest {
    @Test
    void onPlatformThreadsAllAnswersAndTheLogSaysOnceThatNothingIsMeasured(CapturedOutput log) {
        try (var service = new Service(
                "logging.level.org.apache.catalina.core=off",
                "management.endpoints.web.exposure.include=*",
                "treadle.spring.weights./items/{id}=25",
                "treadle.spring.weights./item/{id}=25",
                "treadle.spring.weights.reports=25",
                "treadle.spring.shedding.enabled=true")) {
            for (String path : List.of(
                    "/items/1",
                    "/callable",
                    "/forward?to=/callable",
                    "/actuator/health",
                    "/actuator/metrics/treadle.processors")) {
                assertThat(service.get(path).statusCode()).as(path).isEqualTo(200);
            }
            for (String path : List.of("/actuator/treadledump", "/actuator/treadledoctor")) {
                assertThat(service.get(path).body()).startsWith("{\"unavailable\":\"Treadle has no scheduler");
            }
            assertThat(service.get("/fails").body()).isEqualTo("error in /fails");
            assertThat(service.routes.unbalanced).isEmpty();
        }
        assertThat(log.getAll())
                .containsOnlyOnce("Requests do not run on Treadle's scheduler")
                .contains("name [/item/{id}], but no route has such a pattern")
                .doesNotContain("ERROR", "treadle:");
    }

    @Test
    void virtualThreadsWorkAndNeedNeitherActuatorNorMicrometer() throws Exception {
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(jar -> !jar.matches(".*(-actuator|boot-health|boot-micrometer|micrometer-(core|jakarta)).*"))
                .collect(joining(File.pathSeparator));
        String java = System.getProperty("java.home") + "/bin/java";
        var command = new ProcessBuilder(java, "-XX:TieredStopAtLevel=1", "-cp", classPath, Bare.class.getName());
        try (var child = new ChildJvm.Running(command)) {
            assertThat(child.await().successfulOut()).contains("answers: /items/{id} 404");
        }
    }

    static final class Bare {
        private Bare() {}

        public static void main(String[] args) {
            try (var service = new Service("spring.threads.virtual.enabled=true")) {
                System.out.println("answers: " + service.get("/items/1").body() + " "
                        + service.get("/actuator/health").statusCode());
            }
        }
    }
}
