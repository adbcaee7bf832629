package dev.treadle.bench.peer;

import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;

/** A platform thread hands requests to virtual threads, as a server's poller does. Each step returns how many were done. */
final class Dispatch {
    private static final int IN_FLIGHT = 256;

    /** About 5 µs, and about 1 ms. */
    private static final int SHORT_STEPS = 3000;

    private static final int LONG_STEPS = 600_000;

    private final AtomicLong done = new AtomicLong();

    long step(String name, int requests) throws InterruptedException {
        switch (name) {
            case "dispatch-started" -> startEach(requests, IN_FLIGHT, SHORT_STEPS);
            case "dispatch-single" -> startEach(requests, 1, SHORT_STEPS);
            case "dispatch-long" -> startEach(requests, IN_FLIGHT, LONG_STEPS);
            case "dispatch-woken" -> wakeEach(requests);
            default -> throw new IllegalArgumentException("no such step: " + name);
        }
        return done.get();
    }

    private void startEach(int requests, int inFlight, int steps) throws InterruptedException {
        var room = new Semaphore(inFlight);
        for (int i = 0; i < requests; i++) {
            room.acquire();
            Thread.startVirtualThread(() -> {
                serve(steps);
                room.release();
            });
        }
        room.acquire(inFlight);
    }

    private void wakeEach(int requests) throws InterruptedException {
        var idle = new ArrayBlockingQueue<Semaphore>(IN_FLIGHT);
        var workers = new Thread[IN_FLIGHT];
        for (int i = 0; i < IN_FLIGHT; i++) workers[i] = Thread.startVirtualThread(() -> serveWhenWoken(idle));
        for (int i = 0; i < requests; i++) idle.take().release();
        for (Thread _ : workers) idle.take();
        for (Thread worker : workers) worker.interrupt();
    }

    private void serveWhenWoken(ArrayBlockingQueue<Semaphore> idle) {
        var request = new Semaphore(0);
        try {
            while (true) {
                idle.add(request);
                request.acquire();
                serve(SHORT_STEPS);
            }
        } catch (InterruptedException stopped) {
            // The step is over.
        }
    }

    private void serve(int steps) {
        Work.keep(Work.countedLoop(1, steps));
        done.incrementAndGet();
    }
}
