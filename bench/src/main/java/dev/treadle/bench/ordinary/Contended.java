package dev.treadle.bench.ordinary;

import java.util.concurrent.locks.ReentrantLock;

/** Workers compute by themselves, then under a lock that all share, and then briefly under a monitor. */
final class Contended {
    private static final int WORKERS = 32;

    private final ReentrantLock lock = new ReentrantLock();
    private int underLock;
    private int underMonitor;

    private Contended() {}

    static void run(int turnsEach) throws Exception {
        var shared = new Contended();
        Jobs.runAll(WORKERS, worker -> {
            for (int turn = 0; turn < turnsEach; turn++) {
                Jobs.compute(worker, 3 * Jobs.MILLISECOND);
                shared.update();
                shared.record();
            }
        });
        Jobs.check(shared.underLock == WORKERS * turnsEach, "the count under the lock");
        Jobs.check(shared.underMonitor == WORKERS * turnsEach, "the count under the monitor");
    }

    private void update() {
        lock.lock();
        try {
            int before = underLock;
            Jobs.compute(before, 3 * Jobs.MILLISECOND);
            underLock = before + 1;
        } finally {
            lock.unlock();
        }
    }

    private synchronized void record() {
        int before = underMonitor;
        Jobs.compute(before, Jobs.MILLISECOND / 2);
        underMonitor = before + 1;
    }
}
