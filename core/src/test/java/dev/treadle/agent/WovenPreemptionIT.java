package dev.treadle.agent;

import static dev.treadle.agent.Programs.onVirtualThread;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.ChildJvm;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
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
    void twoHundredLoopsShareAFewThreadsEvenly() throws Exception {
        String[] figures = ChildJvm.agent()
                .flags("-Dtreadle.maxProcs=2")
                .run(Crowd.class)
                .successfulOut()
                .split(" ");
        System.out.println("least ns, most ns, Ms: " + Arrays.toString(figures));
        assertThat(2 * Long.parseLong(figures[0])).isGreaterThanOrEqualTo(Long.parseLong(figures[1]));
        assertThat(Integer.parseInt(figures[2])).isLessThanOrEqualTo(2 + 4);
    }

    /** Prints the nanoseconds of the least and the best served of 200 loops, and the Ms that ran them. */
    static final class Crowd {
        private static final int LOOPS = 200;
        /** A round of all loops takes a second. A much shorter gap is the kernel's doing, within the loop's own turn. */
        private static final long LONGEST_GAP = 100_000_000;

        private static final AtomicLongArray SERVED = new AtomicLongArray(LOOPS);

        static void main() throws Exception {
            IntStream.range(0, LOOPS)
                    .forEach(loop -> Thread.startVirtualThread(() -> {
                        for (long last = System.nanoTime(), now; ; last = now) {
                            now = System.nanoTime();
                            if (now - last < LONGEST_GAP) SERVED.addAndGet(loop, now - last);
                        }
                    }));
            while (Arrays.stream(served()).anyMatch(nanos -> nanos == 0)) Thread.sleep(50);
            long[] first = served();
            // Six slices each.
            while (Arrays.stream(served()).sum() - Arrays.stream(first).sum() < LOOPS * 60_000_000L) Thread.sleep(50);
            long[] last = served();
            var each =
                    IntStream.range(0, LOOPS).mapToLong(i -> last[i] - first[i]).summaryStatistics();
            long machines = Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getName().startsWith("treadle-M"))
                    .count();
            System.out.print(each.getMin() + " " + each.getMax() + " " + machines);
        }

        private static long[] served() {
            return IntStream.range(0, LOOPS).mapToLong(SERVED::get).toArray();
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
