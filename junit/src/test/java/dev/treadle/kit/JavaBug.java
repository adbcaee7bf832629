package dev.treadle.kit;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.treadle.junit.ScheduleFailure.Kind;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Bugs in plain Java, each with its corrected twin. None calls Treadle, and each needs a particular schedule. */
@SuppressWarnings({"NonAtomicVolatileUpdate", "WaitNotInLoop"})
enum JavaBug implements KnownBug {
    LOST_UPDATE_ON_A_PLAIN_FIELD(Kind.TEST_FAILED) {
        @Override
        public void run(boolean fixed) throws Exception {
            var state = new State();
            twice(() -> guarded(fixed, state, () -> state.plain++));
            assertEquals(2, state.plain);
        }
    },
    LOST_UPDATE_ON_A_VOLATILE_FIELD(Kind.TEST_FAILED) {
        @Override
        public void run(boolean fixed) throws Exception {
            var state = new State();
            twice(() -> guarded(fixed, state, () -> state.visible++));
            assertEquals(2, state.visible);
        }
    },
    LOST_UPDATE_ON_AN_ATOMIC(Kind.TEST_FAILED) {
        @Override
        public void run(boolean fixed) throws Exception {
            var count = new AtomicInteger();
            twice(fixed ? count::incrementAndGet : () -> count.set(count.get() + 1));
            assertEquals(2, count.get());
        }
    },
    LOST_UPDATE_THROUGH_A_VAR_HANDLE(Kind.TEST_FAILED) {
        private static final VarHandle CELL = MethodHandles.arrayElementVarHandle(int[].class);

        @Override
        public void run(boolean fixed) throws Exception {
            int[] cells = {0};
            twice(() -> {
                if (fixed) CELL.getAndAdd(cells, 0, 1);
                else CELL.setVolatile(cells, 0, (int) CELL.getVolatile(cells, 0) + 1);
            });
            assertEquals(2, cells[0]);
        }
    },
    LOST_UPDATE_IN_A_PARALLEL_STREAM(Kind.TEST_FAILED) {
        @Override
        public void run(boolean fixed) {
            int[] sum = {0};
            IntStream.of(1, 2, 3).parallel().forEach(term -> guarded(fixed, sum, () -> sum[0] += term));
            assertEquals(6, sum[0]);
        }
    },
    /** The two accesses that matter are among thousands that do not. */
    LOST_UPDATE_AMID_OTHER_WORK(Kind.TEST_FAILED) {
        @Override
        public void run(boolean fixed) throws Exception {
            var state = new State();
            twice(() -> {
                var own = new ArrayList<Integer>();
                for (int i = 0; i < 1_000; i++) own.add(i);
                guarded(fixed, state, () -> state.plain += own.size());
            });
            assertEquals(2_000, state.plain);
        }
    },
    CHECK_THEN_ACT_ON_A_MAP(Kind.TEST_FAILED) {
        @Override
        public void run(boolean fixed) throws Exception {
            Map<String, Integer> sessions = new ConcurrentHashMap<>();
            var opened = new AtomicInteger();
            twice(() -> {
                if (fixed) sessions.computeIfAbsent("ann", _ -> opened.incrementAndGet());
                else if (!sessions.containsKey("ann")) sessions.put("ann", opened.incrementAndGet());
            });
            assertEquals(1, opened.get());
        }
    },
    CHECK_THEN_ACT_ON_A_QUEUE(Kind.UNCAUGHT_EXCEPTION) {
        @Override
        public void run(boolean fixed) throws Exception {
            Queue<String> jobs = new ConcurrentLinkedQueue<>(List.of("only"));
            twice(() -> {
                if (fixed) jobs.poll();
                else if (!jobs.isEmpty()) jobs.remove();
            });
        }
    },
    CHECK_THEN_ACT_ACROSS_SYNCHRONIZED_METHODS(Kind.TEST_FAILED) {
        @Override
        public void run(boolean fixed) throws Exception {
            var account = new Account();
            twice(() -> guarded(fixed, account, () -> {
                if (account.balance() >= 100) account.add(-100);
            }));
            assertEquals(0, account.balance());
        }
    },
    INVERTED_MONITORS(Kind.DEADLOCK) {
        @Override
        public void run(boolean fixed) throws Exception {
            var first = new Object();
            var second = new Object();
            threads(
                    () -> guarded(true, first, () -> guarded(true, second, () -> {})),
                    () -> guarded(true, fixed ? first : second, () -> guarded(true, fixed ? second : first, () -> {})));
        }
    },
    INVERTED_SYNCHRONIZED_METHODS(Kind.DEADLOCK) {
        @Override
        public void run(boolean fixed) throws Exception {
            var bank = new Object();
            var savings = new Account();
            var current = new Account();
            threads(
                    () -> guarded(fixed, bank, () -> savings.pay(current)),
                    () -> guarded(fixed, bank, () -> current.pay(savings)));
        }
    },
    LAZY_INITIALIZATION_RUNS_TWICE(Kind.TEST_FAILED) {
        @Override
        public void run(boolean fixed) {
            var state = new State();
            Supplier<State> lazy = () -> {
                guarded(fixed, state, () -> {
                    if (state.next == null) state.next = new State();
                });
                return state.next;
            };
            CompletableFuture<State> other = CompletableFuture.supplyAsync(lazy);
            assertSame(lazy.get(), other.join());
        }
    },
    DOUBLE_CHECKED_LOCK_PUBLISHES_EARLY(Kind.UNCAUGHT_EXCEPTION) {
        @Override
        public void run(boolean fixed) throws Exception {
            var state = new State();
            twice(() -> {
                if (state.next == null) {
                    synchronized (state) {
                        if (state.next == null) {
                            var made = new State();
                            if (!fixed) state.next = made;
                            made.plain = 42;
                            state.next = made;
                        }
                    }
                }
                assertEquals(42, state.next.plain);
            });
        }
    },
    FLAG_SET_BEFORE_THE_DATA(Kind.UNCAUGHT_EXCEPTION) {
        @Override
        public void run(boolean fixed) throws Exception {
            var state = new State();
            threads(
                    () -> {
                        if (fixed) state.plain = 42;
                        state.visible = 1;
                        if (!fixed) state.plain = 42;
                    },
                    () -> {
                        while (state.visible == 0) Thread.onSpinWait();
                        assertEquals(42, state.plain);
                    });
        }
    },
    STARVED_FIXED_POOL(Kind.DEADLOCK) {
        @Override
        public void run(boolean fixed) throws Exception {
            var pool = Executors.newFixedThreadPool(2);
            var children = fixed ? Executors.newFixedThreadPool(2) : pool;
            Callable<String> parent = () -> children.submit(() -> "child").get();
            for (Future<String> result : pool.invokeAll(List.of(parent, parent))) assertEquals("child", result.get());
            pool.close();
            children.close();
        }
    },
    TIMEOUT_LEAVES_ITS_WORKER(Kind.LEAK) {
        @Override
        public void run(boolean fixed) throws Exception {
            BlockingQueue<String> reply = fixed ? new ArrayBlockingQueue<>(1) : new SynchronousQueue<>();
            var pool = Executors.newSingleThreadExecutor();
            var _ = pool.submit(() -> {
                reply.put("done");
                return true;
            });
            reply.poll(1, MILLISECONDS);
            pool.shutdown();
        }
    },
    RESULT_STORED_AFTER_OR_TIMEOUT(Kind.TEST_FAILED) {
        @Override
        public void run(boolean fixed) {
            var charged = new AtomicInteger();
            var outcome = new CompletableFuture<Boolean>();
            var work = CompletableFuture.runAsync(() -> {
                if (outcome.complete(true) || !fixed) charged.incrementAndGet();
            });
            boolean paid =
                    outcome.orTimeout(5, MILLISECONDS).exceptionally(_ -> false).join();
            work.join();
            assertEquals(paid ? 1 : 0, charged.get());
        }
    },
    CHECK_THEN_COMPLETE_A_FUTURE(Kind.TEST_FAILED) {
        @Override
        public void run(boolean fixed) throws Exception {
            var result = new CompletableFuture<String>();
            var winners = new AtomicInteger();
            twice(() -> {
                boolean open = !result.isDone();
                boolean won = result.complete("");
                if (fixed ? won : open) winners.incrementAndGet();
            });
            assertEquals(1, winners.get());
        }
    },
    SCHEDULED_TASK_READS_ITS_FUTURE_EARLY(Kind.TEST_FAILED) {
        @Override
        public void run(boolean fixed) throws Exception {
            var own = new AtomicReference<Future<Boolean>>();
            try (var timer = Executors.newSingleThreadScheduledExecutor()) {
                Callable<Boolean> task = () -> {
                    synchronized (own) {
                        return own.get() != null;
                    }
                };
                guarded(fixed, own, () -> own.set(timer.schedule(task, 2, MILLISECONDS)));
                assertTrue(own.get().get(1, SECONDS));
            }
        }
    },
    CONDITION_CHECKED_OUTSIDE_THE_MONITOR(Kind.DEADLOCK) {
        @Override
        public void run(boolean fixed) throws Exception {
            var state = new State();
            new Thread(() -> guarded(true, state, () -> {
                        state.visible = 1;
                        state.notifyAll();
                    }))
                    .start();
            if (state.visible == 1) return;
            synchronized (state) {
                if (!fixed || state.visible == 0) state.wait();
            }
        }
    };

    private final Kind kind;

    JavaBug(Kind kind) {
        this.kind = kind;
    }

    @Override
    public Kind kind() {
        return kind;
    }

    static final class State {
        int plain;
        volatile int visible;
        volatile State next;
    }

    static final class Account {
        private int balance = 100;

        synchronized int balance() {
            return balance;
        }

        synchronized void add(int amount) {
            balance += amount;
        }

        synchronized void pay(Account other) {
            other.add(1);
            balance--;
        }
    }

    static void guarded(boolean locks, Object monitor, Runnable section) {
        if (!locks) {
            section.run();
            return;
        }
        synchronized (monitor) {
            section.run();
        }
    }

    static void twice(Runnable task) throws InterruptedException {
        threads(task, task);
    }

    static void threads(Runnable one, Runnable other) throws InterruptedException {
        List<Thread> threads = List.of(new Thread(one), new Thread(other));
        threads.forEach(Thread::start);
        for (Thread thread : threads) thread.join();
    }
}
