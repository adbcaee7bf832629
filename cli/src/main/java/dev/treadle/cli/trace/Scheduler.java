package dev.treadle.cli.trace;

import dev.treadle.internal.sched.Inspector.Delay;
import dev.treadle.internal.trace.EventTexts;
import java.util.HashMap;
import java.util.Map;

/** A scheduler, as far as the recording has shown it. */
final class Scheduler {
    final int index;
    final Queue global = new Queue(EventTexts.GLOBAL, null);
    final Queue ofGroups = new Queue(EventTexts.GROUP, null);
    final Queue suspended = new Queue(Delay.SUSPENDED);
    final Queue longWork = new Queue(Delay.LONG_WORK);
    final Queue held = new Queue(Delay.HELD);
    final Queue heldForMemory = new Queue(Delay.HELD_FOR_MEMORY);
    final Map<Integer, Processor> processors = new HashMap<>();
    String name;
    int maxProcs = Integer.MAX_VALUE;

    /** When it got its number of Ps, or -1 while that is unknown. */
    long resizedAt = -1;

    Scheduler(int index, int number) {
        this.index = index;
        this.name = "scheduler " + number;
    }
}
