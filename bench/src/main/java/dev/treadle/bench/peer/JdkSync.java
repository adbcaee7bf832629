package dev.treadle.bench.peer;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.locks.ReentrantLock;

/** The figures of the row {@code jdk-sync}: the JDK's own primitives on plain virtual threads, each with a round's operations. */
public enum JdkSync {
    HANDOFF(100_000),
    QUEUE(400_000),
    LOCK(2_000_000),
    MONITOR(1_000_000),
    FUTURE(100_000),
    EXECUTOR(40_000);

    private static final String PREFIX = "jdk-sync-";
    private static final int CONTENDERS = 8;

    private final int operations;

    JdkSync(int operations) {
        this.operations = operations;
    }

    public int operations() {
        return operations;
    }

    public String step() {
        return PREFIX + name().toLowerCase(Locale.ROOT);
    }

    static JdkSync ofStep(String step) {
        return valueOf(step.substring(PREFIX.length()).toUpperCase(Locale.ROOT));
    }

    /** Returns how many operations had their effect. */
    long run(int count) throws InterruptedException, ExecutionException {
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Callable<Long>> tasks = switch (this) {
                case HANDOFF -> transfer(new SynchronousQueue<>(), count);
                case QUEUE -> transfer(new ArrayBlockingQueue<>(128), count);
                case LOCK -> Collections.nCopies(CONTENDERS, new Counter(count / CONTENDERS)::underLock);
                case MONITOR -> Collections.nCopies(CONTENDERS, new Counter(count / CONTENDERS)::underMonitor);
                case FUTURE -> bounce(count);
                case EXECUTOR -> List.of(() -> submitAndGet(executor, count));
            };
            var results = new ArrayList<Future<Long>>();
            for (Callable<Long> task : tasks) results.add(executor.submit(task));
            long last = 0;
            for (Future<Long> result : results) last = Math.max(last, result.get());
            return last;
        }
    }

    private static List<Callable<Long>> transfer(BlockingQueue<Integer> queue, int items) {
        Callable<Long> producer = () -> {
            for (int i = 0; i < items; i++) queue.put(i);
            return 0L;
        };
        Callable<Long> consumer = () -> {
            long inOrder = 0;
            for (int i = 0; i < items; i++) {
                if (queue.take() == i) inOrder++;
            }
            return inOrder;
        };
        return List.of(producer, consumer);
    }

    /** A count, with the future in which its receiver is to answer. */
    private record Message(long count, CompletableFuture<Message> reply) {}

    private static List<Callable<Long>> bounce(int handOffs) {
        var second = new CompletableFuture<Message>();
        var first = CompletableFuture.completedFuture(new Message(0, second));
        return List.of(() -> answer(first, handOffs / 2), () -> answer(second, handOffs / 2));
    }

    private static long answer(CompletableFuture<Message> first, int times) {
        long count = 0;
        CompletableFuture<Message> next = first;
        for (int i = 0; i < times; i++) {
            Message message = next.join();
            count = message.count() + 1;
            next = new CompletableFuture<>();
            message.reply().complete(new Message(count, next));
        }
        return count;
    }

    private static long submitAndGet(ExecutorService executor, int tasks)
            throws InterruptedException, ExecutionException {
        long done = 0;
        for (int i = 0; i < tasks; i++) done += executor.submit(() -> 1).get();
        return done;
    }

    /** Each method returns the count that its last increment left. */
    private static final class Counter {
        private final ReentrantLock lock = new ReentrantLock();
        private final int increments;
        private long count;

        Counter(int increments) {
            this.increments = increments;
        }

        long underLock() {
            long seen = 0;
            for (int i = 0; i < increments; i++) {
                lock.lock();
                try {
                    seen = ++count;
                } finally {
                    lock.unlock();
                }
            }
            return seen;
        }

        long underMonitor() {
            long seen = 0;
            for (int i = 0; i < increments; i++) {
                synchronized (this) {
                    seen = ++count;
                }
            }
            return seen;
        }
    }
}
