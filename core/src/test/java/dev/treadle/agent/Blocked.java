package dev.treadle.agent;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/**
 * A program to point tools at. It keeps virtual threads blocked on a monitor and in {@code Object.wait}, while others
 * switch in every way. When its input ends it releases them all, and prints who runs a new one.
 */
final class Blocked {
    private static final Object HELD = new Object();
    private static final Object AWAITED = new Object();
    private static final Object CONTENDED = new Object();
    private static final List<Thread> THREADS = new ArrayList<>();

    private static volatile boolean released;
    private static volatile int ticks;

    private interface Step {
        void run() throws InterruptedException;
    }

    private Blocked() {}

    static void main() throws Exception {
        synchronized (HELD) {
            for (int i = 0; i < 4; i++) {
                awaitState(repeat("blocked", Blocked::enter), Thread.State.BLOCKED);
                awaitState(repeat("waiting", Blocked::await), Thread.State.WAITING);
                repeat("contending", Blocked::contend);
                repeat("parking", () -> LockSupport.parkNanos(100_000));
            }
            repeat("busy", () -> {});
            repeat("ticking", Blocked::tick);
            System.out.println("ready");
            var _ = System.in.read();
            released = true;
        }
        synchronized (AWAITED) {
            AWAITED.notifyAll();
        }
        for (Thread thread : THREADS) thread.join();
        System.out.println("released on " + Programs.onVirtualThread(Programs::scheduler));
    }

    private static void enter() {
        synchronized (HELD) {
            ticks = 0;
        }
    }

    private static void await() throws InterruptedException {
        synchronized (AWAITED) {
            while (!released) AWAITED.wait();
        }
    }

    @SuppressWarnings({"WaitNotInLoop", "ThreadPriorityCheck"}) // Only the switches matter.
    private static void contend() throws InterruptedException {
        synchronized (CONTENDED) {
            Thread.yield();
            CONTENDED.notifyAll();
            CONTENDED.wait(1);
        }
    }

    /** A debugger steps through these three lines. */
    private static void tick() throws InterruptedException {
        int next = ticks + 1;
        Thread.sleep(1);
        ticks = next;
    }

    private static Thread repeat(String name, Step step) {
        Thread thread = Thread.ofVirtual().name(name).start(() -> {
            try {
                while (!released) step.run();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        });
        THREADS.add(thread);
        return thread;
    }

    private static void awaitState(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
    }
}
