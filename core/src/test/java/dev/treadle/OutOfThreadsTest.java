package dev.treadle;

import static dev.treadle.Recovery.WHOLE;
import static dev.treadle.Recovery.checkWhole;
import static dev.treadle.Recovery.newScheduler;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.Await;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ConcurrentTest;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** When no more threads can be started, work waits and one warning says why. */
@ConcurrentTest
class OutOfThreadsTest {
    /** Holds its OS thread until the pipe has a byte for it. */
    private static void blockOn(Path pipe) throws IOException {
        try (var in = new FileInputStream(pipe.toFile())) {
            assertThat(in.read()).isNotNegative();
        }
    }

    /** Has more goroutines block than there are threads, until told through stdin that the warning has come. */
    private static void runOutOfThreads(Scheduler scheduler, Path pipe, Task<Exception> ration) throws Exception {
        int count = 20;
        try (var feed = new RandomAccessFile(pipe.toFile(), "rw")) {
            scheduler.run(() -> Go.sleep(Duration.ofMillis(1)));
            ration.run();
            for (int i = 0; i < count; i++) scheduler.go(() -> blockOn(pipe));
            IO.readln();
            feed.write(new byte[count]);
            checkWhole(scheduler);
        }
    }

    private static String warningOf(ChildJvm jvm, Class<?> program, Path folder) throws Exception {
        String pipe = folder.resolve("pipe").toString();
        assertThat(new ProcessBuilder("mkfifo", pipe).start().waitFor()).isZero();
        try (var child = jvm.start(program, pipe)) {
            child.awaitOutput("work waits");
            child.process().outputWriter().append('\n').flush();
            var result = child.await();
            assertThat(result.successfulOut()).endsWith(WHOLE);
            assertThat(result.err())
                    .containsOnlyOnce("work waits")
                    .contains("FileInputStream", "OutOfThreadsTest.blockOn");
            return result.err();
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void l4AtTheThreadLimitWorkWaitsAndOneWarningNamesTheCalls(@TempDir Path folder) throws Exception {
        assertThat(warningOf(ChildJvm.library().flags("-Dtreadle.maxThreads=5"), AtLimit.class, folder))
                .contains("has 5 threads", "treadle.maxThreads");
    }

    static final class AtLimit {
        static void main(String[] args) throws Exception {
            runOutOfThreads(newScheduler(), Path.of(args[0]), () -> {});
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void whenTheSystemRefusesAThreadWorkWaits(@TempDir Path folder) throws Exception {
        var jvm = ChildJvm.library().flags("-Xss1g", "--enable-native-access=ALL-UNNAMED");
        assertThat(warningOf(jvm, Refused.class, folder)).contains("the system refused a new thread");
    }

    @Test
    void aFullHeapIsNotTakenForARefusedThread() throws Exception {
        try (var child = ChildJvm.library().flags("-Xmx24m", "-XX:+UseSerialGC").start(NoRoomForThreads.class)) {
            child.awaitOutput("work waits");
            child.process().outputWriter().append('\n').flush();
            var result = child.await();
            assertThat(result.successfulOut()).isEqualTo(WHOLE);
            assertThat(result.err()).containsOnlyOnce("work waits").contains("the heap is too full");
        }
    }

    /** Wakes a goroutine while the heap is full and the only M is held. A line on stdin frees both. */
    static final class NoRoomForThreads {
        private static volatile Object[] ballast;
        private static volatile boolean woken;

        static void main() {
            warmUpSysmon();
            var scheduler = Scheduler.builder().maxProcs(1).build();
            Thread sleeper = Await.parked(scheduler.go(() -> {
                        while (!woken) LockSupport.park();
                    }))
                    .thread();
            Await.until(() -> scheduler.stats().idleThreads() == 1);
            var input = new FileInputStream(FileDescriptor.in);
            scheduler.go(() -> Go.blocking(() -> {
                var _ = input.read();
                ballast = null;
            }));
            Await.until(
                    () -> scheduler.stats().blocked() == 1 && scheduler.stats().idleProcs() == 1);
            fillHeap();
            woken = true;
            LockSupport.unpark(sleeper);
            while (ballast != null) LockSupport.parkNanos(1_000_000);
            checkWhole(scheduler);
        }

        /** Has a busy goroutine lose its P, so that sysmon links its calls while there is memory. */
        private static void warmUpSysmon() {
            var ran = new AtomicBoolean();
            try (var scheduler = Scheduler.builder().maxProcs(1).build()) {
                scheduler.run(() -> {
                    Go.go(() -> ran.set(true));
                    while (!ran.get()) Thread.onSpinWait();
                });
            }
        }

        /** Other threads drop what they were building when they run out too, so it fills until nothing more fits. */
        @SuppressWarnings("ReferenceEquality")
        private static void fillHeap() {
            Object[] before;
            do {
                before = ballast;
                for (int size = 1 << 16; size > 0; size /= 4) fill(size);
            } while (ballast != before);
        }

        private static void fill(int size) {
            try {
                while (true) {
                    var more = new Object[size];
                    more[0] = ballast;
                    ballast = more;
                }
            } catch (OutOfMemoryError full) {
                // A smaller size may still fit.
            }
        }
    }

    /** Leaves itself too little address space for another stack. A limit on processes would not bind root. */
    static final class Refused {
        private static final int ADDRESS_SPACE = 9;

        static void main(String[] args) throws Exception {
            runOutOfThreads(newScheduler(), Path.of(args[0]), Refused::limitAddressSpace);
        }

        @SuppressWarnings("restricted")
        private static void limitAddressSpace() throws IOException {
            Linker linker = Linker.nativeLinker();
            MethodHandle setLimit = linker.downcallHandle(
                    linker.defaultLookup().findOrThrow("setrlimit"),
                    FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS));
            String status = Files.readString(Path.of("/proc/self/status"));
            long limit = (Long.parseLong(status.replaceAll("(?s).*VmSize:\\s*(\\d+).*", "$1")) << 10) + (900 << 20);
            try {
                assertThat((int) setLimit.invokeExact(
                                ADDRESS_SPACE, Arena.global().allocateFrom(JAVA_LONG, limit, limit)))
                        .isZero();
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        }
    }
}
