package dev.treadle.cli.trace;

import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Supplier;

/** Keeps the few heaviest of any number of things. */
final class Top<T> {
    private static final int KEPT = 10;

    private final Comparator<Entry<T>> lighter = Comparator.comparingLong(Entry::weight);
    private final PriorityQueue<Entry<T>> entries = new PriorityQueue<>(lighter);

    private record Entry<T>(long weight, T value) {}

    void offer(long weight, Supplier<T> value) {
        if (entries.size() == KEPT) {
            if (weight <= entries.element().weight()) return;
            entries.remove();
        }
        entries.add(new Entry<>(weight, value.get()));
    }

    List<T> heaviestFirst() {
        return entries.stream().sorted(lighter.reversed()).map(Entry::value).toList();
    }
}
