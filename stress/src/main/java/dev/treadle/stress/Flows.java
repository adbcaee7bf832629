package dev.treadle.stress;

import static dev.treadle.Go.go;
import static dev.treadle.stress.Activity.expect;

import dev.treadle.CancelledException;
import dev.treadle.Channel;
import dev.treadle.Go;
import dev.treadle.Goroutine;
import dev.treadle.Received;
import dev.treadle.Select;
import dev.treadle.sync.Mutex;
import dev.treadle.sync.RWMutex;
import dev.treadle.sync.WaitGroup;
import dev.treadle.time.ChannelTimer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;

/** Work that passes values and locks around, while another thread interrupts it. */
final class Flows {
    private Flows() {}

    static long spawns(Random random) {
        var leaves = new LongAdder();
        var all = new WaitGroup();
        int depth = 2 + random.nextInt(3);
        branch(all, depth, leaves);
        all.await();
        expect(leaves.sum(), Math.powExact(8, depth), "the count of leaves");
        return leaves.sum();
    }

    private static void branch(WaitGroup all, int depth, LongAdder leaves) {
        if (depth == 0) leaves.increment();
        for (int i = 0; depth > 0 && i < 8; i++) {
            if (i > 0) {
                all.go(() -> branch(all, depth - 1, leaves));
                continue;
            }
            all.add(1);
            Thread.startVirtualThread(() -> {
                branch(all, depth - 1, leaves);
                all.done();
            });
        }
    }

    static long channels(Random random) {
        Channel<Integer> channel = Channel.buffered(random.nextBoolean() ? 0 : random.nextInt(64));
        return deliver(
                random,
                (value, patience) -> channel.trySend(value, patience),
                patience ->
                        channel.tryReceive(patience) instanceof Received.Value<Integer>(Integer value) ? value : -1);
    }

    static long selects(Random random) {
        Channel<Integer> first = Channel.unbuffered();
        Channel<Integer> second = Channel.buffered(random.nextInt(4));
        return deliver(
                random,
                (value, patience) -> Select.select(
                        first.onSend(value, () -> true),
                        second.onSend(value, () -> true),
                        Select.onTimeout(patience, () -> false)),
                patience -> Select.select(
                        second.onReceive(value -> value),
                        first.onReceive(value -> value),
                        ChannelTimer.after(patience).onReceive(_ -> -1)));
    }

    /** Each value must arrive exactly once. A receive gives -1 when it gives up. */
    private static long deliver(Random random, BiPredicate<Integer, Duration> send, ToIntFunction<Duration> receive) {
        int pairs = 1 + random.nextInt(6);
        int each = 200 + random.nextInt(2000);
        var arrivals = new AtomicIntegerArray(pairs * each);
        var steps = new ArrayList<Predicate<Duration>>();
        for (int pair = 0; pair < pairs; pair++) {
            int[] next = {pair * each};
            steps.add(patience -> send.test(next[0], patience) && ++next[0] > 0);
            steps.add(patience -> {
                int value = receive.applyAsInt(patience);
                return value >= 0 && arrivals.incrementAndGet(value) > 0;
            });
        }
        repeatUnderInterrupts(random, steps, each);
        for (int value = 0; value < arrivals.length(); value++) expect(arrivals.get(value), 1, "a value's arrivals");
        return arrivals.length();
    }

    static long locks(Random random) {
        var shared = new RWMutex();
        Lock lock =
                List.of(new Mutex(), shared.writeLock(), new ReentrantLock()).get(random.nextInt(3));
        int writers = 2 + random.nextInt(6);
        long[] counter = {0};
        var steps = new ArrayList<Predicate<Duration>>();
        steps.addAll(Collections.nCopies(writers, patience -> under(lock, patience, () -> counter[0]++)));
        steps.addAll(Collections.nCopies(2, patience -> under(shared.readLock(), patience, () -> {})));
        repeatUnderInterrupts(random, steps, 1000);
        expect(counter[0], writers * 1000L, "the guarded counter");
        return steps.size() * 1000L;
    }

    private static boolean under(Lock lock, Duration patience, Runnable body) {
        try {
            if (!lock.tryLock(patience.toNanos(), TimeUnit.NANOSECONDS)) return false;
        } catch (InterruptedException e) {
            return false;
        }
        try {
            if (patience.toNanos() % 16 == 0) Go.gosched();
            body.run();
            return true;
        } finally {
            lock.unlock();
        }
    }

    /** Has each step succeed so many times. In half of the runs none gives up, so that a lost wake-up stays lost. */
    private static void repeatUnderInterrupts(Random random, List<Predicate<Duration>> steps, int times) {
        boolean heckled = random.nextBoolean();
        var workers = new ArrayList<Goroutine>();
        for (Predicate<Duration> step : steps) {
            var own = new Random(random.nextLong());
            workers.add(go(() -> {
                for (int done = 0; done < times; ) {
                    try {
                        if (step.test(Duration.ofNanos(own.nextInt(200_000)).plusHours(heckled ? 0 : 1))) done++;
                    } catch (CancelledException e) {
                        Thread.interrupted();
                    }
                }
            }));
        }
        for (Goroutine worker : workers) {
            while (heckled && !worker.join(Duration.ofNanos(100_000))) {
                workers.get(random.nextInt(workers.size())).thread().interrupt();
            }
            worker.join();
        }
    }
}
