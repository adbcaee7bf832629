package dev.treadle.groups;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Go;
import dev.treadle.SchedulingGroup;
import dev.treadle.diagnostics.Diagnostics;
import dev.treadle.testing.Await;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.Spin;
import java.util.ArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What needs the agent, or a JVM of its own. */
class GroupsIT {
    @Test
    void theJdksThreadsInheritAndTheNumberOfGroupsIsLimited() throws Exception {
        assertThat(ChildJvm.agent().run(Inheriting.class).successfulOut().lines())
                .containsExactly(
                        "from a platform thread: first",
                        "from a virtual thread: second",
                        "from an executor: second",
                        "a platform thread: none",
                        "afterwards: none",
                        "There are 1000 scheduling groups already, so one\\x0amore cannot be made."
                                + " Name groups by kind of work, and not by request.",
                        "1000 groups, with first");
    }

    @ParameterizedTest
    @ValueSource(strings = {"before", "inside"})
    void requestsWithBuffersFitTheHeapThatTheJdkNeeds(String when) throws Exception {
        assertThat(ChildJvm.agent()
                        .flags("-Xmx192m", "-XX:+UseG1GC", "-Dtreadle.maxProcs=2")
                        .run(Buffering.class, when)
                        .successfulOut())
                .isEqualTo("done");
    }

    /** Requests take a small buffer before they enter one group, or a large one inside one of twenty. */
    static final class Buffering {
        static void main(String[] when) throws Exception {
            boolean before = when[0].equals("before");
            var requests = new ArrayList<Future<?>>();
            try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
                for (int i = 0; i < (before ? 500 : 40); i++) {
                    SchedulingGroup group = SchedulingGroup.named("route " + (before ? 0 : i % 20));
                    requests.add(executor.submit(() -> {
                        byte[] body = new byte[before ? 1_000_000 : 0];
                        try (var _ = group.enter()) {
                            byte[] buffer = before ? body : new byte[20_000_000];
                            for (int at = 0; at < 3_000_000; at++) buffer[at % buffer.length] += (byte) at;
                            return buffer[0];
                        }
                    }));
                }
            }
            for (Future<?> request : requests) request.get();
            IO.print("done");
        }
    }

    static final class Inheriting {
        static void main() throws Exception {
            try (var _ = SchedulingGroup.named("first").enter()) {
                Thread.startVirtualThread(Inheriting::inVirtualThread).join();
            }
            Thread.startVirtualThread(() -> report("afterwards")).join();
            for (int i = 2; i < SchedulingGroup.MAX_GROUPS; i++) SchedulingGroup.named("group " + i);
            try {
                SchedulingGroup.named("one\nmore");
            } catch (IllegalStateException e) {
                IO.println(e.getMessage());
            }
            IO.println(Diagnostics.groups().size() + " groups, with " + SchedulingGroup.named("first"));
        }

        private static void inVirtualThread() {
            report("from a platform thread");
            try (var _ = SchedulingGroup.named("second").enter();
                    var executor = Executors.newVirtualThreadPerTaskExecutor()) {
                Thread.ofVirtual().start(() -> report("from a virtual thread")).join();
                executor.submit(() -> report("from an executor")).get();
                Thread.ofPlatform().start(() -> report("a platform thread")).join();
            } catch (InterruptedException | ExecutionException e) {
                throw new AssertionError(e);
            }
        }

        private static void report(String who) {
            IO.println(who + ": "
                    + SchedulingGroup.current().map(SchedulingGroup::name).orElse("none"));
        }
    }

    /** The entry has a twentieth of the P, so the time that passes is far outside these bounds. */
    @Test
    void cpuTimeLeavesOutSuspensions() throws Exception {
        String[] figures = ChildJvm.agent()
                .flags("-Dtreadle.maxProcs=1")
                .run(BesideLoops.class)
                .successfulOut()
                .split(" ", 2);
        assertThat(Long.parseLong(figures[0])).as("CPU time").isBetween(BesideLoops.MICROS / 2, BesideLoops.MICROS * 3);
        assertThat(Long.parseLong(figures[1])).as("wait").isGreaterThan(BesideLoops.MICROS);
    }

    static final class BesideLoops {
        static final long MICROS = 50_000;

        private static volatile boolean stop;

        static void main() throws InterruptedException {
            try (var _ = Load.newGroup(1900).enter()) {
                for (int i = 0; i < 3; i++) Thread.startVirtualThread(() -> Spin.until(() -> stop));
            }
            Await.until(() -> Go.stats().suspended() > 0);
            Thread.startVirtualThread(BesideLoops::measure).join();
            stop = true;
        }

        private static void measure() {
            var entry = Load.newGroup(100).enter();
            Load.compute(MICROS);
            entry.close();
            IO.print(entry.cpuTime().toNanos() / 1000 + " "
                    + entry.runnableTime().toNanos() / 1000);
        }
    }
}
