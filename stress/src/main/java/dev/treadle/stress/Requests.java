package dev.treadle.stress;

import static dev.treadle.stress.Activity.expect;

import dev.treadle.Go;
import dev.treadle.SchedulingGroup;
import dev.treadle.sync.RWMutex;
import dev.treadle.sync.WaitGroup;
import java.util.ArrayList;
import java.util.Random;
import java.util.concurrent.Exchanger;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.LongAdder;

/** What an unchanged service does: requests from platform threads, the JDK's queues, and a lock that is mostly read. */
final class Requests {
    private static final int ACCEPTORS = 3;

    private Requests() {}

    /** Platform threads start far more work than the Ps can do. Some requests are refused, if their group is overloaded. */
    static long overload(Random random) throws InterruptedException, ExecutionException {
        int each = 100 + random.nextInt(300);
        var answers = new AtomicIntegerArray(ACCEPTORS * each);
        SchedulingGroup group = SchedulingGroup.current().orElse(null);
        var accepting = new ArrayList<Future<?>>();
        try (var requests = Executors.newVirtualThreadPerTaskExecutor();
                var acceptors = Executors.newFixedThreadPool(ACCEPTORS)) {
            for (int i = 0; i < ACCEPTORS; i++) {
                int first = i * each;
                accepting.add(acceptors.submit(() -> {
                    for (int id = first; id < first + each; id++) {
                        int request = id;
                        requests.execute(() -> {
                            if (group == null) {
                                serve(request);
                            } else if (request % 2 == 0 || !group.isOverloaded()) {
                                try (var _ = group.enter()) {
                                    serve(request);
                                }
                            }
                            answers.incrementAndGet(request);
                        });
                    }
                }));
            }
        }
        for (Future<?> acceptor : accepting) acceptor.get();
        for (int id = 0; id < answers.length(); id++) expect(answers.get(id), 1, "a request's answers");
        return answers.length();
    }

    /** One in 64 is long. */
    private static void serve(int request) {
        for (int i = request % 64 == 0 ? 100 : 1; i > 0; i--) Arithmetic.compute(request);
    }

    static long jdkHandOffs(Random random) {
        int count = 100 + random.nextInt(2000);
        var queue = new SynchronousQueue<Integer>(random.nextBoolean());
        var exchanger = new Exchanger<Integer>();
        var pair = new WaitGroup();
        pair.go(() -> {
            for (int i = 0; i < count; i++) queue.put(i);
            for (int i = 0; i < count; i++) expect(exchanger.exchange(i), -i, "an exchanged value");
        });
        pair.go(() -> {
            for (int i = 0; i < count; i++) expect(queue.take(), i, "a queue's item");
            for (int i = 0; i < count; i++) expect(exchanger.exchange(-i), i, "an exchanged value");
        });
        pair.await();
        return 2L * count;
    }

    /** Readers now and then move to another P while they hold the lock. */
    static long readMostly(Random random) {
        var lock = new RWMutex();
        long[] twins = new long[2];
        var writes = new LongAdder();
        var all = new WaitGroup();
        int workers = 2 + random.nextInt(7);
        for (int worker = 0; worker < workers; worker++) {
            var own = new Random(random.nextLong());
            all.go(() -> {
                for (int i = 0; i < 20_000; i++) {
                    boolean writing = own.nextInt(500) == 0;
                    var side = writing ? lock.writeLock() : lock.readLock();
                    side.lock();
                    try {
                        long first = writing ? ++twins[0] : twins[0];
                        if (own.nextInt(1000) == 0) Go.gosched();
                        expect(writing ? ++twins[1] : twins[1], first, "the second of two guarded values");
                    } finally {
                        side.unlock();
                    }
                    if (writing) writes.increment();
                }
            });
        }
        all.await();
        expect(twins[0], writes.sum(), "the count of writes");
        expect(lock.writeLock().tryLock(), "a lock that all have left is held");
        return workers * 20_000L;
    }
}
