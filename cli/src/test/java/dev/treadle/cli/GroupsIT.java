package dev.treadle.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Go;
import dev.treadle.SchedulingGroup;
import dev.treadle.Task;
import dev.treadle.diagnostics.Diagnostics;
import dev.treadle.sync.Mutex;
import dev.treadle.testing.Await;
import dev.treadle.testing.Checkout;
import dev.treadle.testing.ChildJvm;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Each command shows scheduling groups, and their names stay text. */
class GroupsIT {
    private static final String BUSY = "GET /reports\n\033[2J";
    private static final String SHOWN = "GET /reports\\x0a\\x1b[2J";

    @TempDir
    static Path directory;

    private static Patient patient;

    /** One group has more loops than there are Ps, one has a loop too, and in one two goroutines share a lock. */
    static final class Tenants {
        static void main() throws InterruptedException {
            Task<RuntimeException> loop = () -> {
                while (true) Thread.onSpinWait();
            };
            start(BUSY, 100, 3, loop);
            start("batch", 50, 1, loop);
            var mutex = new Mutex();
            start("orders", 1000, 2, () -> {
                while (true) {
                    mutex.lock();
                    try {
                        Go.sleep(Duration.ofMillis(5));
                    } finally {
                        mutex.unlock();
                    }
                }
            });
            Await.until(SchedulingGroup.named(BUSY)::isOverloaded);
            long members = Diagnostics.goroutines().stream()
                    .filter(goroutine -> goroutine.schedulingGroup().orElse("").equals("orders"))
                    .count();
            IO.println(members + " in orders, and ready");
            Thread.currentThread().join();
        }

        private static void start(String name, int weight, int count, Task<?> task) {
            SchedulingGroup group = SchedulingGroup.named(name);
            group.setWeight(weight);
            try (var _ = group.enter()) {
                for (int i = 0; i < count; i++) Go.go(task);
            }
        }
    }

    @BeforeAll
    static void start() throws Exception {
        patient = Patient.start(ChildJvm.agent().flags("-Dtreadle.maxProcs=1"), directory, Tenants.class);
    }

    @AfterAll
    static void stop() throws Exception {
        try (var child = patient.child()) {
            assertThat(child.out()).startsWith("2 in orders");
            assertThat(child.err()).isEmpty();
        }
    }

    private static JsonNode busyIn(String json) {
        return Patient.parse(json)
                .get("schedulingGroups")
                .valueStream()
                .filter(group -> group.get("name").asString().equals(BUSY))
                .findFirst()
                .orElseThrow();
    }

    @Test
    void metricsAndTopHaveTheAccounts() throws Exception {
        assertThat(patient.ask("metrics", "--seconds", "0"))
                .containsPattern("/sched/group/weight:weight +1000 in \"orders\"\n")
                .contains(" 3 in \"" + SHOWN + "\"\n")
                .doesNotContain("\033");
        JsonNode total = busyIn(patient.ask("metrics", "--seconds", "0", "--json"));
        assertThat(total.get("goroutines").asInt()).isEqualTo(3);
        assertThat(total.get("overloaded").asBoolean()).isTrue();
        assertThat(total.get("cpuSeconds").asDouble()).isPositive();
        assertThat(patient.ask("top", "--count", "1"))
                .containsPattern("\\d\\.\\d\\d +100 +3 .* overloaded  \\Q" + SHOWN + "\\E\n");
    }

    @Test
    void aDumpKeepsGroupsApart() throws Exception {
        assertThat(patient.ask("dump", "--group")).contains(", group \"" + SHOWN + "\"", ", group \"batch\"");
        assertThat(Patient.parse(patient.ask("dump", "--json")).findValuesAsString("schedulingGroup"))
                .containsExactlyInAnyOrder(BUSY, BUSY, BUSY, "batch", "orders", "orders");
    }

    @ParameterizedTest
    @ValueSource(strings = {"goroutine", "block", "mutex"})
    void profilesHaveLabels(String kind) throws Exception {
        Path file = directory.resolve(kind + ".pb.gz");
        var _ = patient.ask("profile", kind, "-o", file.toString(), "--seconds", ".5");
        try (var in = new GZIPInputStream(Files.newInputStream(file))) {
            // In the table of strings, each after its field's tag and its length.
            assertThat(new String(in.readAllBytes(), ISO_8859_1)).contains("2\005group", "2\006orders");
        }
    }

    @Test
    void theDoctorNamesTheOverloadedGroupAndWhoElseUsesTheCpu() throws Exception {
        assertThat(patient.ask("doctor", "--seconds", "1"))
                .containsPattern("Overloaded scheduling group\n  evidence: Group \"\\Q" + SHOWN
                        + "\\E\", of weight 100 .* other groups used: .*\"batch\" \\(weight 50\\) 0\\.\\d\\d");
    }

    @Test
    void aTraceKeepsTheRulesAndSumsUpEachGroup() throws Exception {
        String file = directory.resolve("groups.jfr").toString();
        var _ = patient.ask("trace", "--seconds", ".3", "-o", file);
        assertThat(Checkout.finish(Checkout.THIS.treadle("view", "--summary", file))
                        .successfulOut())
                .contains("The scheduler's rules held.", "\nScheduling groups\n", SHOWN)
                .containsPattern("\n  orders +2 ")
                .doesNotContain("\033", "blocked in group");
    }
}
