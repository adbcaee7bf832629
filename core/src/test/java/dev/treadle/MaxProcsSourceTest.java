package dev.treadle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ConcurrentTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The number of Ps follows the machine (P2 to P6). The JVM's {@code ActiveProcessorCount} stands in for a quota. */
@ConcurrentTest
@EnabledOnOs(OS.LINUX)
class MaxProcsSourceTest {
    private static final int CPUS = Runtime.getRuntime().availableProcessors();

    @BeforeEach
    void needsTwoCpus() {
        assumeTrue(CPUS >= 2);
    }

    /** Prints its Ps, and again after each command. */
    static final class Reporter {
        static void main() {
            for (String command = "start"; command != null; command = IO.readln()) {
                if (command.equals("set")) Go.setMaxProcs(Go.maxProcs());
                if (command.equals("follow")) Go.setDefaultMaxProcs();
                System.out.println(
                        command + " " + Go.maxProcs() + " " + Go.stats().maxProcsSource());
            }
        }
    }

    @Test
    void p2AQuotaOfOneCpuGivesTwoPs() throws Exception {
        try (var child = ChildJvm.library().flags("-XX:ActiveProcessorCount=1").start(Reporter.class)) {
            child.awaitOutput("start");
            assertThat(child.out()).isEqualTo("start 2 QUOTA\n");
        }
    }

    @Test
    void p6ContainerMaxProcsZeroIgnoresTheQuota() throws Exception {
        try (var child = ChildJvm.library()
                .flags("-XX:ActiveProcessorCount=1")
                .env("GODEBUG", "containermaxprocs=0")
                .start(Reporter.class)) {
            child.awaitOutput("start");
            assertThat(child.out()).endsWith(" AFFINITY\n");
        }
    }

    @Test
    void p4TasksetChangesGomaxprocsInSchedtrace() throws Exception {
        try (var child = ChildJvm.library().env("GODEBUG", "schedtrace=50").start(Reporter.class)) {
            child.awaitOutput("gomaxprocs=" + CPUS + " ");
            pinToOneCpu(child);
            child.awaitOutput("gomaxprocs=1 ");
            assertThat(ask(child, "now")).isEqualTo("now 1 AFFINITY");
        }
    }

    @Test
    void p5SettingAValueStopsUpdatesUntilTheDefaultIsAskedFor() throws Exception {
        try (var child = ChildJvm.library().env("GODEBUG", "schedtrace=100").start(Reporter.class)) {
            assertThat(ask(child, "set")).isEqualTo("set " + CPUS + " CALL");
            pinToOneCpu(child);
            awaitAnUpdate(child);
            assertThat(ask(child, "later")).isEqualTo("later " + CPUS + " CALL");
            assertThat(ask(child, "follow")).isEqualTo("follow 1 AFFINITY");
        }
    }

    @Test
    void p6UpdateMaxProcsZeroStopsUpdates() throws Exception {
        try (var child = ChildJvm.library()
                .env("GODEBUG", "updatemaxprocs=0,schedtrace=100")
                .start(Reporter.class)) {
            child.awaitOutput("start");
            pinToOneCpu(child);
            awaitAnUpdate(child);
            assertThat(ask(child, "later")).startsWith("later " + CPUS + " ");
        }
    }

    /** Sysmon's own lines say when it has had its next chance, a second later. */
    private static void awaitAnUpdate(ChildJvm.Running child) throws Exception {
        long lines = child.err().lines().count();
        while (child.err().lines().count() < lines + 13) Thread.sleep(10);
    }

    private static String ask(ChildJvm.Running child, String command) throws Exception {
        child.process().outputWriter().append(command).append('\n').flush();
        child.awaitOutput(command + " ");
        return child.out().lines().toList().getLast();
    }

    private static void pinToOneCpu(ChildJvm.Running child) throws IOException, InterruptedException {
        String cpu =
                Files.readString(Path.of("/proc/self/status")).replaceAll("(?s).*Cpus_allowed_list:\\s*(\\d+).*", "$1");
        // It fails if a compiler thread ends while it walks the threads.
        var taskset = new ProcessBuilder(
                        "taskset", "-acp", cpu, "" + child.process().pid())
                .redirectOutput(ProcessBuilder.Redirect.DISCARD);
        while (taskset.start().waitFor() != 0)
            assertThat(child.process().isAlive()).isTrue();
    }
}
