package dev.treadle.bench.peer;

import static dev.treadle.Go.go;

import dev.treadle.Channel;
import dev.treadle.Go;
import dev.treadle.Select;
import dev.treadle.sync.Mutex;
import dev.treadle.sync.WaitGroup;
import dev.treadle.time.ChannelTimer;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Steps that only Treadle takes: its behaviour at the edges, and at scale. Times are in nanoseconds. */
final class LimitSteps {
    private static final int MILLISECOND = 1_000_000;

    private LimitSteps() {}

    static long step(String name, int size) {
        return switch (name) {
            case "short-sleep" -> shortSleep(size);
            case "native-sleeps" -> nativeSleeps(size);
            case "threads" -> Go.stats().threads() - Go.stats().blocked() - Go.maxProcs();
            case "fairness" -> fairness(size);
            case "sleepers" -> sleepers(size);
            case "select" -> select(size);
            case "mutex-wait" -> lockWait(under(new Mutex()), size);
            case "reentrant-wait" -> lockWait(under(new ReentrantLock()), size);
            case "monitor-wait" ->
                lockWait(
                        body -> {
                            synchronized (LimitSteps.class) {
                                body.run();
                            }
                        },
                        size);
            default -> throw new IllegalArgumentException("no such step: " + name);
        };
    }

    /** Returns the median. */
    private static long shortSleep(int sleeps) {
        long[] times = new long[sleeps];
        for (int i = 0; i < sleeps; i++) {
            long start = System.nanoTime();
            Go.sleep(Duration.ofNanos(50_000));
            times[i] = System.nanoTime() - start;
        }
        Arrays.sort(times);
        if (times[0] < 50_000) throw new IllegalStateException("a sleep ended early");
        return times[sleeps / 2];
    }

    @SuppressWarnings("restricted")
    private static long nativeSleeps(int count) {
        Linker linker = Linker.nativeLinker();
        MethodHandle usleep = linker.downcallHandle(
                linker.defaultLookup().findOrThrow("usleep"), FunctionDescriptor.ofVoid(ValueLayout.JAVA_INT));
        IntConsumer sleep = java.lang.invoke.MethodHandleProxies.asInterfaceInstance(IntConsumer.class, usleep);
        return all(count, _ -> sleep.accept(100_000));
    }

    /** Returns the time of the best served of 200 endless loops, as a percentage of the least served one's. */
    private static long fairness(int millis) {
        int loops = 200;
        var served = new AtomicLongArray(loops);
        var started = new WaitGroup();
        started.add(loops);
        IntStream.range(0, loops)
                .forEach(loop -> go(() -> {
                    started.done();
                    for (long last = System.nanoTime(), now; ; last = now) {
                        now = System.nanoTime();
                        if (now - last < 100 * MILLISECOND)
                            served.addAndGet(loop, now - last); // Others are between turns.
                    }
                }));
        started.await();
        for (int loop = 0; loop < loops; loop++) served.set(loop, 0);
        Go.sleep(Duration.ofMillis(millis));
        var times = IntStream.range(0, loops).mapToLong(served::get).summaryStatistics();
        return 100 * times.getMax() / Math.max(times.getMin(), 1);
    }

    /** All timers are armed before the first fires, and they fire at the same rate whatever their number. */
    private static long sleepers(int count) {
        var fired = new WaitGroup();
        fired.add(count);
        var random = new Random(1);
        for (int i = 0; i < count; i++) {
            ChannelTimer.afterFunc(Duration.ofNanos(random.nextLong(2000L * count, 4000L * count)), fired::done);
        }
        fired.await();
        return count;
    }

    private static long all(int count, IntConsumer task) {
        var done = new AtomicLong();
        var group = new WaitGroup();
        for (int i = 0; i < count; i++) {
            int number = i;
            group.go(() -> {
                task.accept(number);
                done.incrementAndGet();
            });
        }
        group.await();
        return done.get();
    }

    /** Each select waits on every channel. Returns the cases in all selects. */
    private static long select(int channels) {
        int selects = 10_000_000 / channels;
        List<Channel<Integer>> all =
                Stream.generate(Channel::<Integer>unbuffered).limit(channels).toList();
        List<Select.Case<Integer, RuntimeException>> cases = all.stream()
                .map(channel -> channel.<Integer, RuntimeException>onReceive(value -> value))
                .toList();
        go(() -> {
            for (int i = 0; i < selects; i++) all.get(i % channels).send(channels);
        });
        long sum = 0;
        for (int i = 0; i < selects; i++) sum += Select.<Integer, RuntimeException>select(cases);
        return sum;
    }

    private static Consumer<Runnable> under(Lock lock) {
        return body -> {
            lock.lock();
            try {
                body.run();
            } finally {
                lock.unlock();
            }
        };
    }

    /** Returns the 99th percentile of 300 waits. The holder rests for so many milliseconds after each one of work. */
    private static long lockWait(Consumer<Runnable> locked, int restMillis) {
        long steps = stepsPerMillisecond();
        go(() -> {
            while (true) {
                locked.accept(() -> compute(steps));
                if (restMillis > 0) Go.sleep(Duration.ofMillis(restMillis));
                else compute(steps);
            }
        });
        long[] waits = new long[300];
        for (int i = 0; i < waits.length; ) {
            Go.sleep(Duration.ofNanos(ThreadLocalRandom.current().nextInt(4 * MILLISECOND)));
            long start = System.nanoTime();
            locked.accept(() -> {});
            waits[i++] = System.nanoTime() - start;
        }
        Arrays.sort(waits);
        return waits[waits.length * 99 / 100];
    }

    @SuppressWarnings("UnusedVariable") // It keeps the work from being optimized away.
    private static volatile long sink;

    private static void compute(long steps) {
        for (long step = 0; step < steps; step++) sink = Long.rotateLeft(step, 1);
    }

    /** The quickest of many short tries is one that was compiled, and not preempted. */
    private static long stepsPerMillisecond() {
        long quickest = Long.MAX_VALUE;
        for (int i = 0; i < 2000; i++) {
            long start = System.nanoTime();
            compute(10_000);
            quickest = Math.min(quickest, System.nanoTime() - start);
            Go.gosched();
        }
        return 10_000L * MILLISECOND / quickest;
    }
}
