package dev.treadle;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.sync.Mutex;
import dev.treadle.sync.RWMutex;
import dev.treadle.sync.WaitGroup;
import dev.treadle.testing.Await;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.testing.StateDump;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Injects one fault each. Afterwards every goroutine has run, every P is idle, and new work runs. */
@ConcurrentTest
class FaultTest {
    private static final String WHOLE = "whole\n";

    private static Scheduler newScheduler() {
        StateDump.after(Duration.ofSeconds(100));
        return Scheduler.builder().maxProcs(2).build();
    }

    private static void checkWhole(Scheduler scheduler) {
        Await.until(() -> scheduler.stats().goroutines() == 0);
        Await.until(() -> scheduler.stats().idleProcs() == scheduler.stats().maxProcs());
        scheduler.run(() -> Go.go(() -> Go.sleep(Duration.ofMillis(1))).join());
        scheduler.close();
        System.out.print(WHOLE);
    }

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
            assertThat(result.err()).containsOnlyOnce("work waits").contains("FileInputStream", "FaultTest.blockOn");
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

    @ParameterizedTest
    @ValueSource(strings = {"-Xint", "-XX:TieredStopAtLevel=1", "-XX:+TieredCompilation"})
    void aStackOverflowInOurCallsChangesNothing(String compiler) throws Exception {
        var result = ChildJvm.library().flags(compiler, "-Xss256k").run(Overflows.class);
        assertThat(result.successfulOut() + result.err()).isEqualTo(WHOLE);
    }

    /** Tries each call at every depth, from the brink upwards, until it goes through. */
    static final class Overflows {
        private static int overflows;

        static void main() {
            var scheduler = newScheduler();
            for (int round = 0; round < 5; round++) scheduler.run(Overflows::round);
            assertThat(overflows).isGreaterThan(1000);
            checkWhole(scheduler);
        }

        private static void round() {
            Channel<String> channel = Channel.unbuffered();
            var received = new AtomicInteger();
            Goroutine receiver = Go.go(() -> channel.forEach(_ -> received.incrementAndGet()));
            var sendCase = channel.onSendDo("selected", () -> {});
            Select.select(sendCase);
            Await.parked(receiver);
            atTheBrink(() -> channel.send("sent"));
            Await.parked(receiver);
            atTheBrink(() -> Select.select(sendCase));
            Await.parked(receiver);
            atTheBrink(channel::close);
            receiver.join();
            assertThat(received).hasValue(3);

            var mutex = new Mutex();
            var group = new WaitGroup();
            atTheBrink(mutex::lock);
            atTheBrink(() -> group.add(1));
            Goroutine locker = Await.parked(Go.go(mutex::lock));
            Goroutine waiter = Await.parked(Go.go(() -> group.await()));
            atTheBrink(mutex::unlock);
            atTheBrink(group::done);
            locker.join();
            waiter.join();

            Lock writeLock = new RWMutex().writeLock();
            writeLock.lock();
            Goroutine writer = Await.parked(Go.go(writeLock::lock));
            atTheBrink(writeLock::unlock);
            writer.join();

            var ran = new AtomicInteger();
            Task<RuntimeException> count = ran::incrementAndGet;
            Duration moment = Duration.ofNanos(1000);
            atTheBrink(() -> group.go(count));
            atTheBrink(() -> Go.blocking(count));
            atTheBrink(() -> Go.sleep(moment));
            atTheBrink(() -> Go.setMaxProcs(3));
            atTheBrink(() -> Go.setMaxProcs(2));
            group.await();
            assertThat(ran).hasValue(2);
        }

        @SuppressWarnings("InfiniteRecursion")
        private static void atTheBrink(Runnable call) {
            try {
                atTheBrink(call);
            } catch (StackOverflowError e) {
                overflows++;
                call.run();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"-Xint", "-XX:+TieredCompilation"})
    void aStackOverflowInTheJdksUnparkStrandsNoProcessor(String compiler) throws Exception {
        assertThat(ChildJvm.library()
                        .flags(compiler)
                        .run(UnparkAtTheBrink.class)
                        .successfulOut())
                .isEqualTo(WHOLE);
    }

    /** The goroutines themselves may be lost, so the scheduler is not closed. */
    static final class UnparkAtTheBrink {
        private static int framesLeft;

        static void main() throws InterruptedException {
            var scheduler = newScheduler();
            for (int height = 0; height < 120; height++) {
                Thread parked =
                        Await.parked(scheduler.go(() -> LockSupport.park())).thread();
                Await.until(() -> scheduler.stats().idleProcs() == 2);
                framesLeft = height;
                Thread.ofPlatform().stackSize(200_000).start(() -> dive(parked)).join();
                scheduler.run(() -> {});
            }
            Await.until(() -> scheduler.stats().idleProcs() == 2);
            System.out.print(WHOLE);
        }

        @SuppressWarnings("InfiniteRecursion")
        private static void dive(Thread parked) {
            try {
                dive(parked);
            } catch (StackOverflowError expected) {
                // From the brink, or from the unpark.
            }
            if (framesLeft-- == 0) LockSupport.unpark(parked);
        }
    }

    @Test
    void runningOutOfMemoryLosesNoGoroutineAndNoValue() throws Exception {
        var result = ChildJvm.library().flags("-Xmx24m", "-XX:+UseSerialGC").run(OutOfMemory.class);
        assertThat(result.successfulOut()).isEqualTo(WHOLE);
    }

    /** Goroutines send, receive, sleep and spawn while another thread keeps filling the heap. */
    static final class OutOfMemory {
        private static final Duration MOMENT = Duration.ofNanos(100_000);
        private static final Channel<String> CHANNEL = Channel.unbuffered();
        private static final AtomicLong UNRECEIVED = new AtomicLong();
        private static final AtomicLong UNRUN = new AtomicLong();
        private static final AtomicLong ROUNDS = new AtomicLong();
        private static final AtomicLong FAILURES = new AtomicLong();
        private static volatile boolean stop;

        static void main() {
            var scheduler = newScheduler();
            Task<RuntimeException> child = UNRUN::decrementAndGet;
            for (int i = 0; i < 4; i++) {
                repeat(scheduler, () -> {
                    if (CHANNEL.trySend("value", MOMENT)) UNRECEIVED.incrementAndGet();
                });
                repeat(scheduler, () -> {
                    Go.go(child);
                    UNRUN.incrementAndGet();
                    Go.sleep(MOMENT);
                });
            }
            scheduler.go(() -> {
                while (true) {
                    try {
                        if (CHANNEL.receiveOrNull() == null) return;
                        UNRECEIVED.decrementAndGet();
                    } catch (OutOfMemoryError e) {
                        FAILURES.incrementAndGet();
                    }
                }
            });
            Await.until(() -> ROUNDS.get() > 200);
            while (FAILURES.get() < 20) fillTheHeap();
            stop = true;
            Await.until(() -> scheduler.stats().goroutines() == 1);
            CHANNEL.close();
            checkWhole(scheduler);
            assertThat(List.of(UNRECEIVED.get(), UNRUN.get())).containsOnly(0L);
        }

        private static void repeat(Scheduler scheduler, Runnable step) {
            scheduler.go(() -> {
                while (!stop) {
                    try {
                        step.run();
                        ROUNDS.incrementAndGet();
                    } catch (OutOfMemoryError e) {
                        FAILURES.incrementAndGet();
                    }
                }
            });
        }

        @SuppressWarnings("ReachabilityFenceUsage")
        private static void fillTheHeap() {
            Object[] chain = null;
            LockSupport.parkNanos(1); // Links the calls below while there is memory for that.
            Reference.reachabilityFence(chain);
            for (int size = 1 << 16; size > 0; size /= 16) {
                try {
                    while (true) {
                        Object[] link = new Object[size];
                        link[0] = chain;
                        chain = link;
                    }
                } catch (OutOfMemoryError e) {
                    // On with smaller pieces.
                }
            }
            LockSupport.parkNanos(50_000_000);
            Reference.reachabilityFence(chain);
        }
    }

    @Test
    void shutdownResizingAndHandOffRace() {
        var random = new Random(7);
        for (int round = 0; round < 60; round++) {
            var scheduler = Scheduler.builder().maxProcs(1 + random.nextInt(4)).build();
            var unfinished = new AtomicInteger();
            Task<RuntimeException> work = () -> {
                Go.blocking(() -> Go.setMaxProcs(1 + random.nextInt(4)));
                LockSupport.parkNanos(random.nextInt(100_000));
                unfinished.incrementAndGet();
                Go.go(() -> Go.blocking(unfinished::decrementAndGet));
                unfinished.decrementAndGet();
            };
            var accepted = new AtomicInteger();
            Goroutine outsider = Go.go(() -> {
                try {
                    while (accepted.get() < 60) {
                        scheduler.go(work);
                        unfinished.incrementAndGet();
                        scheduler.setMaxProcs(1 + accepted.incrementAndGet() % 4);
                    }
                } catch (RejectedExecutionException e) {
                    // The end.
                }
            });
            int enough = random.nextInt(30);
            while (accepted.get() < enough) Thread.onSpinWait();
            if (round % 2 == 0) scheduler.shutdownNow();
            scheduler.close();
            outsider.join();
            var stats = scheduler.stats();
            assertThat(unfinished).hasValue(0);
            assertThat(stats.goroutinesCreated()).isEqualTo(2L * accepted.get());
            assertThat(stats.threads()).isZero();
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aProcessThatIsStoppedForTenSecondsGoesOn() throws Exception {
        try (var child = ChildJvm.library().start(Stopped.class)) {
            child.awaitOutput("running");
            child.signal("STOP");
            Thread.sleep(Duration.ofSeconds(10)); // The fault itself: longer than a spare M lives.
            child.signal("CONT");
            child.process().outputWriter().append('\n').flush();
            assertThat(child.await().successfulOut()).isEqualTo("running\n" + WHOLE);
        }
    }

    static final class Stopped {
        static void main() throws InterruptedException {
            var scheduler = newScheduler();
            var stop = new AtomicBoolean();
            var started = new CountDownLatch(40);
            Channel<Integer> ring = Channel.buffered(40);
            for (int i = 0; i < 40; i++) {
                int kind = i % 3;
                scheduler.go(() -> {
                    started.countDown();
                    while (!stop.get()) {
                        ring.send(kind);
                        if (kind == 0) Go.sleep(Duration.ofMillis(2));
                        if (kind == 1) Go.blocking(() -> {});
                        ring.receive();
                    }
                });
            }
            started.await();
            System.out.println("running");
            IO.readln();
            stop.set(true);
            checkWhole(scheduler);
        }
    }
}
