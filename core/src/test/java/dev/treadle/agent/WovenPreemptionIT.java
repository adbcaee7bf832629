package dev.treadle.agent;

import static dev.treadle.agent.Programs.onVirtualThread;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.ChildJvm;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntBinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** M4 and Q4 for programs that know nothing of Treadle. */
class WovenPreemptionIT {
    private static volatile long sink;

    /** With one P and no detaching, only a woven check lets a second goroutine run. */
    private static ChildJvm oneProcessor() {
        return ChildJvm.agent().flags("-Dtreadle.maxProcs=1", "-Dtreadle.maxDetached=0");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-Xmixed", "-Xint"})
    void everyShapeOfEndlessWorkYields(String mode) throws Exception {
        assertThat(oneProcessor().flags(mode).run(Endless.class).successfulOut())
                .isEqualTo("all yielded");
    }

    static final class Endless {
        private static final IntBinaryOperator BRANCHES =
                (depth, sum) -> depth == 0 ? sum : Endless.BRANCHES.applyAsInt(depth - 1, twice(depth, sum));

        static void main() throws Exception {
            List<Runnable> shapes = List.of(
                    () -> {
                        while (true) {}
                    },
                    () -> {
                        int[] numbers = new int[1000];
                        while (true) {
                            for (int i = 0; i < numbers.length; i++) numbers[i] += i;
                        }
                    },
                    () -> {
                        synchronized (Endless.class) {
                            while (true) sink = 1;
                        }
                    },
                    () -> sink = fibonacci(90),
                    () -> sink = BRANCHES.applyAsInt(90, 0),
                    () -> Stream.iterate("", text -> text.trim()).forEach(text -> sink = text.hashCode()),
                    () -> IntStream.iterate(0, i -> i + 1)
                            .forEach(i -> sink = Integer.toString(i).length()));
            var started = new CountDownLatch(shapes.size());
            for (Runnable shape : shapes) {
                Thread.startVirtualThread(() -> {
                    started.countDown();
                    shape.run();
                });
            }
            System.out.print(onVirtualThread(() -> {
                started.await();
                // Long enough for the compiler to have replaced the loops.
                for (int i = 0; i < 20; i++) Thread.sleep(20);
                return "all yielded";
            }));
        }

        private static long fibonacci(int n) {
            return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
        }

        private static int twice(int depth, int sum) {
            return BRANCHES.applyAsInt(depth - 1, sum + 1);
        }
    }

    @Test
    void twoHundredLoopsTakeTurns() throws Exception {
        assertThat(oneProcessor().run(Crowd.class).successfulOut()).isIn("1", "2");
    }

    /** Counts turns once 200 loops have begun, and prints those of the least served as the first of them begins its third. */
    static final class Crowd {
        private static final int LOOPS = 200;
        private static final int[] TURNS = new int[LOOPS];
        private static final CompletableFuture<Integer> LEAST = new CompletableFuture<>();
        private static final AtomicInteger STARTED = new AtomicInteger();
        private static volatile int holder = -1;

        static void main() {
            Thread.startVirtualThread(
                    () -> IntStream.range(0, LOOPS).forEach(loop -> Thread.startVirtualThread(() -> run(loop))));
            System.out.print(LEAST.join());
        }

        private static void run(int loop) {
            STARTED.incrementAndGet();
            while (true) {
                if (holder != loop && STARTED.get() == LOOPS && ++TURNS[loop] == 3)
                    LEAST.complete(Arrays.stream(TURNS).min().orElseThrow());
                holder = loop;
            }
        }
    }

    @Test
    void aPinnedLoopIsDetached() throws Exception {
        assertThat(ChildJvm.agent()
                        .flags("-Dtreadle.maxProcs=1")
                        .run(Pinned.class)
                        .successfulOut())
                .isEqualTo("released");
    }

    /** Loops in woven code beneath a class initializer, where no thread can unmount. */
    static final class Pinned {
        static volatile boolean looping;
        static volatile boolean released;

        static void main() throws Exception {
            Thread.startVirtualThread(() -> {
                while (!looping) sink = 1;
                released = true;
            });
            System.out.print(onVirtualThread(() -> Initializer.OUTCOME));
        }

        static String loop() {
            while (!released) looping = true;
            return "released";
        }

        static final class Initializer {
            static final String OUTCOME = loop();
        }
    }

    @Test
    void runawayRecursionStillOverflowsItsStack() throws Exception {
        assertThat(oneProcessor().flags("-Xmx64m").run(Runaway.class).successfulOut())
                .isEqualTo("StackOverflowError StackOverflowError");
    }

    /** Recurses slowly enough to be preempted many times on the way down, and then at full speed. */
    static final class Runaway {
        static void main() throws Exception {
            Thread.startVirtualThread(() -> {
                while (true) sink = 1;
            });
            System.out.print(onVirtualThread(() -> overflow(1000) + " " + overflow(0)));
        }

        private static String overflow(int work) {
            try {
                return "returned " + descend(work);
            } catch (StackOverflowError e) {
                return e.getClass().getSimpleName();
            }
        }

        @SuppressWarnings("InfiniteRecursion")
        private static int descend(int work) {
            for (int i = 0; i < work; i++) sink = i;
            return descend(work) + 1;
        }
    }

    @Test
    void aPlatformThreadNeverWaitsInACheck() throws Exception {
        assertThat(oneProcessor().run(Platform.class).successfulOut()).isEqualTo("0 waits, still interrupted: true");
    }

    /** Runs woven code on the main thread until two goroutines have preempted each other 20 times. */
    static final class Platform {
        static volatile int holder;
        static final AtomicInteger TURNS = new AtomicInteger();

        static void main() {
            for (int id : new int[] {1, 2}) {
                Thread.startVirtualThread(() -> {
                    while (true) {
                        if (holder != id) TURNS.incrementAndGet();
                        holder = id;
                    }
                });
            }
            long before = waits();
            Thread.currentThread().interrupt();
            while (TURNS.get() < 20) sink = 1;
            System.out.print((waits() - before) + " waits, still interrupted: " + Thread.interrupted());
        }

        private static long waits() {
            return ManagementFactory.getThreadMXBean()
                    .getThreadInfo(Thread.currentThread().threadId())
                    .getWaitedCount();
        }
    }
}
