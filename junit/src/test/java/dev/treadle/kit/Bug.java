package dev.treadle.kit;

import static dev.treadle.Go.go;
import static java.time.Duration.ofMillis;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.treadle.Channel;
import dev.treadle.Context;
import dev.treadle.Go;
import dev.treadle.Received;
import dev.treadle.Select;
import dev.treadle.Task;
import dev.treadle.junit.ScheduleFailure.Kind;
import dev.treadle.sync.Cond;
import dev.treadle.sync.Mutex;
import dev.treadle.sync.RWMutex;
import dev.treadle.sync.WaitGroup;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Classic bugs, each with its corrected twin. None is certain: each needs a particular schedule. */
enum Bug implements KnownBug {
    SENDER_LEFT_BY_TIMEOUT(Kind.LEAK) {
        @Override
        public void run(boolean fixed) {
            Channel<String> reply = fixed ? Channel.buffered(1) : Channel.unbuffered();
            go(() -> {
                Go.sleep(ofMillis(1));
                reply.send("done");
            });
            Select.select(reply.onReceiveDo(_ -> {}), Select.onTimeoutDo(ofMillis(1), () -> {}));
        }
    },
    LOCK_ORDER_INVERSION(Kind.DEADLOCK) {
        @Override
        public void run(boolean fixed) {
            invert(new Mutex(), new Mutex(), fixed);
        }
    },
    REENTRANT_LOCK_INVERSION(Kind.DEADLOCK) {
        @Override
        public void run(boolean fixed) {
            invert(new ReentrantLock(), new ReentrantLock(), fixed);
        }
    },
    RECURSIVE_READ_LOCK(Kind.DEADLOCK) {
        @Override
        public void run(boolean fixed) {
            var lock = new RWMutex();
            both(
                    () -> holding(lock.writeLock(), () -> {}),
                    () -> holding(lock.readLock(), () -> {
                        if (!fixed) holding(lock.readLock(), () -> {});
                    }));
        }
    },
    LOCK_HELD_ACROSS_SEND(Kind.DEADLOCK) {
        @Override
        public void run(boolean fixed) {
            var lock = new Mutex();
            Channel<Integer> events = Channel.unbuffered();
            both(
                    () -> {
                        holding(lock, () -> {
                            if (!fixed) events.send(1);
                        });
                        if (fixed) events.send(1);
                    },
                    () -> {
                        holding(lock, () -> {});
                        var _ = events.receive();
                    });
        }
    },
    ADD_AFTER_AWAIT(Kind.TEST_FAILED) {
        @Override
        public void run(boolean fixed) {
            var group = new WaitGroup();
            var finished = new AtomicBoolean();
            if (fixed) group.add(1);
            go(() -> {
                if (!fixed) group.add(1);
                finished.set(true);
                group.done();
            });
            group.await();
            assertTrue(finished.get());
        }
    },
    DONE_BEFORE_RESULT(Kind.TEST_FAILED) {
        @Override
        public void run(boolean fixed) {
            var group = new WaitGroup();
            var result = new AtomicInteger();
            group.add(1);
            go(() -> {
                if (!fixed) group.done();
                result.set(42);
                if (fixed) group.done();
            });
            group.await();
            assertEquals(42, result.get());
        }
    },
    MISSED_SIGNAL(Kind.DEADLOCK) {
        @Override
        public void run(boolean fixed) {
            var lock = new Mutex();
            var changed = new Cond(lock);
            var ready = new AtomicBoolean();
            both(
                    () -> holding(lock, () -> {
                        ready.set(true);
                        changed.signal();
                    }),
                    () -> holding(lock, () -> {
                        if (!fixed || !ready.get()) changed.await();
                    }));
        }
    },
    IF_INSTEAD_OF_WHILE(Kind.UNCAUGHT_EXCEPTION) {
        @Override
        public void run(boolean fixed) {
            var lock = new Mutex();
            var filled = new Cond(lock);
            var items = new AtomicInteger();
            Runnable take = () -> holding(lock, () -> {
                if (items.get() == 0) filled.await();
                while (fixed && items.get() == 0) filled.await();
                assertTrue(items.decrementAndGet() >= 0);
            });
            Runnable put = () -> holding(lock, () -> {
                items.incrementAndGet();
                filled.signal();
            });
            all(take::run, take::run, put::run, put::run);
        }
    },
    DOUBLE_CLOSE(Kind.UNCAUGHT_EXCEPTION) {
        @Override
        public void run(boolean fixed) {
            Channel<Integer> stop = Channel.unbuffered();
            Task<?> closer = () -> {
                if (fixed) stop.tryClose();
                else if (!stop.isClosed()) stop.close();
            };
            all(closer, closer);
        }
    },
    CLOSE_BEFORE_LAST_SEND(Kind.UNCAUGHT_EXCEPTION) {
        @Override
        public void run(boolean fixed) {
            Channel<Integer> results = Channel.buffered(3);
            var started = new AtomicInteger();
            var sent = new AtomicInteger();
            Task<?> worker = () -> {
                boolean lastToStart = started.incrementAndGet() == 3;
                results.send(1);
                boolean lastToSend = sent.incrementAndGet() == 3;
                if (fixed ? lastToSend : lastToStart) results.close();
            };
            all(worker, worker, worker);
        }
    },
    CHECK_THEN_ACT(Kind.TEST_FAILED) {
        @Override
        public void run(boolean fixed) {
            var lock = new Mutex();
            var balance = new AtomicInteger(100);
            Runnable withdraw = () -> {
                var enough = new AtomicBoolean();
                holding(lock, () -> enough.set(balance.get() >= 100));
                holding(lock, () -> {
                    if (fixed ? balance.get() >= 100 : enough.get()) balance.addAndGet(-100);
                });
            };
            both(withdraw, withdraw);
            assertEquals(0, balance.get());
        }
    },
    SELECT_DROPS_WORK_ON_CANCEL(Kind.TEST_FAILED) {
        @Override
        public void run(boolean fixed) {
            Channel<Integer> jobs = Channel.buffered(1);
            var handled = new AtomicInteger();
            try (var context = Context.background().withCancel()) {
                var worker = go(() -> {
                    Select.select(jobs.onReceiveDo(handled::addAndGet), context.onDoneDo(() -> {}));
                    if (fixed && jobs.tryReceive() instanceof Received.Value<Integer> late) {
                        handled.addAndGet(late.value());
                    }
                });
                jobs.send(1);
                context.cancel();
                worker.join();
            }
            assertEquals(1, handled.get());
        }
    },
    NOTIFICATION_DROPPED(Kind.DEADLOCK) {
        @Override
        public void run(boolean fixed) {
            Channel<Boolean> wake = fixed ? Channel.buffered(1) : Channel.unbuffered();
            both(() -> wake.trySend(true), wake::receive);
        }
    },
    MISSED_NOTIFY(Kind.DEADLOCK) {
        @Override
        @SuppressWarnings("WaitNotInLoop")
        public void run(boolean fixed) throws InterruptedException {
            var monitor = new Object();
            var ready = new AtomicBoolean();
            go(() -> {
                synchronized (monitor) {
                    ready.set(true);
                    monitor.notifyAll();
                }
            });
            synchronized (monitor) {
                if (!fixed || !ready.get()) monitor.wait();
            }
        }
    },
    TRY_LOCK_SKIPS_WORK(Kind.TEST_FAILED) {
        @Override
        public void run(boolean fixed) {
            var lock = new ReentrantLock();
            var flushed = new AtomicInteger();
            Runnable flush = () -> {
                if (fixed) lock.lock();
                else if (!lock.tryLock()) return;
                try {
                    flushed.incrementAndGet();
                } finally {
                    lock.unlock();
                }
            };
            both(flush, flush);
            assertEquals(2, flushed.get());
        }
    },
    /** Needs one goroutine to take forty steps while the other takes none, which random choices never give. */
    SLOW_STARTER(Kind.TEST_FAILED) {
        @Override
        public void run(boolean fixed) {
            Channel<Integer> log = Channel.buffered(40);
            var opened = new AtomicBoolean();
            var opener = go(() -> opened.set(true));
            for (int i = 0; i < 40; i++) log.send(i);
            if (fixed) opener.join();
            assertTrue(opened.get());
        }
    };

    private final Kind kind;

    Bug(Kind kind) {
        this.kind = kind;
    }

    @Override
    public Kind kind() {
        return kind;
    }

    static void invert(Lock first, Lock second, boolean fixed) {
        both(
                () -> holding(first, () -> holding(second, () -> {})),
                () -> holding(fixed ? first : second, () -> holding(fixed ? second : first, () -> {})));
    }

    static void holding(Lock lock, Runnable section) {
        lock.lock();
        try {
            section.run();
        } finally {
            lock.unlock();
        }
    }

    static void both(Runnable there, Runnable here) {
        var other = go(there::run);
        here.run();
        other.join();
    }

    static void all(Task<?>... tasks) {
        var group = new WaitGroup();
        for (Task<?> task : tasks) group.go(task);
        group.await();
    }
}
