package dev.treadle.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.ChildJvm;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The doctor, dumps and the search for leaks, on {@link Outages}. Those that use no CPU share a JVM. */
class OutagesIT {
    @TempDir
    Path sockets;

    @Test
    void everyKindOfEdgeCanCloseACycle() throws Exception {
        try (Patient patient = start(
                "appenderCycle",
                "selfLogging",
                "loaderCycle",
                "readerBehindWriter",
                "eventLoopJoin",
                "initializers",
                "nestedTasks",
                "upgrade",
                "joinCycle")) {
            patient.awaitDiagnosis(answer -> {
                List<String> deadlocks = answer.get("findings")
                        .valueStream()
                        .filter(finding -> finding.get("cause").asString().equals("PARTIAL_DEADLOCK"))
                        .map(finding -> finding.get("evidence").asString())
                        .toList();
                assertThat(deadlocks).hasSize(9);
                for (String pattern : List.of(
                        "Appender.append .* for room in a queue, emptied by thread",
                        "Shipper.emit .* for room in a queue, emptied by goroutine .* behind it: 30 more",
                        "Plugins.findClass .* for the monitor of a .*Plugins, held by goroutine .* never end",
                        "for a read-write lock, behind the writer thread .* never end",
                        "only worker waits .*Outages.onResponse",
                        "Outages.draw .* for the initializer of .*Shape, run by goroutine .* never end",
                        "All 4 workers .*Outages.fanOut",
                        "^Goroutine (\\d+) .*Outages.refresh .* held for reading by goroutine \\1\\. It can never end",
                        "Outages.awaitEnd .* for the end of goroutine .*Outages.awaitEnd .* for the end of thread")) {
                    assertThat(deadlocks)
                            .anySatisfy(evidence -> assertThat(evidence).containsPattern(pattern));
                }
            });
            // The two with a queue rest on a guess, which only the doctor makes.
            var leaks = Patient.parse(patient.ask("leaks", "--json"));
            assertThat(leaks.at("/proved/cycles").size()).as(leaks.toString()).isEqualTo(4);
            assertThat(leaks.at("/suspected/cycles").size())
                    .as(leaks.toString())
                    .isEqualTo(3);
            assertThat(patient.ask("dump", "--group"))
                    .contains("[syscall, for the initializer of dev.treadle.cli.Outages$Square, run by goroutine ")
                    .contains("[FutureTask.get, for a queued task, owed by goroutine ")
                    .containsPattern("\\[synchronized, pinned, held by goroutine \\d+]");
        }
    }

    @Test
    void eachStandstillIsFollowedToItsRoot() throws Exception {
        try (Patient patient = start(
                "stuckConsole",
                "abandonedLock",
                "lostFuture",
                "permitLeak",
                "commonPool",
                "slowLoad",
                "silentServer",
                "slowQuery",
                "nestedBorrowing")) {
            patient.awaitDiagnosis(answer -> {
                Patient.assertFindings(
                        answer,
                        List.of(
                                "SLOW_CONSUMER print",
                                "LOCK_CONVOY record",
                                "STALL close",
                                "POOL_LEAK forward",
                                "EXECUTOR_SATURATED lookUp",
                                "LOCK_CONVOY price",
                                "SLOW_DOWNSTREAM ask",
                                "POOL_EXHAUSTED scanTable",
                                "NESTED_BORROWING audit"));
                assertThat(answer.toString())
                        .contains("which has ended without unlocking")
                        .containsPattern("ConcurrentHashMap.computeIfAbsent[^\"]* at [\\w.]*Outages.fetchPrice");
            });
        }
    }

    @ParameterizedTest
    @CsvSource({
        "fullRing, POLLING claimSlot",
        "idleSpin, POLLING dispatch",
        "corruptChain, CPU_HOG find",
        "backoff, PILE_UP retry"
    })
    void namesTheCauseAndTheMethod(String outage, String finding) throws Exception {
        try (Patient patient = start(outage)) {
            patient.awaitFindings(List.of(finding));
        }
    }

    @Test
    void findsTheOwnerOfAMonitorWhileItRuns() throws Exception {
        try (Patient patient = start("busyHolder")) {
            patient.awaitDiagnosis(answer -> assertThat(answer.toString())
                    .containsPattern("LOCK_CONVOY[^]]*][^\"]*, which is computing at [\\w.]*sortForEver"));
        }
    }

    @Test
    @Tag("slow")
    void answersWhileTheCollectorThrashes() throws Exception {
        ChildJvm jvm = ChildJvm.agent().flags("-XX:+UseParallelGC", "-XX:-UseGCOverheadLimit");
        try (Patient patient = Patient.start(jvm, "128m", sockets, Outages.class, "fullHeap")) {
            patient.awaitDiagnosis(answer ->
                    assertThat(answer.at("/findings/0/cause").asString("")).isEqualTo("GC_PRESSURE"));
        }
    }

    @Test
    void plainLeaksLeavesAWeaklyHeldWakerAlone() throws Exception {
        try (Patient patient = start("weakListener")) {
            while (!patient.ask("leaks", "--older-than", "0").contains("[CountDownLatch.await]")) Thread.sleep(10);
            patient.child().process().outputWriter().append('\n').flush();
            patient.child().awaitOutput("woke");
            assertThat(patient.child().out()).doesNotContain("nobody");
        }
    }

    private Patient start(String... outages) throws Exception {
        return Patient.start(ChildJvm.agent(), sockets, Outages.class, outages);
    }
}
