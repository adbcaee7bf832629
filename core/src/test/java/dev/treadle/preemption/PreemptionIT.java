package dev.treadle.preemption;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.treadle.Go;
import dev.treadle.Scheduler;
import dev.treadle.diagnostics.SchedulerStats;
import dev.treadle.internal.sysmon.Suspender;
import dev.treadle.testing.Await;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ChildJvm.Result;
import dev.treadle.testing.ChildJvm.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Goroutines that reach none of Treadle's calls, on one P. A child that waits for something in vain is ended. */
@EnabledOnOs(OS.LINUX)
class PreemptionIT {
    static ChildJvm onOneP(ChildJvm jvm) {
        return jvm.flags("-Dtreadle.maxProcs=1", "-XX:+UseG1GC");
    }

    /** Returns a JVM in which only suspension can take the P. It warns if one is ever refused, as in a native method. */
    static ChildJvm suspending(ChildJvm jvm) {
        return onOneP(jvm).flags("-Dtreadle.maxDetached=0");
    }

    static Result printed(String out) {
        return new Result(0, out, "");
    }

    private static void assertEveryShapeGivesWay(ChildJvm jvm) throws Exception {
        assertThat(suspending(jvm).run(EndlessShapes.class).successfulOut())
                .isEqualTo("loop\nwait\ndeep\nregex\npbkdf2\nsynchronized\ninitializer\n");
    }

    @Test
    void everyShapeGivesWayUnderTheAgent() throws Exception {
        assertEveryShapeGivesWay(ChildJvm.agent());
    }

    @Test
    void everyShapeGivesWayInTheLibraryForm() throws Exception {
        assertEveryShapeGivesWay(ChildJvm.library());
    }

    /** The JDK's instrumentation library stands in for one. Beside it, Treadle keeps JVMTI's notices. */
    @Test
    void everyShapeGivesWayBesideANativeAgent(@TempDir Path directory) throws Exception {
        var manifest = new Manifest();
        manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
        manifest.getMainAttributes().putValue("Premain-Class", IdleAgent.class.getName());
        Path jar = directory.resolve("idle.jar");
        new JarOutputStream(Files.newOutputStream(jar), manifest).close();
        Path library = Path.of(System.getProperty("java.home"), "lib", "libinstrument.so");
        assertEveryShapeGivesWay(ChildJvm.agent().flags("-agentpath:" + library + "=" + jar));
    }

    public static final class IdleAgent {
        private IdleAgent() {}

        public static void premain(String arguments) {}
    }

    @Test
    void codeThatNeverBlocksKeepsItsThread() throws Exception {
        assertThat(suspending(ChildJvm.agent()).run(KeepsThread.class).successfulOut())
                .isEqualTo("4 pairs, 4 threads");
    }

    static final class KeepsThread {
        static void main() throws InterruptedException {
            Set<String> pairs = ConcurrentHashMap.newKeySet();
            var last = new AtomicReference<Thread>();
            var done = new AtomicInteger();
            var all = new ArrayList<Thread>();
            for (int i = 0; i < 4; i++) {
                all.add(Work.start(() -> {
                    // A virtual thread's description ends with its carrier's name.
                    String first = Thread.currentThread().toString();
                    String other = first;
                    for (int turns = 0; done.get() < 4; Work.compute(1)) {
                        String now = Thread.currentThread().toString();
                        if (!now.equals(first)) other = now;
                        boolean newTurn = !Thread.currentThread().equals(last.getAndSet(Thread.currentThread()));
                        if (newTurn && ++turns == 5) done.incrementAndGet();
                    }
                    pairs.add(first);
                    pairs.add(other);
                }));
            }
            for (Thread thread : all) thread.join();
            long carriers = pairs.stream()
                    .map(pair -> pair.replaceAll(".*@", ""))
                    .distinct()
                    .count();
            IO.print(pairs.size() + " pairs, " + carriers + " threads");
        }
    }

    @Test
    void twoHundredLoopsAllProgress() throws Exception {
        assertThat(onOneP(ChildJvm.agent()).run(ManyLoops.class)).isEqualTo(printed("199 suspended"));
    }

    static final class ManyLoops {
        static void main() {
            new Loops(200).awaitRound().awaitRound();
            while (Go.stats().suspended() != 199) Work.nap();
            IO.print("199 suspended");
        }
    }

    @Test
    void runawayRecursionStillOverflows() throws Exception {
        assertThat(suspending(ChildJvm.agent()).run(Recursion.class).successfulOut())
                .isEqualTo("overflowed");
    }

    static final class Recursion {
        private static volatile boolean stop;

        static void main() throws InterruptedException {
            Set<String> endings = ConcurrentHashMap.newKeySet();
            var all = Stream.generate(() -> Work.start(() -> {
                        while (!stop) endings.add(overflow());
                    }))
                    .limit(3)
                    .toList();
            Await.until(() -> Go.stats().preemptions() >= 50);
            stop = true;
            for (Thread thread : all) thread.join();
            IO.print(String.join(", ", endings));
        }

        private static String overflow() {
            try {
                return "returned " + descend(0);
            } catch (StackOverflowError e) {
                return "overflowed";
            }
        }

        private static long descend(long depth) {
            return depth < 0 ? 0 : 1 + descend(depth + 1);
        }
    }

    @Test
    void systemExitWorksWhileGoroutinesAreSuspended() throws Exception {
        assertThat(onOneP(ChildJvm.agent()).run(Exits.class, "itself"))
                .isEqualTo(new Result(7, "ready\nthe hook's goroutine ran\n", ""));
    }

    @Test
    void sigtermWorksWhileGoroutinesAreSuspended() throws Exception {
        try (Running child = onOneP(ChildJvm.agent()).start(Exits.class)) {
            child.awaitOutput("ready");
            child.signal("TERM");
            assertThat(child.await()).isEqualTo(new Result(128 + 15, "ready\nthe hook's goroutine ran\n", ""));
        }
    }

    static final class Exits {
        static void main(String[] itself) throws InterruptedException {
            Runtime.getRuntime()
                    .addShutdownHook(Thread.ofVirtual().unstarted(() -> IO.println("the hook's goroutine ran")));
            Loops.suspendSome();
            IO.println("ready");
            if (itself.length > 0) Work.start(() -> System.exit(7));
            Thread.sleep(Long.MAX_VALUE);
        }
    }

    @Test
    void shutdownNowEndsSuspendedGoroutines() throws Exception {
        assertThat(suspending(ChildJvm.library()).run(ShutsDown.class).successfulOut())
                .isEqualTo("true, 6 interrupted");
    }

    static final class ShutsDown {
        static void main() {
            var interrupted = new AtomicInteger();
            var scheduler = Scheduler.builder().build();
            for (int i = 0; i < 6; i++) {
                scheduler.go(() -> {
                    while (!Thread.currentThread().isInterrupted()) Work.compute(1);
                    interrupted.incrementAndGet();
                });
            }
            Await.until(() -> scheduler.stats().suspended() >= 2);
            scheduler.shutdownNow();
            IO.print(scheduler.awaitTermination(Duration.ofDays(1)) + ", " + interrupted + " interrupted");
        }
    }

    @Test
    void besideAnIdleDebuggerLoopsAreDetached() throws Exception {
        ChildJvm jvm = onOneP(ChildJvm.agent())
                .flags("-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0");
        assertThat(jvm.run(Detaches.class)).isEqualTo(printed("TAKEN, 0 suspended"));
    }

    @Test
    void oneSettingTurnsSuspensionOff() throws Exception {
        assertThat(onOneP(ChildJvm.agent()).flags("-Dtreadle.suspend=false").run(Detaches.class))
                .isEqualTo(printed("TURNED_OFF, 0 suspended, JVMTI not asked"));
    }

    static final class Detaches {
        static void main() {
            Loops loops = new Loops(4).awaitRound();
            Await.until(() -> Go.stats().suspension() == SchedulerStats.Suspension.TURNED_OFF || !Suspender.isComing());
            loops.awaitRound();
            Await.until(() -> Go.stats().detached() == 3);
            boolean asked = Suspender.status() != SchedulerStats.Suspension.NOT_NEEDED_YET;
            SchedulerStats state = Go.stats();
            IO.print(state.suspension() + ", " + state.suspended() + " suspended" + (asked ? "" : ", JVMTI not asked"));
        }
    }

    @Test
    void theLibraryFormSuspendsOnlyOnceDetachingIsNotEnough() throws Exception {
        assertThat(onOneP(ChildJvm.library()).run(Escalates.class)).isEqualTo(printed("NOT_NEEDED_YET\nREADY\n"));
    }

    static final class Escalates {
        static void main() throws InterruptedException {
            new Loops(1).awaitRound();
            for (int i = 0; i < 100; i++) Work.start(Work::nap).join();
            IO.println(Go.stats().suspension());
            Loops.suspendSome();
            IO.println(Go.stats().suspension());
        }
    }

    @Test
    void oneWarningAtTheLimitNamesTheMethods() throws Exception {
        ChildJvm jvm = onOneP(ChildJvm.agent()).flags("-Dtreadle.suspend=false", "-Dtreadle.maxDetached=1");
        try (Running child = jvm.start(AtTheLimit.class)) {
            child.awaitOutput("limit");
            child.process().getOutputStream().close();
            Result result = child.await();
            assertThat(result.successfulOut()).isEmpty();
            assertThat(result.err())
                    .hasLineCount(3)
                    .containsOnlyOnce("has reached its limit of 1 ")
                    .contains("treadle.maxDetached", "AtTheLimit.parse(", "AtTheLimit.render(");
        }
    }

    static final class AtTheLimit {
        private static volatile int entered;

        static void main() throws IOException, InterruptedException {
            Work.start(AtTheLimit::parse);
            Await.until(() -> entered == 1);
            Work.start(AtTheLimit::render);
            Await.until(() -> entered == 2);
            // A loop that blocks for a moment in the JVM has its P handed on, so one short goroutine may get to run.
            Thread.ofPlatform().daemon().start(() -> {
                while (true) {
                    Thread brief = Work.start(() -> {});
                    Await.until(() -> !brief.isAlive());
                }
            });
            System.in.readAllBytes();
            Thread.sleep(200); // Many rounds, in which no second warning may come.
        }

        private static void parse() {
            entered = 1;
            while (entered > 0) {}
        }

        private static void render() {
            entered = 2;
            while (entered > 0) {}
        }
    }

    @Test
    void aSuspendedHolderOfAnyLockGoesAheadOfTheLine() throws Exception {
        assertThat(suspending(ChildJvm.agent())
                        .run(LockLine.class)
                        .successfulOut()
                        .lines())
                .hasSize(8)
                .allMatch(line -> Integer.parseInt(line.split("=", 2)[1]) < LockLine.LOOPS * 3 / 4);
    }

    @Test
    void itWorksWithTheProcOfAnotherPidNamespace() throws Exception {
        String[] unshare = {"unshare", "--user", "--map-root-user", "--pid", "--fork"};
        var trial = new ProcessBuilder("sh", "-c", String.join(" ", unshare) + " true");
        try (var child = new Running(trial)) {
            assumeTrue(child.await().status() == 0, "PID namespaces are not permitted");
        }
        assertThat(suspending(ChildJvm.agent())
                        .under(unshare)
                        .run(Suspends.class)
                        .successfulOut())
                .isEqualTo("suspended, and handed off");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void itWorksWithoutJavaManagement(boolean agent) throws Exception {
        ChildJvm jvm = agent
                ? ChildJvm.agent().flags("--limit-modules", "java.base,java.instrument")
                : ChildJvm.library().flags("--limit-modules", "java.base");
        assertThat(suspending(jvm).run(Suspends.class).successfulOut()).isEqualTo("suspended, and handed off");
    }

    static final class Suspends {
        static void main() throws Exception {
            Loops.suspendSome();
            Process cat = new ProcessBuilder("cat").start();
            Work.start(() -> {
                try {
                    cat.getInputStream().readAllBytes();
                } catch (IOException e) {
                    throw new AssertionError(e);
                }
            });
            Await.until(() -> Go.stats().blocked() == 1);
            Work.start(() -> IO.print("suspended, and handed off")).join();
            cat.getOutputStream().close();
        }
    }
}
