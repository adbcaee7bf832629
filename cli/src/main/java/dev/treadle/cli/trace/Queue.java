package dev.treadle.cli.trace;

import org.jspecify.annotations.Nullable;

/** A place where runnable goroutines wait. Each goroutine knows its own, so this lists none. */
final class Queue {
    final String name;
    final @Nullable Processor processor;

    Queue(String name, @Nullable Processor processor) {
        this.name = name;
        this.processor = processor;
    }

    @Override
    public String toString() {
        return processor == null ? "the " + name + " queue" : processor + "'s " + name;
    }
}
