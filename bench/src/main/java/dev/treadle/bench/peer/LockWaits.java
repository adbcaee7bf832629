package dev.treadle.bench.peer;

import static dev.treadle.Go.go;

import dev.treadle.Go;
import dev.treadle.sync.Mutex;
import dev.treadle.sync.RWMutex;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** How long a goroutine waits for a lock whose holder computes for a millisecond at a time. */
final class LockWaits {
    private static final int MILLISECOND = 1_000_000;
    /** Waits that are far too long show in few samples, and would take minutes to finish. */
    private static final long LONGEST_NANOS = 5000L * MILLISECOND;

    private LockWaits() {}

    interface Contended {
        /** Computes for a millisecond with the lock held. */
        void hold() throws ReflectiveOperationException;

        /** Returns as soon as it gets past the lock. */
        void pass() throws ReflectiveOperationException;
    }

    /**
     * Returns the 99th percentile in nanoseconds.
     *
     * @param step {@code wait-LOCK} if the holder rests between its turns, and {@code hogged-LOCK} if it computes on
     */
    static long measure(String step, int count) throws ReflectiveOperationException {
        boolean rests = step.startsWith("wait-");
        Contended lock = named(step.substring(step.indexOf('-') + 1));
        go(() -> {
            while (true) {
                lock.hold();
                if (rests) Go.sleep(Duration.ofMillis(2));
                else compute();
            }
        });
        var waits = new ArrayList<Long>();
        for (long begin = System.nanoTime(); waits.size() < count && System.nanoTime() - begin < LONGEST_NANOS; ) {
            Go.sleep(Duration.ofNanos(ThreadLocalRandom.current().nextInt(4 * MILLISECOND)));
            long start = System.nanoTime();
            lock.pass();
            waits.add(System.nanoTime() - start);
        }
        Collections.sort(waits);
        return waits.get(waits.size() * 99 / 100);
    }

    private static Contended named(String lock) throws ReflectiveOperationException {
        return switch (lock) {
            case "mutex" -> new Explicit(new Mutex());
            case "reentrant" -> new Explicit(new ReentrantLock());
            case "rwmutex" -> new Explicit(new RWMutex().writeLock());
            case "readwrite" -> new Explicit(new ReentrantReadWriteLock().writeLock());
            case "monitor" -> new Monitor();
            case "initializer" -> new Initializer();
            default -> throw new IllegalArgumentException("no such lock: " + lock);
        };
    }

    static void compute() {
        Work.keep(Work.compute(1000));
    }

    private record Explicit(Lock lock) implements Contended {
        @Override
        public void hold() {
            lock.lock();
            try {
                compute();
            } finally {
                lock.unlock();
            }
        }

        @Override
        @SuppressWarnings("LockNotBeforeTry") // Nothing in between can throw.
        public void pass() {
            lock.lock();
            lock.unlock();
        }
    }

    private static final class Monitor implements Contended {
        @Override
        public synchronized void hold() {
            compute();
        }

        @Override
        public synchronized void pass() {}
    }

    /** The holder initializes one copy of {@link SlowClass} after another, and the waiter needs the latest. */
    static final class Initializer implements Contended {
        static volatile Class<?> latest = Initializer.class;

        private final byte[] template;

        Initializer() throws ReflectiveOperationException {
            try (InputStream in = LockWaits.class.getResourceAsStream("LockWaits$SlowClass.class")) {
                template = Objects.requireNonNull(in).readAllBytes();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            hold(); // Links these calls before any wait is timed.
            pass();
        }

        @Override
        public void hold() throws ReflectiveOperationException {
            MethodHandles.lookup().defineHiddenClass(template, true);
        }

        @Override
        public void pass() throws ReflectiveOperationException {
            MethodHandles.lookup().ensureInitialized(latest);
        }
    }

    static final class SlowClass {
        static {
            Initializer.latest = SlowClass.class; // In a hidden copy, this names the copy.
            compute();
        }

        private SlowClass() {}
    }
}
