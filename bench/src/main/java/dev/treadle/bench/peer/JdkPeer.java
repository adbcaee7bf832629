package dev.treadle.bench.peer;

import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

/** The workloads on stock virtual threads and {@code java.util.concurrent}. */
final class JdkPeer extends JvmPeer {
    private final BlockingQueue<Integer> gate = new LinkedBlockingQueue<>();
    private final Semaphore unparked = new Semaphore(0);

    static void main() {
        var peer = new JdkPeer();
        while (true) {
            String line = IO.readln();
            if (line == null) return;
            // Not joined: a step that busy loops starve must not keep this process from seeing its input end.
            peer.start(() -> peer.answer(line));
        }
    }

    @Override
    void start(Job job) {
        Thread.startVirtualThread(() -> {
            try {
                job.run();
            } catch (Exception e) {
                System.err.println(e);
                System.exit(1);
            }
        });
    }

    @Override
    void sleep(Duration duration) throws InterruptedException {
        Thread.sleep(duration);
    }

    @Override
    long ownStep(String name, int size) throws InterruptedException {
        return switch (name) {
            case "pingpong" -> pingpong(size);
            case "spsc" -> pairs(1, size);
            case "mpmc" -> pairs(4, size);
            case "spawn" -> spawn(size);
            case "skynet" -> skynet(size);
            case "mutex" -> mutex(size);
            case "timers" -> timers(size);
            case "park" -> park(size);
            case "release" -> release(size);
            default -> throw new IllegalArgumentException("no such step: " + name);
        };
    }

    private long pingpong(int handOffs) throws InterruptedException {
        var ping = new SynchronousQueue<Integer>();
        var pong = new SynchronousQueue<Integer>();
        start(() -> {
            for (int i = 0; i < handOffs / 2; i++) pong.put(ping.take() + 1);
        });
        int value = 0;
        for (int i = 0; i < handOffs / 2; i++) {
            ping.put(value + 1);
            value = pong.take();
        }
        return value;
    }

    private long pairs(int count, int items) throws InterruptedException {
        var queue = new ArrayBlockingQueue<Integer>(128);
        var sums = new ArrayBlockingQueue<Long>(count);
        for (int pair = 0; pair < count; pair++) {
            start(() -> {
                for (int i = 0; i < items / count; i++) queue.put(i);
            });
            start(() -> sums.put(sum(queue, items / count)));
        }
        return sum(sums, count);
    }

    private static long sum(BlockingQueue<? extends Number> queue, int count) throws InterruptedException {
        long sum = 0;
        for (int i = 0; i < count; i++) sum += queue.take().longValue();
        return sum;
    }

    private static long spawn(int threads) throws InterruptedException {
        int finished = 0;
        for (; finished < threads; finished += 1000) {
            var latch = new CountDownLatch(1000);
            for (int i = 0; i < 1000; i++) Thread.startVirtualThread(latch::countDown);
            latch.await();
        }
        return finished;
    }

    private long skynet(int leaves) throws InterruptedException {
        var result = new ArrayBlockingQueue<Long>(1);
        start(() -> skynetNode(result, 0, leaves));
        return result.take();
    }

    private void skynetNode(BlockingQueue<Long> parent, long first, int leaves) throws InterruptedException {
        if (leaves == 1) {
            parent.put(first);
            return;
        }
        var children = new ArrayBlockingQueue<Long>(10);
        for (long i = 0; i < 10; i++) {
            long childFirst = first + i * (leaves / 10);
            start(() -> skynetNode(children, childFirst, leaves / 10));
        }
        parent.put(sum(children, 10));
    }

    private long mutex(int increments) throws InterruptedException {
        var lock = new ReentrantLock();
        var latch = new CountDownLatch(8);
        long[] counter = {0};
        for (int worker = 0; worker < 8; worker++) {
            start(() -> {
                for (int i = 0; i < increments / 8; i++) {
                    lock.lock();
                    try {
                        counter[0]++;
                    } finally {
                        lock.unlock();
                    }
                }
                latch.countDown();
            });
        }
        latch.await();
        return counter[0];
    }

    private long timers(int sleepers) throws InterruptedException {
        var rested = new AtomicLong();
        var latch = new CountDownLatch(sleepers);
        for (int i = 0; i < sleepers; i++) {
            int id = i;
            start(() -> {
                if (sleepTenTimes(id)) rested.incrementAndGet();
                latch.countDown();
            });
        }
        latch.await();
        return rested.get();
    }

    private long park(int threads) throws InterruptedException {
        var started = new CountDownLatch(threads);
        Job body = () -> {
            started.countDown();
            woken.addAndGet(gate.take());
            unparked.release();
        };
        for (int i = 0; i < threads; i++) start(body);
        started.await();
        return woken.get();
    }

    private long release(int threads) throws InterruptedException {
        for (int i = 0; i < threads; i++) gate.put(1);
        unparked.acquire(threads);
        return woken.get();
    }
}
