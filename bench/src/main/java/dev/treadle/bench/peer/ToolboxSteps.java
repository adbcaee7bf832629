package dev.treadle.bench.peer;

import dev.treadle.Context;
import dev.treadle.sync.Pool;
import dev.treadle.sync.RWMutex;
import dev.treadle.sync.WaitGroup;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntToLongFunction;

/** The workloads of {@code sync} and {@code Context}. */
final class ToolboxSteps {
    private ToolboxSteps() {}

    /** Splits the operations among eight goroutines, and sums what they return. */
    private static long onEight(int operations, IntToLongFunction work) {
        var sum = new AtomicLong();
        var group = new WaitGroup();
        for (int i = 0; i < 8; i++) group.go(() -> sum.addAndGet(work.applyAsLong(operations / 8)));
        group.await();
        return sum.get();
    }

    static long rwmutex(int operations) {
        var lock = new RWMutex();
        int[] value = {1};
        return onEight(operations, count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                if (i % 1000 == 0) {
                    lock.writeLock().lock();
                    try {
                        value[0] = 1;
                        sum += value[0];
                    } finally {
                        lock.writeLock().unlock();
                    }
                } else {
                    lock.readLock().lock();
                    try {
                        sum += value[0];
                    } finally {
                        lock.readLock().unlock();
                    }
                }
            }
            return sum;
        });
    }

    static long pool(int operations) {
        var buffers = new Pool<>(() -> new byte[256]);
        return onEight(operations, count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                byte[] buffer = buffers.get();
                buffer[0] = 1;
                sum += buffer[0];
                buffers.put(buffer);
            }
            return sum;
        });
    }

    static long contexts(int operations) {
        try (var parent = Context.background().withCancel()) {
            return onEight(operations, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    var child = parent.withCancel();
                    child.cancel();
                    if (child.isCancelled()) sum++;
                }
                return sum;
            });
        }
    }
}
