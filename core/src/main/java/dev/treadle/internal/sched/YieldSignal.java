package dev.treadle.internal.sched;

import dev.treadle.internal.jdk.CheckSignal;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One scheduler's hold on the signal that woven checks read. While it is up, every check in the JVM takes its slow path,
 * so it drops as soon as each request has been answered. The count may be wrong either way; sysmon starts it afresh each
 * round.
 */
final class YieldSignal {
    private final AtomicInteger unanswered = new AtomicInteger();

    void raise() {
        if (unanswered.getAndIncrement() == 0) CheckSignal.raise();
    }

    void answer() {
        for (int seen = unanswered.get(); seen > 0; seen = unanswered.get()) {
            if (unanswered.compareAndSet(seen, seen - 1)) {
                if (seen == 1) CheckSignal.lower();
                return;
            }
        }
    }

    void reset() {
        if (unanswered.get() > 0 && unanswered.getAndSet(0) > 0) CheckSignal.lower();
    }
}
