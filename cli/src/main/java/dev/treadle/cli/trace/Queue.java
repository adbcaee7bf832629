package dev.treadle.cli.trace;

import dev.treadle.internal.sched.Inspector.Delay;
import dev.treadle.internal.trace.EventTexts;
import org.jspecify.annotations.Nullable;

/** A place where runnable goroutines wait. Each goroutine knows its own, so this lists none. */
final class Queue {
    final String name;
    final @Nullable Processor processor;

    /** Why the policy keeps goroutines here, or null for a run queue. Suspended ones wait on their Ms. */
    final @Nullable Delay delay;

    Queue(String name, @Nullable Processor processor) {
        this.name = name;
        this.processor = processor;
        this.delay = null;
    }

    Queue(Delay delay) {
        this.name = delay.label();
        this.processor = null;
        this.delay = delay;
    }

    boolean isHeld() {
        return delay == Delay.HELD || delay == Delay.HELD_FOR_MEMORY;
    }

    /** Tells whether it stands for the queues of all scheduling groups, which are served by weight. */
    boolean isOfGroups() {
        return name.equals(EventTexts.GROUP);
    }

    boolean isFirstComeFirstServed() {
        return (delay == null && !isOfGroups()) || isHeld();
    }

    @Override
    public String toString() {
        if (isOfGroups()) return "its group's queue";
        return switch (delay) {
            case null -> processor == null ? "the " + name + " queue" : processor + "'s " + name;
            case SUSPENDED -> "suspension";
            case LONG_WORK -> "the queue of long work";
            case HELD, HELD_FOR_MEMORY -> "the queue of those " + name;
        };
    }
}
