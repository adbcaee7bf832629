package dev.treadle.internal.poll;

import dev.treadle.stress.Effort;
import org.jetbrains.lincheck.Lincheck;
import org.junit.jupiter.api.Test;

/** Every interleaving that Lincheck finds of a descriptor's waiters and its events. */
class SlotLincheckTest {
    private static final int INVOCATIONS = 100 * Effort.FACTOR;

    @Test
    void anEventThatRacesWithItsWaiterIsNotLost() {
        Lincheck.runConcurrentTest(INVOCATIONS, () -> {
            var slot = new Slot();
            boolean[] sawEvent = {false};
            var waiter = new Thread(() -> sawEvent[0] = slot.enter(Thread.currentThread()));
            waiter.start();
            boolean woken = waiter.equals(slot.fire());
            join(waiter);
            if (!woken && !sawEvent[0]) throw new AssertionError("the waiter sleeps through the event");
        });
    }

    /** The descriptor was closed and its number reused, before the first waiter noticed. */
    @Test
    void aWaiterThatLeavesLateDoesNotRemoveTheNext() {
        Lincheck.runConcurrentTest(INVOCATIONS, () -> {
            var slot = new Slot();
            var first = new Thread(() -> slot.leave(Thread.currentThread()));
            slot.enter(first);
            first.start();
            slot.enter(Thread.currentThread());
            join(first);
            if (!Thread.currentThread().equals(slot.fire())) throw new AssertionError("the next waiter is gone");
        });
    }

    private static void join(Thread thread) {
        try {
            thread.join();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }
}
