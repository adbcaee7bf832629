package dev.treadle.bench.peer;

import static dev.treadle.Go.go;

import dev.treadle.Channel;
import dev.treadle.Go;
import dev.treadle.Select;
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
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntConsumer;
import java.util.stream.Stream;

/** Steps that only Treadle takes: its behaviour at the edges, and at scale. Times are in nanoseconds. */
final class LimitSteps {
    private LimitSteps() {}

    static long step(String name, int size) {
        return switch (name) {
            case "short-sleep" -> shortSleep(size);
            case "native-sleeps" -> nativeSleeps(size);
            case "threads" -> Go.stats().threads() - Go.stats().blocked() - Go.maxProcs();
            case "sleepers" -> sleepers(size);
            case "select" -> select(size);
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
}
