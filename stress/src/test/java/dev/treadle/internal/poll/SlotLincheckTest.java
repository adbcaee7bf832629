package dev.treadle.internal.poll;

import dev.treadle.stress.Effort;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jetbrains.lincheck.Lincheck;
import org.junit.jupiter.api.Test;

/** Every interleaving that Lincheck finds of a descriptor's waiters and its events. */
class SlotLincheckTest {
    private static final int INVOCATIONS = 200 * Effort.FACTOR;
    private static final Thread FIRST = new Thread("first waiter");
    private static final Thread NEXT = new Thread("next waiter");

    /** Lincheck takes an object that only lambdas capture for one thread's own, and would never switch inside it. */
    private static volatile Slot slot = new Slot();

    @Test
    void anEventThatRacesWithItsWaiterIsNotLost() {
        Lincheck.runConcurrentTest(INVOCATIONS, () -> {
            slot = new Slot();
            var woken = new AtomicBoolean();
            race(
                    () -> {
                        if (slot.enter(FIRST)) woken.set(true);
                    },
                    () -> {
                        if (slot.fire() != null) woken.set(true);
                    });
            if (!woken.get()) throw new AssertionError("the waiter sleeps through the event");
        });
    }

    /** The descriptor was closed and its number reused, before the first waiter noticed. */
    @Test
    void aWaiterThatLeavesLateDoesNotRemoveTheNext() {
        Lincheck.runConcurrentTest(INVOCATIONS, () -> {
            slot = new Slot();
            slot.enter(FIRST);
            race(() -> slot.leave(FIRST), () -> slot.enter(NEXT));
            if (!NEXT.equals(slot.fire())) throw new AssertionError("the next waiter is gone");
        });
    }

    private static void race(Runnable one, Runnable other) {
        Thread[] threads = {new Thread(one), new Thread(other)};
        for (Thread thread : threads) thread.start();
        try {
            for (Thread thread : threads) thread.join();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }
}
